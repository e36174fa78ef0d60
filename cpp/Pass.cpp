// Passes and pipelines whose options and bodies are Rust's.

#include "MlirBridge.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace {
class RustPass : public OperationPass<ModuleOp> {
public:
  RustPass(MlirBridgePass pass, TypeID id) : OperationPass(id), pass(pass) {}

  StringRef getName() const override { return getArgument(); }
  StringRef getArgument() const override { return unwrap(pass.argument); }
  StringRef getDescription() const override { return unwrap(pass.description); }

  void getDependentDialects(DialectRegistry &registry) const override {
    pass.insertDialects(pass.data, wrap(&registry));
  }

  LogicalResult
  initializeOptions(StringRef text,
                    function_ref<LogicalResult(const Twine &)>) override {
    options = text.str();
    return success();
  }

  void runOnOperation() override {
    if (!pass.run(pass.data, wrap(getOperation().getOperation()),
                  wrap(StringRef(options))))
      signalPassFailure();
  }

  std::unique_ptr<Pass> clonePass() const override {
    return std::make_unique<RustPass>(*this);
  }

private:
  MlirBridgePass pass;
  std::string options;
};
} // namespace

void mlirBridgeRegisterPass(MlirBridgePass pass) {
  // The address of a pass's data is unique, aligned and lasting, as an ID must be.
  TypeID id = TypeID::getFromOpaquePointer(pass.data);
  registerPass([=] { return std::make_unique<RustPass>(pass, id); });
}

void mlirBridgeRegisterPipeline(MlirBridgePipeline pipeline) {
  auto add = [=](OpPassManager &manager, StringRef options, function_ref<LogicalResult(const Twine &)> complain) {
    std::string text, errors;
    auto append = [](MlirStringRef part, void *text) { *static_cast<std::string *>(text) += unwrap(part); };
    if (!pipeline.expand(pipeline.data, wrap(options), append, &text))
      return complain(text);
    llvm::raw_string_ostream stream(errors);
    return succeeded(parsePassPipeline(text, manager, stream)) ? success() : complain(errors);
  };
  registerPassPipeline(unwrap(pipeline.argument), unwrap(pipeline.description), add,
                       [](function_ref<void(const detail::PassOptions &)>) {});
}
