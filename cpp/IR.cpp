// Parts of the IR that the C API does not reach.

#include "MlirBridge.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;

MlirOperation mlirBridgeParseModule(MlirContext context, MlirStringRef source,
                                    MlirStringRef name) {
  auto module = parseSourceString<ModuleOp>(
      unwrap(source), ParserConfig(unwrap(context)), unwrap(name));
  return wrap(module.release().getOperation());
}

MlirStringRef mlirBridgeResourceData(MlirAttribute attribute) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(unwrap(attribute));
  ArrayRef<char> bytes = resource ? resource.getData() : ArrayRef<char>();
  return {bytes.data(), bytes.size()};
}

void mlirBridgeReleaseResource(MlirAttribute attribute) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(unwrap(attribute)))
    resource.getRawHandle().getResource()->setBlob(AsmResourceBlob());
}

MlirStringRef mlirBridgeDenseArrayData(MlirAttribute attribute) {
  ArrayRef<char> bytes = cast<DenseArrayAttr>(unwrap(attribute)).getRawData();
  return {bytes.data(), bytes.size()};
}

bool mlirBridgeIsDialectLoaded(MlirContext context, MlirStringRef name) {
  return unwrap(context)->getLoadedDialect(unwrap(name));
}

MlirLocation mlirBridgeFindFileLocation(MlirLocation location) {
  return {unwrap(location)->findInstanceOf<FileLineColRange>().getAsOpaquePointer()};
}
