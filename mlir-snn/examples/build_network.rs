//! Builds a network with melior and the typed builders, compiles it, and runs it.

use mlir_bridge::dialect::{func, memref};
use mlir_bridge::melior::ir::{Location, Module};
use mlir_bridge::{Builder, Constant, Element, Shaped};
use mlir_snn::Model;
use mlir_snn::dialect::{self as snn, Reset};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = mlir_snn::context();
    let buffer = |shape: &[usize]| Shaped::new(Element::F32, shape).memref(&context);
    let location = Location::unknown(&context);
    let module = Module::new(location);
    let top = Builder::at_end(module.body(), location);

    let weights =
        Constant::from_numbers(Shaped::new(Element::F32, &[3, 2]), [1.2, 0.0, 0.3, 0.3, 0.0, 0.3]);
    let global = memref::global("weights", buffer(&[3, 2]).try_into()?);
    top.try_insert(global.constant(true).initial_value(weights.to_attribute(&context)))?;

    // The first argument is the input, the last the output, and those between are states.
    let (_, b) = top.function("snn_forward_step", &[buffer(&[2]), buffer(&[3]), buffer(&[3])]);
    let [input, voltage, spikes] = b.arguments()[..] else { unreachable!() };
    let weights = b.value(memref::get_global(buffer(&[3, 2]), "weights"));
    let current = b.value(memref::alloca(buffer(&[3]), &[], &[]));
    b.insert(snn::linear(input, weights, current));
    b.insert(
        snn::lif(current, voltage, spikes)
            .decay_float(0.9)
            .threshold_float(1.0)
            .reset(Reset::Subtract),
    );
    b.insert(func::r#return(&[]));

    let program = Model::from_module(&module)?.compile(&Default::default())?;
    let (mut simulation, mut spikes) = (program.start(), [0.0; 3]);
    for step in 0..4 {
        simulation.step(&[1.0, 1.0], &mut spikes)?;
        println!("step {step}: {spikes:?}");
    }
    Ok(())
}
