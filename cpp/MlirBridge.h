// What MLIR's C API lacks. Each function only forwards to C++.

#ifndef MLIR_BRIDGE_H
#define MLIR_BRIDGE_H

#include "Source.h"
#include "mlir-c/ExecutionEngine.h"
#include "mlir-c/IR.h"
#include "mlir-c/Rewrite.h"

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

// A name for a sequence of passes. `expand` calls back with that sequence as
// text or, if it returns false, with what is wrong with the options.
typedef struct {
  MlirStringRef argument;
  MlirStringRef description;
  const void *data;
  bool (*expand)(const void *data, MlirStringRef options, MlirStringCallback callback, void *text);
} MlirBridgePipeline;

void mlirBridgeRegisterPipeline(MlirBridgePipeline pipeline);

// Adds every upstream dialect, extension and pass, and parses mlir-opt's command
// line. Calls `path` with the input, and then with the output.
void mlirBridgeParseOptArguments(int argc, char **argv, const char *toolName,
                                 MlirDialectRegistry registry,
                                 MlirStringCallback path, void *data);

// These run MlirOptMain, once the arguments are parsed.
bool mlirBridgeOptToStandardOutput(int argc, char **argv, MlirStringRef input,
                                   MlirDialectRegistry registry);
bool mlirBridgeOptToCallback(MlirStringRef input, MlirDialectRegistry registry,
                             MlirStringCallback result, void *data);

// Parses and verifies text or bytecode, with any ops at the top put in a
// module. The source must be followed by a NUL. Null on failure.
MlirOperation mlirBridgeParseModule(MlirContext context, MlirStringRef source,
                                    MlirStringRef name);

// The bytes of a dense_resource attribute. Empty for any other attribute.
MlirStringRef mlirBridgeResourceData(MlirAttribute attribute);

// Frees the bytes of a dense_resource attribute. Any other is left as it is.
void mlirBridgeReleaseResource(MlirAttribute attribute);

// The bytes of an attribute, which must be a dense array.
MlirStringRef mlirBridgeDenseArrayData(MlirAttribute attribute);

// The first location in a file, at any depth within this one, or null.
MlirLocation mlirBridgeFindFileLocation(MlirLocation location);

bool mlirBridgeIsDialectLoaded(MlirContext context, MlirStringRef name);

// The op's registration in the location's context, or null.
const void *mlirBridgeLookUpOp(MlirLocation location, MlirStringRef name);

typedef struct {
  const void *name;
  MlirLocation location;
  const MlirType *results;
  size_t resultCount;
  const MlirValue *operands;
  size_t operandCount;
  const MlirBlock *successors;
  size_t successorCount;
  unsigned regionCount;
} MlirBridgeOpParts;

// An op with default properties and empty regions.
MlirOperation mlirBridgeCreateOp(const MlirBridgeOpParts *parts);

// A copy of the op, its attributes and its regions, with the operands, result
// types and location of `parts`. It needs as many operands as the op has.
MlirOperation mlirBridgeCopyOp(MlirOperation op, const MlirBridgeOpParts *parts);

// Calls back with each type that the op's results should have.
bool mlirBridgeInferResultTypes(MlirOperation op, void (*add)(MlirType, void *), void *data);

// Null removes it. False, with no change, if the op stores another class there.
bool mlirBridgeSetAttribute(MlirOperation op, MlirStringRef name, MlirAttribute value);

// A property in its attribute form. Null, or false, on failure.
MlirAttribute mlirBridgeGetProperty(MlirOperation op, MlirStringRef name);
bool mlirBridgeSetProperty(MlirOperation op, MlirStringRef name, MlirAttribute value);

MlirStringRef mlirBridgeOpName(MlirOperation op);

// Makes the op, and all within it, use no value and no block.
void mlirBridgeDropReferences(MlirOperation op);

// A pattern on the ops named `root`, or on any if that is empty.
typedef struct {
  MlirStringRef root;
  unsigned benefit;
  void *data;
  bool (*rewrite)(void *data, MlirOperation op, MlirRewriterBase rewriter);
  void (*destroy)(void *data);
} MlirBridgePattern;

// `set` is a RewritePatternSet.
void mlirBridgeAddPattern(void *set, MlirBridgePattern pattern);

// Adds upstream's polynomial form of the math op that has this name.
void mlirBridgeAddMathPolynomial(void *set, MlirStringRef name);

// Runs the greedy driver with the set that `fill` makes. False unless it converges.
bool mlirBridgeApplyPatterns(MlirOperation op, void (*fill)(void *set, void *data), void *data);

// Tell the rewriter's driver of an op that was put in place, or is about to go.
void mlirBridgeNotifyInserted(MlirRewriterBase rewriter, MlirOperation op);
void mlirBridgeNotifyErased(MlirRewriterBase rewriter, MlirOperation op);

bool mlirBridgeIsSymbolTable(MlirOperation op);

// `tables` is a SymbolTableCollection, or null. Null if there is no such symbol.
MlirOperation mlirBridgeLookUpSymbol(void *tables, MlirOperation from, MlirAttribute reference);

// These reach the references at any depth in the op's own attributes.
void mlirBridgeWalkSymbolReferences(MlirOperation op, void (*visit)(MlirAttribute, void *), void *data);
void mlirBridgeReplaceSymbolReference(MlirOperation op, MlirAttribute from, MlirAttribute to);

typedef struct MlirBridgeTarget MlirBridgeTarget;

// Null if LLVM does not know the triple or the CPU. An empty triple is the
// host's; with an empty CPU too, it gets the host's CPU and features.
MlirBridgeTarget *mlirBridgeTargetCreate(MlirStringRef triple,
                                         MlirStringRef cpu,
                                         MlirStringRef features);
unsigned mlirBridgeTargetPointerBits(MlirBridgeTarget *target);
bool mlirBridgeTargetIsLittleEndian(MlirBridgeTarget *target);
void mlirBridgeTargetSetLevel(MlirBridgeTarget *target, int level);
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

typedef enum { MlirBridgeFormatLlvm, MlirBridgeFormatAssembly, MlirBridgeFormatObject } MlirBridgeFormat;

// As above, but calls back with a file of that format, or with the reason if it
// returns false. An object has a .stack_sizes section where its format allows.
bool mlirBridgeEmit(MlirOperation module, MlirBridgeTarget *target,
                    const char *pipeline, bool positionIndependent,
                    MlirBridgeFormat format, MlirStringCallback callback, void *data);

#ifdef __cplusplus
}
#endif

#endif // MLIR_BRIDGE_H
