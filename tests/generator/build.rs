//! Compiles the test dialect.

fn main() -> Result<(), mlir_ods::Error> {
    mlir_ods::Source::new("td/Lab.td").overlay("td/Overlay.td").build()
}
