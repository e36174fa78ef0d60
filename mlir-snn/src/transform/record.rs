//! `--snn-record`: replaces a network's outputs with values from inside it.

use crate::dialect::NeuronOpInterface;
use crate::dialect::attributes::{LATE, NODE};
use crate::dialect::constants::is_constant;
use crate::dialect::forms::results;
use crate::error::Error;
use crate::step::units::Units;
use crate::step::{Label, Step, Terminal};
use itertools::Itertools;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::ods::{Unit, attribute};
use mlir_bridge::{Editor, OpError, ValueId, View};
use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display};

/// Which of a node's values to record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observable {
    /// What it passes on: spikes, for neurons that fire.
    Output,
    /// The membrane voltage at the end of the step.
    Voltage,
    /// The synaptic current at the end of the step.
    Current,
}

/// A value to record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    /// The node's name in the NIR file, as `outer.inner` within a nested graph.
    pub node: String,
    /// Which of its values.
    pub observable: Observable,
}

const SUFFIXES: [(&str, Observable); 3] = [
    (":voltage", Observable::Voltage),
    (":current", Observable::Current),
    (":spikes", Observable::Output),
];

impl From<&str> for Probe {
    /// Reads `NODE`, `NODE:spikes`, `NODE:voltage` or `NODE:current`.
    fn from(text: &str) -> Self {
        let split = SUFFIXES
            .iter()
            .find_map(|&(suffix, observable)| Some((text.strip_suffix(suffix)?, observable)));
        let (node, observable) = split.unwrap_or((text, Observable::Output));
        Self { node: node.into(), observable }
    }
}

impl Display for Probe {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let suffix = SUFFIXES[..2].iter().find(|(_, observable)| *observable == self.observable);
        write!(formatter, "{}{}", self.node, suffix.map_or("", |(suffix, _)| suffix))
    }
}

/// The states and the output of each node that has a name, in the order of execution.
pub fn probes(step: &Step) -> Vec<Probe> {
    let ops = step.ops().into_iter().sorted_by_key(|op| op.has_attribute(LATE));
    let nodes =
        ops.filter_map(|op| Some((attribute::<str>(op, NODE)?, NeuronOpInterface::cast(op))));
    let inputs = step.inputs.iter().map(|input| (&*input.label.name, None));
    let states: HashSet<_> = step.states.iter().map(|state| &*state.label.name).collect();
    let of_node = |(node, neurons): (&str, Option<NeuronOpInterface>)| {
        let probe = |observable| Probe { node: node.into(), observable };
        let exists = |probe: &Probe| match (probe.observable, neurons) {
            (Observable::Output, _) | (Observable::Voltage, Some(_)) => true,
            (Observable::Current, Some(neurons)) => neurons.current().is_some(),
            (_, None) => states.contains(&*probe.to_string()),
        };
        [Observable::Current, Observable::Voltage, Observable::Output]
            .map(probe)
            .into_iter()
            .filter(exists)
            .collect_vec()
    };
    inputs.chain(nodes.collect_vec()).unique_by(|&(name, _)| name).flat_map(of_node).collect()
}

/// Gives the step one output for each probe, named after it, and drops what those do not need.
pub fn record<'c: 'a, 'a>(editor: &Editor<'c, 'a>, probes: &[Probe]) -> Result<(), OpError<'c>> {
    let outcome = record_in(editor, Step::find(editor.module())?, probes);
    outcome.map_err(|error| OpError::at(editor.module().location(), error))
}

/// As [`record`], for a caller that is not a pass and can tell one cause from another.
pub fn record_in<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    mut step: Step<'c, 'a>,
    probes: &[Probe],
) -> Result<(), Error> {
    let (units, mut nodes) = (Units::of(&step), HashMap::<_, Vec<_>>::new());
    for op in step.ops() {
        attribute::<str>(op, NODE).inspect(|&name| nodes.entry(name).or_default().push(op));
    }
    let mut outputs = Vec::new();
    for probe in probes.iter().unique_by(|probe| probe.to_string()) {
        let named = nodes.get(&*probe.node).map_or(&[][..], Vec::as_slice);
        let (value, label) = observe(editor, &step, named, probe)?;
        let stated = Some(units.get(value)).filter(|&unit| unit != 1.0);
        let label = Label { name: probe.to_string(), unit: label.unit.or(stated), ..label };
        outputs.push(Terminal { value, label });
    }
    step.outputs = outputs;
    step.prune(editor, &[]);
    step.commit(editor);
    Ok(())
}

