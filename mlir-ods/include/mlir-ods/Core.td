// The overlay for MLIR's core. Every dialect is read with it.

#ifndef MLIR_ODS_CORE_TD
#define MLIR_ODS_CORE_TD

include "mlir-ods/Rust.td"

def Rust_Attribute : RustCodec<"ods::Attribute<'c>">;
def Rust_Type : RustCodec<"ods::Type<'c>">;
let isFallback = 1 in {
  def Rust_UntypedAttribute : RustCodec<"ods::Attribute<'c>">;
  def Rust_UntypedType : RustCodec<"ods::Type<'c>">;
}
def Rust_Text : RustCodec<"str", "&'b str", "&'c str">;
def Rust_Bool : RustCodec<"bool">;

//===----------------------------------------------------------------------===//
// Numbers
//===----------------------------------------------------------------------===//

def : RustAttr<I1Attr, Rust_Bool>;
def : RustAttr<IndexAttr, RustCodec<"ods::Index", "i64">>;
def : RustAttr<F32Attr, RustCodec<"f32">>;
def : RustAttr<F64Attr, RustCodec<"f64">>;
def : RustCppType<["bool"], Rust_Bool>;
def : RustCppType<["float"], RustCodec<"f32">>;
def : RustCppType<["double"], RustCodec<"f64">>;
def : RustCppType<["int"], RustCodec<"i32">>;
def : RustCppType<["unsigned", "unsigned int"], RustCodec<"u32">>;
def : RustCppType<["size_t"], RustCodec<"u64">>;

foreach size = ["8", "16", "32", "64"] in {
  defvar signed = "i" # size;
  defvar unsigned = "u" # size;
  def : RustAttr<!cast<Attr>("I" # size # "Attr"), RustCodec<signed>>;
  def : RustAttr<!cast<Attr>("SI" # size # "Attr"),
                 RustCodec<"ods::Signed<" # signed # ">", signed>>;
  def : RustAttr<!cast<Attr>("UI" # size # "Attr"), RustCodec<unsigned>>;
  def : RustCppType<["int" # size # "_t"], RustCodec<signed>>;
  def : RustCppType<["uint" # size # "_t"], RustCodec<unsigned>>;
}

class RustDenseArray<string cpp, string element>
    : RustCppType<["Dense" # cpp # "ArrayAttr"],
                  RustCodec<"[" # element # "]", "&'b [" # element # "]",
                            "&'c [" # element # "]">, 1>;
def : RustDenseArray<"Bool", "bool">;
def : RustDenseArray<"I8", "i8">;
def : RustDenseArray<"I16", "i16">;
def : RustDenseArray<"I32", "i32">;
def : RustDenseArray<"I64", "i64">;
def : RustDenseArray<"F32", "f32">;
def : RustDenseArray<"F64", "f64">;

//===----------------------------------------------------------------------===//
// Builtin attributes and types
//===----------------------------------------------------------------------===//

class RustHandle<list<string> cpp, string rust>
    : RustCppType<cpp, RustCodec<"ods::" # rust # "<'c>">, 1>;

def : RustAttr<AnyAttr, Rust_Attribute>;
def : RustCppType<["Attribute"], Rust_Attribute, 1>;
def : RustCppType<["Type", "TypeAttr"], Rust_Type, 1>;
def : RustCppType<["BoolAttr"], Rust_Bool, 1>;
def : RustCppType<["StringRef", "string"], Rust_Text>;
def : RustCppType<["StringAttr"], Rust_Text, 1>;
def : RustCppType<["FlatSymbolRefAttr"],
                  RustCodec<"ods::Symbol", "&'b str", "&'c str">, 1>;
def : RustHandle<["SymbolRefAttr"], "SymbolRef">;
def : RustHandle<["IntegerAttr", "APInt"], "IntegerAttribute">;
def : RustHandle<["FloatAttr", "APFloat"], "FloatAttribute">;
def : RustHandle<["ArrayAttr"], "ArrayAttribute">;
def : RustHandle<["DictionaryAttr"], "DictionaryAttribute">;
def : RustHandle<["AffineMap", "AffineMapAttr"], "AffineMap">;
def : RustHandle<["Location", "LocationAttr"], "Location">;
def : RustHandle<["ElementsAttr", "DenseElementsAttr", "DenseIntElementsAttr",
                  "DenseFPElementsAttr", "DenseIntOrFPElementsAttr",
                  "DenseResourceElementsAttr", "SparseElementsAttr"], "Elements">;
def : RustHandle<["IntegerType"], "IntegerType">;
def : RustHandle<["FunctionType"], "FunctionType">;
def : RustHandle<["MemRefType"], "MemRefType">;
def : RustHandle<["RankedTensorType"], "RankedTensorType">;
def : RustCppType<["FloatType", "ShapedType", "TensorType", "VectorType"],
                  Rust_UntypedType, 1>;

def : RustTypeTest<"IntegerType", "is_integer">;
def : RustTypeTest<"FloatType", "is_float">;
def : RustTypeTest<"ComplexType", "is_complex">;
def : RustTypeTest<"FunctionType", "is_function">;
def : RustTypeTest<"TupleType", "is_tuple">;
def : RustTypeTest<"ShapedType", "is_shaped">;
def : RustTypeTest<"VectorType", "is_vector">;
def : RustTypeTest<"TensorType", "is_tensor">;
def : RustTypeTest<"RankedTensorType", "is_ranked_tensor">;
def : RustTypeTest<"MemRefType", "is_mem_ref">;

//===----------------------------------------------------------------------===//
// Traits
//===----------------------------------------------------------------------===//

class RustCoreTrait<string ods, string rust = ods>
    : RustTrait<ods, "::mlir_bridge::traits::" # rust>;
def : RustCoreTrait<"IsCommutative", "Commutative">;
def : RustCoreTrait<"ConstantLike">;
def : RustCoreTrait<"IsIsolatedFromAbove", "IsolatedFromAbove">;
def : RustCoreTrait<"IsTerminator", "Terminator">;
def : RustCoreTrait<"NoMemoryEffect">;
def : RustCoreTrait<"SameOperandsAndResultType">;
def : RustCoreTrait<"SymbolOpInterface", "Symbol">;
def : RustCoreTrait<"SymbolTable", "HasSymbolTable">;

#endif // MLIR_ODS_CORE_TD
