//! The two sides of a typed op: its builder and its view.

use crate::{Error, ods};
use melior::ir::{Location, Operation, OperationRef};

/// All the parts of an op but its location.
pub trait Build<'c> {
    /// Creates the op, outside any block. Its regions are empty.
    fn build(self, location: Location<'c>) -> Result<Operation<'c>, Error>;
}

/// A borrowed op of a known kind.
pub trait View<'c, 'a>: Copy {
    /// The full names of the ops that it views. Empty if it views any.
    const NAMES: &'static [&'static str];

    /// Views the op, if it is of this kind.
    fn cast(op: OperationRef<'c, 'a>) -> Option<Self>;

    /// The op behind the view.
    fn operation(self) -> OperationRef<'c, 'a>;

    /// As [`View::cast`], with an error that names both kinds.
    fn try_cast(op: OperationRef<'c, 'a>) -> Result<Self, Error> {
        Self::cast(op).ok_or_else(|| Error::WrongCast {
            expected: Self::NAMES.join(" or "),
            found: String::from_utf8_lossy(ods::name(op)).into(),
        })
    }
}

impl<'c, 'a> View<'c, 'a> for OperationRef<'c, 'a> {
    const NAMES: &'static [&'static str] = &[];

    fn cast(op: Self) -> Option<Self> {
        Some(op)
    }

    fn operation(self) -> Self {
        self
    }
}

/// The same view for other lifetimes. The last parameter says that `'c` outlives `'a`.
#[doc(hidden)]
pub trait Rebind<'c, 'a, Outlives = &'a &'c ()> {
    type View: View<'c, 'a>;
}

impl<'c, 'a> Rebind<'c, 'a> for OperationRef<'_, '_> {
    type View = OperationRef<'c, 'a>;
}
