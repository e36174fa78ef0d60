// Where the parts of the IR stand in text that is parsed or printed.

#ifndef MLIR_BRIDGE_SOURCE_H
#define MLIR_BRIDGE_SOURCE_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// Callbacks for what a text defines, each with the byte offset of its name.
// An op or argument may be one that a custom parser has since destroyed.
typedef struct {
  void *data;
  void (*operation)(void *data, MlirOperation op, size_t offset);
  void (*argument)(void *data, MlirValue argument, size_t offset);
  void (*attributeAlias)(void *data, MlirAttribute value, size_t offset);
  void (*typeAlias)(void *data, MlirType value, size_t offset);
} MlirBridgeDefinitions;

// Appends the text's ops to the block, unverified. The source must be followed
// by a NUL. `definitions` may be null.
bool mlirBridgeParseInto(MlirContext context, MlirBlock block,
                         MlirStringRef source, MlirStringRef name,
                         const MlirBridgeDefinitions *definitions);

// Both are dictionaries for a registered op. Properties may be null.
MlirAttribute mlirBridgeDiscardableAttributes(MlirOperation op);
MlirAttribute mlirBridgeProperties(MlirOperation op);

bool mlirBridgeIsCommutative(MlirOperation op);

// Prints parts of one verified op, without aliases, under one set of names.
typedef struct MlirBridgePrinter MlirBridgePrinter;

MlirBridgePrinter *mlirBridgePrinterCreate(MlirOperation root, bool generic);
void mlirBridgePrinterDestroy(MlirBridgePrinter *printer);

// Each returns text that lasts until the printer is used again.
MlirStringRef mlirBridgePrintValue(MlirBridgePrinter *printer, MlirValue value);
MlirStringRef mlirBridgePrintType(MlirBridgePrinter *printer, MlirType type);
MlirStringRef mlirBridgePrintAttribute(MlirBridgePrinter *printer,
                                       MlirAttribute attribute);

// Also calls back with the offset of each op that has a line of its own.
MlirStringRef mlirBridgePrintOperation(
    MlirBridgePrinter *printer, MlirOperation op,
    void (*started)(void *data, MlirOperation op, size_t offset), void *data);

#ifdef __cplusplus
}
#endif

#endif // MLIR_BRIDGE_SOURCE_H
