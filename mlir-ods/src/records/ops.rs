//! Ops.

use super::kinds::plain_spelling;
use super::{Reader, docs, flag, link, members, names, namespace, record_name, text};
use crate::Error;
use crate::model::{Arity, Attribute, CppName, Group, Hook, Op, Presence, ResultTypes};
use std::collections::BTreeSet;
use tblgen::Record;

const INFERENCE: &str = "InferTypeOpInterface";

/// An operand, result, attribute, property, region or successor.
struct Part<'a> {
    name: String,
    rust_name: String,
    docs: String,
    constraint: Record<'a>,
}

impl<'a> Reader<'a> {
    pub(super) fn op(&self, record: Record<'a>) -> Result<Op, Error> {
        let mut scope = names::Scope::reserving(&[]);
        let mut parts = |field| self.parts(record, field, &mut scope);
        let (operands, attributes): (Vec<_>, Vec<_>) = parts("arguments")?
            .into_iter()
            .partition(|part| part.constraint.subclass_of("TypeConstraint"));
        let [results, regions, successors] =
            [parts("results")?, parts("regions")?, parts("successors")?];
        let groups = |parts: &[Part<'a>]| -> Vec<Group> {
            parts.iter().map(|part| self.group(part)).collect()
        };

        let trait_records = flatten_traits(record.list_of_defs_value("traits")?)?;
        let traits: BTreeSet<_> =
            trait_records.iter().flat_map(|&found| trait_name(found)).collect();
        let class =
            record_name(record).split_once('_').map_or(record_name(record), |(_, class)| class);
        let mnemonic = text(record, "opName");
        self.check_syntax(record);

        let mut op = Op {
            name: format!("{}.{mnemonic}", text(self.dialect, "name")),
            function: self.overlay.name(record, "").unwrap_or_else(|| names::value_name(&mnemonic)),
            view: names::type_name(class),
            cpp: CppName { namespace: namespace(record), class: class.into() },
            docs: docs(record),
            operands: groups(&operands),
            results: groups(&results),
            regions: groups(&regions),
            successors: groups(&successors),
            attributes: attributes.into_iter().map(|part| self.attribute(part)).collect(),
            result_types: ResultTypes::Given,
            rust_traits: traits
                .iter()
                .flat_map(|name| self.overlay.traits.get(name).cloned())
                .collect(),
            traits,
            hooks: self.hooks(record, &trait_records)?,
        };
        // The sizes of a nested group are part of that group.
        op.attributes.retain(|found| {
            op.operands.iter().all(|group| group.arity != Arity::Nested(found.name.clone()))
        });
        op.result_types =
            result_types(&op, &results, &trait_records, self.records.def(INFERENCE).is_ok());
        Ok(op)
    }

    fn parts(
        &self,
        op: Record<'a>,
        field: &str,
        scope: &mut names::Scope,
    ) -> Result<Vec<Part<'a>>, Error> {
        let mut parts = Vec::new();
        for (name, value) in members(op, field)? {
            let outer: Record = value.try_into()?;
            let constraint = link(outer, "constraint")
                .filter(|_| outer.subclass_of("OpVariable"))
                .unwrap_or(outer);
            let docs = [outer, constraint]
                .map(|record| text(record, "summary"))
                .into_iter()
                .find(|docs| !docs.is_empty());
            let rust_name =
                self.overlay.name(op, &name).unwrap_or_else(|| names::value_name(&name));
            self.declare(scope, &rust_name, op)?;
            parts.push(Part { name, rust_name, docs: docs.unwrap_or_default(), constraint });
        }
        Ok(parts)
    }

    fn group(&self, Part { name, rust_name, docs, constraint }: &Part<'a>) -> Group {
        let is = |class| constraint.subclass_of(class);
        let arity = if is("VariadicOfVariadic") {
            Arity::Nested(text(*constraint, "segmentAttrName"))
        } else if is("Variadic") || is("VariadicRegion") || is("VariadicSuccessor") {
            Arity::Variadic
        } else if is("Optional") {
            Arity::Optional
        } else {
            Arity::One
        };
        let type_test =
            self.overlay.type_tests.get(&plain_spelling(&text(*constraint, "cppType"))).cloned();
        Group {
            name: name.clone(),
            rust_name: rust_name.clone(),
            docs: docs.clone(),
            arity,
            type_test,
        }
    }

    fn attribute(&self, Part { name, rust_name, docs, constraint }: Part<'a>) -> Attribute {
        let is_property = constraint.subclass_of("Property");
        let kind = if is_property {
            self.property_kind(constraint)
        } else {
            self.attribute_kind(constraint)
        };
        let presence = self.presence(constraint, &kind);
        Attribute {
            name,
            rust_name,
            docs,
            cpp_type: text(constraint, "storageType"),
            kind,
            presence,
            is_property,
        }
    }

    fn hooks(&self, op: Record<'a>, traits: &[Record<'a>]) -> Result<BTreeSet<Hook>, Error> {
        let fields = [
            ("hasVerifier", Hook::Verify),
            ("hasRegionVerifier", Hook::VerifyRegions),
            ("hasFolder", Hook::Fold),
            ("hasCanonicalizer", Hook::Canonicalize),
        ];
        let mut hooks: BTreeSet<_> =
            fields.into_iter().filter(|(field, _)| flag(op, field)).map(|(_, hook)| hook).collect();
        if flag(op, "hasCanonicalizeMethod") {
            self.note_needs_cpp(op, "`hasCanonicalizeMethod` is for C++; use `hasCanonicalizer`");
        }
        for &declared in traits.iter().filter(|found| found.subclass_of("DeclareInterfaceMethods"))
        {
            let interface = text(declared, "cppInterfaceName");
            let is_open = |method: &Record| {
                text(*method, "body").is_empty() && text(*method, "defaultBody").is_empty()
            };
            let has_cpp = !text(op, "extraClassDefinition").is_empty();
            if interface == "SymbolUserOpInterface" {
                hooks.insert(Hook::VerifySymbolUses);
            } else if interface == INFERENCE && !has_cpp {
                hooks.insert(Hook::InferResultTypes);
            } else if declared.list_of_defs_value("methods")?.iter().any(is_open) && !has_cpp {
                self.note_needs_cpp(op, format!("the methods of {interface} can only be C++; define them in `extraClassDefinition`"));
            }
        }
        Ok(hooks)
    }
}

