//! Each op, read through its view and built again, prints as before; so does each type and attribute.
//!
//! `MLIR_CORPUS` names a folder of further files. The feature `all-dialects` widens what is checked.

use melior::Context;
use melior::dialect::DialectRegistry;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use melior::ir::{Attribute, Location, Module, Operation, OperationRef, Type, Value, ValueLike};
use mlir_bridge::{Editor, Error, edit, find_all, parse};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

type Copied<T> = Option<Result<T, Error>>;
type OpRebuilder = for<'c, 'a> fn(
    OperationRef<'c, 'a>,
    Location<'c>,
    Option<&[Type<'c>]>,
) -> Copied<Operation<'c>>;

struct Rebuilders {
    op: OpRebuilder,
    r#type: for<'c> fn(&'c Context, Type<'c>) -> Copied<Type<'c>>,
    attribute: for<'c> fn(&'c Context, Attribute<'c>) -> Copied<Attribute<'c>>,
}

#[allow(clippy::all, unused)]
mod generated {
    use super::Rebuilders;
    include!(concat!(env!("OUT_DIR"), "/rebuilders.rs"));
}

#[derive(Default)]
struct Tally {
    ops: usize,
    kinds: BTreeSet<String>,
    /// The ops whose result types are not the ones that MLIR infers.
    given_types: usize,
    definitions: usize,
    /// The ops of dialects that were not generated.
    skipped: BTreeSet<String>,
}

impl Tally {
    fn check(&mut self, context: &Context, module: &mut Module) {
        let print = |module: &Module| {
            module
                .as_operation()
                .to_string_with_flags(OperationPrintingFlags::new().print_generic_operation_form())
                .unwrap()
        };
        let before = print(module);
        edit(module, |editor| {
            for op in find_all::<OperationRef>(editor.module()).into_iter().skip(1) {
                self.check_definitions(context, op);
                self.rebuild(editor, op);
            }
            Ok(())
        })
        .unwrap();
        let after = print(module);
        assert_eq!(before.lines().zip(after.lines()).find(|(old, new)| old != new), None);
        assert_eq!(before, after);
    }

    fn rebuild<'c, 'a>(&mut self, editor: &Editor<'c, 'a>, op: OperationRef<'c, 'a>) {
        let name = op.name().as_string_ref().as_str().unwrap().to_owned();
        let dialect = name.split('.').next().unwrap();
        let known = generated::DIALECTS.iter().find(|(known, _)| *known == dialect);
        let Some((_, rebuilders)) = known.filter(|_| op.type_id().is_some()) else {
            self.skipped.insert(dialect.into());
            return;
        };
        let types =
            |op: &Operation<'c>| op.results().map(|result| result.r#type()).collect::<Vec<_>>();
        let build = |types| {
            (rebuilders.op)(op, op.location(), types)
                .unwrap_or_else(|| panic!("{name} has no view"))
        };
        let given = types(&op);
        let copy = build(None).ok().filter(|copy| types(copy) == given).unwrap_or_else(|| {
            self.given_types += 1;
            build(Some(&given)).unwrap()
        });
        let copy = editor.before(op).place(copy);
        for (key, value) in (0..op.discardable_attribute_count())
            .flat_map(|index| op.discardable_attribute_at(index))
        {
            editor.set_attribute::<Attribute>(
                copy,
                key.as_string_ref().as_str().unwrap(),
                Some(value),
            );
        }
        op.regions()
            .enumerate()
            .for_each(|(index, region)| editor.move_blocks(region, copy, index));
        editor.replace(op, &copy.results().map(Value::from).collect::<Vec<_>>());
        self.ops += 1;
        self.kinds.insert(name);
    }

    fn check_definitions<'c>(&mut self, context: &'c Context, op: OperationRef<'c, '_>) {
        for (_, rebuilders) in generated::DIALECTS {
            for r#type in op.results().map(|result| result.r#type()) {
                self.expect((rebuilders.r#type)(context, r#type), r#type);
            }
            for (_, attribute) in op.attributes() {
                self.expect((rebuilders.attribute)(context, attribute), attribute);
            }
        }
    }

    fn expect<T: PartialEq + std::fmt::Debug>(&mut self, copy: Copied<T>, original: T) {
        if let Some(copy) = copy {
            self.definitions += 1;
            assert_eq!(copy.map_err(|error| error.to_string()), Ok(original));
        }
    }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut all: Vec<_> =
        entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    all.retain(|path| path.extension().is_some_and(|extension| extension == "mlir"));
    all.sort();
    all
}

/// Checks each part of each file. Returns the tally, and the errors of the parts that do not parse.
fn check_folder(folder: &Path) -> (Tally, Vec<Error>) {
    let (registry, mut tally, mut unparsed) =
        (DialectRegistry::new(), Tally::default(), Vec::new());
    melior::utility::register_all_dialects(&registry);
    let context = Context::new_with_registry(&registry, false);
    context.set_allow_unregistered_dialects(true);
    context.load_all_available_dialects();
    for file in files(folder) {
        println!("{}", file.display());
        for part in std::fs::read_to_string(&file).unwrap().split("// -----") {
            match parse(&context, part.as_bytes(), &file.to_string_lossy()) {
                Ok(mut module) => tally.check(&context, &mut module),
                Err(error) => unparsed.push(error),
            }
        }
    }
    (tally, unparsed)
}

#[test]
fn everything_is_rebuilt_as_it_was() {
    let (tally, unparsed) =
        check_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/bridge/ir"));
    assert!(unparsed.is_empty(), "{unparsed:?}");
    assert!(tally.kinds.contains("cf.switch") && tally.definitions > 0, "nothing was rebuilt");
    assert!(tally.skipped.is_empty() || !cfg!(feature = "all-dialects"), "{:?}", tally.skipped);

    if let Some(corpus) = std::env::var_os("MLIR_CORPUS") {
        let (Tally { ops, kinds, given_types, definitions, skipped }, unparsed) =
            check_folder(Path::new(&corpus));
        println!(
            "{ops} ops of {} kinds, {given_types} with types given; {definitions} types and attributes",
            kinds.len()
        );
        assert!(ops > 0, "no op of $MLIR_CORPUS was rebuilt");
        println!("{} parts did not parse; not generated: {skipped:?}", unparsed.len());
    }
}
