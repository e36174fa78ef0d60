#ifndef SNN_PATTERNS_TD
#define SNN_PATTERNS_TD

include "mlir-ods/Rust.td"
include "snn/SNNSignalOps.td"

def SNN_IsAllOnes : RustPredicate<"is_all_ones", [RustValue],
    "Whether the buffer is a constant whose elements are all 1.">;
def SNN_UnitOf : RustFunction<"unit_of", [RustAttribute],
    "The real value of the last of this many fractional bits.">;

// x << 0 = x
def RescaleByZero : Pat<
    (SNN_RescaleOp:$old $input, $output, $from, $bits, IsNullAttr),
    (SNN_ConvertOp:$convert $input, $output, (SNN_UnitOf $bits)),
    [(AreEqual $from, $bits)], [(KeepAttributes $old, $convert)]>;

// x * 1 = x
def ScaleByOne : Pat<
    (SNN_ScaleOp:$old $input, $factors, $output, IsNullAttr, IsNullAttr),
    (SNN_ConvertOp:$convert $input, $output, (NoAttribute)),
    [(SNN_IsAllOnes $factors)], [(KeepAttributes $old, $convert)]>;

#endif // SNN_PATTERNS_TD
