//! NIR files: from HDF5 to a network.
//!
//! A file is read in two steps. [`Graph::open`] takes in all that the file itself says. Then
//! [`ImportOptions`] add what it leaves out: the framework, the time step and the neurons' settings.
//! Edges and shapes are settled in the second step too, because each exporter has its own habits.

mod build;
mod channels_last;
mod definition;
mod fields;
mod file;
mod frameworks;
mod neurons;
mod options;
mod origin;
mod schedule;
mod search;
mod settings;
mod shapes;
mod timing;
mod wiring;

pub(crate) use build::fingerprint;
pub use frameworks::Framework;
pub use options::{ImportOptions, NodeSetting, ResetMode, Setting};
pub(crate) use search::Candidates;

use crate::error::{Error, InFile, Problem, Result};
use crate::network::Network;
use definition::Definition;
use neurons::NeuronFields;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A NIR graph as its file has it, with nested graphs inlined.
pub(crate) struct Graph {
    path: PathBuf,
    nodes: BTreeMap<String, Node>,
    edges: Vec<(String, String)>,
    /// The file was written by a `nir` package before 1.0.
    is_early_file: bool,
    problems: Vec<Problem>,
}

struct Node {
    /// The type, as the file names it.
    kind: String,
    definition: Result<Definition, String>,
}

/// A node in its place in the order of execution.
pub(crate) struct Layer {
    pub name: String,
    /// The type, as the file names it.
    pub kind: String,
    /// The layers whose values of this step it adds up.
    pub now: Vec<usize>,
    /// The layers whose values of the step before it adds to those.
    pub late: Vec<usize>,
    /// `None` if the node has a problem.
    definition: Option<Definition>,
    /// `None` if a problem hides it.
    pub geometry: Option<shapes::Geometry>,
}

/// What became of a graph under some options.
pub(crate) struct Import {
    pub layers: Vec<Layer>,
    /// `None` if there are problems.
    pub network: Option<Network>,
    pub problems: Vec<Problem>,
}

impl Graph {
    /// Fails only if the file cannot be read as a graph at all. Other problems wait for `import`.
    pub fn open(path: &Path) -> Result<Self> {
        let file::Contents { nodes, edges, is_early_file, problems, .. } =
            file::read(path).in_file(path)?;
        let file = std::fs::File::open(path).in_file(path)?;
        let mut budget = fields::Budget::default();
        let read = |(name, node): (String, file::RawNode)| {
            let definition = Definition::read(&node, &file, &mut budget);
            (name, Node { kind: node.kind, definition })
        };
        let nodes = nodes.into_iter().map(read).collect();
        Ok(Self { path: path.into(), nodes, edges, is_early_file, problems })
    }

    pub fn import(&self, options: &ImportOptions) -> Import {
        // Without a framework the import fails, but should not also blame its exporter's habits.
        let exporter = match options.framework {
            None => self.likely_framework().unwrap_or(Framework::Nir),
            Some(framework) => framework,
        };
        let mut problems = self.problems.clone();
        let mut layers = self.layers(exporter, &mut problems);
        if problems.is_empty() {
            problems = wiring::losses(&layers, exporter);
        }
        shapes::infer(&mut layers, exporter, &mut problems);
        if exporter == Framework::Spyx {
            channels_last::reorder_flattened(&mut layers, &mut problems);
        }
        let network = build::network(&layers, self.is_early_file, options, &mut problems);
        Import { layers, network, problems }
    }

    pub fn network(&self, options: &ImportOptions) -> Result<Network> {
        let Import { network, problems, .. } = self.import(options);
        network.ok_or_else(|| Error::File { path: self.path.clone(), problems })
    }

    /// The framework that the parameters and names suggest.
    pub fn likely_framework(&self) -> Option<Framework> {
        origin::likely_framework(&self.layers(Framework::Nir, &mut Vec::new()))
    }

    /// The nodes in their order of execution, without their shapes.
    fn layers(&self, exporter: Framework, problems: &mut Vec<Problem>) -> Vec<Layer> {
        let order = schedule::order(&self.nodes, &wiring::mended(&self.edges, exporter), problems);
        let layer = |schedule::Scheduled { name, now, late }| {
            let Node { kind, definition } = &self.nodes[&name];
            let definition =
                definition.clone().map_err(|why| problems.push(Problem::at(&name, why))).ok();
            Layer { name, kind: kind.clone(), now, late, definition, geometry: None }
        };
        order.into_iter().map(layer).collect()
    }
}

impl Layer {
    fn neurons(&self) -> Option<&NeuronFields> {
        match &self.definition {
            Some(Definition::Neuron(fields)) => Some(fields),
            _ => None,
        }
    }

    fn sources(&self) -> impl Iterator<Item = usize> {
        self.now.iter().chain(&self.late).copied()
    }
}
