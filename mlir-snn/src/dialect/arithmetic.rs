//! Arithmetic that picks its ops from the operands: float, integer or index; scalar, vector or tensor.

use melior::ir::r#type::IntegerType;
use melior::ir::{Type, TypeLike, Value, ValueLike};
use mlir_bridge::dialect::arith::{self, CmpFPredicate, CmpIPredicate};
use mlir_bridge::{Builder, Element, Number, Shaped};
use std::cmp::Ordering;

/// The element type of a value that is not an index.
pub fn element_of(value: Value) -> Element {
    Element::of(value.r#type()).expect("the value is a number or a vector of them")
}

fn is_float(value: Value) -> bool {
    Element::of(value.r#type()).is_some_and(Element::is_float)
}

macro_rules! binary {
    ($name:ident: $float:ident, $integer:ident) => {
        #[doc = concat!("`arith.", stringify!($float), "` or `arith.", stringify!($integer), "`.")]
        fn $name(self, x: Value<'c, 'a>, y: Value<'c, 'a>) -> Value<'c, 'a> {
            let b = self.builder();
            if is_float(x) { b.value(arith::$float(x, y)) } else { b.value(arith::$integer(x, y)) }
        }
    };
}

macro_rules! comparison {
    ($name:ident: $float:ident, $integer:ident) => {
        #[doc = concat!("The comparison `", stringify!($float), "` or `", stringify!($integer), "`.")]
        fn $name(self, x: Value<'c, 'a>, y: Value<'c, 'a>) -> Value<'c, 'a> {
            match is_float(x) {
                true => self.builder().value(arith::cmpf(x, y, CmpFPredicate::$float)),
                false => self.builder().value(arith::cmpi(x, y, CmpIPredicate::$integer)),
            }
        }
    };
}

/// Short ways to write `arith` ops with a [`Builder`]. Integers are signed throughout.
pub trait Arithmetic<'c: 'a, 'a>: Copy {
    /// Where the ops go.
    fn builder(self) -> Builder<'c, 'a>;

    binary!(add: addf, addi);
    binary!(sub: subf, subi);
    binary!(mul: mulf, muli);
    binary!(div: divf, divsi);
    comparison!(above: Ogt, Sgt);
    comparison!(at_or_above: Oge, Sge);
    comparison!(differs: Une, Ne);

    /// A constant of the same type as `value`.
    fn like(self, value: Value<'c, 'a>, number: impl Into<Number>) -> Value<'c, 'a> {
        self.builder().constant(value.r#type(), number)
    }

    /// `index + offset`.
    fn plus(self, index: Value<'c, 'a>, offset: usize) -> Value<'c, 'a> {
        if offset == 0 { index } else { self.add(index, self.like(index, offset as i64)) }
    }

    /// `index * factor`.
    fn times(self, index: Value<'c, 'a>, factor: usize) -> Value<'c, 'a> {
        if factor == 1 { index } else { self.mul(index, self.like(index, factor as i64)) }
    }

    /// Adds from left to right.
    fn sum(self, terms: &[Value<'c, 'a>]) -> Value<'c, 'a> {
        terms[1..].iter().fold(terms[0], |total, &term| self.add(total, term))
    }

    /// `yes` where the mask is set, and `no` elsewhere.
    fn select(self, mask: Value<'c, 'a>, yes: Value<'c, 'a>, no: Value<'c, 'a>) -> Value<'c, 'a> {
        self.builder().value(arith::select(mask, yes, no))
    }

    /// `x` where the mask is set, and 0 elsewhere.
    fn only(self, mask: Value<'c, 'a>, x: Value<'c, 'a>) -> Value<'c, 'a> {
        self.select(mask, x, self.like(x, 0))
    }

    /// The mask of the elements that are not 0.
    fn nonzero(self, x: Value<'c, 'a>) -> Value<'c, 'a> {
        self.differs(x, self.like(x, 0))
    }

    /// The larger, or `floor` if `x` is NaN.
    fn at_least(self, x: Value<'c, 'a>, floor: Value<'c, 'a>) -> Value<'c, 'a> {
        self.select(self.above(x, floor), x, floor)
    }

    /// The smaller, or `ceiling` if `x` is NaN.
    fn at_most(self, x: Value<'c, 'a>, ceiling: Value<'c, 'a>) -> Value<'c, 'a> {
        self.select(self.above(ceiling, x), x, ceiling)
    }

    /// The nearest value within the range.
    fn clamp(self, x: Value<'c, 'a>, range: std::ops::RangeInclusive<i64>) -> Value<'c, 'a> {
        self.at_most(self.at_least(x, self.like(x, *range.start())), self.like(x, *range.end()))
    }

    /// The type that has `value`'s shape, if any, and this element.
    fn retyped(self, value: Value<'c, 'a>, element: Element) -> Type<'c> {
        let (context, r#type) = (self.builder().context(), value.r#type());
        match Shaped::of(r#type) {
            Some(shaped) if r#type.is_tensor() => Shaped { element, ..shaped }.tensor(context),
            Some(shaped) => Shaped { element, ..shaped }.vector(context),
            None => element.r#type(context),
        }
    }

    /// Converts as C does: integers wrap, and floats are truncated and must fit.
    fn cast(self, x: Value<'c, 'a>, to: Element) -> Value<'c, 'a> {
        let (b, from, r#type) = (self.builder(), element_of(x), self.retyped(x, to));
        match (from.is_float(), to.is_float(), to.bits().cmp(&from.bits())) {
            _ if from == to => x,
            (true, true, Ordering::Greater) => b.value(arith::extf(r#type, x)),
            (true, true, Ordering::Less) => b.value(arith::truncf(r#type, x)),
            (true, true, Ordering::Equal) => self.cast(self.cast(x, Element::F32), to),
            (true, false, _) => b.value(arith::fptosi(r#type, x)),
            (false, true, _) => b.value(arith::sitofp(r#type, x)),
            (false, false, Ordering::Greater) => b.value(arith::extsi(r#type, x)),
            (false, false, _) => b.value(arith::trunci(r#type, x)),
        }
    }

    /// An integer that is not negative, as an index.
    fn to_index(self, x: Value<'c, 'a>) -> Value<'c, 'a> {
        let b = self.builder();
        b.value(arith::index_castui(Type::index(b.context()), x))
    }

    /// An index as an i32.
    fn to_i32(self, index: Value<'c, 'a>) -> Value<'c, 'a> {
        let b = self.builder();
        b.value(arith::index_castui(IntegerType::new(b.context(), 32).into(), index))
    }

    /// The bounds of a loop from 0 in steps of 1.
    fn up_to(self, end: Value<'c, 'a>) -> [Value<'c, 'a>; 3] {
        [self.builder().index(0), end, self.builder().index(1)]
    }
}

impl<'c: 'a, 'a> Arithmetic<'c, 'a> for Builder<'c, 'a> {
    fn builder(self) -> Self {
        self
    }
}
