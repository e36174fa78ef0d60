// The parser's and the printer's state, which the C API does not reach.

#include "Source.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/OpDefinition.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

bool mlirBridgeParseInto(MlirContext context, MlirBlock block,
                         MlirStringRef source, MlirStringRef name,
                         const MlirBridgeDefinitions *to) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(unwrap(source), unwrap(name)), SMLoc());
  ParserConfig config(unwrap(context), /*verifyAfterParse=*/false);
  AsmParserState state;
  if (failed(parseAsmSourceFile(sources, unwrap(block), config,
                                to ? &state : nullptr)))
    return false;

  auto report = [&](auto callback, auto entity, SMRange range) {
    if (range.isValid())
      callback(to->data, wrap(entity), range.Start.getPointer() - source.data);
  };
  for (auto &op : state.getOpDefs())
    report(to->operation, op.op, op.loc);
  for (auto &alias : state.getAttributeAliasDefs())
    report(to->attributeAlias, alias.value, alias.definition.loc);
  for (auto &alias : state.getTypeAliasDefs())
    report(to->typeAlias, alias.value, alias.definition.loc);
  // The state may also list blocks that no longer exist.
  if (to)
    unwrap(block)->walk([&](Block *inner) {
      if (auto *definition = state.getBlockDef(inner))
        for (auto [argument, text] :
             llvm::zip(inner->getArguments(), definition->arguments))
          report(to->argument, Value(argument), text.loc);
    });
  return true;
}

MlirAttribute mlirBridgeDiscardableAttributes(MlirOperation op) {
  return wrap(unwrap(op)->getRawDictionaryAttrs());
}

MlirAttribute mlirBridgeProperties(MlirOperation op) {
  return wrap(unwrap(op)->getPropertiesAsAttribute());
}

bool mlirBridgeIsCommutative(MlirOperation op) {
  return unwrap(op)->hasTrait<OpTrait::IsCommutative>();
}

// The line numbers in `lines` miss any line break that a dialect writes itself,
// so they only order the ops. An op's offset is where `lines` is seen to grow.
struct MlirBridgePrinter : llvm::raw_ostream {
  MlirBridgePrinter(Operation *root, const OpPrintingFlags &flags)
      : raw_ostream(/*unbuffered=*/true), state(root, flags, &lines) {}

  void write_impl(const char *bytes, size_t size) override {
    if (offsets.size() < lines.size())
      offsets.push_back(text.size());
    text.append(bytes, bytes + size);
  }
  uint64_t current_pos() const override { return text.size(); }

  MlirStringRef capture(function_ref<void()> print) {
    text.clear();
    print();
    return {text.data(), text.size()};
  }

  AsmState::LocationMap lines;
  AsmState state;
  SmallVector<size_t> offsets;
  SmallVector<char> text;
};

MlirBridgePrinter *mlirBridgePrinterCreate(MlirOperation root, bool generic) {
  auto flags = OpPrintingFlags().assumeVerified().useLocalScope();
  return new MlirBridgePrinter(unwrap(root), flags.printGenericOpForm(generic));
}

void mlirBridgePrinterDestroy(MlirBridgePrinter *printer) { delete printer; }

MlirStringRef mlirBridgePrintValue(MlirBridgePrinter *p, MlirValue value) {
  return p->capture([&] { unwrap(value).printAsOperand(*p, p->state); });
}

MlirStringRef mlirBridgePrintType(MlirBridgePrinter *p, MlirType type) {
  return p->capture([&] { unwrap(type).print(*p, p->state); });
}

MlirStringRef mlirBridgePrintAttribute(MlirBridgePrinter *p,
                                       MlirAttribute attribute) {
  return p->capture([&] { unwrap(attribute).print(*p, p->state); });
}

MlirStringRef mlirBridgePrintOperation(
    MlirBridgePrinter *p, MlirOperation op,
    void (*started)(void *data, MlirOperation op, size_t offset), void *data) {
  MlirStringRef text = p->capture([&] { unwrap(op)->print(*p, p->state); });
  SmallVector<std::pair<unsigned, Operation *>> order;
  for (auto &[printed, position] : p->lines)
    order.emplace_back(position.first, printed);
  llvm::sort(order);
  for (auto [entry, offset] : llvm::zip(order, p->offsets))
    started(data, wrap(entry.second), offset);
  p->lines.clear();
  p->offsets.clear();
  return text;
}
