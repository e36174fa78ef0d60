//! An op's borrowed view.

use super::{codec, getter_type, value_name};
use crate::model::{Arity, AttributeKind, Dialect, Group, Op};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

/// One accessor of a view.
pub(super) struct Getter {
    pub name: Ident,
    pub r#type: TokenStream,
    /// It returns `Option<type>`.
    pub optional: bool,
    body: TokenStream,
}

pub(super) fn definition(dialect: &Dialect, op: &Op) -> TokenStream {
    let full_name = format!("{}.{}", dialect.name, op.mnemonic);
    let view = format_ident!("{}", op.class);
    let docs =
        format!("A view of `{full_name}`. Getters expect the op to meet its ODS constraints.");
    let getters = getters(op).into_iter().map(|Getter { name, r#type, optional, body }| {
        let docs = format!("Returns `{name}`.");
        let r#type = if optional { quote!(Option<#r#type>) } else { r#type };
        quote! {
            #[doc = #docs]
            #[inline]
            pub fn #name(self) -> #r#type { #body }
        }
    });
    quote! {
        #[doc = #docs]
        #[derive(Clone, Copy)]
        pub struct #view<'c, 'a>(ods::OperationRef<'c, 'a>);

        impl<'c, 'a> ods::View<'c, 'a> for #view<'c, 'a> {
            #[inline]
            fn cast(op: ods::OperationRef<'c, 'a>) -> Option<Self> {
                ods::is_named(op, #full_name).then_some(Self(op))
            }

            #[inline]
            fn operation(self) -> ods::OperationRef<'c, 'a> { self.0 }
        }

        impl<'c, 'a> #view<'c, 'a> { #(#getters)* }
    }
}

pub(super) fn getters(op: &Op) -> Vec<Getter> {
    let mut getters = values(&op.operands, op.operand_segments, quote!(operands));
    getters.extend(values(&op.results, op.result_segments, quote!(results)));
    getters.extend(op.attributes.iter().map(|attribute| {
        let (key, codec) = (&attribute.name, codec(&attribute.kind));
        let lookup = quote!(ods::attribute::<#codec>(self.0, #key));
        let (optional, body) = match (&attribute.kind, attribute.optional) {
            (AttributeKind::Unit, _) => (false, quote!(#lookup.is_some())),
            (_, true) => (true, lookup),
            (_, false) => (false, quote!(ods::required(#lookup, #key))),
        };
        Getter { name: value_name(key), r#type: getter_type(&attribute.kind), optional, body }
    }));
    let regions = op.regions.iter().take_while(|region| region.arity == Arity::One);
    getters.extend(regions.enumerate().map(|(index, Group { name, .. })| Getter {
        name: value_name(name),
        r#type: quote!(ods::RegionRef<'c, 'a>),
        optional: false,
        body: quote!(ods::required(ods::region(self.0, #index), #name)),
    }));
    getters
}

fn values(groups: &[Group], stored_sizes: bool, function: TokenStream) -> Vec<Getter> {
    let variable = groups.iter().map(|group| group.arity != Arity::One);
    let sizes = match stored_sizes {
        true => quote!(ods::Sizes::Stored),
        false => quote!(ods::Sizes::Shared(&[#(#variable),*])),
    };
    let getter = |(index, Group { name, arity }): (usize, &Group)| {
        let values = quote!(ods::#function(self.0, #sizes, #index));
        let value = quote!(ods::Value<'c, 'a>);
        let (r#type, body) = match arity {
            Arity::One => (value, quote!(ods::required(#values.next(), #name))),
            Arity::Optional => (value, quote!(#values.next())),
            Arity::Variadic => (quote!(Vec<#value>), quote!(#values.collect())),
        };
        Getter { name: value_name(name), r#type, optional: *arity == Arity::Optional, body }
    };
    groups.iter().enumerate().map(getter).collect()
}
