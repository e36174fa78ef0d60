include "mlir/Dialect/Affine/IR/AffineOps.td"

// Upstream writes these two in C++ alone. How their operands divide follows from their maps.

def AffineDmaStartOp : Op<Affine_Dialect, "dma_start"> {
  let summary = "Starts a transfer between two memrefs";
  let arguments = (ins Variadic<AnyType>:$operands, AffineMapAttr:$src_map,
                       AffineMapAttr:$dst_map, AffineMapAttr:$tag_map);
}

def AffineDmaWaitOp : Op<Affine_Dialect, "dma_wait"> {
  let summary = "Waits for a transfer";
  let arguments = (ins Variadic<AnyType>:$operands, AffineMapAttr:$tag_map);
}
