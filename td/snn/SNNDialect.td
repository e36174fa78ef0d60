#ifndef SNN_DIALECT_TD
#define SNN_DIALECT_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def SNN_Dialect : Dialect {
  let name = "snn";
  let cppNamespace = "::mlir::snn";
  let hasCanonicalizer = 1;
  let useDefaultAttributePrinterParser = 1;
  let summary = "Spiking neural networks in discrete time";
  let description = [{
    A network is one function, `@snn_forward_step`, that advances it by one
    step. Each op works in two forms, as `linalg`'s do:

    - On tensors, it gives its output and then its new states as results. The
      operand in `out(...)` only lends its type, and is usually a
      `tensor.empty`.
    - On memrefs, it has no results. It writes to `out(...)`, and updates its
      states in place.

    Each op serves both float and fixed point: the types of its operands
    decide. Integer arithmetic wraps unless an op says otherwise.
  }];
}

defvar SNN_Elements = [F16, BF16, F32, F64, I8, I16, I32];

def SNN_Signal : AnyTypeOf<[StaticShapeMemRefOf<SNN_Elements>,
                            StaticShapeTensorOf<SNN_Elements>],
    "statically shaped memref or tensor of f16, bf16, f32, f64, i8, i16 or i32">;

class SNN_Read<string docs> : Arg<SNN_Signal, docs, [MemRead]>;
class SNN_MaybeRead<string docs> : Arg<Optional<SNN_Signal>, docs, [MemRead]>;
class SNN_Write<string docs> : Arg<SNN_Signal, docs, [MemWrite]>;
class SNN_State<string docs> : Arg<SNN_Signal, docs, [MemRead, MemWrite]>;

// Bytecode stores an op's declared attributes and operands by position, so an
// op that has been released cannot declare more: stored files would not open.
class SNN_Op<string mnemonic, list<Trait> traits = []>
    : Op<SNN_Dialect, mnemonic,
         traits # [DeclareOpInterfaceMethods<InferTypeOpInterface>]> {
  let results = (outs Res<Variadic<AnyStaticShapeTensor>,
                          "on tensors, the output and then the new states">:$updated);
  let hasVerifier = 1;
}

// An op from one signal to another.
class SNN_UnaryOp<string mnemonic, dag attributes, list<Trait> traits>
    : SNN_Op<mnemonic, traits> {
  let arguments = !con(
      (ins SNN_Read<"the input">:$input, SNN_Write<"the output">:$output),
      attributes);
  let assemblyFormat = [{
    `ins` `(` $input `)` `out` `(` $output `)` attr-dict
    `:` type($input) `->` type($output)
  }];
}

#endif // SNN_DIALECT_TD
