//! The `snn` command.

fn main() -> std::process::ExitCode {
    mlir_snn::cli::main(std::env::args_os())
}
