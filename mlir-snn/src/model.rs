//! A network that has been read, and all that can be done with it.

use crate::assess::{Comparison, Guard, calibrate, compare};
use crate::compile::{CompileOptions, compile};
use crate::data::{self, Inputs, Labels};
use crate::dialect::attributes::CALL;
use crate::dialect::context;
use crate::driver::private_context;
use crate::embed::{EmbedOptions, Embedded, embed};
use crate::error::{Error, InFile, Overflow, Result};
use crate::nir::{self, Graph, ImportOptions, Plan};
use crate::quantize::{InputRange, float_nodes, quantize};
use crate::runtime::{Description, Port, Program};
use crate::step::Step;
use crate::step::finite::check_constants;
use crate::transform::{self, Probe};
use melior::Context;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use melior::ir::{Location, Module, Operation};
use mlir_bridge::ods::attribute;
use mlir_bridge::{Destination, DetachedModule, Position, View, context_of, edit, walk};
use std::io;
use std::path::Path;
use std::sync::Arc;

/// A spiking network with its rules settled. Clones share the weights.
///
/// It holds the network's IR as it was given, with its locations, attributes and other functions.
#[derive(Clone)]
pub struct Model {
    pub(crate) ir: DetachedModule,
    summary: Arc<Summary>,
    /// It came with locations, so its text has them too. Those that reading gave it are not printed:
    /// they would hide the lines of the new file from later errors.
    has_locations: bool,
}

/// What a model can say without putting its IR into a context.
struct Summary {
    description: Description,
    probes: Vec<Probe>,
    call: Option<String>,
    /// Some input or state is in fixed point.
    has_integers: bool,
}

impl Summary {
    fn of(step: &Step) -> Self {
        let is_integer = |value| !crate::dialect::shaped(value).element.is_float();
        Self {
            description: Description::of(step),
            probes: transform::probes(step),
            call: attribute::<str>(step.function.operation(), CALL).map(Into::into),
            has_integers: step.inputs.iter().any(|input| is_integer(input.value)),
        }
    }
}

/// What is known of a new model's constants. Reading them all takes time, if they are large.
#[derive(PartialEq)]
enum Constants {
    Finite,
    Unchecked,
}

pub(crate) fn is_ir(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        ["mlir", "mlirbc"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    })
}

