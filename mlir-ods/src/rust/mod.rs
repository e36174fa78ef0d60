//! Writes Rust for a dialect. The code leans on `mlir_bridge::ods`.
//!
//! Each op gets a function named after it, which takes the required parts and returns a builder
//! with a setter for each optional one, and a borrowed view with a getter for each part.

mod builder;
mod enums;
mod interface;
mod view;

use crate::Error;
use crate::model::{AttributeKind, Dialect};
use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

/// The contents of a module with the dialect's enums, builders and views.
pub fn ops(dialect: &Dialect) -> Result<String, Error> {
    let enums = dialect.enums.iter().map(enums::definition);
    let builders = dialect.ops.iter().map(|op| builder::definition(dialect, op));
    let views = dialect.ops.iter().map(|op| view::definition(dialect, op));
    let interfaces = dialect.interfaces.iter().map(|found| interface::definition(dialect, found));
    format(quote! {
        use ::mlir_bridge::ods;
        #(#enums)* #(#builders)* #(#views)* #(#interfaces)*
    })
}

/// A `dialect_handle` function, for a dialect that was compiled with [`crate::cpp::glue`].
pub fn registration(dialect: &Dialect) -> Result<String, Error> {
    let function = format_ident!("{}", crate::cpp::handle_function(dialect));
    format(quote! {
        /// The dialect's handle. `V` checks the ops that declare `hasVerifier`.
        #[allow(clippy::undocumented_unsafe_blocks, reason = "the generator has the comment")]
        fn dialect_handle<V: ::mlir_bridge::ods::Verifier>() -> ::mlir_bridge::ods::DialectHandle {
            use ::mlir_bridge::ods::{raw, DialectHandle};
            unsafe extern "C" {
                fn #function(verify: raw::VerifyCallback) -> raw::MlirDialectHandle;
            }
            // SAFETY: the glue defines this function, and it returns a static handle.
            unsafe { DialectHandle::from_raw(#function(raw::verify::<V>)) }
        }
    })
}

fn format(tokens: TokenStream) -> Result<String, Error> {
    Ok(prettyplease::unparse(&syn::parse2(tokens)?))
}

/// A name for a function, field or argument.
fn value_name(name: &str) -> Ident {
    let name = name.to_snake_case();
    syn::parse_str(&name).unwrap_or_else(|_| format_ident!("r#{name}"))
}

fn type_name(name: &str) -> Ident {
    format_ident!("{}", name.to_upper_camel_case())
}

/// A doc attribute. ODS prose is not rustdoc's Markdown, so it is fenced as plain text.
fn docs(text: &str) -> TokenStream {
    let text = match text.trim().split_once("\n\n") {
        Some((summary, rest)) => format!("{summary}\n\n`````text\n{rest}\n`````"),
        None if text.trim().is_empty() => "ODS does not describe it.".into(),
        None => text.replace('\n', " "),
    };
    quote!(#[doc = #text])
}

/// The type that converts between the attribute and its Rust value.
fn codec(kind: &AttributeKind) -> TokenStream {
    match kind {
        AttributeKind::Unit => quote!(ods::Unit),
        AttributeKind::Bool => quote!(bool),
        AttributeKind::I32 => quote!(i32),
        AttributeKind::I64 => quote!(i64),
        AttributeKind::F64 => quote!(f64),
        AttributeKind::String => quote!(str),
        AttributeKind::Symbol => quote!(ods::Symbol),
        AttributeKind::Type => quote!(ods::Type<'c>),
        AttributeKind::I64Array => quote!([i64]),
        AttributeKind::Enum(name) => {
            let name = type_name(name);
            quote!(#name)
        }
        AttributeKind::Other => quote!(ods::Attribute<'c>),
    }
}

/// The type that a builder takes for the attribute.
fn argument_type(kind: &AttributeKind) -> TokenStream {
    match kind {
        AttributeKind::Unit => quote!(bool),
        AttributeKind::String | AttributeKind::Symbol => quote!(&'b str),
        AttributeKind::I64Array => quote!(&'b [i64]),
        _ => codec(kind),
    }
}

/// The type that a view returns for the attribute.
fn getter_type(kind: &AttributeKind) -> TokenStream {
    match kind {
        AttributeKind::String | AttributeKind::Symbol => quote!(&'c str),
        AttributeKind::I64Array => quote!(Vec<i64>),
        _ => argument_type(kind),
    }
}
