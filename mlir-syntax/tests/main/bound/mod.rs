//! Tests that need MLIR.

mod edits;
mod lines;
mod passes;
mod random;
mod source_map;

use crate::files::File;
use melior::Context;
use melior::dialect::DialectRegistry;
use melior::pass::PassManager;
use mlir_syntax::{Document, Options};

fn context() -> Context {
    thread_local!(static REGISTRY: DialectRegistry = {
        let registry = DialectRegistry::new();
        melior::utility::register_all_dialects(&registry);
        mlir_snn::dialect::handle().insert_dialect(&registry);
        mlir_toy::dialect::handle().insert_dialect(&registry);
        registry
    });
    let context = REGISTRY.with(|registry| Context::new_with_registry(registry, false));
    mlir_bridge::dialect::arith::handle().load_dialect(&context);
    context
}

fn parse<'c>(context: &'c Context, text: &[u8]) -> Document<'c> {
    let parsed = Document::parse(context, text, "test.mlir");
    parsed.unwrap_or_else(|error| panic!("{error}\n{}", String::from_utf8_lossy(text)))
}

fn run<'c>(
    context: &'c Context,
    document: &mut Document<'c>,
    pipeline: &str,
) -> Result<(), mlir_syntax::Error> {
    melior::utility::register_all_passes();
    let (passes, pipeline) = (PassManager::new(context), format!("builtin.module({pipeline})"));
    melior::utility::parse_pass_pipeline(passes.as_operation_pass_manager(), &pipeline).unwrap();
    document.run(&passes)
}

/// The texts of the file's modules.
fn modules(file: &File) -> Vec<&[u8]> {
    let parts: Vec<_> = mlir_syntax::split(&file.text).iter().map(|part| part.text).collect();
    let is_module = |&text: &&[u8]| Document::parse(&context(), text, "").is_ok();
    if parts.iter().all(is_module) { parts } else { vec![&file.text] }
}

/// Prints the document, and asserts that upstream's printer makes the same of that text as of the
/// module. Returns the text, and how many fallbacks it took.
fn print_faithfully(document: &Document, options: Options, name: &str) -> (Vec<u8>, usize) {
    let printed = document.print(options).unwrap_or_else(|error| panic!("{name}: {error}"));
    let reprint = |text: &[u8]| parse(&context(), text).module().as_operation().to_string();
    let (found, expected) = (reprint(&printed.text), document.module().as_operation().to_string());
    // Upstream's printer is not always a fixed point.
    if found != expected {
        assert_eq!(found, reprint(expected.as_bytes()), "{name}");
    }
    (printed.text, printed.fallbacks)
}

/// Asserts the share of cases that needed a fallback, and shows it with `--nocapture`.
fn assert_few_fallbacks(what: &str, fallbacks: &[String], cases: usize) {
    println!("{what}: {} of {cases} needed a fallback {fallbacks:#?}", fallbacks.len());
    assert!(50 * fallbacks.len() <= cases, "{what}: more than 2%");
}
