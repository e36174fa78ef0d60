// RUN: snn-opt %s --split-input-file --verify-diagnostics

func.func @feature_map(%x: memref<2x4xf32>, %w: memref<3x8xf32>, %y: memref<3xf32>) {
  // expected-error @+1 {{has weights for 8 inputs, but its input has 4 in each row; to take all rows as one, flatten it first}}
  snn.linear ins(%x, %w) out(%y) : memref<2x4xf32>, memref<3x8xf32> -> memref<3xf32>
  return
}

// -----

func.func @dynamic(%x: memref<?xf32>, %w: memref<3x4xf32>, %y: memref<3xf32>) {
  // expected-error @+1 {{operand #0 must be statically shaped memref}}
  snn.linear ins(%x, %w) out(%y) : memref<?xf32>, memref<3x4xf32> -> memref<3xf32>
  return
}

// -----

func.func @strided(%x: memref<4xf32, strided<[2]>>, %w: memref<3x4xf32>, %y: memref<3xf32>) {
  // expected-error @+1 {{needs memrefs with the default layout and memory space}}
  snn.linear ins(%x, %w) out(%y) : memref<4xf32, strided<[2]>>, memref<3x4xf32> -> memref<3xf32>
  return
}

// -----

func.func @empty(%x: memref<0xf32>, %w: memref<3x0xf32>, %y: memref<3xf32>) {
  // expected-error @+1 {{has an operand with no elements}}
  snn.linear ins(%x, %w) out(%y) : memref<0xf32>, memref<3x0xf32> -> memref<3xf32>
  return
}

// -----

func.func @mixed_modes(%x: memref<4xf32>, %w: memref<3x4xi8>, %y: memref<3xf32>) {
  // expected-error @+1 {{mixes float and integer operands}}
  snn.linear ins(%x, %w) out(%y) : memref<4xf32>, memref<3x4xi8> -> memref<3xf32>
  return
}

// -----

func.func @mixed_floats(%x: memref<4xf32>, %w: memref<3x4xf16>, %y: memref<3xf32>) {
  // expected-error @+1 {{mixes float types}}
  snn.linear ins(%x, %w) out(%y) : memref<4xf32>, memref<3x4xf16> -> memref<3xf32>
  return
}

// -----

func.func @flat_weights(%x: memref<4xf32>, %w: memref<12xf32>, %y: memref<3xf32>) {
  // expected-error @+1 {{needs weights with 2 axes, but they are shaped [12]}}
  snn.linear ins(%x, %w) out(%y) : memref<4xf32>, memref<12xf32> -> memref<3xf32>
  return
}

// -----

func.func @wrong_inputs(%x: memref<5xf32>, %w: memref<3x4xf32>, %y: memref<3xf32>) {
  // expected-error @+1 {{has weights for 4 inputs, but its input has 5}}
  snn.linear ins(%x, %w) out(%y) : memref<5xf32>, memref<3x4xf32> -> memref<3xf32>
  return
}

// -----

func.func @wrong_outputs(%x: memref<4xf32>, %w: memref<3x4xf32>, %y: memref<2xf32>) {
  // expected-error @+1 {{gives the shape [3], but its output is shaped [2]}}
  snn.linear ins(%x, %w) out(%y) : memref<4xf32>, memref<3x4xf32> -> memref<2xf32>
  return
}

// -----

func.func @wrong_bias(%x: memref<4xi8>, %w: memref<3x4xi8>, %y: memref<3xi32>, %b: memref<3xi8>) {
  // expected-error @+1 {{needs a bias of 3 i32 values}}
  snn.linear ins(%x, %w) bias(%b : memref<3xi8>) out(%y) : memref<4xi8>, memref<3x4xi8> -> memref<3xi32>
  return
}

// -----

func.func @byte_sums(%x: memref<4xi8>, %w: memref<3x4xi8>, %y: memref<3xi8>) {
  // expected-error @+1 {{needs an integer output of i16 or i32}}
  snn.linear ins(%x, %w) out(%y) : memref<4xi8>, memref<3x4xi8> -> memref<3xi8>
  return
}

// -----

func.func @narrow_sums(%x: memref<4xi32>, %w: memref<3x4xi8>, %y: memref<3xi16>) {
  // expected-error @+1 {{has an output that is narrower than its other operands}}
  snn.linear ins(%x, %w) out(%y) : memref<4xi32>, memref<3x4xi8> -> memref<3xi16>
  return
}

// -----

