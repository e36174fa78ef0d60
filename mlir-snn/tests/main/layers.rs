//! The layers that NIR lacks, as hand-written IR, against values that plain loops work out.

use crate::support::{run_ir, settings};
use itertools::{Itertools, iproduct};

const STEPS: usize = 3;

/// The input is `[CHANNELS, ROWS, COLUMNS]`: no multiple of any vector.
const CHANNELS: usize = 3;
const ROWS: usize = 5;
const COLUMNS: usize = 7;
const SIZE: usize = CHANNELS * ROWS * COLUMNS;

/// One step's input.
#[derive(Clone, Copy)]
struct Frame<'v>(&'v [f32]);

impl Frame<'_> {
    fn at(self, channel: usize, row: usize, column: usize) -> f32 {
        self.0[(channel * ROWS + row) * COLUMNS + column]
    }

    fn row(self, channel: usize, row: usize) -> Vec<f32> {
        (0..COLUMNS).map(|column| self.at(channel, row, column)).collect()
    }
}

/// Quarters from -4 to 2, so that sums are exact, and many windows have a maximum below 0.
fn input() -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(0);
    (0..STEPS * SIZE).map(|_| rng.i8(-16..=8)).map(|quarters| f32::from(quarters) / 4.0).collect()
}

fn each(shape: [usize; 3], value: impl Fn(usize, usize, usize) -> f32) -> Vec<f32> {
    iproduct!(0..shape[0], 0..shape[1], 0..shape[2]).map(|(a, b, c)| value(a, b, c)).collect()
}

fn largest(values: impl Iterator<Item = f32>) -> f32 {
    values.fold(f32::NEG_INFINITY, f32::max)
}

/// `expected` gets each step's input in turn.
#[track_caller]
fn assert_network(text: &str, tolerance: f32, expected: impl FnMut(Frame) -> Vec<f32>) {
    let input = input();
    let expected = input.chunks(SIZE).map(Frame).flat_map(expected).collect_vec();
    for options in settings() {
        let found = run_ir(text, &options, STEPS, &[&input]).unwrap().remove(0);
        let mut pairs = found.iter().zip_eq(&expected).enumerate();
        let is_right = |found: f32, expected: f32| (found - expected).abs() <= tolerance;
        let wrong = pairs.find(|&(_, (&found, &expected))| !is_right(found, expected));
        assert_eq!(wrong, None, "{options:?}: {text}");
    }
}

/// A network whose `body` makes `%y`, of this shape, from `%x`. `%empty` has the type of `%y`.
///
/// `%x` is the input after a pool that changes nothing, but leaves it in a layout with holes.
fn network(shape: &str, body: &str) -> String {
    format!(
        "!x = tensor<3x5x7xf32>
        !y = tensor<{shape}xf32>
        func.func @snn_forward_step(%input: !x) -> !y {{
          %same = tensor.empty() : !x
          %x = snn.sumpool2d ins(%input) out(%same) {{kernel = array<i64: 1, 1>}} : !x -> !x
          %empty = tensor.empty() : !y
          {body}
          return %y : !y
        }}"
    )
}

#[track_caller]
fn assert_layer(shape: &str, body: &str, expected: impl FnMut(Frame) -> Vec<f32>) {
    assert_network(&network(shape, body), 0.0, expected);
}

#[test]
fn max_pools() {
    let body = "%y = snn.maxpool2d ins(%x) out(%empty) {kernel = array<i64: 2, 3>,
        stride = array<i64: 2, 1>, padding = array<i64: 0, 2>, padding_end = array<i64: 1, 1>,
        dilation = array<i64: 1, 2>} : !x -> !y";
    assert_layer("3x3x6", body, |x| {
        each([3, 3, 6], |channel, row, column| {
            let rows = (2 * row..2 * row + 2).filter(|&row| row < ROWS);
            let columns = (0..3).filter_map(|tap| (column + 2 * tap).checked_sub(2));
            let window = iproduct!(rows, columns.filter(|&column| column < COLUMNS));
            largest(window.map(|(row, column)| x.at(channel, row, column)))
        })
    });

    let body = "%lines = tensor.collapse_shape %x [[0, 1], [2]] : !x into tensor<15x7xf32>
        %y = snn.maxpool1d ins(%lines) out(%empty) {kernel = array<i64: 3>, padding = array<i64: 1>}
            : tensor<15x7xf32> -> !y";
    assert_layer("15x3", body, |x| {
        each([3, 5, 3], |channel, row, window| {
            largest([0..2, 2..5, 5..7][window].clone().map(|column| x.at(channel, row, column)))
        })
    });
}

