//! Copies made through getters and builders alone, to test the rest of the generator with.

use super::choice::variants;
use super::{code, kinds};
use crate::model::{Arity, Attribute, Definition, Dialect, Group, Kind, Op, Presence, ResultTypes};
use proc_macro2::TokenStream;
use quote::quote;

pub(super) fn functions(dialect: &Dialect) -> TokenStream {
    let module = code(&dialect.module);
    let variants = variants(&dialect.ops.iter().collect::<Vec<_>>());
    let ops = dialect.ops.iter().map(|found| op(&module, found));
    let definitions = |is_type| {
        let module = &module;
        let all = dialect
            .definitions
            .iter()
            .filter(move |found| found.is_type == is_type && is_typed(found));
        all.map(move |found| definition(module, found))
    };
    let (types, attributes) = (definitions(true), definitions(false));
    let ops = match dialect.ops.is_empty() {
        true => quote!(None),
        false => {
            quote!(Some(match ods::View::cast(op)? { #(#module::Op::#variants(op) => #ops,)* }))
        }
    };
    quote! {
        use ::mlir_bridge::ods::{self, Build, ValueLike};

        /// The regions of the copy are empty. It infers its result types unless `types` has them.
        pub fn op<'c: 'a, 'a>(op: ods::OperationRef<'c, 'a>, location: ods::Location<'c>, types: Option<&[ods::Type<'c>]>) -> Option<Result<ods::Operation<'c>, ods::Error>> {
            #ops
        }

        pub fn r#type<'c>(context: &'c ods::Context, handle: ods::Type<'c>) -> Option<Result<ods::Type<'c>, ods::Error>> {
            #(#types)* None
        }

        pub fn attribute<'c>(context: &'c ods::Context, handle: ods::Attribute<'c>) -> Option<Result<ods::Attribute<'c>, ods::Error>> {
            #(#attributes)* None
        }
    }
}

fn op(module: &TokenStream, op: &Op) -> TokenStream {
    let (mut arguments, mut setters) = (Vec::new(), Vec::new());
    let mut add =
        |name: &str, is_required: bool, value: TokenStream| match (is_required, code(name)) {
            (true, _) => arguments.push(value),
            (false, name) => setters.push(quote!(.#name(#value))),
        };
    for Group { rust_name, arity, .. } in
        op.results.iter().filter(|_| op.result_types == ResultTypes::Given)
    {
        let getter = code(rust_name);
        let types = match arity {
            Arity::One => quote!(op.#getter().r#type()),
            Arity::Optional => quote!(op.#getter().map(|result| result.r#type())),
            _ => quote!(&op.#getter().iter().map(ValueLike::r#type).collect::<Vec<_>>()),
        };
        add(rust_name, *arity != Arity::Optional, types);
    }
    let group = |Group { rust_name, arity, .. }: &Group| {
        let getter = code(rust_name);
        match arity {
            Arity::One | Arity::Optional => quote!(op.#getter()),
            Arity::Variadic => quote!(&op.#getter()),
            Arity::Nested(_) => quote!(&op.#getter().iter().map(Vec::as_slice).collect::<Vec<_>>()),
        }
    };
    op.operands
        .iter()
        .for_each(|found| add(&found.rust_name, found.arity != Arity::Optional, group(found)));
    op.attributes.iter().for_each(|found| {
        add(&found.rust_name, found.presence == Presence::Required, value(found))
    });
    op.successors.iter().for_each(|found| add(&found.rust_name, true, group(found)));
    for region in op.regions.iter().filter(|region| region.arity != Arity::One) {
        let getter = code(&region.rust_name);
        add(&region.rust_name, true, quote!(op.#getter().len()));
    }
    if op.result_types != ResultTypes::Given {
        add("with_result_types", false, quote!(types));
    }
    let function = code(&op.function);
    quote!(#module::#function(#(#arguments),*) #(#setters)* .build(location))
}

/// Whether it has a constructor, and no parameter that C++ may keep to itself.
fn is_typed(definition: &Definition) -> bool {
    let is_opaque = |found: &Attribute| found.kind.is_fallback() && kinds::is_optional(found);
    definition.constructor.is_some() && !definition.parameters.iter().any(is_opaque)
}

fn definition(module: &TokenStream, definition: &Definition) -> TokenStream {
    let (name, values) = (code(&definition.name), definition.parameters.iter().map(value));
    quote! {
        if let Ok(op) = #module::#name::try_from(handle) {
            return Some(#module::#name::new(context, #(#values),*).map(Into::into));
        }
    }
}

/// What the getter gives, as the builder takes it.
fn value(attribute: &Attribute) -> TokenStream {
    let getter = code(&attribute.rust_name);
    let is_list = |kind: &Kind| matches!(kind, Kind::List(_));
    let value = match &attribute.kind {
        Kind::AtMostOne(element) if is_list(element) => quote!(op.#getter().as_deref()),
        Kind::List(_) if kinds::is_optional(attribute) => quote!(op.#getter().as_deref()),
        Kind::List(_) => quote!(op.#getter().as_slice()),
        _ => quote!(op.#getter()),
    };
    let key = kinds::key(attribute);
    match attribute.presence {
        // The getter gives the default whether or not it is stored.
        Presence::Default(_) => {
            quote!(Some(#value).filter(|_| ods::get::<ods::Attribute>(ods::View::operation(op), #key).is_some()))
        }
        _ => value,
    }
}
