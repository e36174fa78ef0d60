//! Compiles the `toy` dialect, from the ODS files that come with `mlir-bridge`.

fn main() -> Result<(), mlir_ods::Error> {
    let td = std::env::var("DEP_MLIR_BRIDGE_TD").expect("mlir-bridge sets it");
    mlir_ods::Source::new(format!("{td}/toy/Toy.td")).include(td).build()
}
