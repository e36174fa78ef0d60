// What the passes of the vector lowering write their decisions with. None of it
// is meant to be stored.

#ifndef SNN_LOWERING_OPS_TD
#define SNN_LOWERING_OPS_TD

include "mlir/IR/AttrTypeBase.td"
include "snn/SNNDialect.td"

def SNN_ViewOp : Op<SNN_Dialect, "view", [Pure]> {
  let summary = "Read the same slots as another signal";
  let description = [{
    The result has in each slot what the input has there, so it costs nothing
    within a stage. With another shape it is a reshape, and with another
    `snn.layout` a transpose. Of a state, it is a copy that outlasts the update.

    ```mlir
    %flat = snn.view %map : tensor<4x2x2xf32> -> tensor<16xf32>
    ```
  }];
  let arguments = (ins AnyStaticShapeTensor:$input);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

def SNN_EventsOp : Op<SNN_Dialect, "events", [Pure, SameOperandsAndResultType]> {
  let summary = "List the elements that are not 0";
  let description = [{
    The result equals the input. An op that takes it works through that list,
    and does nothing for the zeros. With `binary` all events are 1, so their
    values are neither stored nor multiplied with.

    ```mlir
    %listed = snn.events binary %spikes : tensor<128xf32>
    ```
  }];
  let arguments = (ins AnyStaticShapeTensor:$input, UnitAttr:$binary);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "(`binary` $binary^)? $input attr-dict `:` type($input)";
}

class SNN_Attr<string name, string keyword> : AttrDef<SNN_Dialect, name> {
  let mnemonic = keyword;
  let assemblyFormat = "`<` struct(params) `>`";
}

def SNN_TargetAttr : SNN_Attr<"Target", "target"> {
  let summary = "The CPU and the kind of calls that the code is made for";
  let description = [{
    `lanes` is the number of 32-bit elements in a vector register. `panel` is
    the most vectors of sums that a dense synapse keeps in registers. With
    `batch`, one call takes many samples and steps.
  }];
  let parameters = (ins "uint64_t":$lanes, "uint64_t":$registers,
                        "uint64_t":$panel, "bool":$batch);
}

def SNN_LayoutAttr : SNN_Attr<"Layout", "layout"> {
  let summary = "Where a signal's elements lie in memory";
  let description = [{
    The elements, counted row by row, form a grid of `sizes`. Each axis of that
    grid has a stride, in *slots*. The signal takes `extent` slots; those that
    hold no element are *holes*. A signal with no layout lies in its own order.
  }];
  let parameters = (ins ArrayRefParameter<"uint64_t">:$sizes,
                        ArrayRefParameter<"uint64_t">:$strides,
                        "uint64_t":$extent);
  let assemblyFormat = "`<` `[` $sizes `]` `by` `[` $strides `]` `in` $extent `>`";
}

def SNN_BufferAttr : SNN_Attr<"Buffer", "buffer"> {
  let summary = "A part of the state or of the scratch";
  let description = [{
    It starts `offset` bytes in, and has `count` elements. If each frame or each
    sample of a call has a copy of its own, the copies are that many elements
    apart.
  }];
  let parameters = (ins "uint64_t":$offset, "uint64_t":$count,
                        DefaultValuedParameter<"uint64_t", "0">:$per_frame,
                        DefaultValuedParameter<"uint64_t", "0">:$per_sample);
}

#endif // SNN_LOWERING_OPS_TD
