//! ODS traits, which the view of each op that has one implements.
//!
//! A view's `TRAITS` lists all of its op's traits by name. `RustTrait` in an overlay maps more.

use crate::ods::attribute;
use crate::{SymbolTable, View};

macro_rules! markers {
    ($($(#[$docs:meta])* $name:ident,)*) => {$(
        $(#[$docs])*
        pub trait $name<'c, 'a>: View<'c, 'a> {}
    )*};
}

markers! {
    /// The order of its operands does not matter.
    Commutative,
    /// It folds to an attribute.
    ConstantLike,
    /// Its regions use no value from outside.
    IsolatedFromAbove,
    /// It neither reads nor writes memory.
    NoMemoryEffect,
    /// Its operands and results have one type.
    SameOperandsAndResultType,
    /// It ends a block.
    Terminator,
}

/// Other ops refer to it by name.
pub trait Symbol<'c: 'a, 'a>: View<'c, 'a> {
    /// Its name. A few ops, such as `builtin.module`, may have none.
    fn symbol_name(self) -> Option<&'c str> {
        attribute::<str>(self.operation(), "sym_name")
    }

    /// Whether it may be used from outside the IR.
    fn is_public(self) -> bool {
        attribute::<str>(self.operation(), "sym_visibility").is_none_or(|found| found == "public")
    }
}

/// It holds symbols.
pub trait HasSymbolTable<'c: 'a, 'a>: View<'c, 'a> {
    /// Indexes the symbols that it holds now.
    fn symbol_table(self) -> SymbolTable<'c, 'a> {
        SymbolTable::index(self.operation())
    }
}
