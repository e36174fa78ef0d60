//! Compiled networks, and running them.

mod caller;
mod port;
mod simulation;

pub use port::{Grid, Port};
pub use simulation::Simulation;

use crate::dialect::attributes::{DT, RULE, STEPS};
use crate::error::{Error, Result};
use crate::lower::{Interface, RESET_FUNCTION};
use crate::step::Step;
use mlir_bridge::ods::attribute;
use mlir_bridge::{Jit, PackedFunction, View};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A compiled network. It has no state of its own; clones share the code, across threads too.
#[derive(Clone)]
pub struct Program(Arc<Code>);

struct Code {
    run: PackedFunction,
    reset: PackedFunction,
    interface: Interface,
    inputs: Vec<Port>,
    outputs: Vec<Port>,
    /// The code has one more output, of one value, taken once. This is set if that is ever not 0.
    alarm: Option<Arc<AtomicBool>>,
    dt: Option<f64>,
    rule: Option<String>,
    steps: Option<usize>,
    _jit: Jit,
}

/// What a model or a program can say of its network without the IR.
#[derive(Clone)]
pub(crate) struct Description {
    pub ports: [Vec<Port>; 2],
    pub dt: Option<f64>,
    pub rule: Option<String>,
    pub steps: Option<usize>,
}

impl Description {
    pub(crate) fn of(step: &Step) -> Self {
        let function = step.function.operation();
        let steps = attribute::<i64>(function, STEPS).and_then(|steps| steps.try_into().ok());
        let steps = steps.filter(|&steps| steps > 0);
        Self {
            ports: Port::all(step, steps),
            dt: attribute::<f64>(function, DT),
            rule: attribute::<str>(function, RULE).map(Into::into),
            steps,
        }
    }
}

impl Program {
    pub(crate) fn new(jit: Jit, interface: Interface, description: Description) -> Result<Self> {
        let (run, reset) =
            (jit.function(interface.function_name())?, jit.function(RESET_FUNCTION)?);
        let Description { ports: [inputs, outputs], dt, rule, steps } = description;
        Ok(Self(Arc::new(Code {
            run,
            reset,
            interface,
            inputs,
            outputs,
            alarm: None,
            dt,
            rule,
            steps,
            _jit: jit,
        })))
    }

    /// Hides the last output of a new program, and sets `alarm` whenever its one value is not 0.
    pub(crate) fn with_alarm(mut self, alarm: Arc<AtomicBool>) -> Self {
        let code = Arc::get_mut(&mut self.0).expect("a new program has no clones");
        assert!(code.outputs.pop().is_some_and(|port| port.size() == 1 && port.is_once));
        code.alarm = Some(alarm);
        self
    }

    /// The inputs, in the order that calls take them.
    pub fn inputs(&self) -> &[Port] {
        &self.0.inputs
    }

    /// The outputs, in the order that calls take them.
    pub fn outputs(&self) -> &[Port] {
        &self.0.outputs
    }

    /// The length of a step, where the network has one.
    pub fn dt(&self) -> Option<f64> {
        self.0.dt
    }

    /// The flags that its NIR file was read with.
    pub fn rule(&self) -> Option<&str> {
        self.0.rule.as_deref()
    }

    /// The number of steps that the network was made for, if it says.
    pub fn steps(&self) -> Option<usize> {
        self.0.steps
    }

    /// The memory that each sample's state takes.
    pub fn state_bytes(&self) -> usize {
        self.0.interface.state_bytes
    }

    /// The most samples, and the most frames of all samples, that the compiled code takes at once.
    /// [`Simulation::run`] cuts anything larger into such parts.
    pub fn most_at_once(&self) -> (usize, usize) {
        (self.0.interface.samples, self.0.interface.frames)
    }

    /// One sample at rest, for streaming.
    pub fn start(&self) -> Simulation {
        self.start_batch(1)
    }

    /// Several independent samples at rest.
    pub fn start_batch(&self, samples: usize) -> Simulation {
        Simulation::new(self.0.clone(), samples)
    }

    /// Runs samples of `steps` steps each from rest, on all cores, and returns each output.
    ///
    /// Each input and output is laid out as `[samples, steps, frame]`, or as `[samples, frame]` if
    /// [it is once](Port::is_once).
    pub fn run_batch(&self, steps: usize, inputs: &[&[f32]]) -> Result<Vec<Vec<f32>>> {
        let values = inputs.first().map_or(0, |input| input.len());
        if steps == 0 {
            return Err(Error::Request("a batch needs at least one step".into()));
        }
        let first = &self.inputs()[0];
        let samples = values / first.frames(steps).saturating_mul(first.size());
        let zeros = |port: &Port| vec![0.0; samples * port.frames(steps) * port.size()];
        let mut outputs: Vec<_> = self.outputs().iter().map(zeros).collect();
        let mut slices: Vec<_> = outputs.iter_mut().map(Vec::as_mut_slice).collect();
        self.start_batch(samples).run(steps, inputs, &mut slices)?;
        Ok(outputs)
    }
}
