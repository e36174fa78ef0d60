//! The C header.

use super::{Api, ApiPort, Embedded};
use itertools::Itertools;
use mlir_bridge::Element;

pub fn write(api: &Api) -> String {
    let Api { name, state_bytes, .. } = api;
    // Names that differ only in case must not share macros.
    let upper = if *name == name.to_lowercase() { name.to_uppercase() } else { name.clone() };
    let definitions = api.inputs.iter().chain(&api.outputs).map(|port| {
        let ApiPort { identifier, description, shaped, unit } = port;
        let (stem, size, r#type) = (
            format!("{upper}_{}", identifier.to_uppercase()),
            shaped.count(),
            c_type(shaped.element),
        );
        format!(
            "/* {description}. A real value is an element times the scale. */
#define {stem}_SIZE {size}
#define {stem}_SCALE {unit:?}
typedef {type} {name}_{identifier}_t;
"
        )
    });
    let definitions = definitions.format("\n");
    let inputs = api
        .inputs
        .iter()
        .map(|port| format!("const {} *{}", c_type(port.shaped.element), port.identifier));
    let outputs = api
        .outputs
        .iter()
        .map(|port| format!("{} *{}", c_type(port.shaped.element), port.identifier));
    let parameters = inputs.chain(outputs).format(", ");
    let rule = api.rule.as_ref().map(|rule| format!(", read with {rule}")).unwrap_or_default();
    let steps = api.steps.map(|steps| {
        format!("/* The number of steps in each sample. */\n#define {upper}_STEPS {steps}\n\n")
    });
    let steps = steps.unwrap_or_default();
    let mark = Embedded::MARK;
    format!(
        r#"/* The spiking network {name}{rule}. {mark} */

#ifndef SNN_{name}_H
#define SNN_{name}_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

{definitions}
{steps}#define {upper}_STATE_SIZE {state_bytes}

/* All the memory that one sample needs. With vector units it is fastest aligned to 64 bytes. */
typedef struct {name}_state {{
  uint64_t opaque[{upper}_STATE_SIZE / 8];
}} {name}_state;

/* Its size, for callers that cannot read this header. */
extern const int32_t {name}_state_size;

/* Puts the network at rest. Call it before the first step of each sample. */
void {name}_reset({name}_state *state);

/* Advances by one step. The buffers must not overlap. */
void {name}_step({name}_state *state, {parameters});

#ifdef __cplusplus
}}
#endif

#endif
"#
    )
}

fn c_type(element: Element) -> String {
    match element {
        Element::F32 => "float".into(),
        Element::F64 => "double".into(),
        integer => format!("int{}_t", integer.bits()),
    }
}
