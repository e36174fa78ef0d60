//! The library's calls.

use crate::support::{file, npy, npz};
use melior::ir::{Location, Module};
use mlir_bridge::dialect::func;
use mlir_bridge::{Builder, Element, Position, Shaped, find_all};
use mlir_snn::dialect::{self as snn, NeuronOpInterface, Reset, SynapseOpInterface};
use mlir_snn::{CompileOptions, Error, ImportOptions, InputRange, Model, Program, Side, Tuning};

fn digits(tuning: Tuning) -> Program {
    let context = mlir_snn::context();
    let import = ImportOptions { framework: "snntorch".parse().ok(), ..Default::default() };
    let module =
        Model::load(file("examples/digits/digits.nir"), &import).unwrap().to_module(&context);
    assert_eq!(find_all::<SynapseOpInterface>(module.as_operation()).len(), 2);
    Model::from_module(&module)
        .unwrap()
        .compile(&CompileOptions { tuning, ..Default::default() })
        .unwrap()
}

#[test]
fn steps_and_batches_agree_under_either_tuning_after_the_context_is_gone() {
    let input = npz(file("examples/digits/test.npz"), "input").values;
    let expected = npy(file("examples/digits/snntorch_output.npy")).values;
    for program in [Tuning::Stream, Tuning::Batch].map(digits) {
        assert!(program.run_batch(25, &[&input]).unwrap() == [&*expected]);
        let (mut simulation, mut spikes) = (program.start(), [0.0; 10]);
        drop(program);
        for (frame, (input, expected)) in input.chunks(64).zip(expected.chunks(10)).enumerate() {
            if frame % 25 == 0 {
                simulation.reset();
            }
            simulation.step(input, &mut spikes).unwrap();
            assert_eq!(spikes, expected);
        }
    }
}

#[test]
fn buffers_of_the_wrong_size_are_errors() {
    let program = digits(Tuning::Stream);
    let error = program.start().step(&[0.0; 63], &mut [0.0; 10]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "input 'input' needs 1 samples x 1 steps x 64 values, but was given 63 values"
    );
    assert!(matches!(
        error,
        Error::PortSize { side: Side::Input, expected: [1, 1, 64], given: 63, .. }
    ));
    assert!(program.run_batch(2, &[&[0.0; 64 * 3]]).is_err());
    assert!(program.run_batch(0, &[&[]]).is_err());
    let error = program.run_batch(1, &[]).unwrap_err();
    assert!(matches!(error, Error::PortCount { side: Side::Input, expected: 1, given: 0 }));
}

#[test]
fn each_cause_of_an_error_has_its_case_and_its_data() {
    let import = ImportOptions { framework: "snntorch".parse().ok(), ..Default::default() };
    let model = Model::load(file("examples/digits/digits.nir"), &import).unwrap();
    let refusal = |options| model.clone().compile(&options).err().unwrap();
    let recording =
        |probe: &str| refusal(CompileOptions { record: vec![probe.into()], ..Default::default() });

    let Error::UnknownNode { name, known } = recording("lif9") else { panic!() };
    assert_eq!((&*name, known.join(" ")), ("lif9", "input 0 1 2 3 output".into()));
    assert!(
        matches!(recording("1:current"), Error::UnknownState { node, state: "current" } if node == "1")
    );
    let printing = CompileOptions { print_ir_after: Some("fuse".into()), ..Default::default() };
    assert!(
        matches!(refusal(printing), Error::UnknownStage { known, .. } if known.contains(&"snn-fuse".into()))
    );
    let Err(Error::Unquantizable(refusal)) = model.quantize(&[InputRange::Real(-1.0)]) else {
        panic!()
    };
    assert!(refusal.message.contains("must be a positive number"), "{refusal}");
    let embedded = model.quantize(&[]).unwrap().embed(&Default::default());
    assert!(matches!(embedded, Err(Error::NoInputRange)));

    let source = b"func.func @snn_forward_step(%x: memref<1xf32>, %y: memref<1xf32>) {\n  memref.copy %y, %x : memref<1xf32> to memref<1xf32>\n  return\n}";
    let Err(Error::Mlir(mlir_bridge::Error::Diagnostics(all))) =
        Model::from_bytes(source, "a.mlir")
    else {
        panic!()
    };
    assert_eq!(all[0].position, Some(Position { file: "a.mlir".into(), line: 2, column: 3 }));
}

#[test]
fn a_network_from_the_typed_builders_runs() {
    let context = mlir_snn::context();
    let location = Location::unknown(&context);
    let module = Module::new(location);
    let one = Shaped::new(Element::F32, &[1]).memref(&context);
    let (_, b) = Builder::at_end(module.body(), location).function("snn_forward_step", &[one; 3]);
    let [x, v, s] = b.arguments()[..] else { unreachable!() };
    b.insert(snn::lif(x, v, s).decay_float(1.0).threshold_float(1.0).reset(Reset::Subtract));
    b.insert(func::r#return(&[]));

    let [neuron] = find_all::<NeuronOpInterface>(module.as_operation())[..] else { unreachable!() };
    assert_eq!(
        (neuron.voltage(), neuron.current(), neuron.reset()),
        (v, None, Some(Reset::Subtract))
    );
    let program = Model::from_module(&module).unwrap().compile(&CompileOptions::default()).unwrap();
    assert_eq!(program.run_batch(4, &[&[0.75; 4]]).unwrap(), [[0.0, 1.0, 1.0, 0.0]]);
}

#[test]
#[ignore = "it takes a minute, and needs the process to itself"]
fn memory_stays_flat_over_a_thousand_compilations() {
    let resident_pages_after = |count| {
        (0..count)
            .for_each(|index| drop(digits([Tuning::Stream, Tuning::Batch][index % 2]).start()));
        let sizes = std::fs::read_to_string("/proc/self/statm").unwrap();
        sizes.split(' ').nth(1).unwrap().parse::<usize>().unwrap()
    };
    let (warm, last) = (resident_pages_after(100), resident_pages_after(1000));
    println!("{warm} pages after 100 compilations, and {last} after 1,000 more");
    assert!(last < warm + 500);
}
