//! From a network to a program.

use crate::driver::{Driver, private_context};
use crate::error::Result;
use crate::lower::{Machine, Tuning};
use crate::runtime::{Description, Program};
use crate::transform::Probe;
use mlir_bridge::{DetachedModule, Jit, Target};

/// The vector lowering has made its own loops and vectors, so LLVM has only to tidy up.
pub(crate) const VECTOR_PASSES: &str = "function(early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm,loop-idiom,loop-deletion))";
const PLAIN_PASSES: &str = "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
    loop-mssa(loop-rotate,licm),loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg)";

/// The way from the `snn` dialect to loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
    /// A stage after which to print the IR on standard error, or `all`.
    pub print_ir_after: Option<String>,
}

pub(crate) fn compile(network: DetachedModule, options: &CompileOptions) -> Result<Program> {
    let target = Target::new(None, options.cpu.as_deref())?;
    let machine =
        (options.lowering == Lowering::Vector).then(|| Machine::new(&target, options.tuning));
    compile_for(network, options, &target, machine)
}

/// The code is shaped for `machine`, and made of the instructions of `target`. With no machine it is
/// the plain lowering's.
pub(crate) fn compile_for(
    network: DetachedModule,
    options: &CompileOptions,
    target: &Target,
    machine: Option<Machine>,
) -> Result<Program> {
    let context = private_context();
    let mut driver =
        Driver::new(&context, &network, &options.record, options.print_ir_after.as_deref())?;
    // Unless the caller has a clone, only the module holds the weights now.
    drop(network);
    let description = Description::of(&driver.step()?);
    driver.make_ports_real()?;
    let (module, interface) = driver.lower(machine)?;
    let passes = if machine.is_some() { VECTOR_PASSES } else { PLAIN_PASSES };
    Program::new(Jit::new(module, target, passes)?, interface, description)
}
