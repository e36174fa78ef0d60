#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>

func.func @others(%t: tensor<4x4xf32>, %s: tensor<4x4xf32, #csr>, %m: memref<8xf32>, %n: index, %z: complex<f32>) {
  %part = tensor.extract_slice %t[0, %n] [2, 2] [1, 1] : tensor<4x4xf32> to tensor<2x2xf32>
  %sum = tosa.reduce_sum %part {axis = 1 : i32} : (tensor<2x2xf32>) -> tensor<2x1xf32>
  %stored = sparse_tensor.positions %s {level = 1 : index} : tensor<4x4xf32, #csr> to memref<?xindex>
  %less = index.cmp slt(%n, %n)
  %size = complex.abs %z fastmath<nnan> : complex<f32>
  %shape = shape.const_shape [1, 2] : !shape.shape
  %nothing = ub.poison : i32
  %lane = gpu.thread_id y upper_bound 32
  affine.for %i = 0 to min affine_map<()[s] -> (s, 8)>()[%n] step 2 {
    affine.if affine_set<(d) : (d - 2 >= 0)>(%i) { affine.store %size, %m[%i + 1] : memref<8xf32> }
  }
  %tag = memref.alloc() : memref<1xi32>
  affine.dma_wait %tag[0], %n : memref<1xi32>
  %token, %value = async.execute -> !async.value<f32> { async.yield %size : f32 }
  omp.parallel proc_bind(close) { omp.terminator }
  %wide = spirv.FConvert %size : f32 to f64
  %text = emitc.literal "x" : !emitc.opaque<"T">
  return
}
