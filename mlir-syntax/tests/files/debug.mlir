// Locations, distinct attributes and resources.
#here = loc("model.py":3:1)
#domain = #llvm.alias_scope_domain<id = distinct[7]<>>
#scope = #llvm.alias_scope<id = distinct[2]<>, domain = #domain>

memref.global "private" constant @table : memref<2xi32> = dense_resource<table_data> loc(#here)

func.func @lookup(%i: index loc("i"), %p: !llvm.ptr loc(#later)) -> (i32, tensor<2xi32>) {
  %table = memref.get_global @table : memref<2xi32> loc(#here)
  %two = arith.constant 2 : i32 loc("two")
  %four = arith.addi %two, %two : i32 loc(fused["a", "b"])
  %x = memref.load %table[%i] : memref<2xi32> loc(unknown)
  %y = arith.muli %four, %x : i32 loc(#later)
  llvm.store %y, %p {alias_scopes = [#scope], tag = distinct[5]<"mine">} : i32, !llvm.ptr
  %blob = arith.constant dense_resource<table_data> : tensor<2xi32>
  return %y, %blob : i32, tensor<2xi32> loc(callsite("f" at #here))
} loc(#later)

#later = loc("model.py":9:1)

{-#
  dialect_resources: {
    builtin: {
      // Little-endian.
      table_data: "0x040000000100000002000000",
      spare: "0x0400000003000000"
    }
  },
  external_resources: { mlir_reproducer: { pipeline: "builtin.module(cse)" } }
#-}
