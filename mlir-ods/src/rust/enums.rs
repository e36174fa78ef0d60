//! Enums that are stored as integer attributes.

use super::{docs, type_name};
use crate::model::Enum;
use proc_macro2::TokenStream;
use quote::quote;

pub(super) fn definition(definition: &Enum) -> TokenStream {
    let (name, docs, bits) =
        (type_name(&definition.name), docs(&definition.summary), definition.bits);
    let cases: Vec<_> = definition.cases.iter().map(|case| type_name(&case.name)).collect();
    let values: Vec<_> = definition.cases.iter().map(|case| case.value).collect();
    let keywords: Vec<_> = definition.cases.iter().map(|case| &case.keyword).collect();
    quote! {
        #docs
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum #name { #(#[doc = #keywords] #cases,)* }

        impl #name {
            /// Every case.
            pub const ALL: &[Self] = &[#(Self::#cases),*];

            /// The spelling in the IR.
            #[inline]
            pub fn keyword(self) -> &'static str {
                match self { #(Self::#cases => #keywords,)* }
            }
        }

        impl ods::IntegerEnum for #name {
            const BITS: u32 = #bits;

            #[inline]
            fn to_integer(self) -> i64 {
                match self { #(Self::#cases => #values,)* }
            }

            #[inline]
            fn from_integer(value: i64) -> Option<Self> {
                match value { #(#values => Some(Self::#cases),)* _ => None }
            }
        }
    }
}
