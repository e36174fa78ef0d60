//! The Rust value of an attribute constraint, a property or a C++ type.

use super::overlay::codec;
use super::{Reader, flag, link, namespace, record_name, text};
use crate::model::{Kind, Presence};
use std::collections::HashMap;
use tblgen::{Record, RecordKeeper};

/// The records that define a C++ class, by that class's bare name, each with its full one.
pub(super) struct Classes<'a>(HashMap<String, Vec<(String, Record<'a>)>>);

impl<'a> Classes<'a> {
    pub fn read(records: &'a RecordKeeper) -> Self {
        let mut classes = HashMap::<_, Vec<_>>::new();
        let fields = [
            ("AttrOrTypeDef", "cppClassName"),
            ("EnumInfo", "className"),
            ("TypeInterface", "cppInterfaceName"),
        ];
        for (class, field) in fields {
            for record in records.all_derived_definitions_if_defined(class) {
                let name = text(record, field);
                let scope = namespace(link(record, "dialect").unwrap_or(record));
                classes
                    .entry(name.clone())
                    .or_default()
                    .push((plain_spelling(&format!("{scope}::{name}")), record));
            }
        }
        Self(classes)
    }

    /// The class that the spelling means exactly, or else one whose full name ends in it.
    fn find(&self, spelling: &str, exactly: bool) -> Option<Record<'a>> {
        let candidates = self.0.get(spelling.rsplit("::").next()?)?;
        let exact = candidates.iter().find(|(name, _)| name == spelling);
        let nested = || {
            candidates.iter().find(|(name, _)| !exactly && name.ends_with(&format!("::{spelling}")))
        };
        exact.or_else(nested).map(|(_, record)| *record)
    }
}

/// A C++ type without `const`, `&`, or the namespaces that may be left out.
pub(super) fn plain_spelling(cpp_type: &str) -> String {
    let word = |word: &str| {
        let word = word.trim().trim_start_matches("const ").trim_start_matches("::");
        let word = ["mlir::", "llvm::", "std::"]
            .iter()
            .fold(word, |word, scope| word.trim_start_matches(scope));
        word.replace(" >", ">")
    };
    cpp_type.replace('&', "").split_inclusive('<').map(word).collect()
}

/// `T`, if the type is `template<T>`.
pub(super) fn argument_of<'s>(spelling: &'s str, template: &str) -> Option<&'s str> {
    spelling.strip_prefix(template)?.strip_prefix('<')?.strip_suffix('>')
}

impl<'a> Reader<'a> {
    /// The value of an op's attribute.
    pub(super) fn attribute_kind(&self, constraint: Record<'a>) -> Kind {
        if let Some(codec) = self.overlay.of_constraint(constraint) {
            return Kind::Codec(codec);
        }
        // Wrappers such as `OptionalAttr` and `ConfinedAttr` point at what they wrap.
        if let Some(inner) = link(constraint, "baseAttr") {
            return self.attribute_kind(inner);
        }
        if record_name(constraint) == "UnitAttr" {
            return Kind::Flag;
        }
        if let Some(kind) = self.generated_kind(constraint) {
            return kind;
        }
        if let Some(element) = link(constraint, "elementAttr") {
            return self.list_of(self.attribute_kind(element));
        }
        match &*plain_spelling(&text(constraint, "storageType")) {
            // Only `AnyAttr` says that any attribute will do.
            "" | "Attribute" => self.untyped("Attribute"),
            "TypeAttr" => match self.cpp_kind(&plain_spelling(&text(constraint, "returnType"))).0 {
                kind if kind.is_fallback() => self.untyped("Type"),
                kind => kind,
            },
            storage => self.cpp_kind(storage).0,
        }
    }

    /// The value of a property, in the attribute that it converts to.
    pub(super) fn property_kind(&self, property: Record<'a>) -> Kind {
        if property.subclass_of("OptionalProp") {
            let storage = plain_spelling(&text(property, "storageType"));
            let inner = argument_of(&storage, "optional").unwrap_or_default();
            return Kind::AtMostOne(Box::new(self.cpp_kind(inner).0));
        }
        if let Some(inner) = link(property, "baseProperty") {
            return self.property_kind(inner);
        }
        if property.subclass_of("_cls_UnitProp") {
            return Kind::Flag;
        }
        if let Some(form) =
            link(property, "attrForm").filter(|_| flag(property, "storeInCustomAttribute"))
        {
            return self.attribute_kind(form);
        }
        let storage = plain_spelling(&text(property, "storageType"));
        match argument_of(&storage, "SmallVector").filter(|_| property.subclass_of("IntArrayProp"))
        {
            Some("int32_t") => self.cpp_kind("DenseI32ArrayAttr").0,
            Some("int64_t") => self.cpp_kind("DenseI64ArrayAttr").0,
            Some(_) => self.untyped("Attribute"),
            None => self.cpp_kind(&storage).0,
        }
    }

