//! A back end for an imagined chip: it gives each layer its cores, through the interfaces alone.
//!
//! `cargo run --example custom_back_end -- examples/digits/digits.nir snntorch`

use melior::ir::{Value, ValueLike};
use mlir_bridge::{Shaped, View, ods, walk};
use mlir_snn::dialect::{NeuronOpInterface, SynapseOpInterface};
use mlir_snn::{ImportOptions, Model};

const NEURONS_PER_CORE: usize = 32;

fn shaped(buffer: Value) -> Shaped {
    Shaped::of(buffer.r#type()).expect("the operands of snn ops have static shapes")
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, framework] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give a NIR file and its framework".into());
    };
    let import = ImportOptions { framework: Some(framework.parse()?), ..Default::default() };
    let context = mlir_snn::context();
    let module = Model::load(path, &import)?.to_module(&context);

    let mut next_core = 0;
    for op in walk(module.as_operation()) {
        let name = ods::attribute::<str>(op, "snn.node").unwrap_or("?");
        if let Some(synapse) = SynapseOpInterface::cast(op) {
            let bytes = shaped(synapse.weights()).bytes()
                + synapse.bias().map_or(0, |bias| shaped(bias).bytes());
            let (from, to) = (shaped(synapse.input()).count(), shaped(synapse.output()).count());
            println!("route {name}: {from} -> {to}, {bytes} bytes");
        } else if let Some(neurons) = NeuronOpInterface::cast(op) {
            let cores = shaped(neurons.voltage()).count().div_ceil(NEURONS_PER_CORE);
            let model = if neurons.current().is_some() { "two states" } else { "one state" };
            let reset = neurons.reset().map_or("value", |reset| reset.keyword());
            println!(
                "place {name}: cores {next_core}..{}, {model}, reset {reset}",
                next_core + cores
            );
            next_core += cores;
        }
    }
    Ok(())
}
