//! Reasoning about arithmetic that is linear between its comparisons.
//!
//! A *form* is a weighted sum of one neuron's variables. A *case* settles the sign of each form that
//! is compared, so within it every value is a form. Two computations are equal if they give the same
//! forms in every case.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::ops::{Add, Mul, Range, RangeInclusive, Sub};

/// The variables. `ONE` makes the constant term.
pub const ONE: usize = 0;
pub const VOLTAGE: usize = 1;
pub const CURRENT: usize = 2;
pub const INPUTS: Range<usize> = 3..9;
/// The whole part of some form, where that form is above 0, and where it is below.
pub const COUNT: usize = INPUTS.end;
pub const NEGATIVE_COUNT: usize = COUNT + 1;
const VARIABLES: usize = NEGATIVE_COUNT + 1;

/// Terms cancel if they are this close, as a share of their size. It allows for the rounding of our
/// own `f64`s, and is far too little to join two `f32`s.
const ROUNDING: f64 = 1e-11;

/// Arithmetic with more cases than this is no named neuron.
const MOST_CASES: usize = 1000;

/// The weight of each variable.
#[derive(Clone, Copy, PartialEq)]
pub struct Form(pub [f64; VARIABLES]);

impl Form {
    pub const ZERO: Self = Self([0.0; VARIABLES]);

    pub fn variable(index: usize) -> Self {
        Self(std::array::from_fn(|other| f64::from(other == index)))
    }

    pub fn number(value: impl Into<f64>) -> Self {
        let mut form = Self::ZERO;
        form.0[ONE] = value.into();
        form
    }

    /// The last variable that it depends on.
    pub fn pivot(self) -> Option<usize> {
        self.0.iter().rposition(|&weight| weight != 0.0).filter(|&index| index != ONE)
    }

    pub fn as_number(self) -> Option<f64> {
        self.pivot().is_none().then_some(self.0[ONE])
    }

    /// The `level` for which this form is a multiple of `other - level`, if there is one.
    pub fn level_of(self, other: Self) -> Option<f64> {
        let pivot = self.pivot().filter(|&pivot| other.0[pivot] != 0.0)?;
        (other - self * (other.0[pivot] / self.0[pivot])).as_number()
    }
}

impl Add for Form {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        for (x, y) in self.0.iter_mut().zip(other.0) {
            let cancels = (*x + y).abs() < ROUNDING * y.abs();
            *x = if cancels { 0.0 } else { *x + y };
        }
        self
    }
}

impl Sub for Form {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Form {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(self.0.map(|weight| if weight == 0.0 { 0.0 } else { weight * factor }))
    }
}

/// One way for all comparisons to turn out.
#[derive(Default)]
pub struct Case {
    /// The signs that forms may have. Each form's pivot has the weight 1.
    pub facts: Vec<(Form, RangeInclusive<Ordering>)>,
    /// The forms that are 0, each free of the pivots of those before it.
    zeros: Vec<Form>,
    /// What [`COUNT`] or [`NEGATIVE_COUNT`] is the whole part of.
    pub counted: Option<Form>,
    /// For each sign that was open, the one that this case takes, and the last that another will.
    choices: Vec<[Ordering; 2]>,
    chosen: usize,
}

/// Calls `visit` in each case that it leads to, until it fails.
pub fn in_every_case(mut visit: impl FnMut(&mut Case) -> Option<()>) -> Option<()> {
    let mut choices = Vec::new();
    for _ in 0..MOST_CASES {
        let mut case = Case { choices, ..Case::default() };
        case.assume(Form::variable(COUNT), Equal..=Greater);
        case.assume(Form::variable(NEGATIVE_COUNT), Less..=Equal);
        visit(&mut case)?;
        choices = case.choices;
        while choices.pop_if(|[taken, last]| taken == last).is_some() {}
        let Some([taken, _]) = choices.last_mut() else { return Some(()) };
        *taken = if *taken == Less { Equal } else { Greater };
    }
    None
}

impl Case {
    /// Rules out the other signs of a form whose pivot has the weight 1.
    pub fn assume(&mut self, form: Form, signs: RangeInclusive<Ordering>) {
        self.facts.push((form, signs));
    }

    /// How `x` compares with `y` in this case.
    pub fn compare(&mut self, x: Form, y: Form) -> Ordering {
        let known = self.possible_signs(x - y);
        if known.start() == known.end() {
            return *known.start();
        }
        let form = self.simplified(x - y);
        let signs = self.possible_signs(form);
        let Some(pivot) = form.pivot().filter(|_| signs.start() < signs.end()) else {
            return *signs.start();
        };
        if self.chosen == self.choices.len() {
            self.choices.push([*signs.start(), *signs.end()]);
        }
        let [sign, _] = self.choices[self.chosen];
        self.chosen += 1;

        let (unit, own) = (form * form.0[pivot].recip(), times(sign, form.0[pivot]));
        self.assume(unit, own..=own);
        self.zeros.extend((sign == Equal).then_some(unit));
        sign
    }

    pub fn are_equal(&self, x: Form, y: Form) -> bool {
        self.simplified(x - y) == Form::ZERO
    }

    pub fn larger(&mut self, x: Form, y: Form) -> Form {
        if self.compare(x, y) == Greater { x } else { y }
    }

    pub fn smaller(&mut self, x: Form, y: Form) -> Form {
        if self.compare(x, y) == Less { x } else { y }
    }

    /// The whole part of a form that is not constant. A case can have that of one form only.
    ///
    /// Below 0 it may be rounded either way, so there it is given only once.
    pub fn whole_part(&mut self, x: Form) -> Option<Form> {
        let earlier = self.counted.replace(x);
        if earlier.is_some_and(|earlier| earlier - x != Form::ZERO) {
            self.counted = earlier;
            return None;
        }
        match self.compare(x, Form::ZERO) {
            Less => earlier.is_none().then(|| Form::variable(NEGATIVE_COUNT)),
            Equal => Some(Form::ZERO),
            Greater => Some(Form::variable(COUNT)),
        }
    }

    fn simplified(&self, form: Form) -> Form {
        let without =
            |form: Form, &zero: &Form| form - zero * zero.pivot().map_or(0.0, |x| form.0[x]);
        self.zeros.iter().fold(form, without)
    }

    /// It goes by the facts about forms that differ from this one by a factor and a constant.
    fn possible_signs(&self, form: Form) -> RangeInclusive<Ordering> {
        let Some(pivot) = form.pivot() else {
            let sign = times(Greater, form.0[ONE]);
            return sign..=sign;
        };
        let unit = form * form.0[pivot].recip();
        let (mut least, mut most) = (Less, Greater);
        for (known, signs) in &self.facts {
            match (unit - *known).as_number().map(|excess| times(Greater, excess)) {
                Some(Equal) => (least, most) = (least.max(*signs.start()), most.min(*signs.end())),
                Some(Greater) if *signs.start() >= Equal => least = Greater,
                Some(Less) if *signs.end() <= Equal => most = Less,
                _ => {}
            }
        }
        let ends = [least, most].map(|sign| times(sign, form.0[pivot]));
        ends[0].min(ends[1])..=ends[0].max(ends[1])
    }
}

/// The sign of a product.
fn times(sign: Ordering, factor: f64) -> Ordering {
    match factor.partial_cmp(&0.0) {
        Some(Greater) => sign,
        Some(Less) => sign.reverse(),
        _ => Equal,
    }
}
