//! The Rust-specific facts, from the classes of `mlir-ods/Rust.td`.

use super::kinds::plain_spelling;
use super::{flag, text};
use crate::Error;
use crate::model::Codec;
use std::collections::HashMap;
use tblgen::{Record, RecordKeeper};

/// Where two records say different things, the later one holds.
#[derive(Default)]
pub(super) struct Overlay<'a> {
    attributes: HashMap<u32, Record<'a>>,
    /// Each codec, and whether the C++ type can be null.
    cpp_types: HashMap<String, (Record<'a>, bool)>,
    names: HashMap<(u32, String), String>,
    modules: HashMap<u32, String>,
    optional_parameters: Vec<(u32, String)>,
    pub type_tests: HashMap<String, String>,
    pub traits: HashMap<String, String>,
}

impl<'a> Overlay<'a> {
    pub fn read(records: &'a RecordKeeper) -> Result<Self, Error> {
        let all = |class| {
            let mut found: Vec<_> = records.all_derived_definitions(class).collect();
            found.sort_by_key(|record| record.id());
            found
        };
        let mut overlay = Self::default();
        for record in all("RustAttr") {
            overlay.attributes.insert(record.def_value("attr")?.id(), record.def_value("codec")?);
        }
        for record in all("RustCppType") {
            let entry = (record.def_value("codec")?, flag(record, "isNullable"));
            let spellings = record.list_of_strings_value("cppTypes")?.into_iter();
            overlay.cpp_types.extend(spellings.map(|spelling| (plain_spelling(spelling), entry)));
        }
        for record in all("RustRename") {
            let key = (record.def_value("target")?.id(), text(record, "part"));
            overlay.names.insert(key, text(record, "name"));
        }
        for record in all("RustModule") {
            overlay.modules.insert(record.def_value("dialect")?.id(), text(record, "path"));
        }
        for record in all("RustOptionalParameter") {
            overlay
                .optional_parameters
                .push((record.def_value("definition")?.id(), text(record, "parameter")));
        }
        for record in all("RustTypeTest") {
            overlay
                .type_tests
                .insert(plain_spelling(&text(record, "cppType")), text(record, "method"));
        }
        overlay.traits = all("RustTrait")
            .into_iter()
            .map(|record| (text(record, "name"), text(record, "path")))
            .collect();
        Ok(overlay)
    }

    pub fn of_constraint(&self, constraint: Record) -> Option<Codec> {
        self.attributes.get(&constraint.id()).copied().map(codec)
    }

    pub fn of_cpp_type(&self, plain_spelling: &str) -> Option<(Codec, bool)> {
        self.cpp_types
            .get(plain_spelling)
            .map(|&(record, is_nullable)| (codec(record), is_nullable))
    }

    /// The name of a record or, unless `part` is empty, of one of its parts.
    pub fn name(&self, record: Record, part: &str) -> Option<String> {
        self.names.get(&(record.id(), part.into())).cloned()
    }

    pub fn module(&self, dialect: Record) -> Option<String> {
        self.modules.get(&dialect.id()).cloned()
    }

    pub fn is_optional(&self, definition: Record, parameter: &str) -> bool {
        self.optional_parameters.contains(&(definition.id(), parameter.into()))
    }
}

pub(super) fn codec(record: Record) -> Codec {
    Codec {
        path: text(record, "path"),
        argument: text(record, "argument"),
        result: text(record, "result"),
        is_fallback: flag(record, "isFallback"),
    }
}
