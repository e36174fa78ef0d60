//! The one place that calls compiled code.

use super::Code;
use mlir_bridge::AlignedBytes;
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// One thread's means of calling a program: its scratch, and room for the arguments.
pub struct Caller {
    code: Arc<Code>,
    scratch: AlignedBytes,
    /// The hidden output of a program that has an alarm: one value for each sample of a call.
    alarms: Box<[f32]>,
    /// The alarm has been raised in one of its calls.
    pub has_saturated: bool,
    /// The address of each port, of the states and of the scratch; then the samples and the steps.
    arguments: Box<[usize]>,
    /// The address of each of those.
    packed: Box<[usize]>,
}

impl Caller {
    pub fn new(code: Arc<Code>) -> Self {
        let count = code.inputs.len() + code.outputs.len() + usize::from(code.alarm.is_some()) + 4;
        let alarms = vec![0.0; code.alarm.as_ref().map_or(0, |_| code.interface.samples)].into();
        let scratch = AlignedBytes::zeroed(code.interface.scratch_bytes);
        Self {
            code,
            scratch,
            alarms,
            has_saturated: false,
            arguments: vec![0; count].into(),
            packed: vec![0; count].into(),
        }
    }

    /// Advances each sample by `steps` steps. Panics unless all sizes fit.
    #[inline]
    pub fn call<'b>(
        &mut self,
        (samples, steps): (usize, usize),
        states: &mut [u8],
        inputs: impl ExactSizeIterator<Item = &'b [f32]>,
        outputs: impl ExactSizeIterator<Item = &'b mut [f32]>,
    ) {
        let (code, frames) = (&*self.code, samples * steps);
        assert!((1..=code.interface.frames).contains(&frames) && samples <= code.interface.samples);
        assert!(inputs.len() == code.inputs.len() && outputs.len() == code.outputs.len());
        assert!(states.len() == samples * code.interface.state_bytes && is_aligned(states));

        let mut slots = self.arguments.iter_mut().zip(&mut self.packed);
        let mut push = |argument| {
            if let Some((slot, address)) = slots.next() {
                *slot = argument;
                *address = std::ptr::from_mut(slot) as usize;
            }
        };
        for (input, port) in inputs.zip(&code.inputs) {
            assert!(input.len() == samples * port.frames(steps) * port.size());
            push(input.as_ptr() as usize);
        }
        for (output, port) in outputs.zip(&code.outputs) {
            assert!(output.len() == samples * port.frames(steps) * port.size());
            push(output.as_mut_ptr() as usize);
        }
        if code.alarm.is_some() {
            push(self.alarms.as_mut_ptr() as usize);
        }
        [states.as_mut_ptr() as usize, self.scratch.as_mut_ptr() as usize, samples, steps]
            .into_iter()
            .for_each(push);
        // SAFETY: the arguments are those of the entry point, which `snn_step` reads fewer of. The
        // code keeps within the sizes checked above, and only it has written the states and scratch.
        unsafe { (code.run)(self.packed.as_mut_ptr().cast()) }
        if let Some(alarm) = &code.alarm
            && self.alarms[..samples].iter().any(|&value| value != 0.0)
        {
            alarm.store(true, Ordering::Relaxed);
            self.has_saturated = true;
        }
    }
}

/// Puts one sample's state at rest.
pub fn reset(code: &Code, state: &mut [u8]) {
    assert!(state.len() == code.interface.state_bytes && is_aligned(state));
    let mut address = state.as_mut_ptr();
    // SAFETY: the function takes one state, of the size checked above.
    unsafe { (code.reset)([(&raw mut address).cast::<c_void>()].as_mut_ptr()) }
}

#[inline]
fn is_aligned(bytes: &[u8]) -> bool {
    (bytes.as_ptr() as usize).is_multiple_of(8)
}
