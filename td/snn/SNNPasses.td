#ifndef SNN_PASSES_TD
#define SNN_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertSnnToVector : Pass<"convert-snn-to-vector"> {
  let summary = "Replace the step function with event-driven vector code";
  let description = "The code stands behind `@snn_reset`, and `@snn_step` or `@snn_run`.";
  let options = [
    Option<"triple", "triple", "std::string", "", "The target, if it is not this machine">,
    Option<"cpu", "cpu", "std::string", "", "The CPU, if it is not this machine's">,
    Option<"batch", "batch", "bool", "false", "Write `@snn_run`, for many samples and steps in a call">
  ];
}

def ConvertSnnToLinalg : Pass<"convert-snn-to-linalg"> {
  let summary = "Lower each snn op, in place, to plain and portable linalg";
  let description = "It works in any function. This is the reference, and a start for other back ends.";
}

def SnnEntryPoints : Pass<"snn-entry-points"> {
  let summary = "Give a step function that was lowered in place the vector lowering's entry points";
}

def SnnQuantize : Pass<"snn-quantize"> {
  let summary = "Turn a float network into i8 weights and i32 states";
  let options = [Option<"inputRange", "input-range", "double", "", "The largest size of an input">];
}

def SnnRecord : Pass<"snn-record"> {
  let summary = "Replace the outputs with values from inside the network";
  let options = [ListOption<"nodes", "nodes", "std::string", "The nodes, such as `A,B:voltage`">];
}

def SnnRealPorts : Pass<"snn-real-ports"> {
  let summary = "Make every input and output f32, in real units";
}

#endif // SNN_PASSES_TD
