//! `TypeDef`s and `AttrDef`s.

use super::kinds::{argument_of, plain_spelling};
use super::{Reader, docs, flag, link, members, names, namespace, text};
use crate::Error;
use crate::model::{Attribute, Constructor, CppName, Definition, Kind, Path, Presence};
use tblgen::{Record, TypedInit};

impl<'a> Reader<'a> {
    pub(super) fn definition(&self, record: Record<'a>) -> Result<Definition, Error> {
        let parameters = members(record, "parameters")?.into_iter();
        let parameters: Vec<_> = parameters
            .map(|(name, value)| self.parameter(record, name, value))
            .collect::<Result<_, _>>()?;
        let is_type = record.subclass_of("TypeDef");
        let printer = if is_type {
            "useDefaultTypePrinterParser"
        } else {
            "useDefaultAttributePrinterParser"
        };
        if !flag(self.dialect, printer) || text(record, "mnemonic").is_empty() {
            self.note_needs_cpp(
                record,
                format!(
                    "to be printed, this needs a mnemonic, and `let {printer} = 1` in its dialect"
                ),
            );
        }
        self.check_syntax(record);
        Ok(Definition {
            name: self.definition_path(record).name,
            cpp: CppName { namespace: self.namespace.clone(), class: text(record, "cppClassName") },
            docs: docs(record),
            is_type,
            constructor: constructor(record, &parameters),
            parameters,
            has_verifier: flag(record, "genVerifyDecl"),
            wraps: self.wrapped_enum(record),
        })
    }

    pub(super) fn definition_path(&self, record: Record<'a>) -> Path {
        let name = self
            .overlay
            .name(record, "")
            .unwrap_or_else(|| names::type_name(&text(record, "cppClassName")));
        self.path(link(record, "dialect").unwrap_or(self.dialect), name)
    }

    /// The enum of an `EnumAttr`, unless its parameters were overridden.
    pub(super) fn wrapped_enum(&self, record: Record<'a>) -> Option<Path> {
        let is_plain =
            record.subclass_of("EnumAttr") && members(record, "parameters").ok()?.len() == 1;
        let info = link(record, "enum").filter(|_| is_plain)?;
        let owner = link(record, "dialect")?;
        // A dialect that wraps another's enum, or a common one, may have its own copy.
        Some(match owner == self.dialect || namespace(owner) == namespace(info) {
            true => self.enum_path(info),
            false => self.path(owner, self.r#enum(info).ok()?.name),
        })
    }

    fn parameter(
        &self,
        owner: Record<'a>,
        name: String,
        value: TypedInit<'a>,
    ) -> Result<Attribute, Error> {
        let record = Record::try_from(value).ok();
        let cpp_type = match record {
            Some(record) => text(record, "cppType"),
            None => String::try_from(value)?,
        };
        let spelling = plain_spelling(&cpp_type);
        let inner = argument_of(&spelling, "optional");
        let (mut kind, is_nullable) = self.cpp_kind(inner.unwrap_or(&spelling));
        if !flag(owner, "genAccessors") {
            kind = self.untyped("Attribute");
        }
        let has_default = record.is_some_and(|record| !text(record, "defaultValue").is_empty());
        // What C++ cannot turn into an attribute reads as `None`.
        let is_opaque = match &kind {
            Kind::List(element) => is_untyped_attribute(element),
            other => is_untyped_attribute(other),
        };
        let is_optional = inner.is_some()
            || (has_default && is_nullable)
            || is_opaque
            || self.overlay.is_optional(owner, &name);
        Ok(Attribute {
            rust_name: names::value_name(&name),
            name,
            docs: record.map(|record| text(record, "summary")).unwrap_or_default(),
            cpp_type,
            kind,
            presence: if is_optional { Presence::Optional } else { Presence::Required },
            is_property: false,
        })
    }

    pub(super) fn check_syntax(&self, record: Record) {
        if flag(record, "hasCustomAssemblyFormat")
            && text(record, "extraClassDefinition").is_empty()
        {
            self.note_needs_cpp(
                record,
                "a hand-written parser can only be C++; use `assemblyFormat`",
            );
        }
    }
}

fn is_untyped_attribute(kind: &Kind) -> bool {
    matches!(kind, Kind::Codec(codec) if codec.is_fallback && codec.path.contains("Attribute"))
}

/// The default `get`, or else a custom one whose arguments are named as the parameters.
fn constructor(record: Record, parameters: &[Attribute]) -> Option<Constructor> {
    if !flag(record, "skipDefaultBuilders") {
        return Some(Constructor::WithContext);
    }
    let takes_all = |builder: &Record| {
        let arguments = members(*builder, "dagParams").unwrap_or_default();
        arguments
            .iter()
            .map(|(name, _)| name)
            .eq(parameters.iter().map(|parameter| &parameter.name))
    };
    let builder = record.list_of_defs_value("builders").ok()?.into_iter().find(takes_all)?;
    Some(if flag(builder, "hasInferredContextParam") {
        Constructor::WithoutContext
    } else {
        Constructor::WithContext
    })
}