func.func @float_w_scale(%x: memref<4xf32>, %w: memref<3x4xf32>, %y: memref<3xf32>) {
  // expected-error @+1 {{is in float, but has w_scale}}
  snn.linear ins(%x, %w) out(%y) {w_scale = 3 : i64} : memref<4xf32>, memref<3x4xf32> -> memref<3xf32>
  return
}

// -----

func.func @in_place(%x: memref<4xf32>, %w: memref<4x4xf32>) {
  // expected-error @+1 {{cannot write over its input}}
  snn.linear ins(%x, %w) out(%x) : memref<4xf32>, memref<4x4xf32> -> memref<4xf32>
  return
}

// -----

func.func @conv_weights(%x: memref<2x9xf32>, %w: memref<3x2xf32>, %y: memref<3x9xf32>) {
  // expected-error @+1 {{needs weights with 3 axes}}
  snn.conv1d ins(%x, %w) out(%y) : memref<2x9xf32>, memref<3x2xf32> -> memref<3x9xf32>
  return
}

// -----

func.func @conv_batch_axis(%x: memref<1x2x4x4xf32>, %w: memref<3x2x1x1xf32>, %y: memref<3x4x4xf32>) {
  // expected-error @+1 {{needs an input with channels and 2 more axes}}
  snn.conv2d ins(%x, %w) out(%y) : memref<1x2x4x4xf32>, memref<3x2x1x1xf32> -> memref<3x4x4xf32>
  return
}

// -----

func.func @conv_channels(%x: memref<4x9xf32>, %w: memref<3x2x1xf32>, %y: memref<3x9xf32>) {
  // expected-error @+1 {{has weights for 2 input channels, but its input has 4}}
  snn.conv1d ins(%x, %w) out(%y) : memref<4x9xf32>, memref<3x2x1xf32> -> memref<3x9xf32>
  return
}

// -----

func.func @conv_groups(%x: memref<4x9xf32>, %w: memref<3x2x1xf32>, %y: memref<3x9xf32>) {
  // expected-error @+1 {{cannot divide 3 output channels into 2 groups}}
  snn.conv1d ins(%x, %w) out(%y) {groups = 2 : i64} : memref<4x9xf32>, memref<3x2x1xf32> -> memref<3x9xf32>
  return
}

// -----

func.func @conv_stride(%x: memref<2x9xf32>, %w: memref<3x2x1xf32>, %y: memref<3x9xf32>) {
  // expected-error @+1 {{needs a stride from 1 to}}
  snn.conv1d ins(%x, %w) out(%y) {stride = 0 : i64} : memref<2x9xf32>, memref<3x2x1xf32> -> memref<3x9xf32>
  return
}

// -----

func.func @conv_reach(%x: memref<2x4xf32>, %w: memref<3x2x3xf32>, %y: memref<3x1xf32>) {
  // expected-error @+1 {{has a kernel that spans 5 elements of an axis with only 4}}
  snn.conv1d ins(%x, %w) out(%y) {dilation = 2 : i64} : memref<2x4xf32>, memref<3x2x3xf32> -> memref<3x1xf32>
  return
}

// -----

func.func @conv_output(%x: memref<2x4x4xf32>, %w: memref<3x2x3x3xf32>, %y: memref<3x4x4xf32>) {
  // expected-error @+1 {{gives the shape [3, 2, 2], but its output is shaped [3, 4, 4]}}
  snn.conv2d ins(%x, %w) out(%y) : memref<2x4x4xf32>, memref<3x2x3x3xf32> -> memref<3x4x4xf32>
  return
}

// -----

func.func @pool_kernel(%x: memref<2x4x4xf32>, %y: memref<2x2x2xf32>) {
  // expected-error @+1 {{on each of 2 axes, but has [2]}}
  snn.sumpool2d ins(%x) out(%y) {kernel = array<i64: 2>} : memref<2x4x4xf32> -> memref<2x2x2xf32>
  return
}

// -----

func.func @pool_output(%x: memref<2x4x4xf32>, %y: memref<2x3x3xf32>) {
  // expected-error @+1 {{gives the shape [2, 2, 2]}}
  snn.avgpool2d ins(%x) out(%y) {kernel = array<i64: 2, 2>} : memref<2x4x4xf32> -> memref<2x3x3xf32>
  return
}

// -----

func.func @float_rescale(%x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{takes integers and gives i32}}
  snn.rescale ins(%x) out(%y) {w_scale = 1 : i64, d_scale = 2 : i64} : memref<4xf32> -> memref<4xf32>
  return
}

// -----

