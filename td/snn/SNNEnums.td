#ifndef SNN_ENUMS_TD
#define SNN_ENUMS_TD

include "mlir/IR/EnumAttr.td"

def SNN_Fire : I32EnumAttr<"Fire", "when a neuron spikes", [
    I32EnumAttrCase<"Above", 0, "above">,
    I32EnumAttrCase<"AtOrAbove", 1, "at_or_above">,
    I32EnumAttrCase<"Count", 2, "count">,
    I32EnumAttrCase<"WasAbove", 3, "was_above">]> {
  let cppNamespace = "::mlir::snn";
}

def SNN_Reset : I32EnumAttr<"Reset", "what a spike does to the voltage", [
    I32EnumAttrCase<"Value", 0, "value">,
    I32EnumAttrCase<"Subtract", 1, "subtract">,
    I32EnumAttrCase<"SubtractLate", 2, "subtract_late">,
    I32EnumAttrCase<"SubtractOnce", 3, "subtract_once">,
    I32EnumAttrCase<"ZeroLate", 4, "zero_late">,
    I32EnumAttrCase<"None", 5, "none">,
    I32EnumAttrCase<"SubtractFirst", 6, "subtract_first">,
    I32EnumAttrCase<"ZeroFirst", 7, "zero_first">]> {
  let cppNamespace = "::mlir::snn";
}

#endif // SNN_ENUMS_TD
