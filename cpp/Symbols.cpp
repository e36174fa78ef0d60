// Symbol references, wherever they are within an op's attributes.

#include "MlirBridge.h"

#include "mlir/CAPI/IR.h"
#include "mlir/IR/SymbolTable.h"

using namespace mlir;

bool mlirBridgeIsSymbolTable(MlirOperation op) { return unwrap(op)->hasTrait<OpTrait::SymbolTable>(); }

MlirOperation mlirBridgeLookUpSymbol(void *tables, MlirOperation from, MlirAttribute reference) {
  auto symbol = cast<SymbolRefAttr>(unwrap(reference));
  return wrap(tables ? static_cast<SymbolTableCollection *>(tables)->lookupNearestSymbolFrom(unwrap(from), symbol)
                     : SymbolTable::lookupNearestSymbolFrom(unwrap(from), symbol));
}

void mlirBridgeWalkSymbolReferences(MlirOperation op, void (*visit)(MlirAttribute, void *), void *data) {
  for (NamedAttribute named : unwrap(op)->getAttrDictionary())
    named.getValue().walk<WalkOrder::PreOrder>([&](SymbolRefAttr reference) {
      visit(wrap(Attribute(reference)), data);
      return WalkResult::skip();
    });
}

void mlirBridgeReplaceSymbolReference(MlirOperation op, MlirAttribute from, MlirAttribute to) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](SymbolRefAttr found) -> std::pair<Attribute, WalkResult> {
    return {found == unwrap(from) ? unwrap(to) : found, WalkResult::skip()};
  });
  replacer.replaceElementsIn(unwrap(op));
}
