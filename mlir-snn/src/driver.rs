//! Takes a module through named stages, from a network to code that LLVM can take.
//!
//! The stages are the passes that `snn-opt` has, in the order of its `--convert-snn-to-vector`.

use crate::dialect::constants::constant_attribute;
use crate::dialect::forms::results;
use crate::error::{Error, Result};
use crate::lower::vector::VECTOR;
use crate::lower::{Interface, Machine};
use crate::passes::{PLAIN, register_passes};
use crate::step::Step;
use crate::transform::{self, Probe};
use itertools::Itertools;
use melior::Context;
use melior::dialect::DialectRegistry;
use melior::ir::Module;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use mlir_bridge::dialect::{cf, llvm};
use mlir_bridge::{Constant, DetachedModule, Editor, OpError, edit, run_passes};
use std::io::Write;

/// The stages before either lowering's own, which need more than a pass's options can say.
const OPENING: [&str; 4] = ["snn-to-values", "snn-record", "snn-real-ports", "snn-select-target"];

/// What `print_after` is to print every stage.
const ALL: &str = "all";

/// A printed constant with more elements than this is left out.
const MOST_PRINTED: usize = 16;

/// A context for the compiler's own use. A model's other functions may be in dialects that it lacks.
pub fn private_context() -> Context {
    let context = crate::dialect::context();
    // These are loaded only if a module uses them.
    let others = DialectRegistry::new();
    [cf::handle(), llvm::handle()].iter().for_each(|dialect| dialect.insert_dialect(&others));
    context.append_dialect_registry(&others);
    context.set_allow_unregistered_dialects(true);
    context
}

/// A network on its way down.
pub struct Driver<'c, 'o> {
    module: Module<'c>,
    print_after: Option<&'o str>,
}

impl<'c, 'o> Driver<'c, 'o> {
    /// Leaves only the step function, on tensors, with the probes as its outputs if there are any.
    pub fn new(
        context: &'c Context,
        network: &DetachedModule,
        probes: &[Probe],
        print_after: Option<&'o str>,
    ) -> Result<Self> {
        let stages = || OPENING.iter().chain(VECTOR).chain(PLAIN).unique();
        if let Some(unknown) = print_after.filter(|name| *name != ALL && !stages().contains(name)) {
            return Err(Error::UnknownStage {
                name: unknown.into(),
                known: stages().map(ToString::to_string).collect(),
            });
        }
        let mut driver = Self { module: network.attach(context)?, print_after };
        driver.edit("snn-to-values", |editor| {
            transform::to_values(editor)?;
            transform::isolate(editor)
        })?;
        driver.edit("snn-record", |editor| match probes {
            [] => Ok(Ok(())),
            _ => Ok(transform::record_in(editor, Step::find(editor.module())?, probes)),
        })??;
        Ok(driver)
    }

    /// The step function as it is now.
    pub fn step(&self) -> Result<Step<'c, '_>> {
        Ok(Step::find(self.module.as_operation())?)
    }

    /// Runs a stage that is a call here, and not a pass.
    pub fn edit<T>(
        &mut self,
        stage: &str,
        work: impl for<'a> FnOnce(&Editor<'c, 'a>) -> Result<T, OpError<'c>>,
    ) -> Result<T> {
        let outcome = self.change(work)?;
        self.print_if_asked(stage);
        Ok(outcome)
    }

    /// Makes a change that is no stage.
    pub fn change<T>(
        &mut self,
        work: impl for<'a> FnOnce(&Editor<'c, 'a>) -> Result<T, OpError<'c>>,
    ) -> Result<T> {
        Ok(edit(&mut self.module, work)?)
    }

    pub fn make_ports_real(&mut self) -> Result<()> {
        self.edit("snn-real-ports", transform::real_ports)
    }

    /// Runs the vector lowering for a machine or, given none, the plain one.
    pub fn lower(mut self, machine: Option<Machine>) -> Result<(Module<'c>, Interface)> {
        let ops = self.step()?.ops().into_iter();
        let constants = ops.filter_map(|op| constant_attribute(results(op)[0])).collect_vec();
        if let Some(machine) = machine {
            self.edit("snn-select-target", |editor| machine.note_on(editor))?;
            self.run(VECTOR)?;
            // The weights have been repacked, and need not be in memory twice while LLVM takes its share.
            constants.into_iter().for_each(Constant::release);
        } else {
            self.run(PLAIN)?;
        }
        let interface = Interface::of(&self.module);
        Ok((self.module, interface))
    }

    fn run(&mut self, passes: &[&str]) -> Result<()> {
        register_passes();
        // Each run begins by verifying the module, so a release build makes as few as it can.
        let print_after = self.print_after;
        let ends_run = |pass: &&str| {
            cfg!(debug_assertions) || print_after.is_some_and(|name| [ALL, pass].contains(&name))
        };
        for run in passes.split_inclusive(ends_run) {
            run_passes(&mut self.module, &run.join(","))?;
            self.print_if_asked(run[run.len() - 1]);
        }
        Ok(())
    }

    fn print_if_asked(&self, stage: &str) {
        if self.print_after.is_some_and(|name| [ALL, stage].contains(&name)) {
            let flags = OperationPrintingFlags::new().elide_large_elements_attributes(MOST_PRINTED);
            let text = self.module.as_operation().to_string_with_flags(flags).unwrap_or_default();
            // The resources follow the module, and are the data that has just been left out.
            let text = text.split("{-#").next().unwrap_or_default();
            _ = writeln!(std::io::stderr(), "// ----- After {stage}\n{}", text.trim_end());
        }
    }
}
