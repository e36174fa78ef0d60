//! What a node computes. A value is a flat row of `f32`s, and an op that needs axes states them.
//! True and false are 1 and 0.

use super::Constant;
use crate::strides::{self, Stride};
use std::sync::Arc;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Op {
    /// A frame of the input.
    Input,
    /// Its operand, which is the same at every step, as one step uses it.
    Tick,
    /// Its operand, as the result for one step.
    Output,
    Constant(Constant),
    /// Only in a network: its operand as it was some steps ago. It lists its own value for each of
    /// the first steps, which have no such past.
    Past(Vec<Constant>),
    Unary(Unary),
    Binary(Binary),
    /// The second operand where the first is not 0, and elsewhere the third.
    Select,
    /// A slice, a transpose or a broadcast.
    Strided {
        offset: usize,
        axes: Vec<Stride>,
    },
    Gather(Arc<[u32]>),
    /// Cuts each operand into this many rows, and joins them row by row.
    Concat {
        rows: usize,
    },
    /// Its operands are rows of `inputs` numbers, the weights, and perhaps a bias.
    Linear {
        inputs: usize,
    },
    /// Its operands are the feature map, the weights, and perhaps a bias.
    Convolution {
        window: Window,
        groups: usize,
    },
    Pool(Pool, Window),
    Reduce {
        kind: Reduction,
        shape: Vec<usize>,
        axes: Vec<usize>,
    },
    Softmax {
        shape: Vec<usize>,
        axis: usize,
    },
    MatMul {
        batch: usize,
        depth: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Unary {
    Neg,
    Abs,
    Exp,
    Expm1,
    Log,
    Log1p,
    Sqrt,
    Tanh,
    Sin,
    Cos,
    Atan,
    Erf,
    Floor,
    Ceil,
    Round,
    Trunc,
    Sign,
    Not,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Pow,
    Max,
    Min,
    /// What is left after a division that rounds down.
    Remainder,
    Above,
    AtLeast,
    Below,
    AtMost,
    Equal,
    Unequal,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pool {
    Sum,
    Mean,
    Max,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// Combines the elements with `Add`, `Mul`, `Max` or `Min`.
    Fold(Binary),
    /// The index of the first of the largest elements along one axis.
    ArgMax,
}

/// A window that slides over a feature map.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Window {
    pub channels: usize,
    pub axes: Vec<Slide>,
}

/// How a window slides along one axis.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slide {
    pub length: usize,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    pub padding: usize,
    pub padding_end: usize,
}

impl Slide {
    /// A window that leaves the axis as it is.
    pub fn still(length: usize) -> Self {
        Self { length, kernel: 1, stride: 1, dilation: 1, padding: 0, padding_end: 0 }
    }

    pub fn span(&self) -> usize {
        (self.kernel - 1) * self.dilation + 1
    }

    pub fn outputs(&self) -> usize {
        (self.padding + self.length + self.padding_end - self.span()) / self.stride + 1
    }

    /// The element under one tap of one window, unless that is padding.
    pub fn source(&self, output: usize, tap: usize) -> Option<usize> {
        let index = (output * self.stride + tap * self.dilation).checked_sub(self.padding);
        index.filter(|&index| index < self.length)
    }
}

impl Window {
    pub fn each(&self, field: impl Fn(&Slide) -> usize) -> Vec<usize> {
        self.axes.iter().map(field).collect()
    }

    pub fn input_shape(&self) -> Vec<usize> {
        [vec![self.channels], self.each(|axis| axis.length)].concat()
    }

    pub fn output_shape(&self, channels: usize) -> Vec<usize> {
        [vec![channels], self.each(Slide::outputs)].concat()
    }

    pub fn taps(&self) -> usize {
        self.axes.iter().map(|axis| axis.kernel).product()
    }
}

impl Unary {
    fn apply(self, x: f32) -> Option<f32> {
        Some(match self {
            Self::Neg => -x,
            Self::Abs => x.abs(),
            Self::Exp => x.exp(),
            Self::Expm1 => x.exp_m1(),
            Self::Log => x.ln(),
            Self::Log1p => x.ln_1p(),
            Self::Sqrt => x.sqrt(),
            Self::Tanh => x.tanh(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Atan => x.atan(),
            Self::Erf => return None,
            Self::Floor => x.floor(),
            Self::Ceil => x.ceil(),
            Self::Round => x.round_ties_even(),
            Self::Trunc => x.trunc(),
            Self::Sign => f32::from(x > 0.0) - f32::from(x < 0.0),
            Self::Not => f32::from(x == 0.0),
        })
    }
}

impl Binary {
    pub fn apply(self, x: f32, y: f32) -> f32 {
        match self {
            Self::Add => x + y,
            Self::Sub => x - y,
            Self::Mul => x * y,
            Self::Div => x / y,
            Self::Pow => x.powf(y),
            Self::Max => x.max(y),
            Self::Min => x.min(y),
            Self::Remainder => x - (x / y).floor() * y,
            Self::Above => f32::from(x > y),
            Self::AtLeast => f32::from(x >= y),
            Self::Below => f32::from(x < y),
            Self::AtMost => f32::from(x <= y),
            Self::Equal => f32::from(x == y),
            Self::Unequal => f32::from(x != y),
            Self::And => f32::from(x != 0.0 && y != 0.0),
            Self::Or => f32::from(x != 0.0 || y != 0.0),
            Self::Xor => f32::from((x != 0.0) != (y != 0.0)),
        }
    }

    pub fn is_comparison(self) -> bool {
        use Binary::*;
        matches!(self, Above | AtLeast | Below | AtMost | Equal | Unequal)
    }

    pub fn commutes(self) -> bool {
        use Binary::*;
        matches!(self, Add | Mul | Max | Min | Equal | Unequal | And | Or | Xor)
    }

    /// The number which, as the operand on this side, leaves the other operand as it is. For the
    /// logical ops that holds if the other is 0 or 1, as it always is.
    pub fn identity(self, side: usize) -> Option<f32> {
        match (self, side) {
            (Self::Add | Self::Or | Self::Xor, _) | (Self::Sub, 1) => Some(0.0),
            (Self::Mul | Self::And, _) | (Self::Div | Self::Pow, 1) => Some(1.0),
            (Self::Max, _) => Some(f32::NEG_INFINITY),
            (Self::Min, _) => Some(f32::INFINITY),
            _ => None,
        }
    }
}

impl Op {
    pub fn constant(&self) -> Option<&Constant> {
        if let Self::Constant(constant) = self { Some(constant) } else { None }
    }

    pub fn is_elementwise(&self) -> bool {
        matches!(self, Self::Unary(_) | Self::Binary(_) | Self::Select)
    }

    pub fn is_synapse(&self) -> bool {
        matches!(self, Self::Linear { .. } | Self::Convolution { .. })
    }

    /// Whether its result is always true or false.
    pub fn is_logical(&self) -> bool {
        matches!(
            self,
            Self::Unary(Unary::Not) | Self::Binary(Binary::And | Binary::Or | Binary::Xor)
        ) || matches!(self, Self::Binary(op) if op.is_comparison())
    }

    /// Whether the least change in an operand can make a large one in its result.
    pub fn jumps(&self) -> bool {
        use Unary::{Ceil, Floor, Round, Sign, Trunc};
        match self {
            Self::Unary(op) => matches!(op, Floor | Ceil | Round | Trunc | Sign),
            Self::Binary(op) => op.is_comparison() || *op == Binary::Remainder,
            other => matches!(other, Self::Reduce { kind: Reduction::ArgMax, .. }),
        }
    }

    /// One element of an elementwise op.
    pub fn apply(&self, operands: &[f32]) -> Option<f32> {
        match (self, operands) {
            (Self::Unary(op), &[x]) => op.apply(x),
            (Self::Binary(op), &[x, y]) => Some(op.apply(x, y)),
            (Self::Select, &[condition, yes, no]) => Some(if condition != 0.0 { yes } else { no }),
            _ => None,
        }
    }

    /// For an op that only moves the elements of one operand, where each comes from.
    pub fn sources(&self) -> Option<Vec<u32>> {
        match self {
            Self::Strided { offset, axes } => Some(strides::collect(*offset, axes, |at| at as u32)),
            Self::Gather(indices) => Some(indices.to_vec()),
            _ => None,
        }
    }

    /// Its result on constants, each with its number of elements, where that is cheap to find.
    pub fn fold(&self, operands: &[(&Constant, usize)], count: usize) -> Option<Constant> {
        match self {
            Self::Strided { offset, axes } => Some(operands[0].0.strided(*offset, axes)),
            Self::Gather(indices) => Some(Constant::new(
                indices.iter().map(|&at| operands[0].0.at(at as usize)).collect(),
            )),
            Self::Concat { rows } => {
                let row = |row: usize| {
                    operands.iter().flat_map(move |&(part, count)| {
                        (0..count / rows).map(move |column| part.at(row * (count / rows) + column))
                    })
                };
                Some(Constant::new((0..*rows).flat_map(row).collect()))
            }
            _ if self.is_elementwise() => {
                let constants: Vec<_> = operands.iter().map(|operand| operand.0).collect();
                Constant::combine(&constants, count, |numbers| self.apply(numbers))
            }
            _ => None,
        }
    }
}
