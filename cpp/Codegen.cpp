// Target machines, the JIT and object files.

#include "MlirBridge.h"

#include "llvm-c/Transforms/PassBuilder.h"
#include "mlir/CAPI/ExecutionEngine.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include <mutex>

struct MlirBridgeTarget {
  const llvm::Target *target;
  llvm::Triple triple;
  std::string cpu;
  std::string features;
  llvm::CodeGenOptLevel level = llvm::CodeGenOptLevel::Default;

  std::unique_ptr<llvm::TargetMachine>
  machine(const llvm::TargetOptions &options,
          std::optional<llvm::Reloc::Model> relocation, bool jit) const {
    return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
        triple, cpu, features, options, relocation, std::nullopt,
        level, jit));
  }
};

static constexpr bool isGpu(std::string_view name) {
  return name == "AMDGPU" || name == "NVPTX" || name == "SPIRV";
}

// The GPU back ends would add a third to every binary.
static void initializeCpuTargets() {
#define LLVM_ASM_PRINTER(Name)                                                 \
  if constexpr (!isGpu(#Name)) {                                               \
    LLVMInitialize##Name##TargetInfo();                                        \
    LLVMInitialize##Name##Target();                                            \
    LLVMInitialize##Name##TargetMC();                                          \
    LLVMInitialize##Name##AsmPrinter();                                        \
  }
#include "llvm/Config/AsmPrinters.def"
}

static void registerTranslations(MlirOperation module) {
  mlir::registerBuiltinDialectTranslation(*unwrap(module)->getContext());
  mlir::registerLLVMDialectTranslation(*unwrap(module)->getContext());
}

static llvm::Error runPasses(llvm::Module *ir, const char *pipeline,
                             llvm::TargetMachine *machine) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error =
      LLVMRunPasses(llvm::wrap(ir), pipeline,
                    reinterpret_cast<LLVMTargetMachineRef>(machine), options);
  LLVMDisposePassBuilderOptions(options);
  return llvm::unwrap(error);
}

MlirBridgeTarget *mlirBridgeTargetCreate(MlirStringRef triple,
                                         MlirStringRef cpu,
                                         MlirStringRef features) {
  static std::once_flag initialized;
  std::call_once(initialized, initializeCpuTargets);
  MlirBridgeTarget result;
  result.triple = llvm::Triple(llvm::Triple::normalize(
      triple.length ? unwrap(triple).str() : llvm::sys::getProcessTriple()));
  std::string error;
  result.target = llvm::TargetRegistry::lookupTarget(result.triple, error);
  if (!result.target)
    return nullptr;
  result.cpu = unwrap(cpu).str();
  result.features = unwrap(features).str();
  if (!triple.length && !cpu.length) {
    result.cpu = llvm::sys::getHostCPUName().str();
    llvm::SubtargetFeatures host;
    for (const auto &feature : llvm::sys::getHostCPUFeatures())
      host.AddFeature(feature.first(), feature.second);
    result.features = host.getString();
  }
  std::unique_ptr<llvm::MCSubtargetInfo> info(
      result.target->createMCSubtargetInfo(result.triple, "", ""));
  if (cpu.length && !info->isCPUStringValid(result.cpu))
    return nullptr;
  return new MlirBridgeTarget(result);
}

unsigned mlirBridgeTargetPointerBits(MlirBridgeTarget *target) {
  return target->triple.getArchPointerBitWidth();
}

bool mlirBridgeTargetIsLittleEndian(MlirBridgeTarget *target) {
  return target->triple.isLittleEndian();
}

void mlirBridgeTargetSetLevel(MlirBridgeTarget *target, int level) {
  target->level = llvm::CodeGenOpt::getLevel(level).value_or(llvm::CodeGenOptLevel::Aggressive);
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
  registerTranslations(module);
  auto machine = target->machine({}, std::nullopt, /*jit=*/true);
  auto optimize = [&](llvm::Module *ir) {
    return runPasses(ir, pipeline, machine.get());
  };
  mlir::ExecutionEngineOptions options;
  options.transformer = optimize;
  // The perf listener leaves a file in the home directory for each engine.
  options.enablePerfNotificationListener = false;
  auto engine = mlir::ExecutionEngine::create(
      unwrap(module), options, target->machine({}, std::nullopt, /*jit=*/true));
  if (!engine) {
    onError(wrap(llvm::StringRef(llvm::toString(engine.takeError()))), data);
    return {nullptr};
  }
  return wrap(engine->release());
}

bool mlirBridgeEmit(MlirOperation module, MlirBridgeTarget *target,
                    const char *pipeline, bool positionIndependent,
                    MlirBridgeFormat format, MlirStringCallback callback, void *data) {
  auto finish = [&](bool succeeded, llvm::StringRef text) {
    callback(wrap(text), data);
    return succeeded;
  };
  registerTranslations(module);
  llvm::TargetOptions options;
  options.EmitStackSizeSection = format == MlirBridgeFormatObject;
  // Call memset and memcpy by those names: libgcc has no __aeabi_memclr.
  options.EABIVersion = llvm::EABI::GNU;
  auto machine = target->machine(
      options, positionIndependent ? llvm::Reloc::PIC_ : llvm::Reloc::Static,
      /*jit=*/false);
  llvm::LLVMContext context;
  // By default LLVM would print an error and end the process.
  std::string errors;
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo *info, void *errors) {
        llvm::raw_string_ostream stream(*static_cast<std::string *>(errors));
        llvm::DiagnosticPrinterRawOStream printer(stream);
        if (info->getSeverity() == llvm::DS_Error)
          info->print(printer);
      },
      &errors);
  auto ir = mlir::translateModuleToLLVMIR(unwrap(module), context);
  if (!ir)
    return finish(false, "could not translate to LLVM IR");
  ir->setTargetTriple(target->triple);
  ir->setDataLayout(machine->createDataLayout());
  // Without this, ARM objects would need an unwinder to link.
  for (llvm::Function &function : *ir)
    function.setDoesNotThrow();
  if (llvm::Error error = runPasses(ir.get(), pipeline, machine.get()))
    return finish(false, llvm::toString(std::move(error)));

  llvm::SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  if (format == MlirBridgeFormatLlvm) {
    ir->print(stream, nullptr);
    return finish(true, object);
  }
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, stream, nullptr,
                                   format == MlirBridgeFormatObject
                                       ? llvm::CodeGenFileType::ObjectFile
                                       : llvm::CodeGenFileType::AssemblyFile))
    return finish(false, "LLVM writes no object files for this target");
  passes.run(*ir);
  return errors.empty() ? finish(true, object) : finish(false, errors);
}
