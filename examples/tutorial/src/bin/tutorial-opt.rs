//! `mlir-opt` with the `tutorial` dialect and its pass.

fn main() -> std::process::ExitCode {
    tutorial::UPGRADE.register();
    mlir_bridge::opt_main("The tutorial's optimizer\n", &[tutorial::handle()])
}