#[test]
fn a_mean_pool_on_currents() {
    let body = "%minus = arith.negf %x : !x
        %y = snn.avgpool2d ins(%minus) out(%empty) {kernel = array<i64: 2, 2>} : !x -> !y";
    assert_layer("3x2x3", body, |x| {
        each([3, 2, 3], |channel, row, column| {
            let window = iproduct!(2 * row..2 * row + 2, 2 * column..2 * column + 2);
            window.map(|(row, column)| -x.at(channel, row, column)).sum::<f32>() / 4.0
        })
    });
}

#[test]
fn a_synapse_on_rows() {
    let weights = [[1.0, 0.0, -2.0, 0.5, 3.0, 0.0, 1.0], [0.0, 4.0, 1.0, -1.0, 0.0, 2.0, -0.5]];
    let body = format!(
        "%w = arith.constant dense<{weights:?}> : tensor<2x7xf32>
        %b = arith.constant dense<[10.0, 20.0]> : tensor<2xf32>
        %y = snn.linear ins(%x, %w) bias(%b : tensor<2xf32>) out(%empty) : !x, tensor<2x7xf32> -> !y"
    );
    assert_layer("3x5x2", &body, |x| {
        each([3, 5, 2], |channel, row, output| {
            let products = x.row(channel, row).into_iter().zip(weights[output]).map(|(x, w)| x * w);
            [10.0, 20.0][output] + products.sum::<f32>()
        })
    });
}

#[test]
fn moves() {
    let body = "%y = linalg.transpose ins(%x : !x) outs(%empty : !y) permutation = [2, 0, 1]";
    assert_layer("7x3x5", body, |x| each([7, 3, 5], |a, b, c| x.at(b, c, a)));

    let body =
        "%part = tensor.extract_slice %x[1, 3, 1] [2, 1, 3] [1, 1, 2] : !x to tensor<2x3xf32>
        %y = linalg.broadcast ins(%part : tensor<2x3xf32>) outs(%empty : !y) dimensions = [1]";
    assert_layer("2x4x3", body, |x| each([2, 4, 3], |a, _, c| x.at(1 + a, 3, 1 + 2 * c)));

    let body = "%part = tensor.extract_slice %x[0, 0, 0] [3, 2, 7] [1, 1, 1] : !x to tensor<3x2x7xf32>
        %y = tensor.insert_slice %part into %x[0, 1, 0] [3, 2, 7] [1, 3, 1] : tensor<3x2x7xf32> into !x";
    assert_layer("3x5x7", body, |x| each([3, 5, 7], |a, b, c| x.at(a, [0, 0, 2, 3, 1][b], c)));

    let body = "%square = arith.mulf %x, %x : !x
        %y = tensor.concat dim(1) %square, %x : (!x, !x) -> !y";
    assert_layer("3x10x7", body, |x| {
        each([3, 10, 7], |a, b, c| x.at(a, b % ROWS, c).powi(if b < ROWS { 2 } else { 1 }))
    });

    let body = "%indices = arith.constant dense<[104, -3, 36, 36, 900]> : tensor<5xi32>
        %y = snn.gather ins(%x, %indices) out(%empty) : !x, tensor<5xi32> -> !y";
    assert_layer("5", body, |x| [104, 0, 36, 36, 104].map(|index| x.0[index]).into());
}

#[test]
fn reductions() {
    let body = "%zeros = arith.constant dense<0.0> : !y
        %y = linalg.reduce { arith.addf } ins(%x : !x) outs(%zeros : !y) dimensions = [0, 2]";
    assert_layer("5", body, |x| {
        each([1, 5, 1], |_, row, _| (0..CHANNELS).flat_map(|channel| x.row(channel, row)).sum())
    });

    let body = "%least = arith.constant dense<0xFF800000> : tensor<f32>
        %most = linalg.reduce { arith.maximumf } ins(%x : !x) outs(%least : tensor<f32>) dimensions = [0, 1, 2]
        %all = linalg.broadcast ins(%most : tensor<f32>) outs(%empty : !y) dimensions = [0, 1, 2]
        %y = arith.subf %x, %all : !y";
    assert_layer("3x5x7", body, |x| {
        x.0.iter().map(|value| value - largest(x.0.iter().copied())).collect()
    });
}

