//! Stops the build with the cure if MLIR is missing, before another crate stops it without one.

#[path = "src/installation.rs"]
mod installation;

fn main() {
    for variable in ["MLIR_SYS_220_PREFIX", "TABLEGEN_220_PREFIX"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let missing = ["MLIR_SYS_220_PREFIX", "TABLEGEN_220_PREFIX"]
        .into_iter()
        .find_map(|variable| installation::find(variable).err());
    missing.iter().flat_map(|cure| cure.lines()).for_each(|line| println!("cargo::error={line}"));
}
