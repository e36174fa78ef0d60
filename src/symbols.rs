//! Symbols, references to them, and their tables.

use crate::ir::context_of;
use crate::ods::{Codec, attribute, codec};
use crate::{Editor, OpError, blocks, operations, shim};
use melior::ir::attribute::FlatSymbolRefAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, AttributeLike, BlockLike, Operation, OperationRef};
use melior::{Context, StringRef};
use mlir_sys::*;
use std::collections::HashMap;
use std::ffi::c_void;
use std::iter::successors;

const NAME: &str = "sym_name";

/// A reference to a symbol, such as `@f` or `@outer::@inner`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolRef<'c>(Attribute<'c>);

/// One reference to a symbol, or to a symbol within it.
#[derive(Clone, Copy, Debug)]
pub struct SymbolUse<'c, 'a> {
    /// The op whose attributes hold the reference.
    pub user: OperationRef<'c, 'a>,
    /// The reference.
    pub reference: SymbolRef<'c>,
    /// The place of the symbol's name in the reference's path.
    depth: usize,
}

/// The symbols that one op can refer to.
#[derive(Clone, Copy)]
pub struct Symbols<'c, 'a> {
    from: OperationRef<'c, 'a>,
    /// The verifier's `SymbolTableCollection`, or null.
    cache: *mut c_void,
}

/// An index of the symbols directly within an op. It knows those that were there when it was made,
/// and those inserted through it.
pub struct SymbolTable<'c, 'a> {
    op: OperationRef<'c, 'a>,
    symbols: HashMap<&'c str, OperationRef<'c, 'a>>,
    next_suffix: usize,
}

codec!(SymbolRef<'c>: SymbolRef<'c> => SymbolRef<'c>, |_, value| value.0, |found| found.is_symbol_ref().then_some(SymbolRef(found)));

impl<'c> SymbolRef<'c> {
    /// A reference to `root`, or to what the nested names lead to within it.
    pub fn new(context: &'c Context, root: &str, nested: &[&str]) -> Self {
        let nested: Vec<_> =
            nested.iter().map(|name| FlatSymbolRefAttribute::new(context, name).to_raw()).collect();
        let root = StringRef::new(root).to_raw();
        // SAFETY: MLIR copies the name and this many flat references.
        Self(unsafe {
            Attribute::from_raw(mlirSymbolRefAttrGet(
                context.to_raw(),
                root,
                nested.len() as isize,
                nested.as_ptr(),
            ))
        })
    }

    /// The names, outermost first, unless one is not UTF-8.
    pub fn path(self) -> Option<Vec<&'c str>> {
        let raw = self.0.to_raw();
        // SAFETY: it is a symbol reference, as is each nested one, and the context keeps their names.
        unsafe {
            let nested = (0..mlirSymbolRefAttrGetNumNestedReferences(raw))
                .map(|index| mlirSymbolRefAttrGetNestedReference(raw, index));
            [raw]
                .into_iter()
                .chain(nested)
                .map(|part| {
                    std::str::from_utf8(shim::bytes(mlirSymbolRefAttrGetRootReference(part))).ok()
                })
                .collect()
        }
    }
}

impl<'c> From<SymbolRef<'c>> for Attribute<'c> {
    fn from(reference: SymbolRef<'c>) -> Self {
        reference.0
    }
}

