//! From a file to IR, and from IR to a program.

use crate::error::{Error, InFile, Result};
use crate::lower::{self, Machine, Tuning};
use crate::network::{Network, Probe};
use crate::nir::{Graph, ImportOptions};
use crate::runtime::{Port, Program};
use melior::Context;
use melior::ir::Module;
use mlir_bridge::{Jit, Target, edit};
use std::path::Path;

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

/// Reads a network: IR in the `snn` dialect from a `.mlir` or `.mlirbc` file, or else a NIR file.
pub fn load<'c>(
    context: &'c Context,
    path: impl AsRef<Path>,
    options: &ImportOptions,
) -> Result<Module<'c>> {
    let path = path.as_ref();
    if !is_ir(path) {
        return Ok(Graph::open(path)?.network(options)?.to_module(context));
    }
    if *options != ImportOptions::default() {
        return Err(Error::file(
            path,
            format!("IR already holds its rules, so it cannot take {options}"),
        ));
    }
    let bytes = std::fs::read(path).in_file(path)?;
    let source = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    Ok(mlir_bridge::parse(context, source, &path.to_string_lossy())?)
}

/// Compiles the module's `@snn_forward_step` for this machine.
///
/// The program depends on neither the module nor its context.
pub fn compile(module: &Module, options: &CompileOptions) -> Result<Program> {
    compile_network(&read_network(module)?, options)
}

/// The inputs and the outputs of the module's network.
pub fn ports(module: &Module) -> Result<[Vec<Port>; 2]> {
    Ok(Port::all(&read_network(module)?))
}

pub(crate) fn read_network(module: &Module) -> Result<Network> {
    mlir_bridge::verify(module)?;
    Ok(Network::read(module.as_operation())?)
}

pub(crate) fn recording(network: &Network, probes: &[Probe]) -> Result<Network> {
    if probes.is_empty() {
        Ok(network.pruned([]))
    } else {
        network.recording(probes).map_err(Error::Request)
    }
}

pub(crate) fn compile_network(network: &Network, options: &CompileOptions) -> Result<Program> {
    let network = recording(network, &options.record)?;
    let target = Target::new(None, options.cpu.as_deref())?;
    let context = context();
    let mut module = network.with_real_ports().to_module(&context);
    let (interface, passes) = match options.lowering {
        Lowering::Vector => (
            edit(&mut module, |editor| {
                lower::convert_to_vector(editor, Machine::of(&target), options.tuning)
            })?,
            VECTOR_PASSES,
        ),
        Lowering::Linalg => {
            edit(&mut module, |editor| lower::convert_to_linalg(editor))?;
            (edit(&mut module, |editor| lower::add_entry_points(editor))?, PLAIN_PASSES)
        }
    };
    Program::new(Jit::new(module, &target, passes)?, interface, Port::all(&network), &network)
}
