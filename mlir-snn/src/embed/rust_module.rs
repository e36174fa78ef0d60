//! The `no_std` Rust module.

use super::{Api, ApiPort, Embedded};
use itertools::Itertools;

pub fn write(api: &Api) -> String {
    let (name, words) = (&api.name, api.state_bytes / 8);
    let ports = || api.inputs.iter().chain(&api.outputs);
    let constants = ports().map(|ApiPort { identifier, description, shaped, unit }| {
        let (stem, size) = (identifier.to_uppercase(), shaped.count());
        format!(
            "// {description}.
/// The elements of `{identifier}`.
pub const {stem}_SIZE: usize = {size};
/// The real value of 1 in `{identifier}`.
pub const {stem}_SCALE: f64 = {unit:?};
"
        )
    });
    let constants = constants.format("\n");
    let parameter = |port: &ApiPort, borrow| {
        format!(
            "{}: {borrow}[{}; {}_SIZE]",
            port.identifier,
            port.shaped.element,
            port.identifier.to_uppercase()
        )
    };
    let inputs = api.inputs.iter().map(|port| parameter(port, "&"));
    let parameters =
        inputs.chain(api.outputs.iter().map(|port| parameter(port, "&mut "))).join(", ");
    let arguments = ports().map(|port| &port.identifier).format(", ");
    let steps = api.steps.map(|steps| {
        format!("/// The number of steps in each sample.\npub const STEPS: usize = {steps};\n\n")
    });
    let steps = steps.unwrap_or_default();
    let mark = Embedded::MARK;
    format!(
        r#"// The spiking network `{name}`. {mark} Link it with its object file.

{constants}
{steps}/// One sample's way through the network.
#[derive(Clone)]
#[repr(C)]
pub struct State([u64; {words}]);

unsafe extern "C" {{
    fn {name}_reset(state: &mut State);
    fn {name}_step(state: &mut State, {parameters});
}}

impl State {{
    /// The network at rest.
    pub fn new() -> Self {{
        let mut state = Self([0; {words}]);
        state.reset();
        state
    }}

    /// Puts the network back at rest.
    pub fn reset(&mut self) {{
        // SAFETY: the state has the size that the object file expects.
        unsafe {{ {name}_reset(self) }}
    }}

    /// Advances by one step.
    pub fn step(&mut self, {parameters}) {{
        // SAFETY: the buffers have the sizes that it expects, and only it has written the state.
        unsafe {{ {name}_step(self, {arguments}) }}
    }}
}}

impl Default for State {{
    fn default() -> Self {{
        Self::new()
    }}
}}
"#
    )
}
