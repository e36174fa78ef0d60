//! What ODS says about a dialect, free of both TableGen and Rust.

/// A dialect and all that it defines.
#[derive(Clone, Debug)]
pub struct Dialect {
    /// The prefix of its ops' names.
    pub name: String,
    /// Its C++ namespace, such as `::mlir::snn`.
    pub cpp_namespace: String,
    /// Its C++ class.
    pub cpp_class: String,
    /// Its ops, by record name.
    pub ops: Vec<Op>,
    /// The integer enums that its ops' attributes use.
    pub enums: Vec<Enum>,
    /// The op interfaces in its own namespace.
    pub interfaces: Vec<Interface>,
}

/// An operation.
#[derive(Clone, Debug)]
pub struct Op {
    /// The name without the dialect's prefix.
    pub mnemonic: String,
    /// The C++ class, such as `AddFOp`.
    pub class: String,
    /// Summary and description.
    pub docs: String,
    /// Operand groups, in order.
    pub operands: Vec<Group>,
    /// Result groups, in order.
    pub results: Vec<Group>,
    /// Regions, in order.
    pub regions: Vec<Group>,
    /// Inherent attributes and properties.
    pub attributes: Vec<Attribute>,
    /// The op stores the size of each operand group.
    pub operand_segments: bool,
    /// The op stores the size of each result group.
    pub result_segments: bool,
    /// MLIR works out the result types from the other parts.
    pub infers_results: bool,
    /// The op has checks beyond those that ODS generates.
    pub has_verifier: bool,
    /// The C++ names of the op interfaces that it implements.
    pub interfaces: Vec<String>,
}

/// A named run of operands, results or regions.
#[derive(Clone, Debug)]
pub struct Group {
    /// The name in ODS.
    pub name: String,
    /// How many values it holds.
    pub arity: Arity,
}

/// How many values a [`Group`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// Exactly one.
    One,
    /// None or one.
    Optional,
    /// Any number.
    Variadic,
}

/// An inherent attribute.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// The name in ODS and in the IR.
    pub name: String,
    /// What its constraint says about the value.
    pub kind: AttributeKind,
    /// A builder may leave it out.
    pub optional: bool,
}

/// The value that an attribute's constraint admits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AttributeKind {
    /// Present or absent.
    Unit,
    /// `true` or `false`.
    Bool,
    /// A signless 32-bit integer.
    I32,
    /// A signless 64-bit integer.
    I64,
    /// A 64-bit float.
    F64,
    /// Text.
    String,
    /// A reference to a symbol in the nearest symbol table.
    Symbol,
    /// A type.
    Type,
    /// `array<i64: ...>`.
    I64Array,
    /// A case of the named [`Enum`].
    Enum(String),
    /// Anything else, left untyped.
    Other,
}

/// An enum that is stored as an integer attribute.
#[derive(Clone, Debug)]
pub struct Enum {
    /// The C++ name.
    pub name: String,
    /// One line about it.
    pub summary: String,
    /// The width of the attribute.
    pub bits: u32,
    /// Its cases.
    pub cases: Vec<EnumCase>,
}

/// One case of an [`Enum`].
#[derive(Clone, Debug)]
pub struct EnumCase {
    /// The C++ name.
    pub name: String,
    /// The spelling in the IR.
    pub keyword: String,
    /// The stored integer.
    pub value: i64,
}

/// An op interface.
#[derive(Clone, Debug)]
pub struct Interface {
    /// The C++ name.
    pub name: String,
    /// Its description.
    pub docs: String,
    /// Its methods.
    pub methods: Vec<Method>,
}

/// A method of an [`Interface`].
#[derive(Clone, Debug)]
pub struct Method {
    /// The C++ name, such as `getInput`.
    pub name: String,
    /// Its description.
    pub docs: String,
}
