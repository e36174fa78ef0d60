//! The checks of `snn run`, for a batch in memory.
//!
//! A run only notes that something may be wrong, which costs next to nothing. Then the library goes
//! through the batch again as it would through a file, to find out whether and where.

use crate::arrays::count_and_exponents;
use crate::errors::{InputError, reworded, to_python};
use crate::signature::Batch;
use crate::threads::{Stop, in_library};
use mlir_snn::data::{self, Block, Extent, Inputs};
use mlir_snn::{CompileOptions, Error, Guard, Model, Overflow, Port, Program};
use pyo3::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What a run has seen.
#[derive(Default)]
pub struct Findings {
    /// An input has a value that the network cannot take. The run stopped there.
    pub has_misfit: bool,
    /// A float overflowed, or an output is not finite.
    pub has_overflowed: bool,
    /// An integer reached its limit.
    pub has_saturated: bool,
    /// Of the inputs that are in fixed point.
    pub scale: Scale,
}

/// The typical size of the values that are not 0.
#[derive(Default)]
pub struct Scale {
    count: u64,
    exponents: u64,
}

pub struct Guards {
    model: Model,
    fixed_point: Guard,
    /// The least [`Scale::octave`] of any batch that the inputs' steps were found fine enough for.
    ///
    /// That check takes about as long as a run, so only a batch of smaller values gets it again.
    resolved_octave: AtomicU64,
}

impl Findings {
    pub fn and(self, other: Self) -> Self {
        Self {
            has_misfit: self.has_misfit || other.has_misfit,
            has_overflowed: self.has_overflowed || other.has_overflowed,
            has_saturated: self.has_saturated || other.has_saturated,
            scale: Scale {
                count: self.scale.count + other.scale.count,
                exponents: self.scale.exponents + other.scale.exponents,
            },
        }
    }
}

impl Scale {
    pub fn add(&mut self, values: &[f32]) {
        let (count, exponents) = count_and_exponents(values);
        self.count += count;
        self.exponents += exponents;
    }

    /// The mean exponent. Without values it is above all others.
    fn octave(&self) -> u64 {
        self.exponents.checked_div(self.count).unwrap_or(u64::MAX)
    }
}

impl Guards {
    pub fn compile(model: &Model, options: &CompileOptions) -> mlir_snn::Result<(Program, Self)> {
        let (program, fixed_point) = model.clone().compile_guarded(options)?;
        Ok((program, Self { model: model.clone(), fixed_point, resolved_octave: u64::MAX.into() }))
    }

    /// Fails unless the results of the run that made these findings can be trusted.
    pub fn check(
        &self,
        py: Python<'_>,
        program: &Program,
        batch: Batch,
        findings: Findings,
    ) -> PyResult<()> {
        let Findings { has_misfit, has_overflowed, has_saturated, scale } = findings;
        let is_smaller = scale.octave() < self.resolved_octave.load(Relaxed);
        if !(has_misfit || has_overflowed || has_saturated || is_smaller) {
            return Ok(());
        }
        with_inputs(py, program.inputs(), batch, |inputs| {
            if has_misfit {
                // Reading finds the value, and words the error.
                inputs.calibrate()?;
                return Err(Error::Request("the input was changed during the call".into()));
            }
            if has_overflowed {
                self.check_overflow(program, inputs)?;
            }
            if is_smaller {
                self.fixed_point.check_resolution(inputs)?;
                self.resolved_octave.fetch_min(scale.octave(), Relaxed);
            }
            if has_saturated { self.fixed_point.check_saturation(inputs) } else { Ok(()) }
        })
    }

    fn check_overflow(&self, program: &Program, inputs: &mut Inputs) -> mlir_snn::Result<()> {
        data::run_checked(program, inputs, |_, _| Ok(())).map_err(|error| match error {
            Error::Overflow(overflow) => {
                let node = self.model.overflowing_node(inputs, &overflow).ok().flatten();
                Error::Overflow(Overflow { node, ..overflow })
            }
            other => other,
        })
    }
}

/// Runs a job of the library that reads the batch. Ctrl-C ends it at its next block.
pub fn with_inputs<T: Send>(
    py: Python<'_>,
    ports: &[Port],
    batch: Batch,
    job: impl FnOnce(&mut Inputs) -> mlir_snn::Result<T> + Send,
) -> PyResult<T> {
    let Batch { samples, steps, .. } = batch;
    let extent = Extent { samples, steps, has_sample_axis: true, time_major: false };
    let batch = Arc::new(batch);
    let outcome = in_library(py, |stop| {
        let (batch, stop) = (batch.clone(), Stop::clone(stop));
        job(&mut Inputs::from_fn(ports, extent, move |index: usize, block: &Block| {
            if stop.is_requested() {
                return Err("interrupted".into());
            }
            Ok(batch.inputs[index].read(block, &mut Vec::new()).to_vec())
        }))
    });
    outcome?.map_err(|error| match error {
        Error::Mlir(_) => to_python(error),
        _ => InputError::new_err(reworded(&error)),
    })
}
