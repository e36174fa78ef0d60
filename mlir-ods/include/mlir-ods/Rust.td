// The classes that tell mlir-ods what ODS cannot: how a dialect looks in Rust.

#ifndef MLIR_ODS_RUST_TD
#define MLIR_ODS_RUST_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/PatternBase.td"

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

// A Rust type that implements `mlir_bridge::ods::Codec`, with the types that
// builders take and getters give. 'c is the context's lifetime, 'b a builder's.
class RustCodec<string codec, string takes = codec, string gives = takes> {
  string path = codec;
  string argument = takes;
  string result = gives;
  // It says less than ODS knows, so each use is listed as a fallback.
  bit isFallback = 0;
}

// The codec of an attribute constraint, and of all that wrap it.
class RustAttr<Attr constraint, RustCodec rust> {
  Attr attr = constraint;
  RustCodec codec = rust;
}

// The codec of a C++ type: of a parameter, a property or an attribute's storage.
class RustCppType<list<string> spellings, RustCodec rust, bit nullable = 0> {
  list<string> cppTypes = spellings;
  RustCodec codec = rust;
  bit isNullable = nullable;
}

// A parameter that may be null although ODS does not say so.
class RustOptionalParameter<AttrOrTypeDef owner, string parameterName> {
  AttrOrTypeDef definition = owner;
  string parameter = parameterName;
}

// The method of melior's `TypeLike` that tests for a C++ type class.
class RustTypeTest<string cpp, string rust> {
  string cppType = cpp;
  string method = rust;
}

// The view of each op with this trait or interface implements a Rust trait,
// which has the lifetimes of `View` and no required items.
class RustTrait<string ods, string rust> {
  string name = ods;
  string path = rust;
}

//===----------------------------------------------------------------------===//
// Names
//===----------------------------------------------------------------------===//

class RustRename<string rust> {
  string name = rust;
  string part = "";
}

// The function that builds an op.
class RustOpName<Op op, string rust> : RustRename<rust> { Op target = op; }

// An operand, result, attribute, property, region or successor.
class RustPartName<Op op, string ods, string rust> : RustRename<rust> {
  Op target = op;
  let part = ods;
}

class RustDefName<AttrOrTypeDef definition, string rust> : RustRename<rust> {
  AttrOrTypeDef target = definition;
}

class RustEnumName<EnumInfo info, string rust> : RustRename<rust> {
  EnumInfo target = info;
}

// Where another dialect's Rust is. By default: `mlir_bridge::dialect::NAME`.
class RustModule<Dialect other, string rust> {
  Dialect dialect = other;
  string path = rust;
}

// A file that adds ops to a compiled dialect, and cannot be parsed with the rest.
class DialectExtension<string file> { string path = file; }

// A header that the glue needs.
class CppHeader<string header> { string path = header; }

//===----------------------------------------------------------------------===//
// Rewrite rules
//===----------------------------------------------------------------------===//

class RustArgument<string rust> { string type = rust; }
def RustValue : RustArgument<"ods::Value<'c, 'a>">;
def RustAttribute : RustArgument<"ods::Attribute<'c>">;
def RustType : RustArgument<"ods::Type<'c>">;

class RustRuleHook<string name, list<RustArgument> types, string summary> {
  string function = name;
  list<RustArgument> arguments = types;
  string docs = summary;
}

class RustCall<string name, list<RustArgument> types> {
  string cpp = "::mlir_ods::call(rustHooks, \"" # name # "\", $_builder.getContext(), "
      # !interleave(!foreach(i, !range(types), "$" # i), ", ") # ")";
}

// A constraint of a `Pat<>` that is a function of the dialect's `Hooks`. It is
// false where an argument is an optional part that the op lacks.
class RustPredicate<string name, list<RustArgument> types, string docs = name>
    : RustRuleHook<name, types, docs>,
      Constraint<CPred<"!!" # RustCall<name, types>.cpp>, docs>;

// A function of the dialect's `Hooks` that makes an attribute for a new op.
class RustFunction<string name, list<RustArgument> types, string docs = name>
    : RustRuleHook<name, types, docs>,
      NativeCodeCall<"::mlir_ods::AnyAttribute{" # RustCall<name, types>.cpp # "}">;

// A constraint on two values, types or attributes.
def AreEqual : Constraint<CPred<"$0 == $1">, "are equal">;

// A supplemental pattern that copies discardable attributes: (KeepAttributes $from, $to).
def KeepAttributes : NativeCodeCallVoid<"::mlir_ods::keepAttributes($0, $1)">;

// An optional attribute that is left out.
def NoAttribute : NativeCodeCall<"::mlir_ods::AnyAttribute{}">;

#endif // MLIR_ODS_RUST_TD
