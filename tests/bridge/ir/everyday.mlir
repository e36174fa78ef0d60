memref.global "private" constant @table : memref<2xf32> = dense<[1.0, -0.0]> {alignment = 64}
llvm.mlir.global internal unnamed_addr constant @text("hi\00") {addr_space = 0 : i32}
llvm.func @puts(!llvm.ptr {llvm.nocapture}) -> i32 attributes {no_unwind}

module @inner attributes {test.mark} {
  func.func nested @leaf(%x: i32 {test.role = "in"}) -> i32 { return %x : i32 }
}

func.func @numbers(%x: i32, %y: f32, %v: vector<4xf32>) -> i1 {
  %c = arith.constant 7 : i32
  %tiny = arith.constant 1.5 : f4E2M1FN
  %sum = arith.addi %x, %c overflow<nsw, nuw> : i32
  %low, %carry = arith.addui_extended %sum, %x : i32, i1
  %half = arith.truncf %y to_nearest_even : f32 to f16
  %root = math.sqrt %v fastmath<fast> : vector<4xf32>
  %less = arith.cmpf olt, %root, %v : vector<4xf32>
  %pick = arith.select %less, %root, %v : vector<4xi1>, vector<4xf32>
  %lane = vector.extract %pick[2] : f32 from vector<4xf32>
  %most = vector.reduction <maximumf>, %pick, %lane : vector<4xf32> into f32
  %mixed = vector.shuffle %v, %pick [0, 7, -1] : vector<4xf32>, vector<4xf32>
  %cast = builtin.unrealized_conversion_cast %most : f32 to tuple<i1, complex<f32>>
  %equal = arith.cmpi eq, %low, %c : i32
  return %equal : i1
}

func.func @memory(%n: index, %a: memref<4x?xf32>, %b: memref<?x4xf32, strided<[?, 1], offset: ?>>) {
  %zero = arith.constant 0.0 : f32
  %c = memref.alloc() {alignment = 16} : memref<4x4xf32>
  %d = memref.alloca(%n) : memref<?xf32, 1>
  %t = memref.get_global @table : memref<2xf32>
  linalg.fill ins(%zero : f32) outs(%c : memref<4x4xf32>)
  linalg.matmul ins(%a, %b : memref<4x?xf32>, memref<?x4xf32, strided<[?, 1], offset: ?>>) outs(%c : memref<4x4xf32>)
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>], iterator_types = ["parallel", "parallel"], doc = "squares"}
      outs(%c : memref<4x4xf32>) {
  ^bb0(%e: f32):
    %square = arith.mulf %e, %e : f32
    linalg.yield %square : f32
  }
  %row = memref.subview %c[%n, 0] [1, 4] [1, 1] : memref<4x4xf32> to memref<4xf32, strided<[1], offset: ?>>
  %flat = memref.collapse_shape %c [[0, 1]] : memref<4x4xf32> into memref<16xf32>
  %v = vector.transfer_read %flat[%n], %zero {in_bounds = [true]} : memref<16xf32>, vector<4xf32>
  vector.store %v, %flat[%n] {nontemporal = true} : memref<16xf32>, vector<4xf32>
  memref.dealloc %c : memref<4x4xf32>
  return
}

func.func @control(%n: index, %x: i32, %flag: i1) -> i32 {
  %total = scf.for %i = %n to %n step %n iter_args(%so_far = %x) -> i32 {
    %next = scf.index_switch %i -> i32
    case 2 { scf.yield %x : i32 }
    case 5 { scf.yield %so_far : i32 }
    default { scf.yield %x : i32 }
    scf.yield %next : i32
  }
  scf.if %flag { cf.assert %flag, "never" }
  cf.switch %total : i32, [default: ^end(%x : i32), 1: ^again, 2: ^end(%total : i32)]
^again:
  cf.cond_br %flag weights([1, 9]), ^again, ^end(%x : i32)
^end(%result: i32):
  %again = func.call @control(%n, %result, %flag) : (index, i32, i1) -> i32
  return %again : i32
}

llvm.func @low(%p: !llvm.ptr, %i: i64) -> !llvm.struct<(i32, array<2 x f32>)> {
  %text = llvm.mlir.addressof @text : !llvm.ptr
  %count = llvm.call tail @puts(%text) : (!llvm.ptr) -> i32
  %twice = llvm.shl %i, %i overflow<nuw> : i64
  %item = llvm.getelementptr inbounds|nuw %p[%twice, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i32, i32)>
  llvm.store volatile %count, %item atomic syncscope("agent") release {alignment = 4} : i32, !llvm.ptr
  %empty = llvm.mlir.poison : !llvm.struct<(i32, array<2 x f32>)>
  %pair = llvm.insertvalue %count, %empty[0] : !llvm.struct<(i32, array<2 x f32>)>
  %list = llvm.extractvalue %pair[1] : !llvm.struct<(i32, array<2 x f32>)>
  llvm.return %pair : !llvm.struct<(i32, array<2 x f32>)>
}