func.func @wide_shift(%x: memref<4xi32>, %y: memref<4xi32>) {
  // expected-error @+1 {{shifts by -32 bits, which is wider than i32}}
  snn.rescale ins(%x) out(%y) {w_scale = 44 : i64, d_scale = 12 : i64} : memref<4xi32> -> memref<4xi32>
  return
}

// -----

func.func @convert_unit(%x: memref<4xi32>, %y: memref<4xf32>) {
  // expected-error @+1 {{needs a positive unit}}
  snn.convert ins(%x) out(%y) {unit = 0.0 : f64} : memref<4xi32> -> memref<4xf32>
  return
}

// -----

func.func @neuron_shapes(%x: memref<2x2xf32>, %v: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{needs operands of one shape, but has [4] and [2, 2]}}
  snn.lif ins(%x) state(%v) out(%y) : memref<2x2xf32>, memref<4xf32> -> memref<4xf32>
  return
}

// -----

func.func @float_attribute(%x: memref<4xi32>, %v: memref<4xi32>, %y: memref<4xi8>) {
  // expected-error @+1 {{is in fixed point, but has decay_float}}
  snn.lif ins(%x) state(%v) out(%y) {decay_float = 0.5 : f64} : memref<4xi32>, memref<4xi32> -> memref<4xi8>
  return
}

// -----

func.func @integer_attribute(%x: memref<4xf32>, %v: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{is in float, but has threshold_int}}
  snn.lif ins(%x) state(%v) out(%y) {threshold_int = 1 : i64} : memref<4xf32>, memref<4xf32> -> memref<4xf32>
  return
}

// -----

func.func @float_d_scale(%x: memref<4xf32>, %v: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{is in float, but has d_scale}}
  snn.lif ins(%x) state(%v) out(%y) {d_scale = 12 : i64} : memref<4xf32>, memref<4xf32> -> memref<4xf32>
  return
}

// -----

func.func @wide_d_scale(%x: memref<4xi32>, %v: memref<4xi32>, %y: memref<4xi8>) {
  // expected-error @+1 {{needs a d_scale from 0 to 31, but has 32}}
  snn.lif ins(%x) state(%v) out(%y) {d_scale = 32 : i64} : memref<4xi32>, memref<4xi32> -> memref<4xi8>
  return
}

// -----

func.func @narrow_states(%x: memref<4xi32>, %v: memref<4xi16>, %y: memref<4xi8>) {
  // expected-error @+1 {{needs an integer input and states of i32}}
  snn.lif ins(%x) state(%v) out(%y) : memref<4xi32>, memref<4xi16> -> memref<4xi8>
  return
}

// -----

func.func @narrow_voltage(%x: memref<4xi32>, %v: memref<4xi32>, %y: memref<4xi8>) {
  // expected-error @+1 {{needs an output of i32 for its voltage}}
  snn.li ins(%x) state(%v) out(%y) : memref<4xi32>, memref<4xi32> -> memref<4xi8>
  return
}

// -----

func.func @huge_parameter(%x: memref<4xi32>, %v: memref<4xi32>, %y: memref<4xi8>) {
  // expected-error @+1 {{has a threshold that its states cannot hold}}
  snn.lif ins(%x) state(%v) out(%y) {threshold_int = 4294967296 : i64} : memref<4xi32>, memref<4xi32> -> memref<4xi8>
  return
}

// -----

func.func @nan_parameter(%x: memref<4xf32>, %v: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{has a decay that its states cannot hold}}
  snn.lif ins(%x) state(%v) out(%y) {decay_float = 0x7FF8000000000000 : f64} : memref<4xf32>, memref<4xf32> -> memref<4xf32>
  return
}

// -----

func.func @parameter_type(%x: memref<4xf32>, %v: memref<4xf32>, %y: memref<4xf32>, %p: memref<1xf32>) {
  // expected-error @+1 {{needs decay to have the type of its voltage}}
  snn.lif ins(%x) state(%v) out(%y) decay(%p : memref<1xf32>) : memref<4xf32>, memref<4xf32> -> memref<4xf32>
  return
}

// -----

func.func @parameter_twice(%x: memref<4xf32>, %v: memref<4xf32>, %y: memref<4xf32>, %p: memref<4xf32>) {
  // expected-error @+1 {{has decay both as an operand and as an attribute}}
  snn.lif ins(%x) state(%v) out(%y) decay(%p : memref<4xf32>) {decay_float = 0.5 : f64} : memref<4xf32>, memref<4xf32> -> memref<4xf32>
  return
}

// -----

