//! Generates the typed `snn` dialect from the ODS files that `mlir-bridge` compiled.

use mlir_ods::{Source, rust};
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let td = PathBuf::from(env::var("DEP_MLIR_BRIDGE_TD")?);
    println!("cargo::rerun-if-changed={}", td.display());
    let include_directories = &[&*td, &Source::llvm_prefix()?.join("include")];
    let model = Source { dialect: "snn", files: &["snn/SNNOps.td"], include_directories }.load()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("ops.rs"), rust::ops(&model)?)?;
    fs::write(out.join("registration.rs"), rust::registration(&model)?)?;
    Ok(())
}
