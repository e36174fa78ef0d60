//! How a call of a network is laid out in the language that it was taken from.

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::str::FromStr;

/// The step function's attribute `snn.call`, which is this type in JSON.
///
/// ```
/// use mlir_snn::call::{Layout, Structure};
///
/// let layout: Layout = r#"{
///     "input": {"batch_axis": 0, "time_axis": 1},
///     "outputs": [{"batch_axis": 0, "time_axis": null, "dtype": "int64"}],
///     "structure": {"tuple": [0, null]}
/// }"#.parse()?;
/// assert_eq!(layout.structure, Structure::Tuple(vec![Structure::Output(0), Structure::None]));
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// The axes of the one input.
    pub input: Axes,
    /// One for each output, in order.
    pub outputs: Vec<Output>,
    /// What the call returns.
    pub structure: Structure,
    /// The fewest steps that it can run, where a result reaches back from the last step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub least_steps: Option<usize>,
}

/// Where an array has its samples and its steps. Its other axes are the port's shape, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Axes {
    /// The axis of the samples.
    pub batch_axis: usize,
    /// The axis of the steps. A port that is given or taken once has none.
    pub time_axis: Option<usize>,
}

/// The array that an output is returned as.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    /// Its axes.
    #[serde(flatten)]
    pub axes: Axes,
    /// Its element type, as PyTorch names it: `float32`, `int64`, `bool` and so on.
    pub dtype: String,
}

/// The Python containers around the outputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Structure {
    /// `{"tuple": [item, ...]}`
    Tuple(Vec<Structure>),
    /// `{"list": [item, ...]}`
    List(Vec<Structure>),
    /// `{"dict": [[key, item], ...]}`. A key is a string, a number, a bool or `null`.
    Dict(Vec<(serde_json::Value, Structure)>),
    /// `{"namedtuple": {"name": name, "fields": [field, ...], "items": [item, ...]}}`
    NamedTuple {
        /// The name of its class.
        name: String,
        /// The name of each item.
        fields: Vec<String>,
        /// The items.
        items: Vec<Structure>,
    },
    /// An output, by its index.
    #[serde(untagged)]
    Output(usize),
    /// `null`, for Python's `None`.
    #[serde(untagged)]
    None,
}

impl FromStr for Layout {
    type Err = String;

    fn from_str(json: &str) -> Result<Self, String> {
        serde_json::from_str(json).map_err(|why| format!("snn.call cannot be read: {why}"))
    }
}

/// The JSON.
impl Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
