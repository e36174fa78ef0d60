// What MLIR's C API lacks. Each function only forwards to C++.

#ifndef MLIR_BRIDGE_H
#define MLIR_BRIDGE_H

#include "Source.h"
#include "mlir-c/ExecutionEngine.h"
#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// A pass on modules. All that it points to must live as long as the process.
typedef struct {
  MlirStringRef argument;
  MlirStringRef description;
  const void *data;
  void (*insertDialects)(const void *data, MlirDialectRegistry registry);
  bool (*run)(const void *data, MlirOperation module, MlirStringRef options);
} MlirBridgePass;

void mlirBridgeRegisterPass(MlirBridgePass pass);

// Runs MlirOptMain with every upstream dialect, extension and pass added.
bool mlirBridgeOptMain(int argc, char **argv, const char *toolName,
                       MlirDialectRegistry registry);

// Parses and verifies text or bytecode, with any ops at the top put in a
// module. The source must be followed by a NUL. Null on failure.
MlirOperation mlirBridgeParseModule(MlirContext context, MlirStringRef source,
                                    MlirStringRef name);

// The bytes of a dense_resource attribute. Empty for any other attribute.
MlirStringRef mlirBridgeResourceData(MlirAttribute attribute);

typedef struct MlirBridgeTarget MlirBridgeTarget;

// Null if LLVM does not know the triple or the CPU. An empty triple is the
// host's; with an empty CPU too, it gets the host's CPU and features.
MlirBridgeTarget *mlirBridgeTargetCreate(MlirStringRef triple,
                                         MlirStringRef cpu,
                                         MlirStringRef features);
unsigned mlirBridgeTargetPointerBits(MlirBridgeTarget *target);
bool mlirBridgeTargetIsLittleEndian(MlirBridgeTarget *target);
void mlirBridgeTargetDestroy(MlirBridgeTarget *target);

// Calls back with the name of each feature that the target has.
void mlirBridgeTargetFeatures(MlirBridgeTarget *target,
                              MlirStringCallback callback, void *data);

// Compiles for the target, after LLVM's passes in `pipeline`. On failure it
// calls back with the reason and returns a null engine.
MlirExecutionEngine mlirBridgeJitCreate(MlirOperation module,
                                        MlirBridgeTarget *target,
                                        const char *pipeline,
                                        MlirStringCallback onError, void *data);

// As above, but calls back with an object file, or with the reason if it
// returns false. The file has a .stack_sizes section where its format allows.
bool mlirBridgeEmitObject(MlirOperation module, MlirBridgeTarget *target,
                          const char *pipeline, bool positionIndependent,
                          MlirStringCallback callback, void *data);

#ifdef __cplusplus
}
#endif

#endif // MLIR_BRIDGE_H
