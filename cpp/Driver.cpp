// The opt driver. It stands alone so that only opt tools link all of upstream.

#include "MlirBridge.h"

#include "mlir-c/RegisterEverything.h"
#include "mlir/CAPI/IR.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

bool mlirBridgeOptMain(int argc, char **argv, const char *toolName,
                       MlirDialectRegistry registry) {
  mlirRegisterAllPasses();
  mlirRegisterAllDialects(registry);
  mlir::registerAllExtensions(*unwrap(registry));
  return succeeded(mlir::MlirOptMain(argc, argv, toolName, *unwrap(registry)));
}
