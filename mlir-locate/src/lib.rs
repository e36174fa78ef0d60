//! Finds MLIR as `mlir-sys` and `tblgen` do.

use std::path::PathBuf;
use std::process::Command;

/// The prefix that the variable names, or else that of `llvm-config`. The error is the cure.
pub fn find(variable: &str) -> Result<PathBuf, String> {
    let named =
        std::env::var_os(variable).map(|prefix| PathBuf::from(prefix).join("bin/llvm-config"));
    prefix_of(named.unwrap_or("llvm-config".into())).ok_or_else(|| match prefix_of("llvm-config-22".into()) {
        Some(prefix) => format!(
            "MLIR 22 is installed, but the build cannot see it. Run this, and try again:\n  \
             export MLIR_SYS_220_PREFIX={0} TABLEGEN_220_PREFIX={0}",
            prefix.display()
        ),
        None => "MLIR 22 was not found, with its headers and tools. On Debian, run this, and try again:\n  \
             apt install g++ make cmake libmlir-22-dev mlir-22-tools llvm-22-dev libclang-22-dev \
             libclang-common-22-dev libpolly-22-dev libzstd-dev zlib1g-dev\n  \
             export MLIR_SYS_220_PREFIX=/usr/lib/llvm-22 TABLEGEN_220_PREFIX=/usr/lib/llvm-22\n\
             Elsewhere, set those two to the prefix that it is installed in."
            .into(),
    })
}

/// The program's prefix, if that is LLVM 22 with MLIR.
fn prefix_of(llvm_config: PathBuf) -> Option<PathBuf> {
    let output = Command::new(llvm_config).args(["--version", "--prefix"]).output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let (version, prefix) = text.trim().split_once('\n')?;
    let has = |file| PathBuf::from(prefix).join(file).exists();
    (version.starts_with("22.") && has("bin/mlir-tblgen") && has("include/mlir/IR/OpBase.td"))
        .then(|| prefix.into())
}
