//! Reads TableGen records into the model.

mod definitions;
mod enums;
mod kinds;
mod names;
mod ops;
mod overlay;

use crate::Error;
use crate::model::{CppName, Dialect, Interface, Method, Pass, Path, RuleHook};
use overlay::Overlay;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use tblgen::error::{SourceError, SourceLoc};
use tblgen::{Record, RecordKeeper, TypedInit};

pub(crate) use names::value_name;

/// The state of reading one dialect.
struct Reader<'a> {
    records: &'a RecordKeeper<'a>,
    dialect: Record<'a>,
    namespace: String,
    overlay: Overlay<'a>,
    classes: kinds::Classes<'a>,
    /// The enums that this dialect's module holds, by C++ name.
    enums: RefCell<BTreeMap<String, Record<'a>>>,
    dependencies: RefCell<BTreeSet<String>>,
    needs_cpp: RefCell<Vec<String>>,
}

pub(crate) fn dialect<'a>(
    records: &'a RecordKeeper<'a>,
    name: Option<&str>,
) -> Result<Dialect, Error> {
    let dialects = records.all_derived_definitions("Dialect");
    let named = dialects.filter(|found| name.is_none_or(|name| text(*found, "name") == name));
    let dialect = named.max_by_key(|found| found.id()).ok_or_else(|| match name {
        Some(name) => Error::new(format!("the files define no dialect named `{name}`")),
        None => Error::new("the files define no dialect"),
    })?;
    Reader {
        records,
        dialect,
        namespace: namespace(dialect),
        overlay: Overlay::read(records)?,
        classes: kinds::Classes::read(records),
        enums: RefCell::default(),
        dependencies: RefCell::default(),
        needs_cpp: RefCell::default(),
    }
    .read()
}

impl<'a> Reader<'a> {
    fn read(self) -> Result<Dialect, Error> {
        let name = text(self.dialect, "name");
        let mut types = names::Scope::reserving(&["Op", "Dialect", "Hooks"]);
        let mut functions = names::Scope::reserving(&["handle"]);

        let mut ops = Vec::new();
        for record in self.own("Op", "opDialect") {
            let op = self.op(record)?;
            self.declare(&mut types, &op.view, record)?;
            self.declare(&mut functions, &op.function, record)?;
            ops.push(op);
        }
        let mut definitions = Vec::new();
        for record in self.own("AttrOrTypeDef", "dialect") {
            let definition = self.definition(record)?;
            self.declare(&mut types, &definition.name, record)?;
            definitions.push(definition);
        }
        let mut enums = Vec::new();
        for record in self.enum_records() {
            let found = self.r#enum(record)?;
            self.declare(&mut types, &found.name, record)?;
            enums.push(found);
        }
        let interfaces: Vec<_> = (self.all("Interface"))
            .filter(|found| !found.anonymous() && namespace(*found) == self.namespace)
            .collect();
        let of_ops = interfaces.iter().filter(|found| found.subclass_of("OpInterface"));
        let rule = |found: Record| (!found.anonymous()).then(|| record_name(found).into());

        Ok(Dialect {
            module: value_name(&name),
            name,
            docs: docs(self.dialect),
            cpp: CppName {
                namespace: self.namespace.clone(),
                class: record_name(self.dialect).replace('_', ""),
            },
            ops,
            definitions,
            enums,
            interfaces: of_ops.map(|found| interface(*found)).collect::<Result<_, _>>()?,
            rules: self.all("Pattern").map(rule).collect(),
            passes: self.all("PassBase").map(pass).collect::<Result<_, _>>()?,
            rule_hooks: self.all("RustRuleHook").map(rule_hook).collect::<Result<_, _>>()?,
            has_materializer: flag(self.dialect, "hasConstantMaterializer"),
            has_canonicalizer: flag(self.dialect, "hasCanonicalizer"),
            headers: self.all("CppHeader").map(|found| text(found, "path")).collect(),
            extensions: self.all("DialectExtension").map(|found| text(found, "path")).collect(),
            interface_records: interfaces.iter().map(|found| record_name(*found).into()).collect(),
            upstream_enum_namespaces: self.upstream_enum_namespaces(),
            dependencies: self.dependencies.take(),
            needs_cpp: self.needs_cpp.take(),
        })
    }