/// The value that a probe asks for. `named` has the ops with its node's name.
fn observe<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    step: &Step<'c, 'a>,
    named: &[OperationRef<'c, 'a>],
    probe: &Probe,
) -> Result<(Value<'c, 'a>, Label<'c>), Error> {
    let Probe { node, observable } = probe;
    let output = step.outputs.iter().find(|output| output.label.name == *node);
    let input = step.inputs.iter().find(|input| input.label.name == *node);
    let op = named.iter().copied().min_by_key(|op| op.has_attribute(LATE));
    let op = output.map_or(op, |output| mlir_bridge::defining_op(output.value));
    // Any state can be recorded by its own name, such as `lif1:adaptation`.
    let state = step.states.iter().find(|state| state.label.name == probe.to_string());
    let state = state.map(|state| (state.after, state.label.unit));
    let neurons = op.and_then(NeuronOpInterface::cast).map(|op| op.updated_states());
    let found = match (observable, output, op) {
        (Observable::Output, Some(output), _) => return Ok((output.value, output.label.clone())),
        (Observable::Output, _, Some(op)) if op.has_attribute(LATE) => {
            Some((advance(editor, step, op), None))
        }
        (Observable::Output, _, Some(op)) => Some((results(op)[0], None)),
        (Observable::Output, ..) => input.map(|input| (input.value, None)).or(state),
        (Observable::Voltage, ..) => neurons.map(|(_, voltage)| (voltage, None)).or(state),
        (Observable::Current, ..) => {
            neurons.and_then(|(current, _)| Some((current?, None))).or(state)
        }
    };
    match found {
        Some((value, unit)) => Ok((value, Label { unit, ..Label::default() })),
        None if op.is_some() || input.is_some() || output.is_some() => {
            let state = if *observable == Observable::Voltage { "voltage" } else { "current" };
            Err(Error::UnknownState { node: node.clone(), state })
        }
        None => Err(Error::UnknownNode { name: node.clone(), known: node_names(step) }),
    }
}

fn node_names(step: &Step) -> Vec<String> {
    let [inputs, outputs] =
        [&step.inputs, &step.outputs].map(|all| all.iter().map(|port| &*port.label.name));
    let nodes = step.ops().into_iter().filter_map(|op| attribute::<str>(op, NODE));
    let names = inputs.chain(nodes.collect_vec()).chain(outputs).unique();
    names.map(Into::into).collect()
}

/// This step's value of a node that is computed late, from the states. Its ops are repeated on the
/// states' next values.
fn advance<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    step: &Step<'c, 'a>,
    late: OperationRef<'c, 'a>,
) -> Value<'c, 'a> {
    let mut needed = HashSet::<ValueId>::from([results(late)[0].into()]);
    let mut ops = Vec::new();
    for op in step.ops().into_iter().rev() {
        if results(op)
            .into_iter()
            .any(|result| needed.contains(&result.into()) && !is_constant(result))
        {
            needed.extend(op.operands().map(ValueId::from));
            ops.push(op);
        }
    }
    let mut advanced: HashMap<ValueId, _> =
        step.states.iter().map(|state| (state.before.into(), state.after)).collect();
    for op in ops.into_iter().rev() {
        let operands = op.operands().map(|old| advanced.get(&old.into()).copied().unwrap_or(old));
        let types = results(op).iter().map(ValueLike::r#type).collect_vec();
        let new = step.builder().at(op.location()).copy(op, &operands.collect_vec(), &types);
        editor.set_attribute::<Unit>(new, LATE, None);
        advanced.extend(results(op).into_iter().map(ValueId::from).zip(results(new)));
    }
    advanced[&results(late)[0].into()]
}