#[test]
fn matrix_products() {
    let body = "%turned = tensor.empty() : tensor<3x7x5xf32>
        %t = linalg.transpose ins(%x : !x) outs(%turned : tensor<3x7x5xf32>) permutation = [0, 2, 1]
        %ones = arith.constant dense<1.0> : !y
        %y = linalg.batch_matmul ins(%x, %t : !x, tensor<3x7x5xf32>) outs(%ones : !y) -> !y";
    assert_layer("3x5x5", body, |x| {
        each([3, 5, 5], |a, b, c| {
            (0..COLUMNS).fold(1.0, |sum, k| sum + x.at(a, b, k) * x.at(a, c, k))
        })
    });

    let body = "%p = tensor.extract_slice %x[0, 0, 0] [1, 2, 5] [1, 1, 1] : !x to tensor<2x5xf32>
        %q = tensor.extract_slice %x[2, 0, 0] [1, 5, 7] [1, 1, 1] : !x to tensor<5x7xf32>
        %zero = arith.constant 0.0 : f32
        %zeros = linalg.fill ins(%zero : f32) outs(%empty : !y) -> !y
        %y = linalg.matmul ins(%p, %q : tensor<2x5xf32>, tensor<5x7xf32>) outs(%zeros : !y) -> !y";
    assert_layer("2x7", body, |x| {
        each([1, 2, 7], |_, b, c| (0..ROWS).map(|k| x.at(0, b, k) * x.at(2, k, c)).sum())
    });
}

