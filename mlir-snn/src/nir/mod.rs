//! NIR files: from HDF5 to a network.
//!
//! A file is read in two steps. [`Graph::open`] takes in all that the file itself says. Then
//! [`ImportOptions`] add what it leaves out, the framework's rules and the time step.

mod build;
mod definition;
mod fields;
mod file;
mod frameworks;
mod neurons;
mod schedule;
mod shapes;
mod timing;

pub use frameworks::{Framework, ImportOptions, ResetMode};

use crate::error::{Error, InFile, Problem, Result};
use crate::network::Network;
use definition::Definition;
use std::path::{Path, PathBuf};

/// A NIR graph with its nested graphs inlined, in the order of execution.
pub(crate) struct Graph {
    path: PathBuf,
    pub layers: Vec<Layer>,
    problems: Vec<Problem>,
}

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
    /// `None` if there are problems.
    pub network: Option<Network>,
    pub problems: Vec<Problem>,
}

impl Graph {
    /// Fails only if the file cannot be read as a graph at all. Other problems wait for `import`.
    pub fn open(path: &Path) -> Result<Self> {
        let contents = file::read(path).in_file(path)?;
        let file = std::fs::File::open(path).in_file(path)?;
        let mut problems = contents.problems;
        let order = schedule::order(&contents.nodes, &contents.edges, &mut problems);
        let mut budget = fields::Budget::default();
        let mut layers = Vec::new();
        for schedule::Scheduled { name, now, late } in order {
            let node = &contents.nodes[&name];
            let definition = Definition::read(node, &file, &mut budget)
                .map_err(|why| problems.push(Problem::at(&name, why)))
                .ok();
            layers.push(Layer {
                name,
                kind: node.kind.clone(),
                now,
                late,
                definition,
                geometry: None,
            });
        }
        shapes::infer(&mut layers, &mut problems);
        Ok(Self { path: path.into(), layers, problems })
    }

    pub fn import(&self, options: &ImportOptions) -> Import {
        let mut problems = self.problems.clone();
        let network = build::network(&self.layers, options, &mut problems);
        Import { network, problems }
    }

    pub fn network(&self, options: &ImportOptions) -> Result<Network> {
        let Import { network, problems } = self.import(options);
        network.ok_or_else(|| Error::File { path: self.path.clone(), problems })
    }

    /// The framework that the parameters and names suggest.
    pub fn likely_framework(&self) -> Option<Framework> {
        timing::likely_framework(&self.layers)
    }
}
