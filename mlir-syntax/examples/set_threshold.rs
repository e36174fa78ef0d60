//! Sets the threshold of every `snn.lif` in a file, and prints the file with only that changed.
//!
//!     cargo run --example set_threshold -- mlir-syntax/examples/layer.mlir 0.75

use mlir_snn::dialect::LifOp;
use mlir_syntax::{Document, Options};
use std::io::Write;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, threshold] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: set_threshold FILE THRESHOLD".into());
    };
    let threshold: f64 = threshold.parse()?;
    let context = melior::Context::new();
    mlir_snn::dialect::load(&context);

    let mut document = Document::parse(&context, std::fs::read(path)?, path)?;
    document.edit(|editor| {
        for lif in mlir_bridge::find_all::<LifOp>(editor.module()) {
            lif.set_threshold_float(editor, threshold);
        }
        Ok(())
    })?;
    Ok(std::io::stdout().write_all(&document.print(Options::default())?.text)?)
}
