//! The constructor and accessors of each type and attribute.

use super::definition_symbol;
use crate::model::{Constructor, Definition, Dialect};

pub(super) fn all(dialect: &Dialect) -> String {
    dialect.definitions.iter().map(|found| definition(dialect, found)).collect()
}

fn definition(dialect: &Dialect, definition: &Definition) -> String {
    let Definition { name, cpp: class, parameters, .. } = definition;
    let (namespace, symbol) = (&class.namespace, definition_symbol(dialect, definition));
    let types: String =
        parameters.iter().map(|parameter| format!(", {}", parameter.cpp_type)).collect();
    let make = match definition.constructor {
        None => "nullptr".into(),
        Some(constructor) => {
            let context = if constructor == Constructor::WithContext { "context, " } else { "" };
            let call = format!("{class}::get({context}values...)");
            format!(
                "::mlir_ods::Maker<{class}, {}{types}>::make(raw, parameters,
        [](::mlir::MLIRContext *context, auto... values) -> decltype({call}) {{ return {call}; }})",
                dialect.cpp
            )
        }
    };
    let cases: String = (parameters.iter().enumerate())
        .map(|(index, parameter)| {
            let call = format!("self.{}()", getter(&parameter.name));
            format!("    case {index}: return ::mlir_ods::read<{class}>(handle, [](auto self) -> decltype({call}) {{ return {call}; }});\n")
        })
        .collect();
    // The glue derives from the class, since parameters may name types that are nested in it.
    format!(
        r#"
namespace {namespace} {{
namespace {{
struct {name}Glue : {class} {{
  static const void *make(MlirContext raw, const MlirAttribute *parameters) {{
    return {make};
  }}
  static MlirAttribute parameter(const void *handle, size_t index) {{
    switch (index) {{
{cases}    default: return {{nullptr}};
    }}
  }}
}};
}}
extern "C" const ::mlir_ods::Definition {symbol} = {{
    ::mlir_ods::isA<{class}>, {name}Glue::make, {name}Glue::parameter}};
}}
"#
    )
}

/// As `mlir-tblgen` names it: only an underscore before a small letter goes.
fn getter(parameter: &str) -> String {
    let word = |word: &str| match word.chars().next() {
        Some(first) if first.is_ascii_lowercase() => {
            format!("{}{}", first.to_ascii_uppercase(), &word[1..])
        }
        _ => format!("_{word}"),
    };
    let name: String = parameter.split('_').map(word).collect();
    format!("get{}", name.strip_prefix('_').unwrap_or(&name))
}
