//! Any bytes give an error, or IR that verifies, folds and lowers.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let context = mlir_toy::context();
    let Ok(program) = mlir_toy::Program::from_text(&context, "no such folder/fuzz.toy", text)
    else {
        return;
    };
    let mut module = program.into_module();
    mlir_toy::register_passes();
    mlir_bridge::run_passes(&mut module, "canonicalize,toy-debug-info,convert-toy-to-llvm")
        .unwrap();
    mlir_bridge::verify(&module).unwrap();
});
