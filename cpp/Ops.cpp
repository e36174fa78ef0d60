// Creates ops and reaches their properties, without the dictionaries that the C API goes through.

#include "MlirBridge.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

using namespace mlir;

// Each handle of the C API is laid out as the pointer that it wraps.
template <class To, class From> static ArrayRef<To> list(const From *items, size_t count) {
  static_assert(sizeof(To) == sizeof(From));
  return {reinterpret_cast<const To *>(items), count};
}

// The op's own name for the attribute spares a look-up in the context.
static StringAttr intern(Operation *op, StringRef name) {
  for (StringAttr known : op->getName().getAttributeNames())
    if (known.getValue() == name)
      return known;
  return StringAttr::get(op->getContext(), name);
}

const void *mlirBridgeLookUpOp(MlirLocation location, MlirStringRef name) {
  auto found = RegisteredOperationName::lookup(unwrap(name), unwrap(location).getContext());
  return found ? found->getAsOpaquePointer() : nullptr;
}

MlirOperation mlirBridgeCreateOp(const MlirBridgeOpParts *parts) {
  return wrap(Operation::create(
      unwrap(parts->location), OperationName::getFromOpaquePointer(parts->name),
      list<Type>(parts->results, parts->resultCount), list<Value>(parts->operands, parts->operandCount),
      NamedAttrList(), nullptr, list<Block *>(parts->successors, parts->successorCount), parts->regionCount));
}

MlirOperation mlirBridgeCopyOp(MlirOperation raw, const MlirBridgeOpParts *parts) {
  Operation *op = unwrap(raw);
  Operation *copy = Operation::create(
      unwrap(parts->location), op->getName(), list<Type>(parts->results, parts->resultCount),
      list<Value>(parts->operands, parts->operandCount), op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
      op->getSuccessors(), op->getNumRegions());
  IRMapping mapping;
  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions()))
    from.cloneInto(&to, mapping);
  return wrap(copy);
}

bool mlirBridgeInferResultTypes(MlirOperation raw, void (*add)(MlirType, void *), void *data) {
  Operation *op = unwrap(raw);
  SmallVector<Type> types;
  auto inference = dyn_cast<InferTypeOpInterface>(op);
  if (!inference || failed(inference.inferReturnTypes(op->getContext(), op->getLoc(), op->getOperands(),
                                                      op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
                                                      op->getRegions(), types)))
    return false;
  for (Type type : types)
    add(wrap(type), data);
  return !llvm::is_contained(types, nullptr);
}

bool mlirBridgeSetAttribute(MlirOperation raw, MlirStringRef rawName, MlirAttribute value) {
  Operation *op = unwrap(raw);
  StringAttr name = intern(op, unwrap(rawName));
  if (!value.ptr)
    return op->removeAttr(name), true;
  Attribute old = op->getAttr(name);
  op->setAttr(name, unwrap(value));
  if (op->getAttr(name) == unwrap(value))
    return true;
  op->setInherentAttr(name, old);
  return false;
}

MlirAttribute mlirBridgeGetProperty(MlirOperation op, MlirStringRef name) {
  auto all = dyn_cast_if_present<DictionaryAttr>(unwrap(op)->getPropertiesAsAttribute());
  return wrap(all ? all.get(unwrap(name)) : Attribute());
}

bool mlirBridgeSetProperty(MlirOperation raw, MlirStringRef name, MlirAttribute value) {
  Operation *op = unwrap(raw);
  NamedAttrList all(dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute()));
  all.set(unwrap(name), unwrap(value));
  return succeeded(op->setPropertiesFromAttribute(all.getDictionary(op->getContext()),
                                                  [] { return InFlightDiagnostic(); }));
}

MlirStringRef mlirBridgeOpName(MlirOperation op) { return wrap(unwrap(op)->getName().getStringRef()); }

void mlirBridgeDropReferences(MlirOperation op) { unwrap(op)->dropAllReferences(); }
