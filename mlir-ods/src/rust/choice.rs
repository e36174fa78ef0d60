//! Enums of views: one of all a dialect's ops, and one for each of its op interfaces.
//!
//! An interface's method `getX` becomes a getter that forwards to each op's part `x`, and gives
//! `None` for an op that has no such part. Methods that name no part are C++, and are left out.

use super::view::{Accessor, accessors, setter};
use super::{bare, code, docs};
use crate::model::{Dialect, Interface, Method, Op};
use crate::records::value_name;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

pub(super) fn any_op(dialect: &Dialect) -> TokenStream {
    let ops: Vec<_> = dialect.ops.iter().collect();
    let (variants, views) = (variants(&ops), ops.iter().map(|op| code(&op.view)));
    let traits = quote! {
        /// The C++ names of the op's traits and interfaces.
        #[inline]
        pub fn traits(self) -> &'static [&'static str] {
            match self { #(Self::#variants(_) => #views::TRAITS,)* }
        }
    };
    choice("Op", &format!("Any op of the `{}` dialect.", dialect.name), &ops, traits)
}

pub(super) fn interface(dialect: &Dialect, interface: &Interface) -> TokenStream {
    let ops: Vec<_> = dialect.ops.iter().filter(|op| op.traits.contains(&interface.name)).collect();
    let members: Vec<_> =
        variants(&ops).into_iter().zip(ops.iter().map(|op| accessors(op))).collect();
    let mut seen = std::collections::HashSet::new();
    let methods = interface.methods.iter().filter(|found| seen.insert(&found.name));
    choice(
        &interface.name,
        &interface.docs,
        &ops,
        methods.flat_map(|found| method(found, &members)).collect(),
    )
}

/// The views' names without `Op`, where that leaves them distinct.
pub(super) fn variants(ops: &[&Op]) -> Vec<TokenStream> {
    let is_free =
        |name: &&str| !["", "Self"].contains(name) && ops.iter().all(|op| op.view != *name);
    ops.iter()
        .map(|op| code(op.view.strip_suffix("Op").filter(is_free).unwrap_or(&op.view)))
        .collect()
}

fn choice(name: &str, summary: &str, ops: &[&Op], methods: TokenStream) -> TokenStream {
    if ops.is_empty() {
        return quote!();
    }
    let (name, docs, variants) = (code(name), docs(summary), variants(ops));
    let views: Vec<_> = ops.iter().map(|op| code(&op.view)).collect();
    let names = ops.iter().map(|op| &op.name);
    let variant_docs = names.clone().map(|name| format!("`{name}`."));
    let patterns = names.clone();
    quote! {
        #docs
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum #name<'c, 'a> { #(#[doc = #variant_docs] #variants(#views<'c, 'a>),)* }

        impl<'c, 'a> ods::Rebind<'c, 'a> for #name<'_, '_> { type View = #name<'c, 'a>; }

        impl<'c, 'a> ods::View<'c, 'a> for #name<'c, 'a> {
            const NAMES: &'static [&'static str] = &[#(#names),*];

            #[inline]
            fn cast(op: ods::OperationRef<'c, 'a>) -> Option<Self> {
                match ::std::str::from_utf8(ods::name(op)).ok()? {
                    #(#patterns => Some(Self::#variants(#views(op))),)*
                    _ => None,
                }
            }

            #[inline]
            fn operation(self) -> ods::OperationRef<'c, 'a> {
                match self { #(Self::#variants(op) => op.0,)* }
            }
        }

        impl<'c, 'a> #name<'c, 'a> { #methods }
    }
}

fn method(method: &Method, members: &[(TokenStream, Vec<Accessor>)]) -> Option<TokenStream> {
    let part = value_name(method.name.strip_prefix("get")?);
    let found: Vec<_> = members
        .iter()
        .map(|(_, all)| all.iter().find(|found| value_name(found.ods_name) == part))
        .collect();
    let first = found.iter().flatten().next()?;
    if found.iter().flatten().any(|other| other.r#type.to_string() != first.r#type.to_string()) {
        return None;
    }
    let is_optional = found.iter().any(|found| found.is_none_or(|found| found.is_optional));
    let reads = members.iter().zip(&found).map(|((variant, _), found)| {
        let Some(found) = found else { return quote!(Self::#variant(_) => None) };
        let getter = code(found.name);
        match is_optional && !found.is_optional {
            true => quote!(Self::#variant(op) => Some(op.#getter())),
            false => quote!(Self::#variant(op) => op.#getter()),
        }
    });
    let taken = |found: &Option<&Accessor>| Some(found.as_ref()?.set.as_ref()?.0.to_string());
    let can_set = found.iter().all(|other| taken(other) == taken(&Some(first)));
    let setter = first.set.as_ref().filter(|_| can_set).map(|(value, _)| {
        let variants = members.iter().map(|(variant, _)| variant);
        let setters = found.iter().flatten().map(|found| format_ident!("set_{}", bare(found.name)));
        let body = quote!(match self { #(Self::#variants(op) => op.#setters(editor, value),)* });
        setter(&part, docs(&format!("Sets `{}`.", first.ods_name)), value, body)
    });
    let (r#type, getter, docs) = (&first.r#type, code(&part), docs(&method.docs));
    let r#type = if is_optional { quote!(Option<#r#type>) } else { r#type.clone() };
    Some(quote! {
        #docs
        #[inline]
        pub fn #getter(self) -> #r#type { match self { #(#reads,)* } }
        #setter
    })
}