func.func @limit_without_count(%x: memref<4xf32>, %v: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{has max_spikes, which needs fire(count)}}
  snn.lif ins(%x) state(%v) out(%y) {max_spikes = 2 : i64} : memref<4xf32>, memref<4xf32> -> memref<4xf32>
  return
}

// -----

func.func @limit_of_zero(%x: memref<4xf32>, %v: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{needs a max_spikes of 1 or more, but has 0}}
  snn.lif ins(%x) state(%v) out(%y) fire(count) {max_spikes = 0 : i64, threshold_float = 1.0 : f64} : memref<4xf32>, memref<4xf32> -> memref<4xf32>
  return
}

// -----

func.func @count_by_zero(%x: memref<4xf32>, %v: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{counts spikes, so it needs a positive threshold}}
  snn.lif ins(%x) state(%v) out(%y) fire(count) : memref<4xf32>, memref<4xf32> -> memref<4xf32>
  return
}

// -----

func.func @shared_state(%x: memref<4xf32>, %v: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{uses one of its states for another operand too}}
  snn.cubali ins(%x) state(%v, %v) out(%y) : memref<4xf32>, memref<4xf32>, memref<4xf32> -> memref<4xf32>
  return
}

// -----

func.func @threshold_type(%x: memref<4xi32>, %t: memref<4xi8>, %y: memref<4xi8>) {
  // expected-error @+1 {{needs thresholds of its input's type}}
  snn.threshold ins(%x, %t) out(%y) : memref<4xi32>, memref<4xi8> -> memref<4xi8>
  return
}

// -----

func.func @scale_shape(%x: memref<4xf32>, %t: memref<1xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{needs operands of one shape}}
  snn.scale ins(%x, %t) out(%y) : memref<4xf32>, memref<1xf32> -> memref<4xf32>
  return
}

// -----

func.func @delay_output(%x: memref<4xf32>, %d: memref<4xi32>, %h: memref<3x4xf32>, %c: memref<1xi32>, %y: memref<4xf64>) {
  // expected-error @+1 {{needs an output of its input's type}}
  snn.delay ins(%x, %d) state(%h, %c) out(%y) : memref<4xf32>, memref<4xi32>, memref<3x4xf32>, memref<1xi32> -> memref<4xf64>
  return
}

// -----

func.func @delay_steps(%x: memref<4xf32>, %d: memref<1xi32>, %h: memref<3x4xf32>, %c: memref<1xi32>, %y: memref<4xf32>) {
  // expected-error @+1 {{needs an i32 of steps for each element}}
  snn.delay ins(%x, %d) state(%h, %c) out(%y) : memref<4xf32>, memref<1xi32>, memref<3x4xf32>, memref<1xi32> -> memref<4xf32>
  return
}

// -----

func.func @delay_history(%x: memref<4xf32>, %d: memref<4xi32>, %h: memref<4x3xf32>, %c: memref<1xi32>, %y: memref<4xf32>) {
  // expected-error @+1 {{needs a history with rows of 4 f32 values}}
  snn.delay ins(%x, %d) state(%h, %c) out(%y) : memref<4xf32>, memref<4xi32>, memref<4x3xf32>, memref<1xi32> -> memref<4xf32>
  return
}

// -----

func.func @delay_cursor(%x: memref<4xf32>, %d: memref<4xi32>, %h: memref<3x4xf32>, %c: memref<1xi8>, %y: memref<4xf32>) {
  // expected-error @+1 {{needs a cursor of one i32}}
  snn.delay ins(%x, %d) state(%h, %c) out(%y) : memref<4xf32>, memref<4xi32>, memref<3x4xf32>, memref<1xi8> -> memref<4xf32>
  return
}

// -----

func.func @negative_limit(%x: memref<4xi32>, %y: memref<4xi32>) {
  // expected-error @+1 {{has a limit, which must be an i32 of 0 or more, on i32 values}}
  snn.rescale ins(%x) out(%y) {w_scale = 1 : i64, d_scale = 2 : i64, limit = -1 : i64} : memref<4xi32> -> memref<4xi32>
  return
}

// -----

func.func @float_shift(%x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{shifts, so it needs an output of i32}}
  snn.scale ins(%x, %x) out(%y) {shift = 1 : i64} : memref<4xf32>, memref<4xf32> -> memref<4xf32>
  return
}

// -----

func.func @wide_scale_shift(%x: memref<4xi32>, %y: memref<4xi32>) {
  // expected-error @+1 {{needs a shift from 0 to 63, but has 64}}
  snn.scale ins(%x, %x) out(%y) {shift = 64 : i64} : memref<4xi32>, memref<4xi32> -> memref<4xi32>
  return
}