    fn all(&self, class: &str) -> impl Iterator<Item = Record<'a>> + use<'a> {
        self.records.all_derived_definitions_if_defined(class)
    }

    /// The records of a class whose `field` is this dialect.
    fn own(&self, class: &str, field: &'static str) -> impl Iterator<Item = Record<'a>> + use<'a> {
        let dialect = self.dialect;
        self.all(class)
            .filter(move |found| found.def_value(field).is_ok_and(|owner| owner == dialect))
    }

    /// The path of a generated type in the module of its dialect.
    fn path(&self, dialect: Record<'a>, name: String) -> Path {
        let module = (dialect != self.dialect).then(|| {
            self.overlay.module(dialect).unwrap_or_else(|| {
                let other = text(dialect, "name");
                let module = format!("::mlir_bridge::dialect::{}", value_name(&other));
                self.dependencies.borrow_mut().insert(other);
                module
            })
        });
        Path { module, name }
    }

    fn declare(&self, scope: &mut names::Scope, name: &str, record: Record) -> Result<(), Error> {
        scope.declare(name).then_some(()).ok_or_else(|| {
            self.error(record, format!("the Rust name `{name}` is taken; rename one in an overlay"))
        })
    }

    /// Notes a declaration that upstream's dialects define in C++, and that a Rust one cannot.
    fn note_needs_cpp(&self, record: Record, message: impl std::fmt::Display) {
        self.needs_cpp.borrow_mut().push(self.error(record, message).to_string());
    }

    /// An error with the record's file and line.
    fn error(&self, record: Record, message: impl std::fmt::Display) -> Error {
        let error = SourceError::new(record.source_location(), Error::new(message));
        Error::new(error.add_source_info(self.records.source_info()))
    }
}

fn interface(record: Record) -> Result<Interface, Error> {
    let method = |method| Method { name: text(method, "name"), docs: text(method, "description") };
    Ok(Interface {
        name: text(record, "cppInterfaceName"),
        docs: text(record, "description"),
        methods: record.list_of_defs_value("methods")?.into_iter().map(method).collect(),
    })
}

fn pass(record: Record) -> Result<Pass, Error> {
    let options = record.list_of_defs_value("options")?.into_iter();
    Ok(Pass {
        argument: text(record, "argument"),
        summary: text(record, "summary"),
        options: options.map(|option| text(option, "argument")).collect(),
    })
}

fn rule_hook(record: Record) -> Result<RuleHook, Error> {
    let arguments = record.list_of_defs_value("arguments")?.into_iter();
    Ok(RuleHook {
        is_predicate: record.subclass_of("RustPredicate"),
        name: text(record, "function"),
        docs: text(record, "docs"),
        arguments: arguments.map(|argument| text(argument, "type")).collect(),
    })
}

/// The arguments of a dag such as `(ins F32:$x)`. An unnamed one is named by its place.
fn members<'a>(record: Record<'a>, field: &str) -> Result<Vec<(String, TypedInit<'a>)>, Error> {
    let dag = record.dag_value(field)?;
    let unnamed = |index| match (field.trim_end_matches('s'), dag.num_args()) {
        (noun, 1) => noun.into(),
        (noun, _) => format!("{noun}{index}"),
    };
    let member = |(index, (name, value)): (usize, (Option<&str>, _))| {
        (name.filter(|name| !name.is_empty()).map_or_else(|| unnamed(index), Into::into), value)
    };
    Ok(dag.args().enumerate().map(member).collect())
}

/// A string field, empty where the record lacks it or leaves it unset.
fn text(record: Record, field: &str) -> String {
    match record.has_field(field) {
        true => unindent::unindent(&record.string_value(field).unwrap_or_default()).trim().into(),
        false => String::new(),
    }
}

fn flag(record: Record, field: &str) -> bool {
    record.has_field(field) && record.bit_value(field).unwrap_or(false)
}

/// A field that holds a record, if the record has it and it is set.
fn link<'a>(record: Record<'a>, field: &str) -> Option<Record<'a>> {
    record.has_field(field).then(|| record.def_value(field).ok())?
}

fn docs(record: Record) -> String {
    format!("{}\n\n{}", text(record, "summary"), text(record, "description")).trim().into()
}

fn namespace(record: Record) -> String {
    text(record, "cppNamespace").trim_start_matches("::").into()
}

fn record_name(record: Record<'_>) -> &str {
    record.name().unwrap_or_default()
}
