//! A dialect's registration, its rules, and the trait with the functions that its ODS declares.

use super::definition::{argument_name, result_type};
use super::{bare, code, docs, kinds};
use crate::cpp::{handle_symbol, rules_symbol};
use crate::model::{Definition, Dialect, Hook, RuleHook};
use crate::records::value_name;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// A function of the dialect's `Hooks`, and the item of `Untyped` that calls it.
type Function = (TokenStream, TokenStream);

pub(super) fn registration(dialect: &Dialect) -> TokenStream {
    let (declared, forwarded): (Vec<_>, Vec<_>) = op_hooks(dialect).into_iter().unzip();
    let verified = dialect.definitions.iter().filter(|found| found.has_verifier);
    let (verifiers, verifier_arms): (Vec<_>, Vec<_>) = verified.map(parameter_verifier).unzip();
    let (rule_hooks, rule_arms): (Vec<_>, Vec<_>) =
        dialect.rule_hooks.iter().map(rule_hook).unzip();
    let is_empty = declared.is_empty() && verifiers.is_empty() && rule_hooks.is_empty();
    let nothing_to_write = is_empty.then(|| quote!(impl Hooks for Dialect {}));
    let (handle, rules) = (code(&handle_symbol(dialect)), rules(dialect));
    quote! {
        /// The type that implements [`Hooks`].
        pub struct Dialect;

        /// The functions that the ODS files declare and do not define. Implement it for [`Dialect`].
        pub trait Hooks { #(#declared)* #(#verifiers)* #(#rule_hooks)* }
        #nothing_to_write

        impl ods::hooks::Untyped for Dialect {
            #(#forwarded)*

            fn verify_parameters<'c>(name: &str, parameters: &[Option<ods::Attribute<'c>>]) -> Result<(), String> {
                match name { #(#verifier_arms,)* _ => Err(format!("{name} has no verifier")) }
            }

            fn call<'c: 'a, 'a>(context: &'c ods::Context, name: &str, arguments: ods::hooks::Arguments<'c, 'a>) -> Option<ods::Attribute<'c>> {
                match name { #(#rule_arms,)* _ => None }
            }
        }

        /// The handle that registers or loads the dialect.
        pub fn handle() -> ods::DialectHandle {
            unsafe extern "C" { safe fn #handle(hooks: &'static ods::hooks::Table) -> ods::StaticHandle; }
            #handle(const { &ods::hooks::Table::of::<Dialect>() }).into()
        }

        #rules
    }
}

