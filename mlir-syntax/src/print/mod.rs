//! Prints an edited module, keeping all the text that still holds.
//!
//! [`Edit`] relates the module to the source, and [`Writer`] makes a draft. The draft is parsed
//! again and compared with the module, and ops that come back different get a stronger remedy.

mod aliases;
mod alike;
mod body;
mod check;
mod comments;
mod edit;
mod hidden;
mod hoist;
mod label;
mod lines;
mod location;
mod merge;
mod names;
mod node;
mod operation;
mod output;
mod patch;
mod places;
mod remedies;
mod reprint;
mod resources;
mod scopes;
mod upstream;
mod writer;

use crate::{Document, Error};
use edit::Edit;
use remedies::Remedies;
use writer::Writer;

/// How to print a document. The default changes as little as it can.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Take upstream's text and indentation for every op. Comments, names and aliases still stay.
    pub rebuild: bool,
    /// The form of ops.
    pub form: Form,
}

/// The two ways to write an op.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// Each op keeps its form, and new ones take the form that most have.
    #[default]
    AsWritten,
    /// `arith.addi %a, %b : i32`, for ops that have such a form.
    Custom,
    /// `"arith.addi"(%a, %b) : (i32, i32) -> i32`.
    Generic,
}

/// A document's text.
#[derive(Debug)]
pub struct Printed {
    /// The bytes.
    pub text: Vec<u8>,
    /// How many ops were rebuilt or made generic because their first text did not parse back.
    pub fallbacks: usize,
}

pub(crate) fn print(document: &Document, options: Options) -> Result<Printed, Error> {
    document.verify()?;
    let edit = Edit::new(document)?;
    let mut remedies = Remedies::default();
    loop {
        let writer = Writer::new(&edit, options, &remedies);
        if writer.keeps_everything() {
            return Ok(Printed { text: document.tree().source().into(), fallbacks: 0 });
        }

        let draft = writer.write();
        let Err(fault) = check::check(&edit, &draft) else {
            return Ok(Printed { text: draft.text, fallbacks: remedies.count() });
        };
        if !remedies.strengthen(&edit.ir, &draft, &fault) {
            let message = format!("no text parses back to the edited IR: {}", fault.reason);
            return Err(edit.error(fault.ops[0], message));
        }
    }
}
