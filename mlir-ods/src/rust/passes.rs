//! A constructor for each `Pass` record.

use super::{code, docs};
use crate::model::{Dialect, Pass};
use crate::records::value_name;
use proc_macro2::TokenStream;
use quote::quote;

pub(super) fn module(dialect: &Dialect) -> Option<TokenStream> {
    let functions = dialect.passes.iter().map(|Pass { argument, summary, options }| {
        let (function, docs) = (code(&value_name(argument)), docs(summary));
        let listed = if options.is_empty() { String::new() } else { format!(" (options: {})", options.join(", ")) };
        let description = format!("{summary}{listed}");
        quote! {
            #docs
            pub const fn #function(dialects: &'static [fn() -> ods::DialectHandle], run: ods::PassBody) -> ods::Pass {
                ods::Pass { argument: #argument, description: #description, options: &[#(#options),*], dialects, run }
            }
        }
    });
    (!dialect.passes.is_empty()).then(|| {
        quote! {
            /// The passes of the ODS files. Each takes the dialects whose ops it creates, and its body.
            pub mod passes {
                use ::mlir_bridge::ods;
                #(#functions)*
            }
        }
    })
}