#[test]
fn softmax_and_layer_norm() {
    let body = "%y = linalg.softmax dimension(1) ins(%x : !x) outs(%empty : !y) -> !y";
    assert_network(&network("3x5x7", body), 1e-6, |x| {
        let total = |a, c| (0..ROWS).map(|b| x.at(a, b, c).exp()).sum::<f32>();
        each([3, 5, 7], |a, b, c| x.at(a, b, c).exp() / total(a, c))
    });

    let body = r#"%zeros = arith.constant dense<0.0> : tensor<3x5xf32>
        %seven = arith.constant 7.0 : f32
        %sums:2 = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"],
            indexing_maps = [#all, #row, #row]}
            ins(%x : !x) outs(%zeros, %zeros : tensor<3x5xf32>, tensor<3x5xf32>) {
        ^bb0(%value: f32, %sum: f32, %squares: f32):
          %square = arith.mulf %value, %value : f32
          %more = arith.addf %sum, %value : f32
          %more_squares = arith.addf %squares, %square : f32
          linalg.yield %more, %more_squares : f32, f32
        } -> (tensor<3x5xf32>, tensor<3x5xf32>)
        %y = linalg.generic {iterator_types = ["parallel", "parallel", "parallel"],
            indexing_maps = [#all, #row, #row, #all]}
            ins(%x, %sums#0, %sums#1 : !x, tensor<3x5xf32>, tensor<3x5xf32>) outs(%empty : !y) {
        ^bb0(%value: f32, %sum: f32, %squares: f32, %old: f32):
          %mean = arith.divf %sum, %seven : f32
          %mean_square = arith.divf %squares, %seven : f32
          %square_mean = arith.mulf %mean, %mean : f32
          %variance = arith.subf %mean_square, %square_mean : f32
          %scale = math.rsqrt %variance : f32
          %centered = arith.subf %value, %mean : f32
          %normal = arith.mulf %centered, %scale : f32
          linalg.yield %normal : f32
        } -> !y"#;
    let maps =
        "#all = affine_map<(a, b, c) -> (a, b, c)>\n#row = affine_map<(a, b, c) -> (a, b)>\n";
    assert_network(&(maps.to_string() + &network("3x5x7", body)), 1e-4, |x| {
        each([3, 5, 7], |a, b, c| {
            let mean = x.row(a, b).iter().sum::<f32>() / 7.0;
            let variance = x.row(a, b).iter().map(|x| (x - mean).powi(2)).sum::<f32>() / 7.0;
            (x.at(a, b, c) - mean) / variance.sqrt()
        })
    });
}

/// A state is shifted along by one row through views of it, of a view, and of a reshaped view. Then
/// the output is written in two parts.
#[test]
fn views_that_are_read_and_written() {
    let text = "!x = memref<3x5x7xf32>
        !past = memref<4x7xf32>
        !old = memref<3x7xf32, strided<[7, 1]>>
        !new = memref<3x7xf32, strided<[7, 1], offset: 7>>
        !row = memref<7xf32, strided<[1], offset: 49>>
        !first = memref<7xf32, strided<[1]>>
        !odd = memref<3xf32, strided<[2], offset: 1>>
        !front = memref<28xf32, strided<[1]>>
        !back = memref<3xf32, strided<[1], offset: 28>>
        func.func @snn_forward_step(%x: !x, %past: !past, %y: memref<31xf32>) {
          %old = memref.subview %past[0, 0] [3, 7] [1, 1] : !past to !old
          %new = memref.subview %past[1, 0] [3, 7] [1, 1] : !past to !new
          %first = memref.subview %old[0, 0] [1, 7] [1, 1] : !old to !first
          %odd = memref.subview %first[1] [3] [2] : !first to !odd
          %row = memref.subview %x[1, 2, 0] [1, 1, 7] [1, 1, 1] : !x to !row
          %flat = memref.collapse_shape %past [[0, 1]] : !past into memref<28xf32>
          %front = memref.subview %y[0] [28] [1] : memref<31xf32> to !front
          %back = memref.subview %y[28] [3] [1] : memref<31xf32> to !back

          memref.copy %odd, %back : !odd to !back
          %saved = memref.alloca() : memref<3x7xf32>
          memref.copy %old, %saved : !old to memref<3x7xf32>
          memref.copy %saved, %new : memref<3x7xf32> to !new
          linalg.add ins(%row, %first : !row, !first) outs(%first : !first)
          linalg.negf ins(%odd : !odd) outs(%odd : !odd)
          memref.copy %flat, %front : memref<28xf32> to !front
          return
        }";
    let mut past = [0.0; 28];
    assert_network(text, 0.0, |x| {
        let back = [past[1], past[3], past[5]];
        past.copy_within(..21, 7);
        for (column, value) in past[..7].iter_mut().enumerate() {
            *value = (*value + x.at(1, 2, column)) * if column % 2 == 1 { -1.0 } else { 1.0 };
        }
        [&past[..], &back].concat()
    });
}

#[test]
fn a_neuron_with_an_adaptive_threshold() {
    let text = "!x = tensor<105xf32>
        func.func @snn_forward_step(%x: !x, %v: !x, %level: !x) -> (!x, !x, !x) {
          %half = arith.constant dense<0.5> : !x
          %kept = arith.mulf %v, %half : !x
          %charged = arith.subf %kept, %x : !x
          %fires = arith.cmpf ogt, %charged, %level : !x
          %spikes = arith.uitofp %fires : tensor<105xi1> to !x
          %next_v = arith.select %fires, %half, %charged : tensor<105xi1>, !x
          %next_level = arith.addf %level, %spikes : !x
          return %next_v, %next_level, %spikes : !x, !x, !x
        }";
    let mut states = [(0.0, 0.0); SIZE];
    assert_network(text, 0.0, |x| {
        let step = |((v, level), x): (&mut (f32, f32), &f32)| {
            *v = *v / 2.0 - x;
            let fires = v > level;
            if fires {
                (*v, *level) = (0.5, *level + 1.0);
            }
            f32::from(fires)
        };
        states.iter_mut().zip(x.0).map(step).collect()
    });
}

#[test]
fn ports_that_are_once() {
    let text = "!t = tensor<f32>
        func.func @snn_forward_step(%x: !t {snn.once}, %v: !t) -> (!t, !t {snn.once}) {
          %square = arith.mulf %x, %x : !t
          %next = arith.addf %v, %square : !t
          %y = arith.subf %next, %x : !t
          return %next, %y : !t, !t
        }";
    for options in settings() {
        assert_eq!(run_ir(text, &options, 4, &[&[2.0, -3.0]]).unwrap(), [[14.0, 39.0]]);
        // More steps, and more samples, than one call of the compiled code takes.
        for (samples, steps) in [(3, 1200), (1100, 2)] {
            let inputs = (0..samples).map(|sample| (sample % 7) as f32).collect_vec();
            let expected = inputs.iter().map(|x| steps as f32 * x * x - x).collect_vec();
            assert_eq!(run_ir(text, &options, steps, &[&inputs]).unwrap(), [expected]);
        }
    }
}
