//! The C interface, on top of the entry points: one block of memory holds state and scratch.

use super::entry::{Arena, Interface, RESET_FUNCTION, clear};
use crate::dialect::constants::constant_global;
use melior::dialect::DialectHandle;
use melior::ir::Attribute;
use mlir_bridge::dialect::func;
use mlir_bridge::{Builder, Constant, Editor, Element, Shaped, View, find_all};

/// Adds `NAME_reset`, `NAME_step` and `NAME_state_size`, and hides all else. Returns that size.
pub fn add_c_entry_points<'c: 'a, 'a>(
    editor: &Editor<'c, 'a>,
    interface: Interface,
    name: &str,
    ports: &[Shaped],
) -> usize {
    let context = editor.context();
    DialectHandle::llvm().load_dialect(context);
    let functions = find_all::<func::FuncOp>(editor.module());
    for function in &functions {
        let internal = Attribute::parse(context, "#llvm.linkage<internal>");
        editor.set_attribute::<Attribute>(function.operation(), "llvm.linkage", internal);
    }
    // The user's name may be ours.
    let hidden = |name: &str| format!("{name}.inner");
    for function in functions.iter().filter(|function| function.sym_visibility().is_none()) {
        function.set_sym_name(editor, &hidden(function.sym_name()));
    }

    let bytes = |count| Shaped::new(Element::I8, &[count]);
    let mut arena = Arena::new(8);
    let [state, scratch] =
        [interface.state_bytes, interface.scratch_bytes].map(|count| arena.allocate(bytes(count)));
    // C has no empty structs.
    let size = arena.bytes().max(8);
    let module = Builder::before(functions[0].operation());

    let (_, b) = module.function(&format!("{name}_reset"), &[bytes(size).memref(context)]);
    let memory = b.arguments()[0];
    clear(b, scratch.view(b, memory, None));
    b.insert(func::call(&[], &[state.view(b, memory, None)], &hidden(RESET_FUNCTION)));
    b.insert(func::r#return(&[]));

    let flat = ports.iter().map(|port| Shaped::new(port.element, &[port.count()]));
    let types: Vec<_> =
        [bytes(size)].into_iter().chain(flat).map(|shaped| shaped.memref(context)).collect();
    let (_, b) = module.function(&format!("{name}_step"), &types);
    let mut arguments = b.arguments();
    let memory = arguments.remove(0);
    arguments.extend([state, scratch].map(|part| part.view(b, memory, None)));
    b.insert(func::call(&[], &arguments, &hidden(interface.function_name())));
    b.insert(func::r#return(&[]));

    let value = Constant::from_numbers(Shaped::new(Element::I32, &[]), [size as i64]);
    let symbol = format!("{name}_state_size");
    module.insert(constant_global(context, &symbol, &value).sym_visibility(None));
    size
}
