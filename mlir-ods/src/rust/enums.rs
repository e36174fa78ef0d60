//! Enums and sets of flags.

use super::{code, docs};
use crate::model::Enum;
use proc_macro2::TokenStream;
use quote::quote;

pub(super) fn definition(definition: &Enum) -> TokenStream {
    let (name, docs, bits) = (code(&definition.name), docs(&definition.summary), definition.bits);
    let cases: Vec<_> = definition.cases.iter().map(|case| code(&case.name)).collect();
    let values: Vec<_> = definition.cases.iter().map(|case| case.value).collect();
    let keywords = definition.cases.iter().map(|case| &case.keyword);
    let case_docs = keywords.clone().map(|keyword| format!("`{keyword}`"));
    let (declaration, to_integer, from_integer) = match definition.is_flags {
        true => (
            quote! {
                ods::bitflags! {
                    #docs
                    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
                    pub struct #name: u64 { #(#[doc = #case_docs] const #cases = #values;)* }
                }
            },
            quote!(self.bits()),
            quote!(Self::from_bits(value)),
        ),
        false => (
            quote! {
                #docs
                #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
                pub enum #name { #(#[doc = #case_docs] #cases,)* }

                impl #name {
                    /// Every case.
                    pub const CASES: &[Self] = &[#(Self::#cases),*];

                    /// The spelling in the IR.
                    #[inline]
                    pub fn keyword(self) -> &'static str {
                        match self { #(Self::#cases => #keywords,)* }
                    }
                }
            },
            quote!(match self { #(Self::#cases => #values,)* }),
            quote!(match value { #(#values => Some(Self::#cases),)* _ => None }),
        ),
    };
    quote! {
        #declaration

        impl ods::IntegerEnum for #name {
            const BITS: u32 = #bits;

            #[inline]
            fn to_integer(self) -> u64 { #to_integer }

            #[inline]
            fn from_integer(value: u64) -> Option<Self> { #from_integer }
        }
    }
}
