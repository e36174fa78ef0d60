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

def SNN_NeuronOpInterface : OpInterface<"NeuronOpInterface"> {
  let cppNamespace = "::mlir::snn";
  let description = "An op that integrates its input over time.";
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
