//! Reads TableGen records into the model.

use crate::Error;
use crate::model::{
    Arity, Attribute, AttributeKind, Dialect, Enum, EnumCase, Group, Interface, Method, Op,
};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tblgen::{Record, RecordKeeper, TableGenParser};

/// Where to find a dialect's ODS.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    /// The dialect's name.
    pub dialect: &'a str,
    /// The files that define its ops, as they would be written after `include`.
    pub files: &'a [&'a str],
    /// Where to look for them and for all that they include.
    pub include_directories: &'a [&'a Path],
}

impl Source<'_> {
    /// Parses the files. TableGen prints its own errors, with file and line.
    pub fn load(&self) -> Result<Dialect, Error> {
        let includes = self.files.iter().map(|file| format!("include {file:?}\n"));
        let mut parser = TableGenParser::new().add_source(&includes.collect::<String>())?;
        for directory in self.include_directories {
            parser = parser.add_include_directory(&directory.to_string_lossy());
        }
        dialect(&parser.parse()?, self.dialect)
    }

    /// The prefix of the LLVM installation that `mlir-sys` links.
    pub fn llvm_prefix() -> std::io::Result<PathBuf> {
        if let Some(prefix) = std::env::var_os("MLIR_SYS_220_PREFIX") {
            return Ok(prefix.into());
        }
        let output = std::process::Command::new("llvm-config").arg("--prefix").output()?;
        Ok(String::from_utf8_lossy(&output.stdout).trim().into())
    }
}

fn dialect(records: &RecordKeeper, name: &str) -> Result<Dialect, Error> {
    let record = records
        .all_derived_definitions("Dialect")
        .find(|dialect| dialect.str_value("name").is_ok_and(|found| found == name))
        .ok_or_else(|| Error::NoDialect(name.into()))?;
    let cpp_namespace = record.string_value("cppNamespace")?;

    let mut enums = BTreeMap::new();
    let mut ops = Vec::new();
    for candidate in records.all_derived_definitions("Op") {
        if candidate.def_value("opDialect")? == record {
            ops.push(op(candidate, &mut enums)?);
        }
    }
    let mut interfaces = Vec::new();
    for candidate in records.all_derived_definitions("OpInterface") {
        if !candidate.anonymous() && candidate.str_value("cppNamespace")? == cpp_namespace {
            interfaces.push(interface(candidate)?);
        }
    }
    Ok(Dialect {
        name: name.into(),
        cpp_namespace,
        cpp_class: record.name()?.replace('_', ""),
        ops,
        enums: enums.into_values().collect(),
        interfaces,
    })
}

fn op(record: Record, enums: &mut BTreeMap<String, Enum>) -> Result<Op, Error> {
    let mut operands = Vec::new();
    let mut attributes = Vec::new();
    for (name, constraint) in members(record, "arguments")? {
        if constraint.subclass_of("TypeConstraint") {
            operands.push(group(name, constraint));
        } else {
            attributes.push(attribute(name, constraint, enums)?);
        }
    }
    let groups = |members: &[(String, Record)]| -> Vec<Group> {
        members.iter().map(|(name, constraint)| group(name.clone(), *constraint)).collect()
    };
    let results = members(record, "results")?;
    let regions = members(record, "regions")?;
    let traits = flatten_traits(record.list_of_defs_value("traits")?)?;
    let interfaces = traits.iter().filter(|found| found.subclass_of("OpInterface"));
    let name = record.name()?;
    Ok(Op {
        mnemonic: record.string_value("opName")?,
        class: name.split_once('_').map_or(name, |(_, class)| class).into(),
        docs: format!("{}\n\n{}", text(record, "summary"), text(record, "description")),
        operands,
        results: groups(&results),
        regions: groups(&regions),
        attributes,
        operand_segments: has_trait(&traits, "AttrSizedOperandSegments"),
        result_segments: has_trait(&traits, "AttrSizedResultSegments"),
        // Inference may look into the regions, which are still empty when an op is built.
        infers_results: regions.is_empty() && infers_results(&results, &traits),
        has_verifier: record.bit_value("hasVerifier")?,
        interfaces: interfaces.map(|found| text(*found, "cppInterfaceName")).collect(),
    })
}

/// The named constraints of a dag such as `(ins F32:$x)`.
fn members<'a>(op: Record<'a>, field: &str) -> Result<Vec<(String, Record<'a>)>, Error> {
    let dag = op.dag_value(field)?;
    let mut members = Vec::new();
    for (index, (name, value)) in dag.args().enumerate() {
        let mut constraint: Record = value.try_into()?;
        if constraint.subclass_of("OpVariable") {
            constraint = constraint.def_value("constraint")?;
        }
        let name = name.filter(|name| !name.is_empty());
        members.push((name.map_or_else(|| format!("{field}{index}"), Into::into), constraint));
    }
    Ok(members)
}

