//! What ODS and the overlays say about a dialect, as plain data.

use std::collections::BTreeSet;

/// A dialect and all that it defines.
#[derive(Clone, Debug)]
pub struct Dialect {
    /// The prefix of its ops' names.
    pub name: String,
    /// The name of its Rust module.
    pub module: String,
    /// Summary and description.
    pub docs: String,
    /// Its C++ class, with the namespace.
    pub cpp: CppName,
    /// Its ops, by record name.
    pub ops: Vec<Op>,
    /// Its `TypeDef`s and `AttrDef`s.
    pub definitions: Vec<Definition>,
    /// The enums that it defines, and those it uses that belong to no dialect.
    pub enums: Vec<Enum>,
    /// The op interfaces in its own namespace.
    pub interfaces: Vec<Interface>,
    /// The names of its `Pattern` records. Anonymous ones are `None`.
    pub rules: Vec<Option<String>>,
    /// The passes that its files declare.
    pub passes: Vec<Pass>,
    /// The Rust functions that its rules call.
    pub rule_hooks: Vec<RuleHook>,
    /// It makes ops for the constants that folds give.
    pub has_materializer: bool,
    /// It has canonicalization patterns of its own, beside any that ops declare.
    pub has_canonicalizer: bool,
    /// The other dialects whose Rust its own refers to.
    pub dependencies: BTreeSet<String>,
    /// The headers that its glue includes.
    pub headers: BTreeSet<String>,
    /// What it declares that only C++ can define, each as a message with file and line.
    pub needs_cpp: Vec<String>,
    pub(crate) extensions: Vec<String>,
    pub(crate) interface_records: Vec<String>,
    /// The innermost namespaces of the upstream enums that its files include.
    pub(crate) upstream_enum_namespaces: BTreeSet<String>,
}

/// A C++ class.
#[derive(Clone, Debug)]
pub struct CppName {
    /// Without a leading `::`.
    pub namespace: String,
    /// The class.
    pub class: String,
}

/// An operation.
#[derive(Clone, Debug)]
pub struct Op {
    /// The full name, such as `arith.addf`.
    pub name: String,
    /// The function that builds it.
    pub function: String,
    /// Its view, such as `AddFOp`.
    pub view: String,
    /// Its C++ class.
    pub cpp: CppName,
    /// Summary and description.
    pub docs: String,
    /// Operand groups, in order.
    pub operands: Vec<Group>,
    /// Result groups, in order.
    pub results: Vec<Group>,
    /// Regions, in order.
    pub regions: Vec<Group>,
    /// Successors, in order.
    pub successors: Vec<Group>,
    /// Inherent attributes and properties.
    pub attributes: Vec<Attribute>,
    /// Where its result types come from.
    pub result_types: ResultTypes,
    /// The names of its traits and interfaces.
    pub traits: BTreeSet<String>,
    /// The Rust traits that its view implements.
    pub rust_traits: BTreeSet<String>,
    /// The functions that it declares and ODS does not write.
    pub hooks: BTreeSet<Hook>,
}

/// A function that an op declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hook {
    /// `hasVerifier`.
    Verify,
    /// `hasRegionVerifier`.
    VerifyRegions,
    /// `DeclareOpInterfaceMethods<SymbolUserOpInterface>`.
    VerifySymbolUses,
    /// `DeclareOpInterfaceMethods<InferTypeOpInterface>`, where no C++ defines it.
    InferResultTypes,
    /// `hasFolder`.
    Fold,
    /// `hasCanonicalizer`.
    Canonicalize,
}

/// Where an op's result types come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ResultTypes {
    /// The builder takes them.
    Given,
    /// Its one result has the type of this operand group.
    LikeOperand(usize),
    /// Its one result has the type of the attribute with this name.
    LikeAttribute(String),
    /// MLIR works them out.
    Inferred,
}

/// A named run of operands, results, regions or successors.
#[derive(Clone, Debug)]
pub struct Group {
    /// The name in ODS.
    pub name: String,
    /// The name in Rust.
    pub rust_name: String,
    /// What ODS says about it.
    pub docs: String,
    /// How many it holds.
    pub arity: Arity,
    /// The method of `TypeLike` that its types must pass.
    pub type_test: Option<String>,
}

/// How many items a [`Group`] holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arity {
    /// Exactly one.
    One,
    /// None or one.
    Optional,
    /// Any number.
    Variadic,
    /// Any number of lists, whose sizes the named attribute holds.
    Nested(String),
}

/// An op's attribute or property, or a parameter of a type or attribute.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// The name in ODS and in the IR.
    pub name: String,
    /// The name in Rust.
    pub rust_name: String,
    /// What ODS says about it.
    pub docs: String,
    /// Its C++ type.
    pub cpp_type: String,
    /// Its value in Rust.
    pub kind: Kind,
    /// Whether it must be given.
    pub presence: Presence,
    /// It is stored as a C++ value, not as an attribute.
    pub is_property: bool,
}

/// Whether an [`Attribute`] must be given, and what is read where it is not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Presence {
    /// It must be given.
    Required,
    /// It may be absent.
    Optional,
    /// MLIR stores a default where it is not given.
    Populated,
    /// Where it is absent, it reads as this Rust expression.
    Default(String),
}

