//! A network that has been read, and all that can be done with it.

use crate::compile::{CompileOptions, compile_network};
use crate::data::{Inputs, Labels};
use crate::embed::{EmbedOptions, Embedded, embed};
use crate::error::{Error, InFile, Result};
use crate::network::{Network, Probe};
use crate::nir::{Graph, ImportOptions};
use crate::quantize::{Comparison, Guard, InputRange, calibrated, compare, quantize_network};
use crate::runtime::{Port, Program};
use melior::Context;
use melior::ir::Module;
use std::path::Path;

/// A spiking network with its rules settled. Clones share the weights.
#[derive(Clone)]
pub struct Model(pub(crate) Network);

/// A context with the dialects that networks need.
pub fn context() -> Context {
    let context = Context::new_with_threading(false);
    crate::dialect::load(&context);
    context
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
            return Ok(Self(Graph::open(path)?.network(options)?));
        }
        if *options != ImportOptions::default() {
            return Err(Error::file(
                path,
                format!("IR already holds its rules, so it cannot take {options}"),
            ));
        }
        let (bytes, context) = (std::fs::read(path).in_file(path)?, context());
        Self::from_module(&mlir_bridge::parse(&context, &bytes, &path.to_string_lossy())?)
    }

    /// Reads the module's `@snn_forward_step`. The model depends on neither it nor its context.
    pub fn from_module(module: &Module) -> Result<Self> {
        mlir_bridge::verify(module)?;
        Ok(Self(Network::read(module.as_operation())?))
    }

    /// The network as IR, in a context that has [its dialects](crate::dialect::load).
    pub fn to_module<'c>(&self, context: &'c Context) -> Module<'c> {
        self.0.to_module(context)
    }

    /// The inputs, in the order that calls take them.
    pub fn inputs(&self) -> Vec<Port> {
        let [inputs, _] = Port::all(&self.0);
        inputs
    }

    /// The outputs, in the order that calls take them.
    pub fn outputs(&self) -> Vec<Port> {
        let [_, outputs] = Port::all(&self.0);
        outputs
    }

    /// All that can be recorded, in the order of execution.
    pub fn probes(&self) -> Vec<Probe> {
        self.0.probes()
    }

    /// The length of a step, where the network has one.
    pub fn dt(&self) -> Option<f64> {
        self.0.dt
    }

    /// The ranges that [`Self::quantize`] needs for this data. It fails if outliers would leave
    /// too few steps for the rest.
    pub fn calibrate(&self, data: &mut Inputs) -> Result<Vec<InputRange>> {
        calibrated(&self.0, data)
    }

    /// The network in fixed point. One that is in fixed point already stays as it is.
    ///
    /// `ranges` has one for each input, or one for all, or none for [`InputRange::default`].
    /// With none, the result can be run but not [embedded](Self::embed).
    pub fn quantize(&self, ranges: &[InputRange]) -> Result<Self> {
        Ok(Self(quantize_network(&self.0, ranges).map_err(Error::Request)?.network))
    }

    /// Runs the network beside what [`Self::quantize`] makes of it.
    pub fn compare(
        &self,
        ranges: &[InputRange],
        options: &CompileOptions,
        inputs: &mut Inputs,
        labels: Option<&Labels>,
    ) -> Result<Comparison> {
        compare(&self.0, ranges, options, inputs, labels)
    }

    /// Compiles for this process. Unless a clone keeps them, the weights are freed once repacked.
    pub fn compile(self, options: &CompileOptions) -> Result<Program> {
        compile_network(self.0, options)
    }

    /// As [`Self::compile`], with a guard that tells whether fixed point has spoilt a run.
    pub fn compile_guarded(self, options: &CompileOptions) -> Result<(Program, Guard)> {
        Guard::compile(self.0, options)
    }

    /// Compiles ahead of time, for any target.
    pub fn embed(&self, options: &EmbedOptions) -> Result<Embedded> {
        // A run sees its data, and refuses what does not fit. Embedded code cannot.
        if self.0.assumes_whole_inputs {
            return Err(Error::Request(
                "fixed point needs to know what the inputs will be: give -q with --whole-inputs \
                 for spikes or counts up to 127, or else with --input-range MAX or --calibrate INPUT"
                    .into(),
            ));
        }
        embed(&self.0, options)
    }
}
