//! The discardable attributes of a stored network. Users keep these names in their files.

use melior::ir::{Attribute, OperationRef};
use mlir_bridge::{Editor, discardable_attributes};

/// On an argument: `"input"`, `"state"` or `"output"`.
pub const ROLE: &str = "snn.role";

/// On an argument: the name of a port, or a description of a state.
pub const NAME: &str = "snn.name";

/// On a state argument: its elements before the first step.
pub const INITIAL: &str = "snn.initial";

/// On an argument or an op, in fixed point: the real value of the integer 1.
pub const SCALE: &str = "snn.scale";

/// On an op: the name of its NIR node.
pub const NODE: &str = "snn.node";

/// On an op: it gives its node's value of the step before, for a recurrent edge.
pub const LATE: &str = "snn.late";

/// On the step function: it was quantized for whole-number inputs, but nobody said that they are.
pub const ASSUMED_INPUTS: &str = "snn.assumed_inputs";

/// On the step function: the length of a step, in the NIR file's unit of time.
pub const DT: &str = "snn.dt";

/// On the step function: the flags that the NIR file was read with.
pub const RULE: &str = "snn.rule";

/// On neurons that count their spikes: the most that one neuron gives in a step.
pub const MAX_SPIKES: &str = "max_spikes";

/// On neurons in float: the floor of their voltage.
pub const V_MIN_FLOAT: &str = "v_min_float";

/// On neurons in fixed point: the floor of their voltage.
pub const V_MIN_INT: &str = "v_min_int";

/// On an input: it is given once, and is the same at every step. On an output: it is taken once,
/// after the last step.
pub const ONCE: &str = "snn.once";

/// On the step function: the number of steps that it was made for, if its inputs do not say.
pub const STEPS: &str = "snn.steps";

/// On the step function: how a call from Python is laid out.
pub const CALL: &str = "snn.call";

/// On a constant tensor: the name of the global that holds it in the stored form.
pub const SYMBOL: &str = "snn.symbol";

/// Gives `to` the discardable attributes of `from`, beside its own.
pub(crate) fn copy<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    from: OperationRef<'c, 'a>,
    to: OperationRef<'c, 'a>,
) {
    for (name, value) in discardable_attributes(from) {
        if let Ok(name) = name.as_string_ref().as_str() {
            editor.set_attribute::<Attribute>(to, name, Some(value));
        }
    }
}
