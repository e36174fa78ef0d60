// Ops, types and attributes of dialects that nothing here knows.

// Used only inside an opaque attribute.
#hidden = 42 : i8
#half = affine_set<(i)[n] : (i >= 0, n - i - 1 >= 0, i <= 9)>

%clock = "chip.clock"() {url = #chip.url<http://example.com/a>, inner = #chip.wrap<#hidden>} : () -> !chip.clock<rising>
%a, %b = "chip.pins"(%clock) <{set = #half}> : (!chip.clock<rising>) -> (i32, i32)
// The common custom shapes.
%sum = chip.add %a, %b : i32  // one type for all
%wide = chip.extend %sum {signed} : i32 to i64
%pair:2 = chip.split %wide
    : (i64) -> (i32, !chip.wire<(i32) -> i32,
                                 spread>)
chip.drive %pair#0, %a {delay = 2 : i8} : i32, i32
%seven = arith.constant 7 : i32
%unused = arith.addi %seven, %seven : i32
%again = arith.constant 7 : i32
chip.probe %again : i32
"chip.block"() ({
^entry(%in: !chip.wire<x>):
  "chip.use"(%in, %seven) : (!chip.wire<x>, i32) -> ()
  "chip.end"() : () -> ()
}, {}) : () -> !chip.last<a>
