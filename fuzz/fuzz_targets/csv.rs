//! Any bytes give an error, or whole frames of finite numbers.
#![no_main]

use mlir_snn::data::Inputs;
use mlir_snn::{ImportOptions, Model, Port};
use std::sync::LazyLock;

static PORTS: LazyLock<Vec<Port>> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cases/edge/identity.nir");
    Model::load(path, &ImportOptions::default()).unwrap().inputs()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::with_suffix(".csv").unwrap();
    std::fs::write(&file, bytes).unwrap();
    let Ok(mut inputs) = Inputs::open(&PORTS, &[&file], &Default::default()) else { return };
    let block = inputs.extent().whole();
    if let Ok(values) = inputs.read(&block) {
        assert_eq!(values[0].len(), block.frames() * PORTS[0].size());
        assert!(values[0].iter().all(|value| value.is_finite()));
    }
});
