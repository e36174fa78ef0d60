//! Runs a program over inputs of any size, a block at a time.

use super::blocks::Block;
use super::inputs::Inputs;
use super::overflow::{first_overflow, is_finite};
use crate::error::{Error, Result};
use crate::runtime::{Program, Simulation};

/// About how much memory each thread's share of a block takes.
const BYTES_PER_THREAD: usize = 16 << 20;

/// Runs every sample from rest, and hands each block's outputs to `consume`.
///
/// A sample's blocks come in the order of their steps, and an output that is taken once has its
/// final value in the last. Once a value anywhere in the network has
/// become infinite or NaN, it stops with [`Error::Overflow`].
pub fn run_checked(
    program: &Program,
    inputs: &mut Inputs,
    mut consume: impl FnMut(&Block, &[Vec<f32>]) -> Result<()>,
) -> Result<()> {
    run(program, inputs, |inputs, simulation, block, outputs| {
        if !is_finite(simulation, outputs) {
            let overflow = first_overflow(program, inputs, block.samples.clone())?;
            overflow.map(Error::Overflow).map_or(Ok(()), Err)?;
        }
        consume(block, outputs)
    })
}

/// As [`run_checked`], but it goes on after an overflow, as a framework would.
pub fn run_in_blocks(
    program: &Program,
    inputs: &mut Inputs,
    mut consume: impl FnMut(&Block, &[Vec<f32>]) -> Result<()>,
) -> Result<()> {
    run(program, inputs, |_, _, block, outputs| consume(block, outputs))
}

fn run(
    program: &Program,
    inputs: &mut Inputs,
    mut after_block: impl FnMut(&mut Inputs, &Simulation, &Block, &[Vec<f32>]) -> Result<()>,
) -> Result<()> {
    inputs.check_steps()?;
    let mut outputs = vec![Vec::new(); program.outputs().len()];
    let mut simulation = program.start_batch(0);
    for block in inputs.blocks(program, BYTES_PER_THREAD) {
        if simulation.samples() != block.samples.len() {
            simulation = program.start_batch(block.samples.len());
        } else if block.steps.start == 0 {
            simulation.reset();
        }
        let values = inputs.read(&block)?;
        let mut slices = Vec::new();
        for (output, port) in outputs.iter_mut().zip(program.outputs()) {
            output.resize(block.values(port), 0.0);
            slices.push(output.as_mut_slice());
        }
        let values: Vec<_> = values.iter().map(Vec::as_slice).collect();
        simulation.run(block.steps.len(), &values, &mut slices)?;
        after_block(inputs, &simulation, &block, &outputs)?;
    }
    Ok(())
}
