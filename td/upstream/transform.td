include "mlir/Dialect/Transform/IR/TransformOps.td"
include "mlir/Dialect/Transform/IR/TransformTypes.td"
include "mlir-ods/Rust.td"

def : CppHeader<"mlir/Dialect/Transform/IR/TransformAttrs.h">;
def : CppHeader<"mlir/Dialect/Transform/IR/TransformDialect.h">;
def : CppHeader<"mlir/Dialect/Transform/IR/TransformTypes.h">;

def : DialectExtension<"mlir/Dialect/Affine/TransformOps/AffineTransformOps.td">;
def : DialectExtension<"mlir/Dialect/ArmNeon/TransformOps/ArmNeonVectorTransformOps.td">;
def : DialectExtension<"mlir/Dialect/ArmSVE/TransformOps/ArmSVEVectorTransformOps.td">;
def : DialectExtension<"mlir/Dialect/Bufferization/TransformOps/BufferizationTransformOps.td">;
def : DialectExtension<"mlir/Dialect/DLTI/TransformOps/DLTITransformOps.td">;
def : DialectExtension<"mlir/Dialect/Func/TransformOps/FuncTransformOps.td">;
def : DialectExtension<"mlir/Dialect/GPU/TransformOps/GPUTransformOps.td">;
def : DialectExtension<"mlir/Dialect/Linalg/TransformOps/LinalgMatchOps.td">;
def : DialectExtension<"mlir/Dialect/Linalg/TransformOps/LinalgTransformOps.td">;
def : DialectExtension<"mlir/Dialect/MemRef/TransformOps/MemRefTransformOps.td">;
def : DialectExtension<"mlir/Dialect/NVGPU/TransformOps/NVGPUTransformOps.td">;
def : DialectExtension<"mlir/Dialect/SCF/TransformOps/SCFTransformOps.td">;
def : DialectExtension<"mlir/Dialect/SparseTensor/TransformOps/SparseTensorTransformOps.td">;
def : DialectExtension<"mlir/Dialect/Tensor/TransformOps/TensorTransformOps.td">;
def : DialectExtension<"mlir/Dialect/Transform/DebugExtension/DebugExtensionOps.td">;
def : DialectExtension<"mlir/Dialect/Transform/IRDLExtension/IRDLExtensionOps.td">;
def : DialectExtension<"mlir/Dialect/Transform/LoopExtension/LoopExtensionOps.td">;
def : DialectExtension<"mlir/Dialect/Transform/PDLExtension/PDLExtensionOps.td">;
def : DialectExtension<"mlir/Dialect/Transform/SMTExtension/SMTExtensionOps.td">;
def : DialectExtension<"mlir/Dialect/Transform/TuneExtension/TuneExtensionOps.td">;
def : DialectExtension<"mlir/Dialect/Vector/TransformOps/VectorTransformOps.td">;
def : DialectExtension<"mlir/Dialect/X86Vector/TransformOps/X86VectorTransformOps.td">;
def : DialectExtension<"mlir/Dialect/XeGPU/TransformOps/XeGPUTransformOps.td">;