impl<'c: 'a, 'a> Symbols<'c, 'a> {
    /// Each look-up searches the nearest table anew. For many, keep a [`SymbolTable`].
    pub fn seen_from(op: OperationRef<'c, 'a>) -> Self {
        Self { from: op, cache: std::ptr::null_mut() }
    }

    /// # Safety
    ///
    /// `cache` must be a `SymbolTableCollection` that lives for `'a`.
    pub(crate) unsafe fn cached(from: OperationRef<'c, 'a>, cache: *mut c_void) -> Self {
        Self { from, cache }
    }

    /// The symbol of this name in the nearest table.
    pub fn lookup(self, name: &str) -> Option<OperationRef<'c, 'a>> {
        self.resolve(SymbolRef::new(context_of(self.from.location()), name, &[]))
    }

    /// The symbol that the reference means here.
    pub fn resolve(self, reference: SymbolRef<'c>) -> Option<OperationRef<'c, 'a>> {
        // SAFETY: the op and any cache are valid, and no symbol comes back as null.
        unsafe {
            OperationRef::from_option_raw(shim::mlirBridgeLookUpSymbol(
                self.cache,
                self.from.to_raw(),
                reference.0.to_raw(),
            ))
        }
    }
}

impl<'c: 'a, 'a> SymbolTable<'c, 'a> {
    /// Indexes the op, if it has the `SymbolTable` trait.
    pub fn new(op: OperationRef<'c, 'a>) -> Option<Self> {
        is_table(op).then(|| Self::index(op))
    }

    /// Indexes the op if it is a table, or else the nearest that holds it.
    pub fn nearest(op: OperationRef<'c, 'a>) -> Option<Self> {
        successors(Some(op), OperationLike::parent_operation).find_map(Self::new)
    }

    pub(crate) fn index(op: OperationRef<'c, 'a>) -> Self {
        let symbols = children(op).flat_map(|child| Some((attribute::<str>(child, NAME)?, child)));
        Self { op, symbols: symbols.collect(), next_suffix: 0 }
    }

    /// The op that holds the symbols.
    pub fn operation(&self) -> OperationRef<'c, 'a> {
        self.op
    }

    /// The symbol of this name.
    pub fn lookup(&self, name: &str) -> Option<OperationRef<'c, 'a>> {
        // An editor may have erased, moved or renamed it since.
        let is_current = |symbol: &OperationRef<'c, 'a>| {
            symbol.parent_operation() == Some(self.op)
                && attribute::<str>(*symbol, NAME) == Some(name)
        };
        self.symbols.get(name).copied().filter(is_current)
    }

    /// The symbol that a path such as `["outer", "inner"]` leads to, through nested tables.
    pub fn lookup_path(&self, path: &[&str]) -> Option<OperationRef<'c, 'a>> {
        let (root, nested) = path.split_first()?;
        let within =
            |table, name: &&str| is_table(table).then(|| Symbols::seen_from(table).lookup(name))?;
        nested.iter().try_fold(self.lookup(root)?, within)
    }

    /// Adds a symbol at the end, or before a terminator. A name that is taken gets a suffix.
    pub fn insert(
        &mut self,
        editor: &Editor<'c, 'a>,
        symbol: Operation<'c>,
    ) -> Result<OperationRef<'c, 'a>, OpError<'c>> {
        let wanted = symbol.attribute(NAME).ok().and_then(str::decode);
        let wanted = wanted.ok_or_else(|| {
            OpError::at(symbol.location(), "only an op with a sym_name is a symbol")
        })?;
        let body = self.op.regions().flat_map(blocks).next();
        let body = body.ok_or_else(|| OpError::new(self.op, "has no block to hold a symbol"))?;
        let builder = body
            .terminator()
            .map_or_else(|| editor.at_end(body, symbol.location()), |end| editor.before(end));
        let (symbol, mut name) = (builder.place(symbol), wanted.to_owned());
        while self.lookup(&name).is_some() {
            name = format!("{wanted}_{}", self.next_suffix);
            self.next_suffix += 1;
        }
        self.set_name(editor, symbol, &name);
        Ok(symbol)
    }

    /// Erases a symbol, unless something outside it still refers to it.
    pub fn erase(&mut self, editor: &Editor<'c, 'a>, name: &str) -> Result<(), OpError<'c>> {
        let symbol = self.find(name)?;
        let is_outside = |found: &SymbolUse<'c, 'a>| {
            successors(Some(found.user), OperationLike::parent_operation)
                .all(|outer| outer != symbol)
        };
        if let Some(found) = self.uses(name).find(is_outside) {
            return Err(OpError::new(found.user, format!("still refers to @{name}")));
        }
        editor.erase(symbol);
        Ok(())
    }

    /// Renames a symbol in its definition and in every use. After an error nothing has changed.
    pub fn rename(
        &mut self,
        editor: &Editor<'c, 'a>,
        old: &str,
        new: &str,
    ) -> Result<(), OpError<'c>> {
        let symbol = self.find(old)?;
        if self.lookup(new).is_some_and(|holder| holder != symbol) {
            return Err(OpError::new(symbol, format!("cannot be renamed: @{new} is taken")));
        }
        for SymbolUse { user, reference, depth } in self.uses(old) {
            let mut path = reference.path().unwrap_or_default();
            path[depth] = new;
            let renamed = SymbolRef::new(editor.context(), path[0], &path[1..]);
            editor.modify(user, || {
                // SAFETY: the op and both attributes are valid.
                unsafe {
                    shim::mlirBridgeReplaceSymbolReference(
                        user.to_raw(),
                        reference.0.to_raw(),
                        renamed.0.to_raw(),
                    )
                };
                Ok(())
            });
        }
        self.set_name(editor, symbol, new);
        Ok(())
    }

    /// The references to a symbol: those within this table, then those from the tables around it.
    pub fn uses(&self, name: &str) -> impl Iterator<Item = SymbolUse<'c, 'a>> + use<'c, 'a> {
        let (mut uses, mut path, mut table) = (Vec::new(), vec![name], self.op);
        loop {
            let mut pending: Vec<_> = children(table).collect();
            pending.reverse();
            while let Some(user) = pending.pop() {
                let matching = references(user)
                    .filter(|found| found.path().is_some_and(|found| found.starts_with(&path)));
                uses.extend(matching.map(|reference| SymbolUse {
                    user,
                    reference,
                    depth: path.len() - 1,
                }));
                // References within another table are resolved there.
                let start = pending.len();
                pending.extend(children(user).filter(|_| !is_table(user)));
                pending[start..].reverse();
            }
            let outer = table.parent_operation().filter(|&outer| is_table(outer));
            let Some((outer, name)) = outer.zip(attribute::<str>(table, NAME)) else {
                return uses.into_iter();
            };
            path.insert(0, name);
            table = outer;
        }
    }

    fn find(&self, name: &str) -> Result<OperationRef<'c, 'a>, OpError<'c>> {
        self.lookup(name).ok_or_else(|| OpError::new(self.op, format!("has no symbol @{name}")))
    }

    fn set_name(&mut self, editor: &Editor<'c, 'a>, symbol: OperationRef<'c, 'a>, name: &str) {
        editor.set_attribute::<str>(symbol, NAME, Some(name));
        self.symbols.extend(attribute::<str>(symbol, NAME).map(|name| (name, symbol)));
    }
}

fn is_table(op: OperationRef) -> bool {
    // SAFETY: the op is valid.
    unsafe { shim::mlirBridgeIsSymbolTable(op.to_raw()) }
}

fn children<'c: 'a, 'a>(op: OperationRef<'c, 'a>) -> impl Iterator<Item = OperationRef<'c, 'a>> {
    (0..op.region_count())
        .flat_map(move |index| op.region(index))
        .flat_map(blocks)
        .flat_map(operations)
}

fn references<'c>(op: OperationRef<'c, '_>) -> impl Iterator<Item = SymbolRef<'c>> + use<'c> {
    // SAFETY: the op is valid, and the callback is given its own data.
    let ((), found) = shim::gather(|visit, data| unsafe {
        shim::mlirBridgeWalkSymbolReferences(op.to_raw(), visit, data)
    });
    // SAFETY: each is an attribute of the op's context.
    found.into_iter().map(|raw| SymbolRef(unsafe { Attribute::from_raw(raw) }))
}
