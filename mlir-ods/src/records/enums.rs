//! Enums, and the dialect that each belongs to.

use super::{Reader, link, names, namespace, text};
use crate::Error;
use crate::model::{Enum, EnumCase, Path};
use std::collections::BTreeSet;
use tblgen::Record;

impl<'a> Reader<'a> {
    pub(super) fn r#enum(&self, record: Record<'a>) -> Result<Enum, Error> {
        let (cases, is_flags) =
            (record.list_of_defs_value("enumerants")?, record.subclass_of("BitEnumBase"));
        let bits = record.int_value("bitwidth")? as u32;
        let symbols: Vec<_> = cases.iter().map(|case| text(*case, "symbol")).collect();
        let case = |((case, name), symbol): ((Record, _), _)| {
            let value = case.int_value("value")? as u64 & (u64::MAX >> (64 - bits));
            Ok(EnumCase { name, symbol, keyword: text(case, "str"), value })
        };
        let cases =
            cases.into_iter().zip(names::case_names(&symbols, is_flags)).zip(symbols.clone());
        Ok(Enum {
            name: self.enum_name(record),
            summary: text(record, "summary"),
            bits,
            is_flags,
            cases: cases.map(case).collect::<Result<_, Error>>()?,
        })
    }

    /// An enum belongs to the dialect whose `EnumAttr` wraps it, or else to each that uses it.
    pub(super) fn enum_path(&self, record: Record<'a>) -> Path {
        let mut owners = self
            .all("EnumAttr")
            .filter(|&found| link(found, "enum") == Some(record))
            .flat_map(|found| link(found, "dialect"));
        let owner =
            owners.find(|&dialect| namespace(dialect) == namespace(record)).unwrap_or(self.dialect);
        if owner == self.dialect {
            self.enums.borrow_mut().entry(text(record, "cppType")).or_insert(record);
        }
        self.path(owner, self.enum_name(record))
    }

    /// The enums that have been used so far, and the rest of those in the dialect's namespace.
    pub(super) fn enum_records(&self) -> Vec<Record<'a>> {
        for record in self.all("EnumInfo").filter(|&found| namespace(found) == self.namespace) {
            self.enum_path(record);
        }
        self.enums.borrow().values().copied().collect()
    }

    pub(super) fn upstream_enum_namespaces(&self) -> BTreeSet<String> {
        let scopes = self.all("EnumInfo").map(namespace);
        let upstream = scopes
            .filter(|scope| scope.starts_with("mlir::") && !scope.starts_with(&self.namespace));
        upstream.flat_map(|scope| scope.rsplit("::").next().map(Into::into)).collect()
    }

    fn enum_name(&self, record: Record) -> String {
        self.overlay
            .name(record, "")
            .unwrap_or_else(|| names::type_name(&text(record, "className")))
    }
}
