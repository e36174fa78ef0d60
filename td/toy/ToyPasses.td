#ifndef TOY_PASSES_TD
#define TOY_PASSES_TD

include "mlir/Pass/PassBase.td"

def ToyDebugInfo : Pass<"toy-debug-info"> {
  let summary = "Describe the scopes and variables of toy functions in DWARF's terms";
}

def ConvertToyToLlvm : Pass<"convert-toy-to-llvm"> {
  let summary = "Lower toy to the LLVM dialect, with the parts of the runtime that it calls";
  let options = [Option<"outline", "outline", "bool", "false", "Split long blocks into functions">];
}

#endif // TOY_PASSES_TD
