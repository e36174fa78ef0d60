// Structured control flow, with implicit terminators and uneven layout.

#next = affine_map<(i) -> (i + 1)>
!row  = memref<?xf32>

// Adds up a row.
func.func @sum(%row: !row,    // read only
               // The caller's estimate.
               %start: f32) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n     = memref.dim %row, %c0 : !row
    %again = memref.dim %row, %c0 : !row  // a duplicate

    // This one stands alone.

    %sums:2 = scf.for %i = %c0 to %again step %c1
            iter_args(%total = %start, %idle = %start) -> (f32, f32) {
        // Hoisted with its constant.
        %half = arith.constant 0.5 : f32  // and this too
        %at = affine.apply #next(%i)
        %x = memref.load %row[%at] : !row
        %y = arith.mulf %half, %x : f32
        %more = arith.addf %total, %y : f32
        scf.yield %more, %idle : f32, f32
    }
    %both = arith.addf %sums#0, %sums#1 : f32
    memref.store %both, %row[%n] : !row
    return %both : f32
}

!tile = tensor<4x4xf32>

func.func @choose(%flag: i1, %row: !row) {
  %yes = arith.constant true
  %c2 = arith.constant 2 : index
  scf.if %yes {
    // Always runs.
    %k = arith.constant 1.0 : f32
    %v = func.call @sum(%row, %k) : (!row, f32) -> f32
  } else {
    // Never runs.
    func.call @log() : () -> ()
  }
  scf.if %flag {
    %k = arith.constant 2.0 : f32
    memref.store %k, %row[%c2] : !row
  } else { func.call @log() : () -> () }
  affine.for %j = 0 to 4 {}
  call @log() : () -> ()
  return
}

func.func private @log()

// Merging %a and %b leaves subscripts that parse to other maps than the ops have.
func.func @diagonal(%m: memref<8x8xf32>) {
  affine.for %i = 0 to 2 {
    %a = affine.apply #next(%i)
    %b = affine.apply #next(%i)
    %v = affine.load %m[%a, %b] : memref<8x8xf32>
    affine.store %v, %m[%a + %b, %i] : memref<8x8xf32>
  }
  return
}

#same = affine_map<(i, j) -> (i, j)>
#each = {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}

func.func @tiles(%a: !tile, %b: !tile, %m: vector<4xi1>, %v: vector<4xf32>) -> (!tile, f32) {
  %0 = linalg.matmul ins(%a, %b : !tile, !tile)
                     outs(%b : !tile) -> !tile
  %1 = linalg.reciprocal ins(%0 : !tile) outs(%b : !tile) -> !tile
  %2 = linalg.map { arith.addf } ins(%1, %a : !tile, !tile) outs(%b : !tile)
  %3 = linalg.generic #each ins(%2 : !tile) outs(%b : !tile) {
    ^body(%in: f32, %out: f32):
      %one = arith.constant 1.0 : f32
      // Folds away.
      %same = arith.mulf %in, %one : f32
      %e = math.exp %same : f32
      linalg.yield %e : f32
  } -> !tile
  %4 = vector.mask %m { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return %3, %4 : !tile, f32
}
