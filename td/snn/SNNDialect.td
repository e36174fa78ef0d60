#ifndef SNN_DIALECT_TD
#define SNN_DIALECT_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def SNN_Dialect : Dialect {
  let name = "snn";
  let cppNamespace = "::mlir::snn";
  let hasCanonicalizer = 1;
  let summary = "Spiking neural networks in discrete time";
  let description = [{
    A network is one function, `@snn_forward_step`, that advances it by one
    step. Its arguments are the inputs, states and outputs. Ops work on
    memrefs of static shape and have no results. Weights are constant
    `memref.global`s, fan-in is a `linalg.generic` sum, a recurrent edge is a
    `memref.copy` into a state, and Flatten is `memref.collapse_shape`.

    Each op serves both float and fixed point: the types of its operands
    decide. Integer arithmetic wraps unless an op says otherwise.
  }];
}

def SNN_Buffer : StaticShapeMemRefOf<[F16, BF16, F32, F64, I8, I16, I32]>;

class SNN_Read<string docs> : Arg<SNN_Buffer, docs, [MemRead]>;
class SNN_MaybeRead<string docs> : Arg<Optional<SNN_Buffer>, docs, [MemRead]>;
class SNN_Write<string docs> : Arg<SNN_Buffer, docs, [MemWrite]>;
class SNN_State<string docs> : Arg<SNN_Buffer, docs, [MemRead, MemWrite]>;

class SNN_Op<string mnemonic, list<Trait> traits = []>
    : Op<SNN_Dialect, mnemonic, traits> {
  let hasVerifier = 1;
}

// An op from one buffer to another.
class SNN_UnaryOp<string mnemonic, dag attributes> : SNN_Op<mnemonic> {
  let arguments = !con(
      (ins SNN_Read<"the input">:$input, SNN_Write<"the output">:$output),
      attributes);
  let assemblyFormat = [{
    `ins` `(` $input `)` `out` `(` $output `)` attr-dict
    `:` type($input) `->` type($output)
  }];
}

#endif // SNN_DIALECT_TD