// -----

func.func @only_padding(%x: memref<1x4xf32>, %y: memref<1x4xf32>) {
  // expected-error @+1 {{has a window that lies wholly in the padding}}
  snn.maxpool1d ins(%x) out(%y) {kernel = array<i64: 2>, padding = array<i64: 2>} : memref<1x4xf32> -> memref<1x4xf32>
  return
}

// -----

func.func @pooled_shape(%x: memref<1x5x5xf32>, %y: memref<1x3x3xf32>) {
  // expected-error @+1 {{gives the shape [1, 2, 2], but its output is shaped [1, 3, 3]}}
  snn.maxpool2d ins(%x) out(%y) {kernel = array<i64: 2, 2>} : memref<1x5x5xf32> -> memref<1x3x3xf32>
  return
}

// -----

func.func @gathered_shape(%x: memref<4xf32>, %indices: memref<3xi32>, %y: memref<2xf32>) {
  // expected-error @+1 {{needs operands of one shape, but has [3] and [2]}}
  snn.gather ins(%x, %indices) out(%y) : memref<4xf32>, memref<3xi32> -> memref<2xf32>
  return
}

// -----

func.func @only_padding(%x: tensor<1x4xf32>, %y: tensor<1x4xf32>) {
  // expected-error @+1 {{has a window that lies wholly in the padding}}
  %0 = snn.maxpool1d ins(%x) out(%y) {kernel = array<i64: 2>, padding = array<i64: 2>} : tensor<1x4xf32> -> tensor<1x4xf32>
  return
}

// -----

func.func @pooled_shape(%x: tensor<1x5x5xf32>, %y: tensor<1x3x3xf32>) {
  // expected-error @+1 {{gives the shape [1, 2, 2], but its output is shaped [1, 3, 3]}}
  %0 = snn.maxpool2d ins(%x) out(%y) {kernel = array<i64: 2, 2>} : tensor<1x5x5xf32> -> tensor<1x3x3xf32>
  return
}

// -----

func.func @gathered_shape(%x: tensor<4xf32>, %indices: tensor<3xi32>, %y: tensor<2xf32>) {
  // expected-error @+1 {{needs operands of one shape, but has [3] and [2]}}
  %0 = snn.gather ins(%x, %indices) out(%y) : tensor<4xf32>, tensor<3xi32> -> tensor<2xf32>
  return
}

// -----

func.func @between_taps(%x: tensor<1x1xf32>, %y: tensor<1x1xf32>) {
  // expected-error @+1 {{has a window that lies wholly in the padding}}
  %0 = snn.maxpool1d ins(%x) out(%y) {kernel = array<i64: 2>, dilation = array<i64: 2>, padding = array<i64: 1>} : tensor<1x1xf32> -> tensor<1x1xf32>
  return
}

// -----

func.func @wider_maximum(%x: tensor<1x4xi8>, %y: tensor<1x2xi32>) {
  // expected-error @+1 {{needs an output of its input's type}}
  %0 = snn.maxpool1d ins(%x) out(%y) {kernel = array<i64: 2>} : tensor<1x4xi8> -> tensor<1x2xi32>
  return
}

// -----

func.func @no_channels(%x: memref<4x4xf32>, %y: memref<2x2xf32>) {
  // expected-error @+1 {{needs an input with channels and 2 more axes}}
  snn.maxpool2d ins(%x) out(%y) {kernel = array<i64: 2, 2>} : memref<4x4xf32> -> memref<2x2xf32>
  return
}

// -----

func.func @float_indices(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs indices of i32}}
  %0 = snn.gather ins(%x, %x) out(%x) : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @gather_in_place(%x: memref<4xf32>, %indices: memref<4xi32>) {
  // expected-error @+1 {{cannot write over its input}}
  snn.gather ins(%x, %indices) out(%x) : memref<4xf32>, memref<4xi32> -> memref<4xf32>
  return
}

// -----

func.func @mixed_forms(%x: tensor<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{mixes tensors and memrefs}}
  snn.convert ins(%x) out(%y) : tensor<4xf32> -> memref<4xf32>
  return
}

// -----

func.func @rows(%x: tensor<2x4xf32>, %w: tensor<3x4xf32>, %y: tensor<3x2xf32>) {
  // expected-error @+1 {{gives the shape [2, 3], but its output is shaped [3, 2]}}
  %0 = snn.linear ins(%x, %w) out(%y) : tensor<2x4xf32>, tensor<3x4xf32> -> tensor<3x2xf32>
  return
}
