//! A description of a model, with all that keeps it from running.

use crate::driver::{Driver, private_context};
use crate::error::{Error, Problem};
use crate::model::{Model, is_ir};
use crate::nir::{self, Graph, ImportOptions};
use crate::step::Step;
use crate::step::outline::outline;
use std::collections::HashMap;
use std::path::Path;

/// What [`check`] found.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The flags that the network was read with, defaults filled in.
    pub rule: Option<String>,
    /// The length of a step.
    pub dt: Option<f64>,
    /// The nodes, in the order of execution.
    pub nodes: Vec<NodeReport>,
    /// Empty if the network can run.
    pub problems: Vec<Problem>,
}

/// One node of a [`Report`].
#[derive(Clone, Debug)]
pub struct NodeReport {
    /// Its name.
    pub name: String,
    /// Its NIR type, or its op.
    pub kind: String,
    /// The shape of its output, unless a problem hides that.
    pub shape: Option<Vec<usize>>,
    /// For neurons, how they step. For arithmetic, its states and its ops.
    pub rule: Option<String>,
}

/// Reads a model as [`Model::load`] does, but goes on after a problem.
pub fn check(path: impl AsRef<Path>, options: &ImportOptions) -> Report {
    let path = path.as_ref();
    let report = if is_ir(path) { check_ir(path, options) } else { check_nir(path, options) };
    report.unwrap_or_else(|error| match error {
        Error::File { problems, .. } => Report { problems, ..Report::default() },
        other => Report {
            problems: other.to_string().lines().map(Problem::general).collect(),
            ..Report::default()
        },
    })
}

fn check_nir(path: &Path, options: &ImportOptions) -> Result<Report, Error> {
    let import = Graph::open(path)?.import(options);
    let mut report = Report { problems: import.problems, ..Report::default() };
    let mut rules = HashMap::new();
    if let Some(plan) = import.plan {
        match nir::build(&plan, &private_context()) {
            Ok(module) => {
                let rows = outline(&Step::find(module.as_operation())?).into_iter();
                rules.extend(rows.filter_map(|row| Some((row.name, row.rule?))));
                (report.rule, report.dt) = (Some(plan.rule), plan.dt);
            }
            Err(why) => report.problems.push(Problem::general(why)),
        }
    }
    let nodes = import.layers.into_iter().map(|layer| NodeReport {
        rule: rules.remove(&layer.name),
        name: layer.name,
        kind: layer.kind,
        shape: layer.geometry.map(|geometry| geometry.output),
    });
    Ok(Report { nodes: nodes.collect(), ..report })
}

fn check_ir(path: &Path, options: &ImportOptions) -> Result<Report, Error> {
    let model = Model::load(path, options)?;
    let context = private_context();
    let driver = Driver::new(&context, &model.ir, &[], None)?;
    let nodes = outline(&driver.step()?).into_iter().map(|row| NodeReport {
        name: row.name,
        kind: row.kind,
        shape: Some(row.shape),
        rule: row.rule,
    });
    Ok(Report {
        nodes: nodes.collect(),
        problems: Vec::new(),
        rule: model.rule().map(Into::into),
        dt: model.dt(),
    })
}