    /// The value of a C++ type in its plain spelling, and whether that type can be null.
    pub(super) fn cpp_kind(&self, spelling: &str) -> (Kind, bool) {
        if let Some(element) =
            ["ArrayRef", "SmallVector"].iter().find_map(|list| argument_of(spelling, list))
        {
            return (self.list_of(self.cpp_kind(element).0), false);
        }
        // As in C++, a name in the dialect's namespace hides the one in MLIR's.
        let inner = plain_spelling(&format!("{}::{spelling}", self.namespace));
        let hiding = self.classes.find(&inner, true).filter(|_| inner != spelling);
        if let Some((codec, is_nullable)) =
            self.overlay.of_cpp_type(spelling).filter(|_| hiding.is_none())
        {
            return (Kind::Codec(codec), is_nullable);
        }
        match hiding.or_else(|| self.classes.find(spelling, false)) {
            Some(record) => match self.generated_kind(record) {
                Some(kind) => (kind, !record.subclass_of("EnumInfo")),
                None => (self.untyped("Type"), true),
            },
            None => match self.specialized_enum(spelling) {
                Some(record) => (Kind::Enum(self.enum_path(record)), true),
                None => (self.untyped("Attribute"), true),
            },
        }
    }

    /// The enum whose `genSpecializedAttr` made this class.
    fn specialized_enum(&self, spelling: &str) -> Option<Record<'a>> {
        self.classes
            .find(spelling.strip_suffix("Attr")?, false)
            .filter(|&found| flag(found, "genSpecializedAttr"))
    }

    fn generated_kind(&self, record: Record<'a>) -> Option<Kind> {
        if record.subclass_of("EnumInfo") {
            return Some(Kind::Enum(self.enum_path(record)));
        }
        let attribute =
            record.subclass_of("AttrOrTypeDef").then(|| self.definition_path(record))?;
        Some(match self.wrapped_enum(record) {
            Some(value) => Kind::EnumAttribute { attribute, value },
            None => Kind::Definition(attribute),
        })
    }

    /// A list is borrowed from its owner, so one within another stays melior's array.
    fn list_of(&self, element: Kind) -> Kind {
        Kind::List(Box::new(match element {
            Kind::List(_) => self.cpp_kind("ArrayAttr").0,
            Kind::Flag => self.untyped("Attribute"),
            other => other,
        }))
    }

    /// melior's `Attribute` or `Type`, as a fallback.
    pub(super) fn untyped(&self, handle: &str) -> Kind {
        let record = self.records.def(&format!("Rust_Untyped{handle}"));
        Kind::Codec(codec(record.expect("the core overlay defines it")))
    }

    /// What is read where an op's attribute or property was not given.
    pub(super) fn presence(&self, constraint: Record<'a>, kind: &Kind) -> Presence {
        let default = text(constraint, "defaultValue");
        match (kind, flag(constraint, "isOptional")) {
            (Kind::Flag | Kind::AtMostOne(_), _) => Presence::Optional,
            (_, false) if default.is_empty() => Presence::Required,
            (_, false) => Presence::Populated,
            (_, true) => self
                .rust_default(constraint, kind, &default)
                .map_or(Presence::Optional, Presence::Default),
        }
    }

    /// A default value's C++ as Rust, where it is a literal or a case of an enum.
    fn rust_default(&self, constraint: Record<'a>, kind: &Kind, cpp: &str) -> Option<String> {
        match kind {
            Kind::Enum(path) | Kind::EnumAttribute { value: path, .. } => {
                let record =
                    std::iter::successors(Some(constraint), |&outer| link(outer, "baseAttr"))
                        .last()?;
                let cases = self.r#enum(link(record, "enum").unwrap_or(record)).ok()?.cases;
                let case =
                    cases.into_iter().find(|case| cpp.rsplit("::").next() == Some(&case.symbol))?;
                let module = path.module.as_ref().map(|module| format!("{module}::"));
                Some(format!("{}{}::{}", module.unwrap_or_default(), path.name, case.name))
            }
            Kind::List(_) => (cpp == "{}").then(|| "Vec::new()".into()),
            Kind::Codec(codec) => match &*codec.result {
                "bool" => cpp.parse::<bool>().ok().map(|value| value.to_string()),
                "f32" | "f64" => {
                    cpp.trim_end_matches('f').parse::<f64>().ok().map(|value| format!("{value:?}"))
                }
                "i8" | "i16" | "i32" | "i64" => {
                    cpp.parse::<i64>().ok().map(|value| value.to_string())
                }
                "u8" | "u16" | "u32" | "u64" => {
                    cpp.parse::<u64>().ok().map(|value| value.to_string())
                }
                "&'c str" => syn::parse_str::<syn::LitStr>(cpp).ok().map(|_| cpp.into()),
                slice if slice.starts_with("&'c [") => (cpp == "{}").then(|| "&[]".into()),
                _ => None,
            },
            _ => None,
        }
    }
}
