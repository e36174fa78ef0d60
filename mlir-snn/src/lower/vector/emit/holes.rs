//! Keeps the holes of a layout from overflowing.
//!
//! Holes are computed along with the elements, but from other values: mostly 0. A formula that is
//! tame for every element may blow up there, and the CPU's overflow flag would then fail a good run.

use super::emitter::Emitter;
use super::place::Tile;
use super::plan::{Home, Plan};
use crate::dialect::arithmetic::{Arithmetic, element_of};
use crate::dialect::constants::{is_constant, splat};
use crate::lower::vector::layout::Layout;
use melior::ir::operation::OperationLike;
use melior::ir::{OperationRef, Value, ValueLike};
use mlir_bridge::dialect::{arith, math};
use mlir_bridge::{Builder, Constant, Element, Shaped, View};

impl Plan<'_, '_> {
    /// If the op can make a huge number of moderate ones, or make a state grow at every step: the
    /// operand to clear the holes of. The leaky neurons have no such op, and so pay nothing.
    pub fn operand_to_clear(&self, op: OperationRef) -> Option<usize> {
        use math::Op::{Cosh, Exp, Exp2, ExpM1, FPowI, Fma, PowF, Sinh};
        let operands: Vec<_> = op.operands().collect();
        let is_state = |value: Value| matches!(self.home(value), Some(Home::State(_)));
        let amplifies = |signal: Value, factor: Value| match splat(factor) {
            Some(factor) => factor.to_f64().abs() > 1.0 && is_state(signal),
            None => !is_constant(signal) && !is_constant(factor),
        };
        match (arith::Op::cast(op), math::Op::cast(op)) {
            (Some(arith::Op::MulF(_)), _) | (_, Some(Fma(_))) => {
                (0..2).find(|&index| amplifies(operands[index], operands[1 - index]))
            }
            (Some(arith::Op::DivF(_)), _) => (!is_constant(operands[1])).then_some(0),
            (Some(arith::Op::TruncF(_)), _)
            | (_, Some(Cosh(_) | Exp(_) | Exp2(_) | ExpM1(_) | FPowI(_) | PowF(_) | Sinh(_))) => {
                Some(0)
            }
            _ => None,
        }
    }
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    /// A vector of floats with 0 in its holes. LLVM would drop a select whose result no stored lane
    /// depends on, so this masks the bits with a table that it cannot see into.
    pub fn clear_operand(
        &self,
        b: Builder<'c, 'a>,
        layout: &Layout,
        vector: Tile<'c, 'a>,
        value: Value<'c, 'a>,
    ) -> Value<'c, 'a> {
        let count = layout.count();
        if layout.extent == count && vector.last_lanes == vector.lanes {
            return value;
        }
        let table = self.constant(b, format!("snn_kept_{}", self.layout_number(layout)), || {
            layout
                .arrange(&Constant::from_vec(Shaped::new(Element::I8, &[count]), vec![-1i8; count]))
        });
        let integer = match element_of(value).bits() {
            16 => Element::I16,
            32 => Element::I32,
            _ => Element::I64,
        };
        let bits = b.value(arith::bitcast(b.retyped(value, integer), value));
        let kept = b.value(arith::andi(bits, b.cast(table.load_tile(b, vector)[0], integer)));
        b.value(arith::bitcast(value.r#type(), kept))
    }
}
