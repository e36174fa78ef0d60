// Target machines and the JIT.

#include "MlirBridge.h"

#include "llvm-c/Transforms/PassBuilder.h"
#include "mlir/CAPI/ExecutionEngine.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

struct MlirBridgeTarget {
  const llvm::Target *target;
  llvm::Triple triple;
  std::string cpu;
  std::string features;

  std::unique_ptr<llvm::TargetMachine> jitMachine() const {
    return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
        triple, cpu, features, llvm::TargetOptions(), std::nullopt,
        std::nullopt, llvm::CodeGenOptLevel::Default, /*JIT=*/true));
  }
};

MlirBridgeTarget *mlirBridgeTargetCreate(MlirStringRef triple,
                                         MlirStringRef cpu) {
  [[maybe_unused]] static bool initialized =
      (llvm::InitializeNativeTarget(), llvm::InitializeNativeTargetAsmPrinter());
  MlirBridgeTarget result;
  result.triple = llvm::Triple(llvm::Triple::normalize(
      triple.length ? unwrap(triple).str() : llvm::sys::getProcessTriple()));
  std::string error;
  result.target = llvm::TargetRegistry::lookupTarget(result.triple, error);
  if (!result.target)
    return nullptr;
  result.cpu = unwrap(cpu).str();
  if (!triple.length && !cpu.length) {
    result.cpu = llvm::sys::getHostCPUName().str();
    llvm::SubtargetFeatures features;
    for (const auto &feature : llvm::sys::getHostCPUFeatures())
      features.AddFeature(feature.first(), feature.second);
    result.features = features.getString();
  }
  std::unique_ptr<llvm::MCSubtargetInfo> info(
      result.target->createMCSubtargetInfo(result.triple, "", ""));
  if (cpu.length && !info->isCPUStringValid(result.cpu))
    return nullptr;
  return new MlirBridgeTarget(result);
}

void mlirBridgeTargetDestroy(MlirBridgeTarget *target) { delete target; }

void mlirBridgeTargetFeatures(MlirBridgeTarget *target,
                              MlirStringCallback callback, void *data) {
  std::unique_ptr<llvm::MCSubtargetInfo> info(
      target->target->createMCSubtargetInfo(target->triple, target->cpu,
                                            target->features));
  for (const auto &feature : info->getEnabledProcessorFeatures())
    callback(wrap(llvm::StringRef(feature.Key)), data);
}

MlirExecutionEngine mlirBridgeJitCreate(MlirOperation module,
                                        MlirBridgeTarget *target,
                                        const char *pipeline,
                                        MlirStringCallback onError, void *data) {
  mlir::MLIRContext &context = *unwrap(module)->getContext();
  mlir::registerBuiltinDialectTranslation(context);
  mlir::registerLLVMDialectTranslation(context);

  auto machine = target->jitMachine();
  auto optimize = [&](llvm::Module *ir) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(
        llvm::wrap(ir), pipeline,
        reinterpret_cast<LLVMTargetMachineRef>(machine.get()), options);
    LLVMDisposePassBuilderOptions(options);
    return llvm::unwrap(error);
  };
  mlir::ExecutionEngineOptions options;
  options.transformer = optimize;
  // The perf listener leaves a file in the home directory for each engine.
  options.enablePerfNotificationListener = false;
  auto engine =
      mlir::ExecutionEngine::create(unwrap(module), options, target->jitMachine());
  if (!engine) {
    onError(wrap(llvm::StringRef(llvm::toString(engine.takeError()))), data);
    return {nullptr};
  }
  return wrap(engine->release());
}