/// The Rust value of an [`Attribute`].
#[derive(Clone, Debug)]
pub enum Kind {
    /// Present or absent.
    Flag,
    /// What an overlay says.
    Codec(Codec),
    /// An enum, stored as an integer.
    Enum(Path),
    /// An enum, stored in an `EnumAttr`.
    EnumAttribute {
        /// The `EnumAttr`.
        attribute: Path,
        /// The enum.
        value: Path,
    },
    /// A `TypeDef` or `AttrDef`.
    Definition(Path),
    /// An array attribute.
    List(Box<Kind>),
    /// An `OptionalProp`, which is stored as an array of at most one.
    AtMostOne(Box<Kind>),
}

/// A `RustCodec` record.
#[derive(Clone, Debug)]
pub struct Codec {
    /// The type that converts.
    pub path: String,
    /// What builders take.
    pub argument: String,
    /// What getters give.
    pub result: String,
    /// It says less than ODS knows.
    pub is_fallback: bool,
}

/// A generated Rust type.
#[derive(Clone, Debug)]
pub struct Path {
    /// Its module, unless that is the dialect's own.
    pub module: Option<String>,
    /// Its name.
    pub name: String,
}

/// A `TypeDef` or an `AttrDef`.
#[derive(Clone, Debug)]
pub struct Definition {
    /// The name in Rust.
    pub name: String,
    /// Its C++ class.
    pub cpp: CppName,
    /// Summary and description.
    pub docs: String,
    /// It is a type, not an attribute.
    pub is_type: bool,
    /// Its parameters, in order.
    pub parameters: Vec<Attribute>,
    /// How C++ makes one from its parameters, if it can.
    pub constructor: Option<Constructor>,
    /// It declares a verifier.
    pub has_verifier: bool,
    /// The enum that it wraps, if it is an `EnumAttr`.
    pub wraps: Option<Path>,
}

/// The form of a C++ `get` that takes all parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constructor {
    /// The context comes first.
    WithContext,
    /// The context follows from a parameter.
    WithoutContext,
}

/// An enum.
#[derive(Clone, Debug)]
pub struct Enum {
    /// The name in Rust.
    pub name: String,
    /// One line about it.
    pub summary: String,
    /// The width of the stored integer.
    pub bits: u32,
    /// Its cases are bits, which combine.
    pub is_flags: bool,
    /// Its cases.
    pub cases: Vec<EnumCase>,
}

/// One case of an [`Enum`].
#[derive(Clone, Debug)]
pub struct EnumCase {
    /// The name in Rust.
    pub name: String,
    /// The name in C++.
    pub symbol: String,
    /// The spelling in the IR.
    pub keyword: String,
    /// The stored integer.
    pub value: u64,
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

/// A `Pass` record.
#[derive(Clone, Debug)]
pub struct Pass {
    /// Its name in a pipeline.
    pub argument: String,
    /// One line about it.
    pub summary: String,
    /// The names of its options.
    pub options: Vec<String>,
}

/// A `RustPredicate` or `RustFunction` record.
#[derive(Clone, Debug)]
pub struct RuleHook {
    /// It gives a `bool`, not an attribute.
    pub is_predicate: bool,
    /// The function's name.
    pub name: String,
    /// Its summary.
    pub docs: String,
    /// The Rust types of its arguments.
    pub arguments: Vec<String>,
}

impl Dialect {
    /// Takes the ops and enums that an extension adds. A view whose name is taken is named after its op.
    pub(crate) fn extend(&mut self, mut extension: Self) {
        extension.ops.retain(|op| self.ops.iter().all(|known| known.name != op.name));
        extension.enums.retain(|found| self.enums.iter().all(|known| known.name != found.name));
        for op in
            extension.ops.iter_mut().filter(|op| self.ops.iter().any(|known| known.view == op.view))
        {
            op.view = heck::ToUpperCamelCase::to_upper_camel_case(&*op.function) + "Op";
        }
        self.ops.append(&mut extension.ops);
        self.enums.append(&mut extension.enums);
        self.dependencies.append(&mut extension.dependencies);
    }

    /// Whether any op declares the hook.
    pub fn uses(&self, hook: Hook) -> bool {
        self.ops.iter().any(|op| op.hooks.contains(&hook))
    }
}

impl Op {
    /// Whether it stores the size of each operand group.
    pub fn stores_operand_sizes(&self) -> bool {
        self.traits.contains("AttrSizedOperandSegments")
    }

    /// Whether it stores the size of each result group.
    pub fn stores_result_sizes(&self) -> bool {
        self.traits.contains("AttrSizedResultSegments")
    }
}

impl Kind {
    /// Whether Rust knows less about the value than ODS does.
    pub fn is_fallback(&self) -> bool {
        match self {
            Self::Codec(codec) => codec.is_fallback,
            Self::List(element) | Self::AtMostOne(element) => element.is_fallback(),
            _ => false,
        }
    }
}

impl std::fmt::Display for CppName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "::{}::{}", self.namespace, self.class)
    }
}
