//! Writes Rust for a dialect. The code leans on `mlir_bridge::ods`.
//!
//! Each op gets a function named after it, which takes the required parts and returns a builder
//! with a setter for each optional one, and a borrowed view with a getter and setter for each part.

mod builder;
mod choice;
mod definition;
mod enums;
mod hooks;
mod kinds;
mod passes;
mod rebuild;
mod view;

use crate::Error;
use crate::model::Dialect;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The contents of the module of a dialect that is compiled with [`crate::cpp::dialect`].
pub fn dialect(dialect: &Dialect) -> Result<String, Error> {
    let (registration, passes) = (hooks::registration(dialect), passes::module(dialect));
    module(dialect, quote!(#registration #passes))
}

/// The contents of the module of a dialect that upstream compiles, with [`crate::cpp::accessors`].
pub fn upstream(dialect: &Dialect) -> Result<String, Error> {
    let symbol = format_ident!("mlirGetDialectHandle__{}__", dialect.name);
    // Every context has the builtin dialect.
    let handle = (dialect.name != "builtin").then(|| {
        quote! {
            /// The handle that registers or loads the dialect.
            #[inline]
            pub fn handle() -> ods::DialectHandle {
                unsafe extern "C" { safe fn #symbol() -> ods::StaticHandle; }
                #symbol().into()
            }
        }
    });
    module(dialect, quote!(#handle))
}

/// Functions for testing the generator, which copy an op, type or attribute through its getters
/// and its builder. The dialect's module must be in scope.
pub fn rebuilders(dialect: &Dialect) -> Result<String, Error> {
    format(rebuild::functions(dialect))
}

/// The documentation of the dialect's module, with the list of its fallbacks.
pub fn module_docs(dialect: &Dialect) -> String {
    let coverage = dialect.coverage();
    let list: String = coverage
        .untyped
        .iter()
        .chain(&coverage.unconstructed)
        .map(|found| format!("- {found}\n"))
        .collect();
    let heading = if list.is_empty() { "" } else { "\n\n# Untyped or missing\n\n" };
    format!("The `{}` dialect.\n\n{}{heading}{list}", dialect.name, markdown(&dialect.docs))
}

fn module(dialect: &Dialect, registration: TokenStream) -> Result<String, Error> {
    let enums = dialect.enums.iter().map(enums::definition);
    let definitions =
        dialect.definitions.iter().map(|found| definition::definition(dialect, found));
    let builders = dialect.ops.iter().map(builder::definition);
    let views = dialect.ops.iter().map(view::definition);
    let interfaces = dialect.interfaces.iter().map(|found| choice::interface(dialect, found));
    let any_op = choice::any_op(dialect);
    format(quote! {
        pub use generated::*;

        // The ODS files decide the names, the prose and the number of arguments.
        #[allow(clippy::all, clippy::restriction, non_camel_case_types, non_upper_case_globals, rustdoc::all, unreachable_patterns, unused)]
        mod generated {
            use ::mlir_bridge::ods;
            #registration #any_op
            #(#enums)* #(#definitions)* #(#builders)* #(#views)* #(#interfaces)*
        }
    })
}

fn format(tokens: TokenStream) -> Result<String, Error> {
    let unparsed = |error| Error::new(format!("a name or an overlay makes invalid Rust: {error}"));
    Ok(prettyplease::unparse(&syn::parse2(tokens).map_err(unparsed)?))
}

/// A name, type or expression from the model. One that is not Rust fails when the module is formatted.
fn code(text: &str) -> TokenStream {
    text.parse().unwrap_or_else(|_| quote!(#text #text))
}

/// A name without the `r#` that a keyword needs.
fn bare(name: &str) -> &str {
    name.trim_start_matches("r#")
}

fn docs(text: &str) -> TokenStream {
    let text = markdown(text);
    quote!(#[doc = #text])
}

/// The documentation of a part: what is done with it, then what ODS says about it.
fn part_docs(verb: &str, name: &str, summary: &str) -> TokenStream {
    let colon = if summary.is_empty() { "" } else { ": " };
    docs(&format!("{verb} `{name}`{colon}{}.", summary.trim_end_matches('.').replace('\n', " ")))
}

/// ODS prose with no code block that rustdoc would take for a test.
fn markdown(text: &str) -> String {
    let mut in_block = false;
    let line = |line: &str| {
        let trimmed = line.trim_start_matches([' ', '\t', '>']);
        if trimmed.starts_with("```") && trimmed.matches("```").count() == 1 {
            in_block = !in_block;
            return if in_block { "```text" } else { "```" }.into();
        }
        // Four spaces would start a block too.
        if in_block {
            line.into()
        } else {
            trimmed.split_whitespace().collect::<Vec<_>>().join(" ").replace("```", "`")
        }
    };
    let text = text.lines().map(line).collect::<Vec<String>>().join("\n");
    match text.trim() {
        "" => "ODS does not describe it.".into(),
        text if in_block => format!("{text}\n```"),
        text => text.into(),
    }
}
