//! The inputs and outputs of a program.

use crate::dialect::shaped;
use crate::step::content::{Content, Contents};
use crate::step::{Step, Terminal};
use std::ops::RangeInclusive;

/// An input or an output. Its values are `f32`s in real units, whatever the network computes in.
#[derive(Clone, Debug, PartialEq)]
pub struct Port {
    /// The name of its node.
    pub name: String,
    /// The shape of one step's frame.
    pub shape: Vec<usize>,
    /// It carries spikes, not a voltage or a current.
    pub is_spiking: bool,
    /// The values that it can take, if it is an input of a fixed-point network.
    pub grid: Option<Grid>,
    /// It has one frame for each sample, not for each step. Such an input is the same at every step,
    /// and such an output is taken after the last.
    pub is_once: bool,
    size: usize,
    steps: Option<usize>,
}

/// The values of a fixed-point input. Compiled code saturates beyond them.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// The least and the greatest.
    pub range: RangeInclusive<f32>,
    /// It has no scale, so it was made for whole numbers only.
    pub is_whole: bool,
}

impl Grid {
    /// Whether the input was made for this value.
    pub fn holds(&self, value: f32) -> bool {
        self.range.contains(&value) && (!self.is_whole || value == value as i32 as f32)
    }
}

impl Port {
    /// A port with steps that takes any numbers, and belongs to no network.
    pub fn new(name: String, shape: Vec<usize>) -> Self {
        let size = shape.iter().product();
        Self { name, shape, is_spiking: false, grid: None, is_once: false, size, steps: None }
    }

    /// The number of values in one frame.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The number of its frames in a sample of this many steps.
    pub fn frames(&self, steps: usize) -> usize {
        if self.is_once { 1 } else { steps }
    }

    /// The number of steps that its network was made for, if that says.
    pub(crate) fn steps(&self) -> Option<usize> {
        self.steps
    }

    /// The index of the first of these values that the input cannot take, and words that say why.
    /// They read on from the value's place: "is NaN, not a finite 32-bit float".
    pub fn first_misfit(&self, values: &[f32]) -> Option<(usize, String)> {
        let grid = self.grid.as_ref();
        // Without an early exit, the common case is one vectorised pass.
        if grid.is_none() && values.iter().fold(true, |all, value| all & value.is_finite()) {
            return None;
        }
        let fits = |value: f32| grid.map_or(value.is_finite(), |grid| grid.holds(value));
        let index = values.iter().position(|&value| !fits(value))?;
        let wanted = match grid.filter(|_| values[index].is_finite()) {
            None => "a finite 32-bit float".into(),
            Some(Grid { range, is_whole }) => format!(
                "{} from {} to {}, as this fixed-point network needs; quantize it with --calibrate INPUT or --input-range MAX",
                if *is_whole { "a whole number" } else { "a number" },
                range.start(),
                range.end()
            ),
        };
        Some((index, format!("is {}, not {wanted}", values[index])))
    }

    /// The inputs and the outputs.
    pub(crate) fn all(step: &Step, steps: Option<usize>) -> [Vec<Self>; 2] {
        let contents = Contents::of(step);
        let port = |Terminal { value, label }: &Terminal, is_input: bool| {
            let shaped = shaped(*value);
            let grid = (is_input && !shaped.element.is_float()).then(|| {
                let (least, greatest) = shaped.element.signed_range().into_inner();
                let real = |integer: i64| (integer as f64 * label.unit.unwrap_or(1.0)) as f32;
                Grid { range: real(least)..=real(greatest), is_whole: label.unit.is_none() }
            });
            Self {
                name: label.name.clone(),
                size: shaped.count(),
                shape: shaped.shape,
                is_spiking: contents.get(*value) != Content::Reals,
                grid,
                is_once: label.is_once,
                steps,
            }
        };
        [
            step.inputs.iter().map(|input| port(input, true)).collect(),
            step.outputs.iter().map(|output| port(output, false)).collect(),
        ]
    }
}
