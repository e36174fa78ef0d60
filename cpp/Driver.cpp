// The opt driver. It stands alone so that only opt tools link all of upstream.

#include "MlirBridge.h"

#include "mlir-c/RegisterEverything.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/MemoryBuffer.h"

void mlirBridgeParseOptArguments(int argc, char **argv, const char *toolName,
                                 MlirDialectRegistry registry,
                                 MlirStringCallback path, void *data) {
  mlirRegisterAllPasses();
  mlirRegisterAllDialects(registry);
  mlir::registerAllExtensions(*unwrap(registry));
  auto [input, output] =
      mlir::registerAndParseCLIOptions(argc, argv, toolName, *unwrap(registry));
  path(wrap(llvm::StringRef(input)), data);
  path(wrap(llvm::StringRef(output)), data);
}

bool mlirBridgeOptToStandardOutput(int argc, char **argv, MlirStringRef input,
                                   MlirDialectRegistry registry) {
  return succeeded(
      mlir::MlirOptMain(argc, argv, unwrap(input), "-", *unwrap(registry)));
}

bool mlirBridgeOptToCallback(MlirStringRef input, MlirDialectRegistry registry,
                             MlirStringCallback result, void *data) {
  std::string error, output;
  auto source = mlir::openInputFile(unwrap(input), &error);
  if (!source) {
    llvm::errs() << error << "\n";
    return false;
  }
  llvm::raw_string_ostream stream(output);
  auto outcome =
      mlir::MlirOptMain(stream, std::move(source), *unwrap(registry),
                        mlir::MlirOptMainConfig::createFromCLOptions());
  result(wrap(llvm::StringRef(output)), data);
  return succeeded(outcome);
}
