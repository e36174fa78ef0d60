//! Rust names for ODS names.

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use std::collections::HashSet;

/// The names that are taken in one Rust namespace.
pub(super) struct Scope(HashSet<String>);

impl Scope {
    pub fn reserving(names: &[&str]) -> Self {
        Self(names.iter().map(|&name| name.into()).collect())
    }

    /// Takes the name, unless it is taken.
    pub fn declare(&mut self, name: &str) -> bool {
        self.0.insert(name.into())
    }
}

/// The name of a function, module, field or argument.
pub(crate) fn value_name(name: &str) -> String {
    identifier(name.to_snake_case())
}

/// C++ classes keep their spelling where it suits Rust, so that `AddFOp` is found by that name.
pub(super) fn type_name(name: &str) -> String {
    let is_camel = name.starts_with(char::is_uppercase) && !name.contains('_');
    identifier(if is_camel { name.into() } else { name.to_upper_camel_case() })
}

/// The names of an enum's cases. If any two would be alike, all keep their C++ spelling.
pub(super) fn case_names(symbols: &[String], are_flags: bool) -> Vec<String> {
    let convert = if are_flags { str::to_shouty_snake_case } else { str::to_upper_camel_case };
    let names: Vec<_> = symbols.iter().map(|symbol| convert(symbol)).collect();
    let are_distinct = names.iter().collect::<HashSet<_>>().len() == names.len();
    if are_distinct { &names } else { symbols }.iter().cloned().map(identifier).collect()
}

fn identifier(name: String) -> String {
    match &*name {
        "self" | "Self" | "super" | "crate" => name + "_",
        _ if !name.starts_with(char::is_alphabetic) => format!("_{name}"),
        // `syn` does not know the keyword that the 2024 edition reserves.
        _ if name == "gen" || syn::parse_str::<syn::Ident>(&name).is_err() => format!("r#{name}"),
        _ => name,
    }
}