/// The traits with all that they list, depend on or derive from.
fn flatten_traits(traits: Vec<Record>) -> Result<Vec<Record>, Error> {
    let mut flat = Vec::new();
    for record in traits {
        for field in ["traits", "dependentTraits", "baseInterfaces"] {
            if record.has_field(field) {
                flat.extend(flatten_traits(record.list_of_defs_value(field)?)?);
            }
        }
        flat.push(record);
    }
    Ok(flat)
}

/// The C++ name, or else the record's. An anonymous predicate has none.
fn trait_name(record: Record) -> Option<String> {
    let own = (!record.anonymous()).then(|| record_name(record).to_owned());
    if own.as_deref() == Some("NoMemoryEffect") {
        return own;
    }
    let cpp = ["cppInterfaceName", "trait"]
        .map(|field| text(record, field))
        .into_iter()
        .find(|name| !name.is_empty());
    cpp.map(|name| name.trim_end_matches("::Impl").trim_start_matches("::mlir::OpTrait::").into())
        .or(own)
}

/// Follows `mlir-tblgen`, which derives inference from the constraints where none is declared,
/// but only if the files include the interface.
fn result_types(op: &Op, results: &[Part], traits: &[Record], can_derive: bool) -> ResultTypes {
    // Inference may look into the regions, which are still empty when an op is built.
    if results.is_empty() || !op.regions.is_empty() {
        return ResultTypes::Given;
    }
    let are_single = op.results.iter().all(|result| result.arity == Arity::One);
    let input_named = |name: &str| {
        let operand =
            op.operands.iter().position(|group| group.name == name && group.arity == Arity::One);
        let attribute = || {
            op.attributes
                .iter()
                .find(|found| found.name == name && found.presence == Presence::Required)
        };
        operand
            .map(ResultTypes::LikeOperand)
            .or_else(|| attribute().map(|_| ResultTypes::LikeAttribute(name.into())))
    };
    let like = |result: &str| {
        if op.traits.contains("SameOperandsAndResultType") {
            return op.operands.iter().find_map(|group| input_named(&group.name));
        }
        let rules = traits.iter().filter(|rule| rule.subclass_of("AllTypesMatch"));
        let lists = rules.flat_map(|rule| rule.list_of_strings_value("values"));
        lists.filter(|names| names.contains(&result)).flatten().find_map(input_named)
    };
    if let ([result], true) = (results, are_single)
        && let Some(source) = like(&result.name)
    {
        return source;
    }
    let is_derived = |result: &Part| {
        let follows = |rule: &Record| {
            rule.subclass_of("TypesMatchWith")
                && text(*rule, "rhs") == result.name
                && input_named(&text(*rule, "lhs")).is_some()
        };
        like(&result.name).is_some()
            || !text(result.constraint, "builderCall").is_empty()
            || traits.iter().any(follows)
    };
    match op.traits.contains(INFERENCE)
        || (can_derive && are_single && results.iter().all(is_derived))
    {
        true => ResultTypes::Inferred,
        false => ResultTypes::Given,
    }
}
