//! Hands a text to upstream's parser, and puts what comes back in terms of that text.

use super::stand_in::{self, Shape};
use crate::syntax::BYTE_ORDER_MARK;
use crate::{Kind, Tree};
use melior::Context;
use melior::ir::Module;
use melior::ir::operation::OperationLike;
use mlir_bridge::source::{self, Definitions, Report};
use std::ops::Range;

/// The byte at which parsing stopped, and why.
pub struct Refusal {
    pub offset: usize,
    pub message: String,
}

/// The source with some parts replaced.
struct Substitute {
    text: Vec<u8>,
    /// Where each replacement is in the text, and what it replaces in the source.
    patches: Vec<(Range<usize>, Range<usize>)>,
}

/// Parses without verifying. Offsets in `definitions` are the source's.
pub fn read<'c>(
    context: &'c Context,
    text: &[u8],
    name: &str,
    mut definitions: Option<&mut Definitions<'c>>,
) -> Result<Module<'c>, Refusal> {
    // Most texts need no substitute, and a valid one must never get a stand-in.
    if !text.starts_with(BYTE_ORDER_MARK)
        && let Ok(parsed) = source::parse(context, text, name, definitions.as_deref_mut())
    {
        return Ok(parsed);
    }
    let tree = Tree::parse(text);
    let shapes = stand_in::find(context, &tree);
    let substitute = Substitute::new(&tree, &shapes);
    let parsed = source::parse(context, &substitute.text, name, definitions.as_deref_mut());
    if let Some(Definitions { operations, arguments, aliases }) = definitions {
        let offsets = operations.iter_mut().chain(arguments).map(|(_, offset)| offset);
        for offset in offsets.chain(aliases.iter_mut().map(|(_, offset)| offset)) {
            *offset = substitute.source_offset(*offset);
        }
    }
    parsed.map_err(|reports| explain(&tree, &shapes, &substitute, reports))
}

pub fn verify<'c>(context: &'c Context, module: &Module<'c>) -> Result<(), Vec<Report<'c>>> {
    source::reports(context, || module.as_operation().verify().then_some(()))
}

fn explain(
    tree: &Tree,
    shapes: &[Shape],
    substitute: &Substitute,
    reports: Vec<Report>,
) -> Refusal {
    let Some(Report { location, mut message }) = reports.into_iter().next() else {
        return Refusal { offset: 0, message: "MLIR's parser failed, and gave no reason".into() };
    };
    let offset = match location.is_file_line_col_range() {
        true => substitute.offset(
            location.file_line_col_range_start_line(),
            location.file_line_col_range_start_column(),
        ),
        false => 0,
    };
    let offset = substitute.source_offset(offset);
    let token = tree.token_at(offset);
    if shapes.iter().any(|shape| shape.name == token) {
        message += "; the op's dialect is unknown, so its types were inferred from its shape: \
                    write it in generic form";
    } else if message == "unexpected character" {
        let rest =
            String::from_utf8_lossy(&tree.source()[offset..tree.source().len().min(offset + 4)]);
        message.extend(
            rest.chars().next().map(|found| format!(" {found:?} (U+{:04X})", u32::from(found))),
        );
    } else if message.starts_with("Dialect `") && tree.kind(token) == Kind::Word {
        message = format!(
            "`{}` is of an unknown dialect, and not of the shape `op %operands {{attributes}} : types`, \
             so there is no telling where it ends: write it in generic form",
            String::from_utf8_lossy(tree.text(token))
        );
    }
    Refusal { offset, message }
}

impl Substitute {
    fn new(tree: &Tree, shapes: &[Shape]) -> Self {
        let source = tree.source();
        let mark =
            source.starts_with(BYTE_ORDER_MARK).then(|| (0..BYTE_ORDER_MARK.len(), Vec::new()));
        let stand_ins = shapes.iter().map(|op| (tree.span_of(op.name..op.end), op.generic(tree)));
        let (mut text, mut patches, mut copied) = (Vec::new(), Vec::new(), 0);
        for (replaced, replacement) in mark.into_iter().chain(stand_ins) {
            text.extend(&source[copied..replaced.start]);
            copied = replaced.end;
            patches.push((text.len()..text.len() + replacement.len(), replaced));
            text.extend(replacement);
        }
        text.extend(&source[copied..]);
        Self { text, patches }
    }

    fn offset(&self, line: usize, column: usize) -> usize {
        let lines = self.text.split_inclusive(|&byte| byte == b'\n');
        let start: usize = lines.take(line.saturating_sub(1)).map(<[u8]>::len).sum();
        let rest = self.text[start..].iter().take_while(|&&byte| byte != b'\n');
        start + rest.take(column.saturating_sub(1)).count()
    }

    /// All of a replacement maps to the start of what it replaces.
    fn source_offset(&self, offset: usize) -> usize {
        match self.patches[..self.patches.partition_point(|(at, _)| at.start <= offset)].last() {
            Some((at, replaced)) if offset < at.end => replaced.start,
            Some((at, replaced)) => replaced.end + offset - at.end,
            None => offset,
        }
    }
}
