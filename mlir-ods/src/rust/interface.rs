//! An op interface, as an enum of the dialect's ops that implement it.
//!
//! A method `getX` becomes a getter that forwards to each op's part `x`, and gives `None` for an
//! op that has no such part. Methods that name no part are written in C++, and are left out.

use super::view::{Getter, getters};
use super::{docs, value_name};
use crate::model::{Dialect, Interface, Method};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

pub(super) fn definition(dialect: &Dialect, interface: &Interface) -> TokenStream {
    let ops = dialect.ops.iter().filter(|op| op.interfaces.contains(&interface.name));
    let members: Vec<_> = ops.map(|op| (format_ident!("{}", op.class), getters(op))).collect();
    if members.is_empty() {
        return quote!();
    }
    let (name, docs) = (format_ident!("{}", interface.name), docs(&interface.docs));
    let views: Vec<_> = members.iter().map(|(view, _)| view).collect();
    let view_docs = views.iter().map(|view| format!("See [`{view}`]."));
    let methods = interface.methods.iter().filter_map(|found| method(found, &members));
    quote! {
        #docs
        #[derive(Clone, Copy)]
        pub enum #name<'c, 'a> { #(#[doc = #view_docs] #views(#views<'c, 'a>),)* }

        impl<'c, 'a> ods::View<'c, 'a> for #name<'c, 'a> {
            #[inline]
            fn cast(op: ods::OperationRef<'c, 'a>) -> Option<Self> {
                None #(.or_else(|| ods::View::cast(op).map(Self::#views)))*
            }

            #[inline]
            fn operation(self) -> ods::OperationRef<'c, 'a> {
                match self { #(Self::#views(op) => op.0,)* }
            }
        }

        impl<'c, 'a> #name<'c, 'a> { #(#methods)* }
    }
}

fn method(method: &Method, members: &[(Ident, Vec<Getter>)]) -> Option<TokenStream> {
    let name = value_name(method.name.strip_prefix("get")?);
    let found: Vec<_> = members
        .iter()
        .map(|(_, getters)| getters.iter().find(|getter| getter.name == name))
        .collect();
    let r#type = &found.iter().flatten().next()?.r#type;
    let optional = found.iter().any(|getter| getter.is_none_or(|getter| getter.optional));
    let arms = members.iter().zip(&found).map(|((view, _), getter)| match getter {
        None => quote!(Self::#view(_) => None),
        Some(getter) if optional && !getter.optional => quote!(Self::#view(op) => Some(op.#name())),
        Some(_) => quote!(Self::#view(op) => op.#name()),
    });
    let r#type = if optional { quote!(Option<#r#type>) } else { r#type.clone() };
    let docs = docs(&method.docs);
    Some(quote! {
        #docs
        #[inline]
        pub fn #name(self) -> #r#type { match self { #(#arms,)* } }
    })
}
