//! Records where MLIR is, so that the crate uses the one that it was built with.

fn main() -> Result<(), String> {
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    println!(
        "cargo::rustc-env=LLVM_PREFIX={}",
        mlir_locate::find("MLIR_SYS_220_PREFIX")?.display()
    );
    Ok(())
}
