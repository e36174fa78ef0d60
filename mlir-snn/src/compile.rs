//! From a network to a program.

use crate::error::{Error, Result};
use crate::lower::{self, Machine, Tuning};
use crate::model::context;
use crate::network::{Network, Probe};
use crate::runtime::{Description, Program};
use melior::ir::{Location, Module};
use mlir_bridge::{Jit, Target, edit};

/// The vector lowering has made its own loops and vectors, so LLVM has only to tidy up.
pub(crate) const VECTOR_PASSES: &str = "function(early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm,loop-idiom,loop-deletion))";
const PLAIN_PASSES: &str = "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
    loop-mssa(loop-rotate,licm),loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg)";

/// The way from the `snn` dialect to loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Lowering {
    /// Event-driven, fused and vectorised.
    #[default]
    Vector,
    /// Plain dense loops: the reference.
    Linalg,
}

/// How to compile a network.
#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    /// Values to give instead of the network's outputs.
    pub record: Vec<Probe>,
    /// The lowering.
    pub lowering: Lowering,
    /// The calls to be fastest for.
    pub tuning: Tuning,
    /// A CPU whose instructions to keep to, as LLVM names it. By default, all of this machine's.
    pub cpu: Option<String>,
}

pub(crate) fn recording(network: &Network, probes: &[Probe]) -> Result<Network> {
    if probes.is_empty() {
        Ok(network.pruned([]))
    } else {
        network.recording(probes).map_err(Error::Request)
    }
}

pub(crate) fn compile_network(original: Network, options: &CompileOptions) -> Result<Program> {
    let target = Target::new(None, options.cpu.as_deref())?;
    let (context, recorded) = (context(), recording(&original, &options.record)?);
    let (description, network) = (Description::of(&recorded), recorded.with_real_ports());
    let (module, interface, passes) = match options.lowering {
        Lowering::Vector => {
            let mut module = Module::new(Location::unknown(&context));
            let interface = edit(&mut module, |editor| {
                Ok(lower::emit_vector(editor, &network, Machine::of(&target), options.tuning))
            })?;
            (module, interface, VECTOR_PASSES)
        }
        Lowering::Linalg => {
            let mut module = network.to_module(&context);
            edit(&mut module, lower::convert_to_linalg)?;
            let interface = edit(&mut module, lower::add_entry_points)?;
            (module, interface, PLAIN_PASSES)
        }
    };
    // The weights need not be in memory twice while LLVM takes its share.
    drop((original, recorded, network));
    Program::new(Jit::new(module, &target, passes)?, interface, description)
}
