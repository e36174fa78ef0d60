//! A text and its module, side by side.

use super::rename::rename;
use super::{Diagnostic, Error, Live, Snapshot, Source, SourceMap, distinct, read, verify};
use crate::{Options, Printed, Tree};
use melior::Context;
use melior::ir::Module;

use melior::pass::PassManager;
use mlir_bridge::source::{Definitions, Report, reports};
use mlir_bridge::{Editor, OpError};

/// A text, bound to the module that upstream's parser makes of it.
///
/// ```
/// use mlir_syntax::{Document, Options};
///
/// let context = melior::Context::new();
/// let text = "%kept = \"a.b\"() : () -> i32 // why\n\"a.c\"() : () -> ()\n";
/// let mut document = Document::parse(&context, text, "a.mlir")?;
/// document.edit(|editor| {
///     let last = mlir_bridge::operations(editor.body()).last();
///     Ok(editor.erase(last.unwrap()))
/// })?;
/// assert_eq!(document.print(Options::default())?.text, b"%kept = \"a.b\"() : () -> i32 // why\n");
/// # Ok::<(), mlir_syntax::Error>(())
/// ```
pub struct Document<'c> {
    pub(crate) context: &'c Context,
    pub(crate) name: String,
    pub(crate) source: Source<'c>,
    module: Module<'c>,
}

impl<'c> Document<'c> {
    /// The most brackets that may be open at once. Upstream's parser recurses at each.
    pub const DEEPEST: usize = 256;

    /// Parses and verifies one module. Errors start with `name`.
    ///
    /// It allows unregistered dialects in the context, so that their ops survive.
    pub fn parse(
        context: &'c Context,
        text: impl Into<Vec<u8>>,
        name: &str,
    ) -> Result<Self, Error> {
        let tree = Tree::parse(text);
        let error = |offset, message| Error::new(name, Some(tree.position(offset)), message);
        if let Some((offset, message)) = refusal(&tree) {
            return Err(error(offset, message));
        }
        context.set_allow_unregistered_dialects(true);
        let (mut definitions, mut distincts) = (Definitions::default(), distinct::find(&tree));
        let mut parse = |text: &[u8]| read(context, text, name, Some(&mut definitions));
        let with_aliases = (!distincts.is_empty())
            .then(|| parse(&[tree.source(), &distinct::definitions(&distincts)].concat()));
        // What looked like an attribute may have been part of an opaque one.
        let parsed = with_aliases.filter(Result::is_ok).unwrap_or_else(|| {
            distincts.clear();
            parse(tree.source())
        });
        let module = parsed.map_err(|refusal| error(refusal.offset, refusal.message))?;
        // Some verifiers cache things in attributes, which must not look like an edit.
        let verdict = verify(context, &module);
        let source = Source::new(tree, &module, definitions, distincts);
        let document = Self { context, name: name.into(), source, module };
        verdict.map_err(|reports| document.error(reports))?;
        Ok(document)
    }

    /// The syntax of the text that was parsed. Edits do not change it.
    pub fn tree(&self) -> &Tree {
        &self.source.tree
    }

    /// The IR. If the text is a list of ops, a module has been made to hold them.
    pub fn module(&self) -> &Module<'c> {
        &self.module
    }

    /// The IR, to change in any way, such as with patterns.
    pub fn module_mut(&mut self) -> &mut Module<'c> {
        &mut self.module
    }

    /// Changes the module through an editor. An error is at its op's place in the text.
    pub fn edit<T>(
        &mut self,
        work: impl for<'a> FnOnce(&Editor<'c, 'a>) -> Result<T, OpError<'c>>,
    ) -> Result<T, Error> {
        mlir_bridge::source::edit(&mut self.module, work).map_err(|reports| self.error(reports))
    }

    /// Renames a symbol and its uses, and returns whether there was such a symbol.
    ///
    /// `old` is a name in the module, or a path such as `outer::inner`. Failing those, it is a name
    /// in any nested symbol tables, or the module's own.
    pub fn rename_symbol(&mut self, old: &str, new: &str) -> Result<bool, Error> {
        self.edit(|editor| rename(editor, old, new))
    }

    /// Runs passes on the module. Errors are at the ops' places in the text.
    pub fn run(&mut self, passes: &PassManager<'c>) -> Result<(), Error> {
        let outcome = reports(self.context, || passes.run(&mut self.module).ok());
        outcome.map_err(|reports| self.error(reports))
    }

    /// Verifies the module. Errors are at the ops' places in the text, whatever `loc(…)` they have.
    pub fn verify(&self) -> Result<(), Error> {
        verify(self.context, &self.module).map_err(|reports| self.error(reports))
    }

    /// Maps the module's ops, values and blocks to the parsed text and back.
    ///
    /// Making the map takes time linear in the module's size.
    pub fn source_map(&self) -> SourceMap<'c, '_> {
        SourceMap::new(self)
    }

    /// The text of the module as it is now. It fails if the module is invalid.
    ///
    /// Any text but the original has been parsed again, and found equal to the module.
    pub fn print(&self, options: Options) -> Result<Printed, Error> {
        crate::print::print(self, options)
    }

    pub(crate) fn snapshot(&self) -> (Snapshot<'c>, Live<'c, '_>) {
        Snapshot::take(&self.module, self.source.ir.ops.len())
    }

    pub(crate) fn error(&self, reports: Vec<Report<'c>>) -> Error {
        if reports.is_empty() {
            return Error::new(&self.name, None, "a pass failed, and gave no reason");
        }
        let place = |Report { location, message }| {
            let position = self.source.locate(location).map(|offset| self.tree().position(offset));
            Diagnostic { position, message }
        };
        let diagnostics = reports.into_iter().take(Error::MOST_DIAGNOSTICS).map(place).collect();
        Error { file: self.name.clone(), diagnostics }
    }
}

/// Where and why the text must not go to upstream's parser.
fn refusal(tree: &Tree) -> Option<(usize, String)> {
    match tree.source() {
        [b'M', b'L', 0xef, b'R', ..] => {
            Some((0, "this is bytecode, which has no text to keep".into()))
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Some((0, "this is UTF-16: save it as UTF-8".into())),
        text if text.len() > Tree::LONGEST => Some((0, "it is over 4 GiB, the limit".into())),
        _ => {
            let offset = tree.span(tree.deeper_than(Document::DEEPEST)?).start;
            Some((
                offset,
                format!("brackets are nested more than {} deep, the limit", Document::DEEPEST),
            ))
        }
    }
}
