//! The command line.

use clap::Parser;
use clap_complete::Shell;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  mlir-edit kernel.mlir --pass-pipeline canonicalize,cse --diff
  mlir-edit kernel.mlir --pass-pipeline 'builtin.module(func.func(cse))' -o tidy.mlir
  mlir-edit kernel.mlir --rename-symbol step=advance -i";

/// Edits an MLIR file, and keeps the comments, names and layout of all that does not change.
#[derive(Parser)]
#[command(name = "mlir-edit", version, after_help = EXAMPLES)]
pub struct Arguments {
    /// The file, or - for standard input. Parts split by `// -----` are edited one by one
    #[arg(required_unless_present = "completions")]
    pub file: Option<PathBuf>,
    /// Run passes, written as for mlir-opt; the outer `builtin.module(…)` may be left out
    #[arg(long, value_name = "PIPELINE")]
    pub pass_pipeline: Option<String>,
    /// Rename a symbol and all its uses, before any passes. OLD may be a path, `outer::inner`. May be repeated
    #[arg(long, value_name = "OLD=NEW", value_parser = rename)]
    pub rename_symbol: Vec<(String, String)>,
    /// Lay every op out as upstream does; comments, names and aliases stay
    #[arg(long)]
    pub rebuild: bool,
    /// Write every op in generic form
    #[arg(long)]
    pub generic: bool,
    /// Replace the file, atomically
    #[arg(short, long, group = "result")]
    pub in_place: bool,
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "OUT", group = "result")]
    pub output: Option<PathBuf>,
    /// Print a unified diff, not the text
    #[arg(long, group = "result")]
    pub diff: bool,
    /// Print a completion script for a shell
    #[arg(long, value_name = "SHELL", exclusive = true)]
    pub completions: Option<Shell>,
}

fn rename(text: &str) -> Result<(String, String), &'static str> {
    let bare = |name: &str| name.strip_prefix('@').unwrap_or(name).to_owned();
    let names = text.split_once('=').map(|(old, new)| (bare(old), bare(new)));
    names.filter(|(old, new)| !old.is_empty() && !new.is_empty()).ok_or("expected OLD=NEW")
}
