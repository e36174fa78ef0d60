#ifndef SNN_INTERFACES_TD
#define SNN_INTERFACES_TD

include "mlir/IR/OpBase.td"

// A method that each op answers with its operand or attribute of the same
// name. An op without one gives an empty value.
class SNN_Getter<string docs, string type, string name>
    : InterfaceMethod<docs, type, "get" # name, (ins), "", "return {};">;
class SNN_OperandGetter<string docs, string name>
    : SNN_Getter<docs, "::mlir::Value", name>;
class SNN_IntegerGetter<string docs, string name>
    : SNN_Getter<docs, "::std::optional<uint64_t>", name>;

def SNN_SynapseOpInterface : OpInterface<"SynapseOpInterface"> {
  let cppNamespace = "::mlir::snn";
  let description = "An op that applies weights and a bias to its input.";
  let methods = [
    SNN_OperandGetter<"The activations.", "Input">,
    SNN_OperandGetter<"The weights, output channel first.", "Weights">,
    SNN_OperandGetter<"One value for each output channel.", "Bias">,
    SNN_OperandGetter<"The currents.", "Output">,
    SNN_IntegerGetter<"The weights' fractional bits.", "WScale">
  ];
}

class SNN_AxesGetter<string docs, string name>
    : SNN_Getter<docs, "::std::optional<::llvm::ArrayRef<int64_t>>", name>;

def SNN_PoolOpInterface : OpInterface<"PoolOpInterface"> {
  let cppNamespace = "::mlir::snn";
  let description = "An op that reduces each window of each channel to one value.";
  let methods = [
    SNN_OperandGetter<"The input, channels first.", "Input">,
    SNN_OperandGetter<"The output.", "Output">,
    SNN_Getter<"The window's size.", "::llvm::ArrayRef<int64_t>", "Kernel">,
    SNN_AxesGetter<"The distance between windows.", "Stride">,
    SNN_AxesGetter<"The padding on both sides.", "Padding">,
    SNN_AxesGetter<"The padding on the far side, if it differs.", "PaddingEnd">,
    SNN_AxesGetter<"The distance between a window's elements.", "Dilation">
  ];
}

def SNN_ElementwiseOpInterface : OpInterface<"ElementwiseOpInterface"> {
  let cppNamespace = "::mlir::snn";
  let description = [{
    An op that treats each element by itself. The compiler expands it into
    `arith` ops, and needs to know nothing else of it.
  }];
  let methods = [SNN_OperandGetter<"The input.", "Input">,
                 SNN_OperandGetter<"The output.", "Output">];
}

def SNN_StatefulOpInterface : OpInterface<"StatefulOpInterface"> {
  let cppNamespace = "::mlir::snn";
  let description = [{
    An elementwise op whose states are the operands between its input, which is
    the first, and its output.
  }];
  let methods = [SNN_OperandGetter<"The input.", "Input">,
                 SNN_OperandGetter<"The output.", "Output">];
}

def SNN_NeuronOpInterface : OpInterface<"NeuronOpInterface"> {
  let cppNamespace = "::mlir::snn";
  let description = "Leaky integrators, which may have a current and may fire.";
  let methods = [
    SNN_OperandGetter<"The input.", "Input">,
    SNN_OperandGetter<"The synaptic current.", "Current">,
    SNN_OperandGetter<"The membrane voltage.", "Voltage">,
    SNN_OperandGetter<"The spikes, or else the voltage.", "Output">,
    SNN_IntegerGetter<"The states' fractional bits.", "DScale">,
    SNN_IntegerGetter<"Where the states saturate.", "Limit">,
    SNN_Getter<"The firing rule.", "::std::optional<::mlir::snn::Fire>", "Fire">,
    SNN_Getter<"The reset rule.", "::std::optional<::mlir::snn::Reset>", "Reset">
  ] # !listflatten(!foreach(name,
      ["CurDecay", "CurGain", "Decay", "VolDecay", "Gain", "Drift",
       "Threshold", "VReset", "VMin"],
      !listconcat(
        [SNN_OperandGetter<"The parameter, for each neuron.", name>]<InterfaceMethod>,
        [SNN_Getter<"The parameter of all neurons, in float.",
                    "::std::optional<::llvm::APFloat>", name # "Float">]<InterfaceMethod>,
        [SNN_IntegerGetter<"The parameter of all neurons, in fixed point.",
                           name # "Int">]<InterfaceMethod>)));
}

#endif // SNN_INTERFACES_TD
