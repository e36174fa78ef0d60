//! The Rust type of a `TypeDef` or `AttrDef`.

use super::{code, docs, kinds, part_docs};
use crate::cpp::definition_symbol;
use crate::model::{Attribute, Definition, Dialect};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

pub(super) fn definition(dialect: &Dialect, definition: &Definition) -> TokenStream {
    let (name, docs) = (code(&definition.name), docs(&definition.docs));
    let (symbol, dialect_name) = (code(&definition_symbol(dialect, definition)), &dialect.name);
    let handle = format_ident!("{}", if definition.is_type { "Type" } else { "Attribute" });
    let parameters = &definition.parameters;

    let constructor = definition.constructor.map(|_| {
        let arguments = parameters.iter().map(|parameter| {
            let (name, r#type) = (argument_name(parameter), kinds::argument(&parameter.kind));
            if kinds::is_optional(parameter) { quote!(#name: Option<#r#type>) } else { quote!(#name: #r#type) }
        });
        let encoded = parameters.iter().map(|parameter| {
            let (name, codec) = (argument_name(parameter), kinds::codec(&parameter.kind));
            let value = if kinds::is_optional(parameter) { name } else { quote!(Some(#name)) };
            quote!(ods::encode::<#codec>(context, #value))
        });
        quote! {
            /// Makes one. It is an error if the dialect is not loaded or its verifier objects.
            #[inline]
            pub fn new<'b>(context: &'c ods::Context, #(#arguments),*) -> Result<Self, ods::Error> where 'c: 'b {
                ods::make(context, #dialect_name, || [#(#encoded),*])
            }
        }
    });
    let getters = parameters.iter().enumerate().map(|(index, parameter)| {
        let (getter, docs) =
            (code(&parameter.rust_name), part_docs("Returns", &parameter.name, &parameter.docs));
        let (r#type, codec) = (result_type(parameter), kinds::codec(&parameter.kind));
        let body = kinds::unwrap(parameter, quote!(ods::parameter::<#codec, Self>(self, #index)));
        quote! {
            #docs
            #[inline]
            pub fn #getter(self) -> #r#type { #body }
        }
    });
    let wraps = definition.wraps.as_ref().map(|value| {
        let value = kinds::path(value);
        quote!(impl<'c> ods::EnumAttribute<'c> for #name<'c> { type Enum = #value; })
    });
    quote! {
        #docs
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct #name<'c>(ods::#handle<'c>);

        ods::definition!(#name, #handle, #symbol);
        #wraps

        impl<'c> #name<'c> { #constructor #(#getters)* }
    }
}

pub(super) fn result_type(parameter: &Attribute) -> TokenStream {
    let r#type = kinds::result(&parameter.kind);
    if kinds::is_optional(parameter) { quote!(Option<#r#type>) } else { r#type }
}

pub(super) fn argument_name(parameter: &Attribute) -> TokenStream {
    code(if parameter.rust_name == "context" { "context_" } else { &parameter.rust_name })
}