impl Model {
    /// Reads IR in the `snn` dialect from a `.mlir` or `.mlirbc` file, or else a NIR file.
    pub fn load(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Self> {
        let path = path.as_ref();
        if !is_ir(path) {
            return Self::of_plan(&Graph::open(path)?.plan(options)?, path);
        }
        if *options != ImportOptions::default() {
            return Err(Error::file(
                path,
                format!("IR already holds its rules, so it cannot take {options}"),
            ));
        }
        Self::from_bytes(&std::fs::read(path).in_file(path)?, &path.to_string_lossy())
    }

    /// Reads IR as text or as bytecode. Errors call it by `name`.
    pub fn from_bytes(bytes: &[u8], name: &str) -> Result<Self> {
        let context = private_context();
        let module = mlir_bridge::parse(&context, bytes, name)?;
        let is_from_parser = |location| Position::of(location).is_some_and(|at| at.file == name);
        let has_locations = !known_locations(&module).all(is_from_parser);
        Ok(Self { has_locations, ..Self::new(module, Constants::Unchecked)? })
    }

    /// The IR as bytecode, in the form that it was given in.
    pub fn to_bytecode(&self) -> Result<Vec<u8>> {
        Ok(self.ir.attach(&private_context())?.as_operation().write_bytecode())
    }

    /// Writes the IR for [`Self::load`]: as bytecode to a `.mlirbc` file, or as text to a `.mlir` file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if !is_ir(path) {
            return Err(Error::file(path, "a model's file must end in .mlirbc or .mlir"));
        }
        let destination = Destination::new(Some(path), &[])?;
        self.write(&self.ir.attach(&private_context())?, &destination)
    }

    /// Writes the stored form, on memrefs: as bytecode to a `.mlirbc` file, and else as text.
    pub fn export(&self, destination: &Destination) -> Result<()> {
        self.write(&self.to_module(&private_context()), destination)
    }

    fn write(&self, module: &Module, destination: &Destination) -> Result<()> {
        let (module, extension) =
            (module.as_operation(), destination.path().and_then(Path::extension));
        Ok(destination.write(|writer| {
            if extension.is_some_and(|extension| extension.eq_ignore_ascii_case("mlirbc")) {
                writer.write_all(&module.write_bytecode())
            } else if self.has_locations {
                let flags = OperationPrintingFlags::new().enable_debug_info(true, false);
                writer.write_all(
                    module.to_string_with_flags(flags).map_err(io::Error::other)?.as_bytes(),
                )
            } else {
                write!(writer, "{module}")
            }
        })?)
    }

    /// Reads the module's `@snn_forward_step`, in either form. The model depends on neither the
    /// module nor its context.
    pub fn from_module(module: &Module) -> Result<Self> {
        mlir_bridge::verify(module)?;
        Self::new(copy_of(module), Constants::Unchecked)
    }

    /// The importer writes only what a network may hold, so its IR needs none of [`Self::new`]'s checks.
    pub(crate) fn of_plan(plan: &Plan, path: &Path) -> Result<Self> {
        let context = context();
        let module = nir::build(plan, &context).in_file(path)?;
        let summary = Arc::new(Summary::of(&Step::find(module.as_operation())?));
        Ok(Self { ir: DetachedModule::new(module)?, summary, has_locations: false })
    }

    /// Takes in a module that verifies.
    fn new(module: Module, constants: Constants) -> Result<Self> {
        crate::dialect::load(context_of(module.as_operation().location()));
        let summary = edit(&mut copy_of(&module), |editor| {
            transform::to_values(editor)?;
            let step = Step::find(editor.module())?;
            if constants == Constants::Unchecked {
                check_constants(&step)?;
            }
            Ok(Summary::of(&step))
        })?;
        let has_locations = known_locations(&module).next().is_some();
        Ok(Self { ir: DetachedModule::new(module)?, summary: Arc::new(summary), has_locations })
    }

    /// The network in the stored form, on memrefs, in a context that has
    /// [its dialects](crate::dialect::load).
    ///
    /// Its other functions and attributes may be of dialects that the context lacks, and stay opaque.
    pub fn to_module<'c>(&self, context: &'c Context) -> Module<'c> {
        let was_allowed = context.allow_unregistered_dialects();
        context.set_allow_unregistered_dialects(true);
        let mut module = self.ir.attach(context).unwrap_or_else(|error| panic!("{error}"));
        edit(&mut module, transform::to_buffers).expect("the network has been checked");
        context.set_allow_unregistered_dialects(was_allowed);
        module
    }

    /// The inputs, in the order that calls take them.
    pub fn inputs(&self) -> Vec<Port> {
        self.summary.description.ports[0].clone()
    }

    /// The outputs, in the order that calls take them.
    pub fn outputs(&self) -> Vec<Port> {
        self.summary.description.ports[1].clone()
    }

    /// All that can be recorded, in the order of execution.
    pub fn probes(&self) -> Vec<Probe> {
        self.summary.probes.clone()
    }

    /// The length of a step, where the network has one.
    pub fn dt(&self) -> Option<f64> {
        self.summary.description.dt
    }

    /// The flags that its NIR file was read with.
    pub fn rule(&self) -> Option<&str> {
        self.summary.description.rule.as_deref()
    }

    /// The number of steps that the network was made for, if it says.
    pub fn steps(&self) -> Option<usize> {
        self.summary.description.steps
    }

    /// How a call from Python is laid out, as JSON, if the network came from there.
    pub fn call(&self) -> Option<&str> {
        self.summary.call.as_deref()
    }

    /// The ranges that [`Self::quantize`] needs for this data. It fails if outliers would leave
    /// too few steps for the rest.
    pub fn calibrate(&self, data: &mut Inputs) -> Result<Vec<InputRange>> {
        calibrate(&self.ir, data)
    }

    /// The network in fixed point. One that is in fixed point already stays as it is.
    ///
    /// `ranges` has one for each input, or one for all, or none for [`InputRange::default`].
    /// With none, the result can be run but not [embedded](Self::embed).
    pub fn quantize(&self, ranges: &[InputRange]) -> Result<Self> {
        let context = private_context();
        let mut module = self.ir.attach(&context)?;
        edit(&mut module, |editor| {
            transform::to_values(editor)?;
            quantize(editor, ranges)
        })
        .map_err(Error::unquantizable)?;
        Ok(Self { has_locations: self.has_locations, ..Self::new(module, Constants::Finite)? })
    }

    /// The nodes that do arithmetic on floats, in the order of execution. In a model that has been
    /// [quantized](Self::quantize), those are the ones that stayed in float.
    ///
    /// Arithmetic that belongs to no named node is listed as `FILE:LINE`.
    pub fn float_nodes(&self) -> Vec<String> {
        let context = private_context();
        let mut module = self.ir.attach(&context).expect("the model has been read before");
        let nodes = edit(&mut module, |editor| {
            transform::to_values(editor)?;
            let step = Step::find(editor.module())?;
            Ok(float_nodes(&step, &step.ops()))
        });
        nodes.expect("the network has been checked")
    }

    /// Runs the network beside what [`Self::quantize`] makes of it.
    pub fn compare(
        &self,
        ranges: &[InputRange],
        options: &CompileOptions,
        inputs: &mut Inputs,
        labels: Option<&Labels>,
    ) -> Result<Comparison> {
        compare(&self.ir, ranges, options, inputs, labels)
    }

    /// Compiles for this process. Unless a clone keeps them, the weights are freed once repacked.
    pub fn compile(self, options: &CompileOptions) -> Result<Program> {
        compile(self.ir, options)
    }

    /// As [`Self::compile`], with a guard that tells whether fixed point has spoilt a run.
    pub fn compile_guarded(self, options: &CompileOptions) -> Result<(Program, Guard)> {
        if !self.summary.has_integers {
            return Ok((self.compile(options)?, Guard::idle()));
        }
        Guard::compile(self.ir, options)
    }

    /// The node that is the first to overflow in that step of this data, unless it has no name.
    pub fn overflowing_node(
        &self,
        inputs: &mut Inputs,
        overflow: &Overflow,
    ) -> Result<Option<String>> {
        let recording = |probes: &[Probe]| {
            self.clone().compile(&CompileOptions { record: probes.to_vec(), ..Default::default() })
        };
        data::overflowing_node(&self.summary.probes, recording, inputs, overflow)
    }

    /// Compiles ahead of time, for any target.
    pub fn embed(&self, options: &EmbedOptions) -> Result<Embedded> {
        embed(&self.ir, options)
    }
}

fn known_locations<'c>(module: &Module<'c>) -> impl Iterator<Item = Location<'c>> {
    let unknown = Location::unknown(context_of(module.as_operation().location()));
    walk(module.as_operation()).map(|op| op.location()).filter(move |&location| location != unknown)
}

fn copy_of<'c>(module: &Module<'c>) -> Module<'c> {
    Module::from_operation(Operation::clone(&module.as_operation())).expect("it is a module")
}
