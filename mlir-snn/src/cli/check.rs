//! `snn check`.

use crate::{Error, NodeReport, Report, Result};
use itertools::Itertools;
use serde_json::json;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// A NIR file, or IR in a .mlir file
    model: PathBuf,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    import: super::import::Flags,
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    let report = crate::check(&arguments.model, &arguments.import.options());
    if arguments.json {
        super::print(format_args!("{:#}", to_json(&report)))?;
    } else if !report.nodes.is_empty() {
        super::print(table(&report.nodes))?;
    }
    if !report.problems.is_empty() {
        return Err(Error::File { path: arguments.model.clone(), problems: report.problems });
    }
    let rule = report.rule.map(|rule| format!(" ({rule})")).unwrap_or_default();
    super::tell(format_args!("{}: ready to run{rule}", arguments.model.display()));
    Ok(ExitCode::SUCCESS)
}

fn to_json(report: &Report) -> serde_json::Value {
    let nodes = report.nodes.iter().map(|node| json!({"name": node.name, "type": node.kind, "shape": node.shape, "rule": node.rule}));
    let problems = report
        .problems
        .iter()
        .map(|problem| json!({"node": problem.node, "message": problem.to_string()}));
    json!({
        "ok": report.problems.is_empty(),
        "flags": report.rule,
        "dt": report.dt,
        "nodes": nodes.collect_vec(),
        "problems": problems.collect_vec(),
    })
}

fn table(nodes: &[NodeReport]) -> String {
    let row = |node: &NodeReport| {
        let shape = match node.shape.as_deref() {
            None => "?".into(),
            Some([]) => "scalar".into(),
            Some(sizes) => sizes.iter().join("x"),
        };
        [node.name.clone(), node.kind.clone(), shape, node.rule.clone().unwrap_or_default()]
    };
    crate::table::format(["node", "type", "shape", "rule"], nodes.iter().map(row))
}
