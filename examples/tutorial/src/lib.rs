//! The `tutorial` dialect, and a pass on it.

use mlir_bridge::{Complaint, Editor, Pass, Pattern, Symbols, View};

mlir_bridge::include_dialect!("tutorial");

impl Hooks for Dialect {
    fn verify_symbol_uses<'c: 'a, 'a>(
        op: Op<'c, 'a>,
        symbols: Symbols<'c, 'a>,
    ) -> Result<(), Complaint<'c>> {
        let Op::Read(read) = op else { return Ok(()) };
        match symbols.lookup(read.name()).and_then(NamedOp::cast) {
            Some(_) => Ok(()),
            None => Err(format!("reads @{}, which is not a named integer", read.name()).into()),
        }
    }
}

/// read(named x) = const x
pub fn inline_read<'c, 'a>(editor: &Editor<'c, 'a>, read: ReadOp<'c, 'a>) -> Option<()> {
    let named = NamedOp::cast(Symbols::seen_from(read.operation()).lookup(read.name())?)?;
    let value = editor.before(read.operation()).value(r#const(named.value()));
    editor.replace(read.operation(), &[value]);
    Some(())
}

/// Runs the rule from the `.td` file and, if asked, the pattern above in the same set.
pub static UPGRADE: Pass = Pass {
    argument: "tutorial-upgrade",
    description: "Rewrite const to const2 (option: inline, to replace each read too)",
    options: &["inline"],
    dialects: &[handle],
    run: |editor, options| {
        editor.finish_with([rules::const_to_const2()]);
        if options.get("inline")? == Some(true) {
            editor.finish_with([Pattern::new::<ReadOp>(inline_read)]);
        }
        Ok(())
    },
};
