//! Finds the symbol that a user means by a name.

use melior::ir::OperationRef;
use melior::ir::operation::OperationLike;
use mlir_bridge::ods::attribute;
use mlir_bridge::{Editor, OpError, SymbolTable, find_all};

pub fn rename<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    old: &str,
    new: &str,
) -> Result<bool, OpError<'c>> {
    let module = editor.module();
    let is_module = |name| attribute::<str>(module, "sym_name") == Some(name);
    let top = SymbolTable::new(module).expect("a module is a symbol table");
    let path: Vec<_> = old.split("::").map(|name| name.trim_start_matches('@')).collect();
    let within_module = || top.lookup_path(&path[1..]).filter(|_| is_module(path[0]));
    let meant = top.lookup(old).or_else(|| top.lookup_path(&path)).or_else(within_module);
    let symbols = match meant {
        Some(symbol) => vec![symbol],
        None => {
            let tables = find_all::<OperationRef>(module).into_iter().filter_map(SymbolTable::new);
            tables.filter_map(|table| table.lookup(old)).collect()
        }
    };
    for &symbol in &symbols {
        let table = symbol.parent_operation().and_then(SymbolTable::new);
        if let Some((mut table, name)) = table.zip(attribute::<str>(symbol, "sym_name")) {
            table.rename(editor, name, new)?;
        }
    }
    if symbols.is_empty() && is_module(old) {
        editor.set_attribute::<str>(module, "sym_name", Some(new));
        return Ok(true);
    }
    Ok(!symbols.is_empty())
}
