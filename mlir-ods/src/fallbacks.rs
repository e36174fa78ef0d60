//! How much of a dialect is typed.

use crate::model::{Attribute, Dialect};
use std::fmt::{self, Display};

/// Something that Rust knows less about than ODS does.
#[derive(Clone, Debug)]
pub struct Fallback {
    /// The op, type or attribute.
    pub owner: String,
    /// The accessor, or `new` for a constructor that C++ does not offer.
    pub accessor: String,
    /// The C++ type that an overlay could give a codec.
    pub cpp_type: String,
}

/// The sizes of a dialect's Rust, and its fallbacks.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each is a count of what it names")]
pub struct Coverage {
    pub ops: usize,
    pub types: usize,
    pub attributes: usize,
    pub enums: usize,
    /// The getters of attributes, properties and parameters.
    pub accessors: usize,
    /// The accessors that give melior's untyped value.
    pub untyped: Vec<Fallback>,
    /// The types and attributes that must be parsed, for want of a constructor.
    pub unconstructed: Vec<Fallback>,
}

impl Dialect {
    /// Counts what is generated, and lists what falls back.
    pub fn coverage(&self) -> Coverage {
        let of_ops = self.ops.iter().map(|op| (&op.name, &op.attributes));
        let owners =
            of_ops.chain(self.definitions.iter().map(|found| (&found.name, &found.parameters)));
        let accessors: Vec<_> =
            owners.flat_map(|(owner, parts)| parts.iter().map(move |part| (owner, part))).collect();
        let fallback = |&(owner, part): &(&String, &Attribute)| Fallback {
            owner: owner.clone(),
            accessor: part.rust_name.clone(),
            cpp_type: part.cpp_type.clone(),
        };
        let types = self.definitions.iter().filter(|found| found.is_type).count();
        let unconstructed = self.definitions.iter().filter(|found| found.constructor.is_none());
        Coverage {
            ops: self.ops.len(),
            types,
            attributes: self.definitions.len() - types,
            enums: self.enums.len(),
            accessors: accessors.len(),
            untyped: accessors
                .iter()
                .filter(|(_, part)| part.kind.is_fallback())
                .map(fallback)
                .collect(),
            unconstructed: unconstructed
                .map(|found| Fallback {
                    owner: found.name.clone(),
                    accessor: "new".into(),
                    cpp_type: found.cpp.to_string(),
                })
                .collect(),
        }
    }
}

impl Display for Fallback {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "`{}`: `{}` (`{}`)", self.owner, self.accessor, self.cpp_type)
    }
}
