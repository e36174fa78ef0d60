//! `mlir-opt` with the `toy` dialect and its passes.

fn main() -> std::process::ExitCode {
    mlir_toy::register_passes();
    mlir_bridge::opt_main("MLIR optimizer with the toy dialect\n", &[mlir_toy::dialect::handle()])
}
