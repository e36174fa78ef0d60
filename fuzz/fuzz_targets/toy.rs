//! Any bytes give an error, or IR that verifies, folds and lowers.
#![no_main]

// One of MLIR's libraries has a `main` too. Naming it first makes the linker take libFuzzer's.
use mlir_toy::Program;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let context = mlir_toy::context();
    let Ok(program) = Program::from_text(&context, "no such folder/fuzz.toy", text) else {
        return;
    };
    let mut module = program.into_module();
    mlir_toy::register_passes();
    mlir_bridge::run_passes(&mut module, "canonicalize,toy-debug-info,convert-toy-to-llvm")
        .unwrap();
    mlir_bridge::verify(&module).unwrap();
});
