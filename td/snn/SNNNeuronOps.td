#ifndef SNN_NEURON_OPS_TD
#define SNN_NEURON_OPS_TD

include "snn/SNNDialect.td"
include "snn/SNNEnums.td"
include "snn/SNNInterfaces.td"

// A parameter has three forms, of which an op uses at most one: the attributes
// NAME_float and NAME_int for all neurons, and the operand NAME for each.
class SNN_Parameter<string name> {
  dag forms = !con(
      !dag(ins, [SNN_MaybeRead<"one value for each neuron">], [name]),
      !dag(ins, [OptionalAttr<F64Attr>], [name # "_float"]),
      !dag(ins, [OptionalAttr<I64Attr>], [name # "_int"]));
  string clause = "`" # name # "` `(` $" # name # " `:` type($" # name # ") `)`";
}

// `max_spikes`, and the floor of neurons that do not fire, are not declared,
// for the reason given at `SNN_Op`. They are read from the attribute dictionary.
class SNN_NeuronOp<string mnemonic, bit hasCurrent, bit fires>
    : SNN_Op<mnemonic, [SNN_ElementwiseOpInterface, SNN_StatefulOpInterface,
                        SNN_NeuronOpInterface, AttrSizedOperandSegments]> {
  defvar parameters =
      !if(hasCurrent, ["cur_decay", "cur_gain", "vol_decay"], ["decay"])
      # ["gain", "drift"]
      # !if(fires, ["threshold", "v_reset", "v_min"], []<string>);
  defvar fixedArguments = !con(
      (ins SNN_Read<"the input">:$input),
      !if(hasCurrent, (ins SNN_State<"the synaptic current">:$current), (ins)),
      (ins SNN_State<"the membrane voltage">:$voltage,
           SNN_Write<"the spikes, or else the voltage">:$output,
           OptionalAttr<I64Attr>:$d_scale,
           OptionalAttr<I64Attr>:$limit),
      !if(fires, (ins OptionalAttr<SNN_Fire>:$fire,
                      OptionalAttr<SNN_Reset>:$reset), (ins)));
  defvar clauses =
      !if(fires, ["`fire` `(` $fire `)`", "`reset` `(` $reset `)`"], []<string>)
      # !foreach(name, parameters, SNN_Parameter<name>.clause);

  let arguments = !foldl(fixedArguments, parameters, all, name,
                         !con(all, SNN_Parameter<name>.forms));
  let assemblyFormat =
      "`ins` `(` $input `)` `state` `(` " # !if(hasCurrent, "$current `,` ", "")
      # "$voltage `)` `out` `(` $output `)` "
      # "oilist(" # !interleave(clauses, " | ") # ") attr-dict "
      # "`:` type($input) `,` " # !if(hasCurrent, "type($current) `,` ", "")
      # "type($voltage) `->` type($output)";
}

def SNN_LiOp : SNN_NeuronOp<"li", /*hasCurrent=*/0, /*fires=*/0> {
  let summary = "Leaky integrators";
  let description = [{
    `v = decay v + gain x + drift`; the output is `v`. All operands have one
    shape. A gain that is left out is 1, and any other parameter 0. With
    `v_min_float` or `v_min_int`, the voltage is then raised to that floor for
    the next step; the output is not.

    In fixed point the states are i32, and they and the parameters have
    `d_scale` fractional bits. A product is taken in 64 bits and shifted right,
    arithmetically, by `d_scale`. With a `limit`, each state saturates at
    `-limit .. limit` as soon as it has taken its input.

    ```mlir
    snn.li ins(%x) state(%v) out(%y) {decay_float = 0.9 : f64}
        : memref<4xf32>, memref<4xf32> -> memref<4xf32>
    ```
  }];
}

def SNN_LifOp : SNN_NeuronOp<"lif", /*hasCurrent=*/0, /*fires=*/1> {
  let summary = "Leaky integrate-and-fire neurons";
  let description = [{
    Integrates as `snn.li`, then fires and resets. Below, `was` is 1 where the
    voltage was above the threshold before this step, and `s` is the output.

    | `fire` | `s` |
    | --- | --- |
    | `above` (default) | `v > threshold` |
    | `at_or_above` | `v >= threshold` |
    | `count` | `floor(max(v, 0) / threshold)`, at most the integer attribute `max_spikes` and what the output holds |
    | `was_above` | `was` |

    | `reset` | Before integrating | Before firing | After firing |
    | --- | --- | --- | --- |
    | `value` (default) | | | `v = v_reset` where `s` is not 0 |
    | `subtract` | | | `v -= s threshold` |
    | `subtract_late` | | `v -= was threshold` | |
    | `subtract_once` | | `v -= was threshold` | `v -= (s - was) threshold` |
    | `subtract_first` | `v -= was threshold` | | |
    | `zero_late` | | `v = 0` where `was` | |
    | `zero_first` | `v = 0` where `was` | | |
    | `none` | | | |

    Last, the voltage is raised to `v_min`, if there is one.

    ```mlir
    snn.lif ins(%x) state(%v) out(%s) reset(subtract) decay(%d : memref<4xf32>)
        {threshold_float = 1.0 : f64}
        : memref<4xf32>, memref<4xf32> -> memref<4xf32>
    ```
  }];
}

def SNN_CubaLiOp : SNN_NeuronOp<"cubali", /*hasCurrent=*/1, /*fires=*/0> {
  let summary = "Current-based leaky integrators";
  let description = [{
    `i = cur_decay i + cur_gain x`, then `snn.li` on `i`, with `vol_decay` as
    its decay.

    ```mlir
    snn.cubali ins(%x) state(%i, %v) out(%y)
        {cur_decay_float = 0.5 : f64, vol_decay_float = 0.9 : f64}
        : memref<4xf32>, memref<4xf32>, memref<4xf32> -> memref<4xf32>
    ```
  }];
}

def SNN_CubaLifOp : SNN_NeuronOp<"cubalif", /*hasCurrent=*/1, /*fires=*/1> {
  let summary = "Current-based leaky integrate-and-fire neurons";
  let description = [{
    Integrates as `snn.cubali`, then fires and resets as `snn.lif`.

    ```mlir
    snn.cubalif ins(%x) state(%i, %v) out(%s)
        {d_scale = 12 : i64, cur_decay_int = 2048 : i64,
         vol_decay_int = 3686 : i64, threshold_int = 4096 : i64}
        : memref<4xi32>, memref<4xi32>, memref<4xi32> -> memref<4xi8>
    ```
  }];
}

#endif // SNN_NEURON_OPS_TD