fn rules(dialect: &Dialect) -> Option<TokenStream> {
    let symbol = code(&rules_symbol(dialect));
    let named = dialect.rules.iter().enumerate().flat_map(|(index, rule)| {
        let (function, docs) =
            (code(&value_name(rule.as_ref()?)), format!("The rule `{}`.", rule.as_ref()?));
        Some(quote! {
            #[doc = #docs]
            pub fn #function() -> ods::Pattern { rule(#index) }
        })
    });
    (!dialect.rules.is_empty()).then(|| {
        quote! {
            /// The `Pat<>` rules of the ODS files.
            pub mod rules {
                use ::mlir_bridge::ods;
                unsafe extern "C" { safe fn #symbol(set: ods::hooks::PatternSet, index: usize); }

                fn rule(index: usize) -> ods::Pattern {
                    // A rule loads the dialect, whose hooks this installs.
                    super::handle();
                    ods::Pattern::declared(#symbol, index)
                }

                /// All of them, those without a name too.
                pub fn all() -> ods::Pattern { rule(usize::MAX) }
                #(#named)*
            }
        }
    })
}

fn op_hooks(dialect: &Dialect) -> Vec<Function> {
    let on_op = |name: &str,
                 summary: &str,
                 parameter: Option<(&str, TokenStream)>,
                 result: TokenStream| {
        let (name, docs) = (format_ident!("{name}"), docs(summary));
        let (argument, r#type): (Vec<_>, Vec<_>) =
            parameter.map(|(name, r#type)| (code(name), r#type)).into_iter().unzip();
        (
            quote!(#docs fn #name<'c: 'a, 'a>(op: Op<'c, 'a> #(, #argument: #r#type)*) -> #result;),
            quote! {
                fn #name<'c: 'a, 'a>(op: ods::OperationRef<'c, 'a> #(, #argument: #r#type)*) -> #result {
                    <Self as Hooks>::#name(ods::required(ods::View::cast(op), "name") #(, #argument)*)
                }
            },
        )
    };
    let verdict = quote!(Result<(), ods::Complaint<'c>>);
    let all = [
        (
            dialect.uses(Hook::Verify),
            on_op(
                "verify",
                "Checks an op that has `hasVerifier`, after its ODS constraints and before its regions.",
                None,
                verdict.clone(),
            ),
        ),
        (
            dialect.uses(Hook::VerifyRegions),
            on_op(
                "verify_regions",
                "Checks an op that has `hasRegionVerifier`, after all the ops in it.",
                None,
                verdict.clone(),
            ),
        ),
        (
            dialect.uses(Hook::VerifySymbolUses),
            on_op(
                "verify_symbol_uses",
                "Checks what an op that declares `SymbolUserOpInterface` refers to.",
                Some(("symbols", quote!(ods::Symbols<'c, 'a>))),
                verdict,
            ),
        ),
        (
            dialect.uses(Hook::InferResultTypes),
            on_op(
                "infer_result_types",
                "Gives the result types of an op that declares `InferTypeOpInterface`. It sees a draft of the op, with no results and empty regions, which may not be valid.",
                None,
                quote!(Result<Vec<ods::Type<'c>>, ods::Complaint<'c>>),
            ),
        ),
        (
            dialect.uses(Hook::Fold),
            on_op(
                "fold",
                "Simplifies an op that has `hasFolder`. `constants` has the value of each operand that is one.",
                Some(("constants", quote!(&[Option<ods::Attribute<'c>>]))),
                quote!(Option<ods::Folded<'c, 'a>>),
            ),
        ),
        (
            dialect.has_materializer,
            (
                quote! {
                    /// Builds an op for a constant that a fold gave.
                    fn materialize_constant<'c>(value: ods::Attribute<'c>, r#type: ods::Type<'c>, location: ods::Location<'c>) -> Option<ods::Operation<'c>>;
                },
                quote! {
                    fn materialize_constant<'c>(value: ods::Attribute<'c>, r#type: ods::Type<'c>, location: ods::Location<'c>) -> Option<ods::Operation<'c>> {
                        <Self as Hooks>::materialize_constant(value, r#type, location)
                    }
                },
            ),
        ),
        (
            dialect.has_canonicalizer || dialect.uses(Hook::Canonicalize),
            (
                quote! {
                    /// The patterns that `canonicalize` applies, of both kinds.
                    fn canonicalizers() -> Vec<ods::Pattern>;
                },
                quote!(
                    fn canonicalizers() -> Vec<ods::Pattern> {
                        <Self as Hooks>::canonicalizers()
                    }
                ),
            ),
        ),
    ];
    all.into_iter().filter(|(is_declared, _)| *is_declared).map(|(_, function)| function).collect()
}

fn parameter_verifier(Definition { name, parameters, .. }: &Definition) -> Function {
    let (function, docs) = (
        format_ident!("verify_{}", bare(&value_name(name))),
        format!("Checks the parameters of a [`{name}`]."),
    );
    let (names, types) = (parameters.iter().map(argument_name), parameters.iter().map(result_type));
    let values = parameters.iter().enumerate().map(|(index, parameter)| {
        let codec = kinds::codec(&parameter.kind);
        kinds::unwrap(
            parameter,
            quote!(parameters[#index].and_then(<#codec as ods::Codec>::decode)),
        )
    });
    let borrows =
        parameters.iter().any(|parameter| result_type(parameter).to_string().contains("'c"));
    let lifetime = borrows.then(|| quote!(<'c>));
    (
        quote!(#[doc = #docs] fn #function #lifetime(#(#names: #types),*) -> Result<(), String>;),
        quote!(#name => <Self as Hooks>::#function(#(#values),*)),
    )
}

fn rule_hook(RuleHook { name, docs: summary, arguments, is_predicate }: &RuleHook) -> Function {
    let (function, docs, types) =
        (code(name), docs(summary), arguments.iter().map(|r#type| code(r#type)));
    let names = (0..arguments.len()).map(|index| format_ident!("argument{index}"));
    // SAFETY: the record that names the function gives the types that the rule passes.
    let values = (0..arguments.len()).map(|index| quote!(unsafe { arguments.get(#index) }));
    let lifetimes = if arguments.iter().any(|r#type| r#type.contains("'a")) {
        quote!(<'c: 'a, 'a>)
    } else {
        quote!(<'c>)
    };
    match is_predicate {
        true => (
            quote!(#docs fn #function #lifetimes(#(#names: #types),*) -> bool;),
            quote!(#name => <Self as Hooks>::#function(#(#values),*).then(|| ods::Attribute::unit(context))),
        ),
        false => (
            quote!(#docs fn #function #lifetimes(context: &'c ods::Context, #(#names: #types),*) -> ods::Attribute<'c>;),
            quote!(#name => Some(<Self as Hooks>::#function(context, #(#values),*))),
        ),
    }
}
