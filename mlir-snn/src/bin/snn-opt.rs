//! `mlir-opt` with the `snn` dialect and its passes.

fn main() -> std::process::ExitCode {
    mlir_snn::register_passes();
    mlir_bridge::opt_main("MLIR optimizer with the snn dialect\n", &[mlir_snn::dialect::handle()])
}