fn group(name: String, constraint: Record) -> Group {
    let arity = if constraint.subclass_of("Optional") {
        Arity::Optional
    } else if constraint.subclass_of("Variadic") || constraint.subclass_of("VariadicRegion") {
        Arity::Variadic
    } else {
        Arity::One
    };
    Group { name, arity }
}

fn attribute(
    name: String,
    constraint: Record,
    enums: &mut BTreeMap<String, Enum>,
) -> Result<Attribute, Error> {
    let optional = constraint.bit_value("isOptional").unwrap_or(false)
        || !text(constraint, "defaultValue").is_empty();
    let mut base = constraint;
    let kind = loop {
        if base.subclass_of("IntEnumAttr") {
            let found = integer_enum(base)?;
            break AttributeKind::Enum(
                enums.entry(found.name.clone()).or_insert(found).name.clone(),
            );
        }
        match base.name()? {
            "UnitAttr" => break AttributeKind::Unit,
            "BoolAttr" => break AttributeKind::Bool,
            "I32Attr" => break AttributeKind::I32,
            "I64Attr" => break AttributeKind::I64,
            "F64Attr" => break AttributeKind::F64,
            "StrAttr" | "SymbolNameAttr" => break AttributeKind::String,
            "FlatSymbolRefAttr" => break AttributeKind::Symbol,
            "DenseI64ArrayAttr" => break AttributeKind::I64Array,
            _ if base.subclass_of("TypeAttrBase") => break AttributeKind::Type,
            _ => {}
        }
        // Wrappers such as `OptionalAttr` and `ConfinedAttr` point at what they wrap.
        match base.def_value("baseAttr") {
            Ok(inner) => base = inner,
            Err(_) => break AttributeKind::Other,
        }
    };
    Ok(Attribute { name, kind, optional })
}

fn integer_enum(record: Record) -> Result<Enum, Error> {
    let case = |case: Record| {
        Ok(EnumCase {
            name: case.string_value("symbol")?,
            keyword: case.string_value("str")?,
            value: case.int_value("value")?,
        })
    };
    let cases = record.list_of_defs_value("enumerants")?.into_iter().map(case);
    Ok(Enum {
        name: record.string_value("className")?,
        summary: text(record, "summary"),
        bits: record.int_value("bitwidth")? as u32,
        cases: cases.collect::<Result<_, Error>>()?,
    })
}

fn interface(record: Record) -> Result<Interface, Error> {
    let method = |method| Method { name: text(method, "name"), docs: text(method, "description") };
    Ok(Interface {
        name: record.string_value("cppInterfaceName")?,
        docs: text(record, "description"),
        methods: record.list_of_defs_value("methods")?.into_iter().map(method).collect(),
    })
}

fn flatten_traits(traits: Vec<Record>) -> Result<Vec<Record>, Error> {
    let mut flat = Vec::new();
    for record in traits {
        if record.subclass_of("TraitList") {
            flat.extend(flatten_traits(record.list_of_defs_value("traits")?)?);
        } else {
            flat.push(record);
        }
    }
    Ok(flat)
}

fn has_trait(traits: &[Record], name: &str) -> bool {
    traits
        .iter()
        .any(|found| ["trait", "cppInterfaceName"].iter().any(|field| text(*found, field) == name))
}

/// Whether the op declares type inference, or `mlir-tblgen` derives it from the constraints.
fn infers_results(results: &[(String, Record)], traits: &[Record]) -> bool {
    if has_trait(traits, "InferTypeOpInterface") {
        return true;
    }
    if results.iter().any(|(name, constraint)| group(name.clone(), *constraint).arity != Arity::One)
    {
        return false;
    }
    if has_trait(traits, "SameOperandsAndResultType") {
        return true;
    }
    let is_input = |name: &str| results.iter().all(|(result, _)| result != name);
    let follows_from_input = |result: &str, rule: Record| {
        if rule.subclass_of("AllTypesMatch") {
            let names = rule.list_of_strings_value("values").unwrap_or_default();
            names.contains(&result) && names.into_iter().any(is_input)
        } else {
            rule.subclass_of("TypesMatchWith")
                && text(rule, "rhs") == result
                && is_input(&text(rule, "lhs"))
        }
    };
    !results.is_empty()
        && results.iter().all(|(name, constraint)| {
            !text(*constraint, "builderCall").is_empty()
                || traits.iter().any(|rule| follows_from_input(name, *rule))
        })
}

/// A string field, empty where the record lacks it or leaves it unset.
fn text(record: Record, field: &str) -> String {
    unindent::unindent(&record.string_value(field).unwrap_or_default()).trim().into()
}
