//! From a network to a program.

use crate::driver::{Driver, private_context};
use crate::error::Result;
use crate::lower::{Machine, Tuning, define_bfloat_rounding, needs_bfloat_rounding};
use crate::runtime::{Description, Program};
use crate::transform::Probe;
use melior::Context;

use mlir_bridge::{DetachedModule, Editor, Jit, OpError, Target, View};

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
    Ok(compile_edited(network, options, |_| Ok(()))?.0)
}

/// As [`compile`], after a change to the step function, which is on tensors and gives the probes.
pub(crate) fn compile_edited<T>(
    network: DetachedModule,
    options: &CompileOptions,
    change: impl for<'c, 'a> FnOnce(&Editor<'c, 'a>) -> Result<T, OpError<'c>>,
) -> Result<(Program, T)> {
    let target = Target::new(None, options.cpu.as_deref())?;
    let machine =
        (options.lowering == Lowering::Vector).then(|| Machine::new(&target, options.tuning));
    let context = private_context();
    let mut driver = open(&context, network, options)?;
    let outcome = driver.change(change)?;
    Ok((finish(driver, &target, machine)?, outcome))
}

/// The code is shaped for `machine`, and made of the instructions of `target`. With no machine it is
/// the plain lowering's.
#[cfg(test)]
pub(crate) fn compile_for(
    network: DetachedModule,
    options: &CompileOptions,
    target: &Target,
    machine: Option<Machine>,
) -> Result<Program> {
    finish(open(&private_context(), network, options)?, target, machine)
}

/// It takes the network so that, unless the caller has a clone, only the module holds the weights.
fn open<'c, 'o>(
    context: &'c Context,
    network: DetachedModule,
    options: &'o CompileOptions,
) -> Result<Driver<'c, 'o>> {
    Driver::new(context, &network, &options.record, options.print_ir_after.as_deref())
}

fn finish(mut driver: Driver, target: &Target, machine: Option<Machine>) -> Result<Program> {
    let description = Description::of(&driver.step()?);
    driver.make_ports_real()?;
    let needs_rounding = needs_bfloat_rounding(driver.step()?.function.operation(), target);
    let (module, interface) = driver.lower(machine)?;
    if needs_rounding {
        define_bfloat_rounding(&module);
    }
    let passes = if machine.is_some() { VECTOR_PASSES } else { PLAIN_PASSES };
    Program::new(Jit::new(module, target, passes)?, interface, description)
}
