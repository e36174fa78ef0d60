//! An op's borrowed view.

use super::{bare, code, kinds, part_docs};
use crate::model::{Arity, Attribute, Group, Kind, Op};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The getter of one part, and its setter.
pub(super) struct Accessor<'o> {
    pub ods_name: &'o str,
    pub name: &'o str,
    docs: &'o str,
    /// What the getter gives, without any `Option`.
    pub r#type: TokenStream,
    pub is_optional: bool,
    get: TokenStream,
    /// What the setter takes as `value`, and its body.
    pub set: Option<(TokenStream, TokenStream)>,
}

pub(super) fn definition(op: &Op) -> TokenStream {
    let (name, view, traits) = (&op.name, code(&op.view), &op.traits);
    let docs = format!(
        "A view of `{name}`, which [`{}()`] builds. Getters expect the op to meet its ODS constraints.",
        bare(&op.function)
    );
    let methods = accessors(op).into_iter().map(|accessor| {
        let Accessor { ods_name, name, docs, r#type, is_optional, get, set } = accessor;
        let (getter, getter_docs) = (code(name), part_docs("Returns", ods_name, docs));
        let r#type = if is_optional { quote!(Option<#r#type>) } else { r#type };
        let setter =
            set.map(|(value, body)| setter(name, part_docs("Sets", ods_name, ""), &value, body));
        quote! {
            #getter_docs
            #[inline]
            pub fn #getter(self) -> #r#type { #get }
            #setter
        }
    });
    let rust_traits = op.rust_traits.iter().map(|path| code(path));
    quote! {
        #[doc = #docs]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct #view<'c, 'a>(ods::OperationRef<'c, 'a>);

        impl<'c, 'a> ods::Rebind<'c, 'a> for #view<'_, '_> { type View = #view<'c, 'a>; }

        impl<'c, 'a> ods::View<'c, 'a> for #view<'c, 'a> {
            const NAMES: &'static [&'static str] = &[#name];

            #[inline]
            fn cast(op: ods::OperationRef<'c, 'a>) -> Option<Self> {
                (ods::name(op) == #name.as_bytes()).then_some(Self(op))
            }

            #[inline]
            fn operation(self) -> ods::OperationRef<'c, 'a> { self.0 }
        }

        #(impl<'c, 'a> #rust_traits<'c, 'a> for #view<'c, 'a> {})*

        impl<'c, 'a> #view<'c, 'a> {
            /// The C++ names of the op's traits and interfaces.
            pub const TRAITS: &'static [&'static str] = &[#(#traits),*];
            #(#methods)*
        }
    }
}

pub(super) fn setter(
    name: &str,
    docs: TokenStream,
    value: &TokenStream,
    body: TokenStream,
) -> TokenStream {
    let name = format_ident!("set_{}", bare(name));
    quote! {
        #docs
        #[inline]
        pub fn #name<'b>(self, editor: &ods::Editor<'c, 'a>, value: #value) where 'c: 'a + 'b { #body }
    }
}

pub(super) fn accessors(op: &Op) -> Vec<Accessor<'_>> {
    let value = quote!(ods::Value<'c, 'a>);
    let mut all = groups(&op.operands, op.stores_operand_sizes(), "operands", &value, true);
    all.extend(groups(&op.results, op.stores_result_sizes(), "results", &value, false));
    all.extend(op.attributes.iter().map(attribute));
    all.extend(groups(&op.regions, false, "regions", &quote!(ods::RegionRef<'c, 'a>), false));
    all.extend(groups(&op.successors, false, "successors", &quote!(ods::BlockRef<'c, 'a>), true));
    all
}

fn attribute(attribute: &Attribute) -> Accessor<'_> {
    let Attribute { name, rust_name, docs, kind, .. } = attribute;
    let (key, codec, argument) = (kinds::key(attribute), kinds::codec(kind), kinds::argument(kind));
    let is_optional = kinds::is_optional(attribute);
    let (taken, stored) = match kind {
        Kind::Flag => (argument, quote!(value.then_some(true))),
        _ if is_optional => (quote!(impl Into<Option<#argument>>), quote!(value.into())),
        _ => (argument, quote!(Some(value))),
    };
    Accessor {
        ods_name: name,
        name: rust_name,
        docs,
        r#type: kinds::result(kind),
        is_optional,
        get: kinds::unwrap(attribute, quote!(ods::get::<#codec>(self.0, #key))),
        set: Some((taken, quote!(ods::set::<#codec>(editor, self.0, #key, #stored)))),
    }
}

fn groups<'o>(
    groups: &'o [Group],
    stores_sizes: bool,
    noun: &str,
    item: &TokenStream,
    can_set: bool,
) -> Vec<Accessor<'o>> {
    let is_variable = groups.iter().map(|group| group.arity != Arity::One);
    let sizes = match stores_sizes {
        true => quote!(ods::Sizes::Stored),
        false => quote!(ods::Sizes::Shared(&[#(#is_variable),*])),
    };
    let (read, write) = (format_ident!("{noun}"), format_ident!("set_{noun}"));
    let accessor = |(index, Group { name, rust_name, docs, arity, .. }): (usize, &'o Group)| {
        let items = quote!(ods::#read(self.0, #sizes, #index));
        let store = |items| quote!(ods::#write(editor, self.0, #sizes, #index, #items));
        let (r#type, get, set) = match arity {
            Arity::One => (
                item.clone(),
                quote!(ods::required(#items.next(), #name)),
                (item.clone(), store(quote!(&[value]))),
            ),
            Arity::Optional => (
                item.clone(),
                quote!(#items.next()),
                (quote!(impl Into<Option<#item>>), store(quote!(value.into().as_slice()))),
            ),
            Arity::Variadic => (
                quote!(Vec<#item>),
                quote!(#items.collect()),
                (quote!(&[#item]), store(quote!(value))),
            ),
            Arity::Nested(stored) => {
                let store = store(quote!(&value.concat()));
                (
                    quote!(Vec<Vec<#item>>),
                    quote!(ods::nest(self.0, #stored, #items)),
                    (
                        quote!(&[&[#item]]),
                        quote!(#store; ods::set_nesting(editor, self.0, #stored, value)),
                    ),
                )
            }
        };
        Accessor {
            ods_name: name,
            name: rust_name,
            docs,
            r#type,
            is_optional: *arity == Arity::Optional,
            get,
            set: can_set.then_some(set),
        }
    };
    groups.iter().enumerate().map(accessor).collect()
}
