//! Between a graph and the IR.

use super::Network;
use crate::compile::{CompileOptions, compile};
use crate::error::{Error, Result};
use crate::runtime::Program;
use crate::transform::{self, Probe};
use melior::ir::operation::OperationLike;
use mlir_bridge::{DetachedModule, Editor, OpError};

pub fn recording(network: &Network, probes: &[Probe]) -> Result<Network> {
    if probes.is_empty() {
        Ok(network.pruned([]))
    } else {
        network.recording(probes).map_err(Error::Request)
    }
}

pub fn compile_network(network: Network, options: &CompileOptions) -> Result<Program> {
    let detached = DetachedModule::new(network.to_module(&crate::context()))?;
    drop(network);
    compile(detached, options)
}

pub fn quantize_module<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    quantize: impl FnOnce(&Network) -> Result<Network, String>,
) -> Result<(), OpError<'c>> {
    transform::to_buffers(editor)?;
    let quantized = quantize(&Network::read(editor.module())?);
    quantized.map_err(|why| OpError::at(editor.module().location(), why))?.replace_in(editor)
}
