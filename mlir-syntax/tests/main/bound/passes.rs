//! Whole passes and options, on every file.

use super::lines::Before;
use super::{assert_few_fallbacks, context, modules, parse, print_faithfully, run};
use crate::files;
use melior::Context;
use melior::ir::OperationRef;
use mlir_bridge::ods::attribute;
use mlir_syntax::{Document, Form, Options};
use std::collections::BTreeSet;

/// Applies `edit` to each module of each file, and checks the meaning and the lines of the result.
fn check_all(what: &str, edit: impl for<'c> Fn(&'c Context, &mut Document<'c>)) {
    let (files, mut fallbacks, mut changed) = (files::all(), Vec::new(), 0);
    for file in &files {
        let mut count = 0;
        for text in modules(file) {
            let context = context();
            let mut document = parse(&context, text);
            let before = Before::new(&document);
            edit(&context, &mut document);
            let (printed, needed) = print_faithfully(&document, Options::default(), &file.name);
            if needed == 0 {
                before.assert_kept(&document, &printed, &file.name);
            }
            (count, changed) = (count + needed, changed + usize::from(printed != text));
        }
        fallbacks.extend((count > 0).then(|| file.name.clone()));
    }
    assert!(changed > 0, "{what} changed nothing");
    assert_few_fallbacks(what, &fallbacks, files.len());
}

#[test]
fn an_unedited_document_prints_back() {
    for file in files::all() {
        for text in modules(&file) {
            assert!(
                parse(&context(), text).print(Options::default()).unwrap().text == text,
                "{}",
                file.name
            );
        }
    }
}

#[test]
fn canonicalize_touches_only_what_it_changes() {
    check_all("canonicalize", |context, document| run(context, document, "canonicalize").unwrap());
}

#[test]
fn cse_touches_only_what_it_changes() {
    check_all("cse", |context, document| run(context, document, "cse").unwrap());
}

#[test]
fn renaming_every_symbol_touches_only_its_mentions() {
    check_all("rename", |_, document| {
        let ops = mlir_bridge::find_all::<OperationRef>(document.module().as_operation());
        let names = ops.into_iter().filter_map(|op| attribute::<str>(op, "sym_name"));
        for name in names.collect::<BTreeSet<_>>() {
            document.rename_symbol(name, &format!("{name}_renamed")).unwrap();
        }
    });
}

#[test]
fn lowering_keeps_the_meaning() {
    let pipelines = [
        "inline",
        "lower-affine,convert-scf-to-cf",
        "linalg-generalize-named-ops,convert-func-to-llvm,convert-arith-to-llvm",
    ];
    for pipeline in pipelines {
        let (mut changed, mut failures) = (0, Vec::new());
        // Upstream's lowerings abort on some files of a corpus, which were not meant for them.
        for file in &files::own() {
            for text in modules(file) {
                let (context, name) = (context(), format!("{}: {pipeline}", file.name));
                let mut document = parse(&context, text);
                match run(&context, &mut document, pipeline) {
                    Ok(()) => {
                        let (printed, _) = print_faithfully(&document, Options::default(), &name);
                        changed += usize::from(printed != text);
                    }
                    Err(error) => failures.push(format!("{name}: {error}")),
                }
            }
        }
        assert!(failures.is_empty(), "{failures:#?}");
        assert!(changed > 0, "{pipeline} changed nothing");
    }
}

#[test]
fn every_option_keeps_the_meaning_and_the_comments() {
    let comments = |text: &[u8]| memchr::memmem::find_iter(text, "//").count();
    for (file, rebuild, form) in
        itertools::iproduct!(&files::all(), [false, true], [Form::Custom, Form::Generic])
    {
        for text in modules(file) {
            let (context, options) = (context(), Options { rebuild, form });
            let name = format!("{}: {options:?}", file.name);
            let (printed, _) = print_faithfully(&parse(&context, text), options, &name);
            assert_eq!(
                comments(&printed),
                comments(text),
                "{name}\n{}",
                String::from_utf8_lossy(&printed)
            );
        }
    }
}
