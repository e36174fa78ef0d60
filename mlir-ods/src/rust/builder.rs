//! An op's constructor and builder.

use super::{argument_type, codec, docs, value_name};
use crate::model::{Arity, AttributeKind, Dialect, Group, Op};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

/// One field of a builder.
struct Part {
    name: Ident,
    r#type: TokenStream,
    /// The field is an `Option` with a setter, not an argument of the constructor.
    optional: bool,
    /// Adds the field to `state`.
    add: TokenStream,
}

pub(super) fn definition(dialect: &Dialect, op: &Op) -> TokenStream {
    let full_name = format!("{}.{}", dialect.name, op.mnemonic);
    let (function, builder) = (value_name(&op.mnemonic), format_ident!("{}Builder", op.class));
    let (function_docs, builder_docs) = (docs(&op.docs), format!("Builds `{full_name}`."));

    let parts = parts(op);
    let fields = parts.iter().map(|Part { name, r#type, optional, .. }| match optional {
        true => quote!(#name: Option<#r#type>),
        false => quote!(#name: #r#type),
    });
    let required = parts.iter().filter(|part| !part.optional);
    let arguments = required.map(|Part { name, r#type, .. }| quote!(#name: #r#type));
    let initial = parts.iter().map(|Part { name, optional, .. }| match optional {
        true => quote!(#name: None),
        false => quote!(#name),
    });
    let setters = parts.iter().filter(|part| part.optional).map(|Part { name, r#type, .. }| {
        let docs = format!("Sets `{name}`.");
        quote! {
            #[doc = #docs]
            #[inline]
            pub fn #name(mut self, value: impl Into<Option<#r#type>>) -> Self {
                self.#name = value.into();
                self
            }
        }
    });
    let additions = parts.iter().map(|part| &part.add);
    let regions = op.regions.iter().filter(|region| region.arity == Arity::One).count();
    let Op { operand_segments, result_segments, infers_results, .. } = op;

    quote! {
        #function_docs
        #[inline]
        pub fn #function<'c, 'a, 'b>(#(#arguments),*) -> #builder<'c, 'a, 'b> {
            #builder { #(#initial,)* _lifetimes: ::std::marker::PhantomData }
        }

        #[doc = #builder_docs]
        #[must_use]
        pub struct #builder<'c, 'a, 'b> {
            #(#fields,)*
            _lifetimes: ::std::marker::PhantomData<&'b ods::Value<'c, 'a>>,
        }

        impl<'c, 'a, 'b> #builder<'c, 'a, 'b> { #(#setters)* }

        impl<'c> ods::Build<'c> for #builder<'c, '_, '_> {
            #[inline]
            fn build(self, location: ods::Location<'c>) -> Result<ods::Operation<'c>, ods::Error> {
                let state = ods::State::new(#full_name, location, ods::Traits {
                    operand_segments: #operand_segments,
                    result_segments: #result_segments,
                    infers_results: #infers_results,
                });
                state #(#additions)* .regions(#regions).finish()
            }
        }
    }
}

/// Result types, operands, then attributes.
fn parts(op: &Op) -> Vec<Part> {
    let results = op.results.iter().filter(|_| !op.infers_results);
    let results = results.map(|found| group(found, quote!(ods::Type<'c>), quote!(results)));
    let operands = op.operands.iter();
    let operands = operands.map(|found| group(found, quote!(ods::Value<'c, 'a>), quote!(operands)));
    let attributes = op.attributes.iter().map(|attribute| {
        let (name, key, codec) =
            (value_name(&attribute.name), &attribute.name, codec(&attribute.kind));
        let value = match (&attribute.kind, attribute.optional) {
            (AttributeKind::Unit, _) => quote!(self.#name.filter(|&present| present)),
            (_, true) => quote!(self.#name),
            (_, false) => quote!(Some(self.#name)),
        };
        Part {
            name,
            r#type: argument_type(&attribute.kind),
            optional: attribute.optional,
            add: quote!(.attribute::<#codec>(#key, #value)),
        }
    });
    results.chain(operands).chain(attributes).collect()
}

fn group(group: &Group, item: TokenStream, method: TokenStream) -> Part {
    let name = value_name(&group.name);
    let (r#type, slice) = match group.arity {
        Arity::One => (item, quote!(&[self.#name])),
        Arity::Optional => (item, quote!(self.#name.as_slice())),
        Arity::Variadic => (quote!(&'b [#item]), quote!(self.#name)),
    };
    Part { name, r#type, optional: group.arity == Arity::Optional, add: quote!(.#method(#slice)) }
}
