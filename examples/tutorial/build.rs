fn main() -> Result<(), mlir_ods::Error> {
    mlir_ods::Source::new("td/Tutorial.td").build()
}
