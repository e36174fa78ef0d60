//! An op's constructor and builder.

use super::{code, docs, kinds, part_docs};
use crate::model::{Arity, Attribute, Group, Kind, Op, Presence, ResultTypes};
use proc_macro2::TokenStream;
use quote::quote;

/// One field of a builder.
struct Part {
    name: TokenStream,
    r#type: TokenStream,
    /// The documentation of its setter. Without one it is an argument of the constructor.
    setter: Option<TokenStream>,
    /// Adds the field to `state`.
    add: TokenStream,
}

pub(super) fn definition(op: &Op) -> TokenStream {
    let name = &op.name;
    let (function, builder) = (code(&op.function), code(&format!("{}Builder", op.view)));
    let (function_docs, builder_docs) = (docs(&op.docs), format!("Builds `{name}`."));

    let parts = parts(op);
    let fields = parts.iter().map(|Part { name, r#type, setter, .. }| match setter {
        Some(_) => quote!(#name: Option<#r#type>),
        None => quote!(#name: #r#type),
    });
    let required = parts.iter().filter(|part| part.setter.is_none());
    let arguments = required.map(|Part { name, r#type, .. }| quote!(#name: #r#type));
    let initial = parts.iter().map(|Part { name, setter, .. }| match setter {
        Some(_) => quote!(#name: None),
        None => quote!(#name),
    });
    let setters = parts.iter().filter(|part| part.setter.is_some()).map(
        |Part { name, r#type, setter, .. }| {
            quote! {
                #setter
                #[inline]
                pub fn #name(mut self, value: impl Into<Option<#r#type>>) -> Self {
                    self.#name = value.into();
                    self
                }
            }
        },
    );
    let additions = parts.iter().map(|part| &part.add);
    let regions = op.regions.iter().filter(|region| region.arity == Arity::One).count();
    let regions = (regions > 0).then(|| quote!(state.regions(#regions);));
    let operand_sizes = op.stores_operand_sizes().then(|| quote!(state.store_operand_sizes();));
    let result_sizes = op.stores_result_sizes().then(|| quote!(state.store_result_sizes();));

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
                let mut state = ods::State::new(#name, location)?;
                #(#additions)* #regions #operand_sizes #result_sizes
                state.finish()
            }
        }
    }
}

/// Result types, operands, attributes, successors, then the number of any variadic regions.
fn parts(op: &Op) -> Vec<Part> {
    let results = op.results.iter().filter(|_| op.result_types == ResultTypes::Given);
    let mut parts: Vec<_> =
        results.map(|found| group(found, quote!(ods::Type<'c>), quote!(results))).collect();
    parts.extend(
        op.operands.iter().map(|found| group(found, quote!(ods::Value<'c, 'a>), quote!(operands))),
    );
    parts.extend(op.attributes.iter().map(attribute));
    parts.extend(
        op.successors
            .iter()
            .map(|found| group(found, quote!(ods::BlockRef<'c, 'a>), quote!(successors))),
    );
    parts.extend(op.regions.iter().filter(|region| region.arity != Arity::One).map(|region| {
        let name = code(&region.rust_name);
        Part { add: quote!(state.regions(self.#name);), name, r#type: quote!(usize), setter: None }
    }));
    parts.extend(inference(op).map(|infer| Part {
        name: quote!(with_result_types),
        r#type: quote!(&'b [ods::Type<'c>]),
        setter: Some(docs("Sets the result types, which otherwise follow from the other parts.")),
        add: quote! {
            match self.with_result_types {
                Some(types) => state.results(types),
                None => { #infer }
            }
        },
    }));
    parts
}

fn inference(op: &Op) -> Option<TokenStream> {
    Some(match &op.result_types {
        ResultTypes::Given => return None,
        ResultTypes::LikeOperand(index) => {
            let operand = code(&op.operands[*index].rust_name);
            quote!(state.result_like(self.#operand))
        }
        ResultTypes::LikeAttribute(name) => quote!(state.result_like_attribute(#name)),
        ResultTypes::Inferred => {
            // Upstream's inference casts these types without a check.
            let tests = op.operands.iter().enumerate().flat_map(
                |(index, Group { name, type_test, .. })| {
                    let test = code(type_test.as_ref()?);
                    Some(quote!(state.check_operands(#index, #name, ods::TypeLike::#test)?;))
                },
            );
            quote!(#(#tests)* state.infer_results())
        }
    })
}

fn group(group: &Group, item: TokenStream, method: TokenStream) -> Part {
    let name = code(&group.rust_name);
    let (r#type, add) = match &group.arity {
        Arity::One => (item, quote!(#method(&[self.#name]))),
        Arity::Optional => (item, quote!(#method(self.#name.as_slice()))),
        Arity::Variadic => (quote!(&'b [#item]), quote!(#method(self.#name))),
        Arity::Nested(sizes) => {
            (quote!(&'b [&'b [#item]]), quote!(nested_operands(#sizes, self.#name)))
        }
    };
    let setter =
        (group.arity == Arity::Optional).then(|| part_docs("Sets", &group.name, &group.docs));
    Part { name, r#type, setter, add: quote!(state.#add;) }
}

fn attribute(attribute: &Attribute) -> Part {
    let (name, key, codec) =
        (code(&attribute.rust_name), kinds::key(attribute), kinds::codec(&attribute.kind));
    let is_required = attribute.presence == Presence::Required;
    let value = match attribute.kind {
        Kind::Flag => quote!(self.#name.filter(|&present| present)),
        _ if is_required => quote!(Some(self.#name)),
        _ => quote!(self.#name),
    };
    Part {
        name,
        r#type: kinds::argument(&attribute.kind),
        setter: (!is_required).then(|| part_docs("Sets", &attribute.name, &attribute.docs)),
        add: quote!(state.attribute::<#codec>(#key, #value);),
    }
}
