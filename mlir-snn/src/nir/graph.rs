//! A file's graph, and the steps from there to a plan.

use super::definition::{Definition, Node};
use super::frameworks::Framework;
use super::layer::Layer;
use super::options::ImportOptions;
use super::plan::Plan;
use super::{channels_last, fields, file, origin, schedule, shapes, wiring};
use crate::error::{Error, InFile, Problem, Result};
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

/// What became of a graph under some options.
pub(crate) struct Import {
    pub layers: Vec<Layer>,
    /// `None` if there are problems.
    pub plan: Option<Plan>,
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
        let plan = Plan::new(&layers, self.is_early_file, options, &mut problems);
        Import { layers, plan, problems }
    }

    /// The plan, or all that stands in its way.
    pub fn plan(&self, options: &ImportOptions) -> Result<Plan> {
        let Import { plan, problems, .. } = self.import(options);
        plan.ok_or_else(|| Error::File { path: self.path.clone(), problems })
    }

    /// The framework that the parameters and names suggest.
    pub fn likely_framework(&self) -> Option<Framework> {
        origin::likely_framework(&self.layers(Framework::Nir, &mut Vec::new()))
    }

    /// The nodes in their order of execution, without their shapes.
    pub(super) fn layers(&self, exporter: Framework, problems: &mut Vec<Problem>) -> Vec<Layer> {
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
