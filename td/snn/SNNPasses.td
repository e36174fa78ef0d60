#ifndef SNN_PASSES_TD
#define SNN_PASSES_TD

include "mlir/Pass/PassBase.td"

//===----------------------------------------------------------------------===//
// Between the two forms
//===----------------------------------------------------------------------===//

def SnnToValues : Pass<"snn-to-values"> {
  let summary = "Put the step function on tensors, and check that it is a network";
  let description = [{
    Elementwise `linalg` ops become `arith` and `math` ops on whole tensors,
    also in a function that is on tensors already. An op that no lowering takes
    is refused at its location.
  }];
}

def SnnToBuffers : Pass<"snn-to-buffers"> {
  let summary = "Put the step function on memrefs, the form that is stored";
}

//===----------------------------------------------------------------------===//
// Changes to a network. Each leaves it in the form that it found.
//===----------------------------------------------------------------------===//

def SnnNameNeurons : Pass<"snn-name-neurons"> {
  let summary = "Turn arithmetic that equals a named neuron into that op";
  let description = [{
    A group of `arith` and `math` ops becomes `snn.li`, `snn.lif`, `snn.cubali`
    or `snn.cubalif` if it gives the same states and spikes for every input, up
    to the order of float operations. It stays as it is if another op needs a
    value that the named op would hide, such as the voltage before its reset.
  }];
}

def SnnQuantize : Pass<"snn-quantize"> {
  let summary = "Turn a float network into i8 weights and i32 states";
  let description = [{
    It names the neurons first. Arithmetic that has no form in integers stays in
    float, between `snn.convert`s.
  }];
  let options = [Option<"inputRange", "input-range", "double", "", "The largest size of an input">];
}

def SnnRecord : Pass<"snn-record"> {
  let summary = "Replace the outputs with values from inside the network";
  let options = [ListOption<"nodes", "nodes", "std::string", "The nodes, such as `A,B:voltage`">];
}

def SnnRealPorts : Pass<"snn-real-ports"> {
  let summary = "Make every input and output f32, in real units";
}

def SnnPrune : Pass<"snn-prune"> {
  let summary = "Drop the ops and the states that no output depends on";
}

def SnnLegalize : Pass<"snn-legalize"> {
  let summary = "Rewrite the upstream ops that LLVM cannot take as they are";
  let description = [{
    `linalg.softmax` becomes reductions and arithmetic. An integer division gets
    a divisor of 1 wherever it would trap. A float state becomes 0 before it
    reaches the subnormal numbers, which are slow.
  }];
}

//===----------------------------------------------------------------------===//
// The plain lowering
//===----------------------------------------------------------------------===//

def ConvertSnnToLinalg : Pass<"convert-snn-to-linalg"> {
  let summary = "Lower each snn op, in place, to plain and portable linalg";
  let description = [{
    It works on memrefs in any function, after putting the step function on
    them. This is the reference, and a start for other back ends.
  }];
}

def SnnEntryPoints : Pass<"snn-entry-points"> {
  let summary = "Give a step function that was lowered in place the vector lowering's entry points";
}

//===----------------------------------------------------------------------===//
// The vector lowering, in order. `--convert-snn-to-vector` runs it all.
//===----------------------------------------------------------------------===//

def SnnSelectTarget : Pass<"snn-select-target"> {
  let summary = "Note on the step function what the later passes must know of the CPU";
  let options = [
    Option<"triple", "triple", "std::string", "", "The target, if it is not this machine">,
    Option<"cpu", "cpu", "std::string", "", "The CPU, if it is not this machine's">,
    Option<"batch", "batch", "bool", "false", "Write `@snn_run`, for many samples and steps in a call">
  ];
}

def SnnFoldShifts : Pass<"snn-fold-shifts"> {
  let summary = "Fold the shift of a rescale into the factors of the scale after it";
  let description = "Without vectors it does nothing: there flash is dearer than a shift, so the factors stay bytes.";
}

def SnnExpand : Pass<"snn-expand"> {
  let summary = "Expand neurons and the other elementwise snn ops into arith ops";
  let description = "No later pass knows what a neuron is, so one that is written as arithmetic is as fast.";
}

def SnnDelaySums : Pass<"snn-delay-sums"> {
  let summary = "Apply a synapse on delayed copies of a signal first, and delay its sums instead";
  let description = "A spike is then one event, and not one for each delay. The order of the sums changes.";
}

def SnnComposeMoves : Pass<"snn-compose-moves"> {
  let summary = "Turn each chain of slices, transposes and broadcasts into one gather";
  let description = "A reshape becomes a view. A synapse on several rows becomes a convolution along them.";
}

def SnnChooseKernels : Pass<"snn-choose-kernels"> {
  let summary = "Pick the way to compute each synapse and pool, where there are several";
  let description = [{
    A dense synapse whose weights are mostly 0 keeps only the others, in lists.
    A wide convolution keeps each output's sums in registers, and a narrow one
    scatters each event. A max pool takes spikes as bytes.
  }];
}

def SnnAssignLayouts : Pass<"snn-assign-layouts"> {
  let summary = "Choose where each signal's elements lie in memory";
  let description = [{
    Feature maps get their channels last, and so does all that is computed from
    them element by element. A gather that only permutes becomes a view. Where
    two layouts meet, a gather is added.
  }];
}

def SnnListEvents : Pass<"snn-list-events"> {
  let summary = "List the events of each signal that a synapse reads";
}

def SnnFuse : Pass<"snn-fuse"> {
  let summary = "Group the ops into stages, and the stages into phases";
  let description = [{
    A *stage* is one sweep over a signal, a few vectors at a time, with all that
    lies between its ops kept in registers. A *phase* is finished for all the
    frames of a call before the next begins. A large synapse gets a phase of its
    own, so that its weights are read once for many frames.
  }];
}

def SnnAssignBuffers : Pass<"snn-assign-buffers"> {
  let summary = "Place the states, and each value that outlives its stage, in memory";
}

def SnnEmitVector : Pass<"snn-emit-vector"> {
  let summary = "Replace the step function with vector code";
  let description = "The code stands behind `@snn_reset`, and `@snn_step` or `@snn_run`.";
}

def SnnApproximateMath : Pass<"snn-approximate-math"> {
  let summary = "Turn exp, log, tanh and erf into polynomials, which work on whole vectors";
}

#endif // SNN_PASSES_TD
