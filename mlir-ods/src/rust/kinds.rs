//! The Rust types of an attribute.

use super::code;
use crate::model::{Attribute, Kind, Path, Presence};
use proc_macro2::TokenStream;
use quote::quote;

pub(super) fn path(Path { module, name }: &Path) -> TokenStream {
    code(&module.as_ref().map_or_else(|| name.clone(), |module| format!("{module}::{name}")))
}

/// The type that converts between the attribute and its Rust value.
pub(super) fn codec(kind: &Kind) -> TokenStream {
    match kind {
        Kind::Flag => quote!(ods::Unit),
        Kind::Codec(codec) => code(&codec.path),
        Kind::Enum(_) | Kind::Definition(_) => result(kind),
        Kind::EnumAttribute { attribute, .. } => {
            let attribute = path(attribute);
            quote!(ods::ValueOf<#attribute<'c>>)
        }
        Kind::List(element) => {
            let element = codec(element);
            quote!(ods::List<#element>)
        }
        Kind::AtMostOne(element) => {
            let element = codec(element);
            quote!(ods::AtMostOne<#element>)
        }
    }
}

/// The type that a builder takes.
pub(super) fn argument(kind: &Kind) -> TokenStream {
    match kind {
        Kind::Codec(codec) => code(&codec.argument),
        Kind::List(element) => {
            let element = argument(element);
            quote!(&'b [#element])
        }
        Kind::AtMostOne(element) => argument(element),
        _ => result(kind),
    }
}

/// The type that a getter gives, where the attribute is there.
pub(super) fn result(kind: &Kind) -> TokenStream {
    match kind {
        Kind::Flag => quote!(bool),
        Kind::Codec(codec) => code(&codec.result),
        Kind::Enum(value) | Kind::EnumAttribute { value, .. } => path(value),
        Kind::Definition(definition) => {
            let definition = path(definition);
            quote!(#definition<'c>)
        }
        Kind::List(element) => {
            let element = result(element);
            quote!(Vec<#element>)
        }
        Kind::AtMostOne(element) => result(element),
    }
}

/// Whether its getter gives an `Option`.
pub(super) fn is_optional(attribute: &Attribute) -> bool {
    attribute.presence == Presence::Optional && !matches!(attribute.kind, Kind::Flag)
}

/// What a getter makes of `lookup`, which is an `Option` of the decoded value.
pub(super) fn unwrap(attribute: &Attribute, lookup: TokenStream) -> TokenStream {
    let name = &attribute.name;
    match (&attribute.kind, &attribute.presence) {
        (Kind::Flag, _) => quote!(#lookup.is_some()),
        (_, Presence::Optional) => lookup,
        (_, Presence::Required | Presence::Populated) => quote!(ods::required(#lookup, #name)),
        (_, Presence::Default(default)) => {
            let default = code(default);
            quote!(#lookup.unwrap_or(#default))
        }
    }
}

/// The attribute's name, and how the op stores it.
pub(super) fn key(Attribute { name, is_property, .. }: &Attribute) -> TokenStream {
    match is_property {
        true => quote!(ods::Key::Property(#name)),
        false => quote!(ods::Key::Attribute(#name)),
    }
}
