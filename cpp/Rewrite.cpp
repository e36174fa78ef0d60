// Patterns whose bodies are Rust's, and what a rewriter must be told.

#include "MlirBridge.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Rewrite.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace {
class RustPattern : public RewritePattern {
public:
  RustPattern(StringRef root, MlirBridgePattern pattern, MLIRContext *context)
      : RewritePattern(root, pattern.benefit, context), pattern(pattern) {}
  RustPattern(MlirBridgePattern pattern, MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), pattern.benefit, context), pattern(pattern) {}
  ~RustPattern() override { pattern.destroy(pattern.data); }

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    return success(pattern.rewrite(pattern.data, wrap(op), wrap(static_cast<RewriterBase *>(&rewriter))));
  }

private:
  MlirBridgePattern pattern;
};
} // namespace

void mlirBridgeAddPattern(void *rawSet, MlirBridgePattern pattern) {
  auto &set = *static_cast<RewritePatternSet *>(rawSet);
  if (pattern.root.length)
    set.add<RustPattern>(unwrap(pattern.root), pattern, set.getContext());
  else
    set.add<RustPattern>(pattern, set.getContext());
}

void mlirBridgeAddMathPolynomial(void *set, MlirStringRef name) {
  populateMathPolynomialApproximationPatterns(*static_cast<RewritePatternSet *>(set),
                                              [=](StringRef op) { return op == unwrap(name); });
}

bool mlirBridgeApplyPatterns(MlirOperation op, void (*fill)(void *set, void *data), void *data) {
  RewritePatternSet set(unwrap(op)->getContext());
  fill(&set, data);
  return succeeded(applyPatternsGreedily(unwrap(op), std::move(set), GreedyRewriteConfig().setUseTopDownTraversal()));
}

static RewriterBase::Listener *listenerOf(MlirRewriterBase rewriter) {
  return dyn_cast_if_present<RewriterBase::Listener>(unwrap(rewriter)->getListener());
}

void mlirBridgeNotifyInserted(MlirRewriterBase rewriter, MlirOperation op) {
  if (auto *listener = listenerOf(rewriter))
    listener->notifyOperationInserted(unwrap(op), {});
}

void mlirBridgeNotifyErased(MlirRewriterBase rewriter, MlirOperation op) {
  if (auto *listener = listenerOf(rewriter))
    unwrap(op)->walk([&](Operation *each) { listener->notifyOperationErased(each); });
}
