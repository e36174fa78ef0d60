//! Matrix products, reductions, and any other `linalg` op whose indices are its loops' counters.
//!
//! The totals stay in registers while the reducing loops run, in the op's own order. Where the
//! output's last axis is contiguous or absent in every input, it is taken a vector at a time.

use super::emitter::{Emitter, Frame};
use super::place::{Place, Tile, broadcast, filled, in_lanes, vector_type};
use crate::dialect::arithmetic::Arithmetic;
use crate::dialect::constants::{constant_attribute, is_constant};
use crate::dialect::forms::results;
use crate::dialect::operands::{is_arithmetic_only, loops_of_operands};
use crate::dialect::types::row_major_strides;
use crate::dialect::{shaped, splat};
use crate::lower::vector::layout::Layout;
use melior::ir::operation::OperationLike;
use melior::ir::{BlockRef, OperationRef, RegionLike, TypeLike, Value, ValueLike};
use mlir_bridge::dialect::tensor;
use mlir_bridge::{Builder, ValueId, arguments, defining_op, operations};
use std::collections::HashMap;

/// The vectors of totals that are worked on together, so that no addition waits for the last.
const TILE_VECTORS: usize = 4;

/// One loop of the op.
struct Loop {
    size: usize,
    /// The elements that each operand moves by from one turn to the next. The output is the last.
    strides: Vec<usize>,
}

pub struct Contraction<'c, 'a> {
    op: OperationRef<'c, 'a>,
    body: BlockRef<'c, 'a>,
    /// The loops along the output's axes, but for the last, which is `innermost`.
    outer: Vec<Loop>,
    innermost: Loop,
    reducing: Vec<Loop>,
}

