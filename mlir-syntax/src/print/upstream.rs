//! Upstream's text for the edited IR, printed one top-level op at a time and only on demand.

use super::aliases::Aliases;
use super::edit::Edit;
use crate::bind::{Layout, OpId, OpText, ROOT, TokenFinder, by_address};
use crate::{Kind, Tree};
use mlir_bridge::source::Printer;
use std::ops::Range;
use std::rc::Rc;

/// Upstream's printer for one of the two forms.
pub struct Upstream<'c, 'a> {
    edit: &'a Edit<'c, 'a>,
    pub printer: Printer<'a>,
    aliases: Option<Rc<Aliases>>,
    latest: Option<Rc<Printout>>,
}

/// The text of one op and of all within it.
pub struct Printout {
    pub tree: Tree,
    pub layout: Layout,
    ops: Range<OpId>,
}

impl<'c, 'a> Upstream<'c, 'a> {
    pub fn new(edit: &'a Edit<'c, 'a>, generic: bool) -> Self {
        let printer = Printer::new(edit.document.module(), generic);
        Self { edit, printer, aliases: None, latest: None }
    }

    pub fn aliases(&mut self) -> Rc<Aliases> {
        self.aliases
            .get_or_insert_with(|| Aliases::new(self.edit.source, &mut self.printer).into())
            .clone()
    }

    /// Whether its parent's text shows the op's region, and yet not the op.
    pub fn leaves_implicit(&mut self, op: OpId) -> bool {
        let (printout, region) = (self.around(op), self.edit.ir.region_of(op));
        printout.layout.op(op).is_none()
            && region.is_some_and(|region| printout.layout.brace(region).is_some())
    }

    /// A printout of the op within its parents, which may leave it implicit.
    fn around(&mut self, op: OpId) -> Rc<Printout> {
        if let Some(latest) = self.latest.as_ref().filter(|latest| latest.ops.contains(&op)) {
            return latest.clone();
        }
        let outwards = std::iter::successors(Some(op), |&op| self.edit.ir.parent(op));
        let outermost = outwards.take_while(|&op| op != ROOT).last().unwrap_or(ROOT);
        let printout = self.print(outermost);
        self.latest.insert(printout).clone()
    }

    /// A printout that shows the op, and its tokens there.
    pub fn showing(&mut self, op: OpId) -> (Rc<Printout>, OpText) {
        let printout = Some(self.around(op)).filter(|around| around.layout.op(op).is_some());
        let printout = printout.unwrap_or_else(|| self.print(op));
        let text = printout.layout.op(op).expect("an op is in its own printout");
        (printout, text)
    }

    fn print(&mut self, op: OpId) -> Rc<Printout> {
        let Edit { ir, live, .. } = self.edit;
        let ops = op..ir.ops[op].end;
        let (text, starts) = self.printer.operation(live.ops[op]);
        let tree = Tree::parse(text);
        let index_of = by_address(ir.ops[ops.clone()].iter().map(|op| op.address));
        let (mut names, mut finder) = (vec![None; ops.len()], TokenFinder { tree: &tree, last: 0 });
        for (address, offset) in starts {
            let mut tokens = finder.find(offset)..tree.end();
            let name = tokens.find(|&token| matches!(tree.kind(token), Kind::Word | Kind::String));
            index_of.get(&address).into_iter().for_each(|&index| names[index] = name);
        }
        let mut layout = Layout::new(&tree, op, names.into_iter());
        layout.place(&tree, ir, op, tree.end());
        Printout { tree, layout, ops }.into()
    }
}
