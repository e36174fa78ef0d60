//! Stops the build with the cure if MLIR is missing, before `tblgen` or `mlir-sys` stops it with none.
//!
//! Cargo first runs the jobs that most others wait for. That is why this is a crate of its own, below
//! the build script of `mlir-ods`.

#[path = "src/lib.rs"]
mod locate;

fn main() {
    let variables = ["MLIR_SYS_220_PREFIX", "TABLEGEN_220_PREFIX"];
    variables.iter().for_each(|variable| println!("cargo::rerun-if-env-changed={variable}"));
    let cure = variables.iter().find_map(|variable| locate::find(variable).err());
    cure.iter().flat_map(|cure| cure.lines()).for_each(|line| println!("cargo::error={line}"));
}