impl<'c: 'a, 'a> Contraction<'c, 'a> {
    pub fn of(op: OperationRef<'c, 'a>) -> Option<Self> {
        let body = op.first_region()?.first_block().filter(|&body| is_arithmetic_only(body))?;
        let has_shapes = op.operands().all(|operand| operand.r#type().is_shaped());
        let (count, axes) =
            loops_of_operands(op).filter(|_| has_shapes && op.result_count() == 1)?;
        let mut loops: Vec<_> =
            (0..count).map(|_| Some(Loop { size: 1, strides: vec![0; axes.len()] })).collect();
        for (index, (operand, axes)) in op.operands().zip(&axes).enumerate() {
            let shape = shaped(operand).shape;
            for (&axis, &size, stride) in itertools::izip!(axes, &shape, row_major_strides(&shape))
            {
                let found = loops[axis].as_mut()?;
                (found.size, found.strides[index]) = (size, stride);
            }
        }
        let mut outer: Vec<_> =
            axes.last()?.iter().map(|&axis| loops[axis].take()).collect::<Option<_>>()?;
        let innermost = outer.pop().unwrap_or(Loop { size: 1, strides: vec![0; axes.len()] });
        Some(Self { op, body, outer, innermost, reducing: loops.into_iter().flatten().collect() })
    }

    /// The op's region on one vector, or one number, of each operand.
    fn apply(
        &self,
        b: Builder<'c, 'a>,
        operands: Vec<Value<'c, 'a>>,
        lanes: usize,
    ) -> Value<'c, 'a> {
        let mut known: HashMap<ValueId, _> =
            arguments(self.body).map(Into::into).zip(operands).collect();
        let mut operands = Vec::new();
        for op in operations(self.body).filter(|&op| !results(op).into_iter().any(is_constant)) {
            let value = |x| {
                constant_attribute(x)
                    .map_or_else(|| known[&x.into()], |number| filled(b, number, lanes))
            };
            operands = op.operands().map(value).collect();
            if let Some(&result) = results(op).first() {
                let new =
                    b.at(op.location()).copy(op, &operands, &[in_lanes(result.r#type(), lanes)]);
                known.insert(result.into(), results(new)[0]);
            }
        }
        // The last op yields the new total.
        operands[0]
    }
}

/// Takes the places and the values of the last turn, and gives the values for the next.
type Turn<'f, 'c, 'a> =
    dyn Fn(Builder<'c, 'a>, &[Place<'c, 'a>], &[Value<'c, 'a>]) -> Vec<Value<'c, 'a>> + 'f;

/// Runs `body` at each turn of some nested loops, with the places moved there.
fn nest<'c: 'a, 'a>(
    b: Builder<'c, 'a>,
    loops: &[Loop],
    places: &[Place<'c, 'a>],
    carried: &[Value<'c, 'a>],
    body: &Turn<'_, 'c, 'a>,
) -> Vec<Value<'c, 'a>> {
    let Some((outermost, inner)) = loops.split_first() else { return body(b, places, carried) };
    b.fold(b.up_to(b.index(outermost.size)), carried, |b, counter, carried| {
        nest(b, inner, &outermost.moved(b, places, counter), carried, body)
    })
}

impl Loop {
    /// A place after those of the operands moves as the output's does.
    fn moved<'c: 'a, 'a>(
        &self,
        b: Builder<'c, 'a>,
        places: &[Place<'c, 'a>],
        counter: Value<'c, 'a>,
    ) -> Vec<Place<'c, 'a>> {
        let strides = self.strides.iter().chain(self.strides.last());
        places
            .iter()
            .zip(strides)
            .map(|(place, &stride)| place.from(b, b.times(counter, stride)))
            .collect()
    }
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    pub fn contraction(
        &self,
        b: Builder<'c, 'a>,
        frame: &Frame<'c, 'a>,
        contraction: &Contraction<'c, 'a>,
    ) {
        let Contraction { op, outer, innermost, reducing, .. } = contraction;
        let is_contiguous =
            innermost.size > 1 && innermost.strides.iter().all(|&stride| stride <= 1);
        let lanes = if is_contiguous { self.plan.machine.lanes } else { 1 };
        let mut signals: Vec<_> = op.operands().collect();
        let (inputs, result) = (signals.len() - 1, results(*op)[0]);
        let initial = std::mem::replace(&mut signals[inputs], result);
        let is_empty = defining_op::<tensor::EmptyOp>(initial).is_some();
        let start = if is_empty { Some(0.into()) } else { splat(initial) };
        signals.extend(start.is_none().then_some(initial));
        // A row need not end with a whole vector.
        let places = signals
            .into_iter()
            .map(|signal| Place { exact: true, ..self.stored(b, frame, signal) });

        nest(b, outer, &places.collect::<Vec<_>>(), &[], &|b, places, _| {
            Tile::cover(
                b,
                &Layout::plain(innermost.size, lanes),
                TILE_VECTORS,
                &[],
                |b, tile, _| {
                    let places = innermost.moved(b, places, tile.start);
                    let tile = Tile { start: b.index(0), ..tile };
                    let totals = match start {
                        Some(number) => {
                            vec![
                                b.constant(vector_type(b, shaped(result).element, lanes), number);
                                tile.vectors
                            ]
                        }
                        None => places[inputs + 1].load_tile(b, tile),
                    };
                    let totals =
                        nest(b, reducing, &places[..inputs], &totals, &|b, places, totals| {
                            let load = |(place, &stride): (&Place<'c, 'a>, &usize)| match stride {
                                1 => place.load_tile(b, tile),
                                _ => (0..tile.vectors)
                                    .map(|n| {
                                        broadcast(
                                            b,
                                            place.load(b, b.index(n * lanes * stride), 1),
                                            lanes,
                                        )
                                    })
                                    .collect(),
                            };
                            let loaded: Vec<_> =
                                places.iter().zip(&innermost.strides).map(load).collect();
                            let next = |(n, &total)| {
                                contraction.apply(
                                    b,
                                    loaded
                                        .iter()
                                        .map(|all: &Vec<_>| all[n])
                                        .chain([total])
                                        .collect(),
                                    lanes,
                                )
                            };
                            totals.iter().enumerate().map(next).collect()
                        });
                    places[inputs].store_tile(b, tile, &totals);
                    Vec::new()
                },
            )
        });
    }
}
