//! Any bytes give an error, or a network whose IR verifies.
#![no_main]

use mlir_snn::{ImportOptions, Model};

// The product turns a panic of the HDF5 reader into an error. One that it lets through still aborts.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let framework = ["snntorch", "sinabs", "nir"][bytes.len() % 3].parse().ok();
    let options = ImportOptions { framework, dt: Some(1e-3), ..Default::default() };
    mlir_snn::check(&file, &options);
    if let Ok(model) = Model::load(&file, &options) {
        mlir_bridge::verify(&model.to_module(&mlir_snn::context())).unwrap();
    }
});
