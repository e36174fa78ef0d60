//! Values that do not depend on the input.

use crate::strides::{self, Stride};
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

/// PyTorch's vector loops and their scalar tails may round the same function differently, so equal
/// numbers in two samples can come out this far apart, relative to their size.
const ROUNDING: f32 = 2.0 * f32::EPSILON;

/// An endless row of numbers: each of `values` `repeat` times, over and over. So a parameter for
/// each channel takes no more room than PyTorch gives it.
#[derive(Clone)]
pub struct Constant {
    values: Arc<Vec<f32>>,
    repeat: usize,
    digest: u64,
}

impl Constant {
    pub fn new(values: Vec<f32>) -> Self {
        Self::repeating(values, 1)
    }

    pub fn splat(value: f32) -> Self {
        Self::new(vec![value])
    }

    fn repeating(mut values: Vec<f32>, mut repeat: usize) -> Self {
        if values.iter().all(|&value| value == values[0] || value.to_bits() == values[0].to_bits())
        {
            // Adding 0 makes the two zeros one.
            (values, repeat) = (vec![values.first().map_or(0.0, |value| value + 0.0)], 1);
        }
        let bytes: &[u8] = bytemuck::cast_slice(&values);
        let digest = foldhash::fast::FixedState::default().hash_one((bytes, repeat));
        Self { values: values.into(), repeat, digest }
    }

    /// The one number that it holds, if it holds only one.
    pub fn uniform(&self) -> Option<f32> {
        (self.values.len() == 1).then(|| self.values[0])
    }

    pub fn at(&self, index: usize) -> f32 {
        match self.values.get(index) {
            Some(&value) if self.repeat == 1 => value,
            _ => self.values[index / self.repeat % self.values.len()],
        }
    }

    pub fn iter(&self, count: usize) -> impl Iterator<Item = f32> {
        let runs = self.values.iter().cycle();
        runs.flat_map(|&value| std::iter::repeat_n(value, self.repeat)).take(count)
    }

    pub fn to_vec(&self, count: usize) -> Vec<f32> {
        if self.values.len() == count && self.repeat == 1 {
            return self.values.to_vec();
        }
        self.iter(count).collect()
    }

    pub fn strided(&self, offset: usize, axes: &[Stride]) -> Self {
        if self.uniform().is_some() {
            return self.clone();
        }
        let moves = |&(_, stride): &Stride| stride != 0;
        let first = axes.iter().position(moves).unwrap_or(0);
        let end = axes.iter().rposition(moves).map_or(0, |last| last + 1);
        let values = strides::collect(offset, &axes[first..end], |index| self.at(index));
        Self::repeating(values, strides::count(&axes[end..]))
    }

    /// Applies a function to the first `count` numbers of each operand.
    pub fn combine(
        operands: &[&Self],
        count: usize,
        function: impl Fn(&[f32]) -> Option<f32>,
    ) -> Option<Self> {
        let mut varying = operands.iter().filter(|operand| operand.uniform().is_none());
        let form = |constant: &&Self| (constant.values.len(), constant.repeat);
        let (length, repeat) = match varying.next().map(form) {
            None => (1, 1),
            Some(first) if varying.all(|other| form(other) == first) => first,
            Some(_) => (count, 1),
        };
        let mut numbers = vec![0.0; operands.len()];
        let element = |index: usize| {
            numbers
                .iter_mut()
                .zip(operands)
                .for_each(|(number, all)| *number = all.at(index * repeat));
            function(&numbers)
        };
        Some(Self::repeating((0..length).map(element).collect::<Option<_>>()?, repeat))
    }

    /// Whether the first `count` numbers are the same as the other's, but for rounding.
    pub fn is_near(&self, other: &Self, count: usize) -> bool {
        let is_near =
            |(a, b): (f32, f32)| a == b || (a - b).abs() <= ROUNDING * a.abs().min(b.abs());
        self == other || self.iter(count).zip(other.iter(count)).all(is_near)
    }
}

impl PartialEq for Constant {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] =
            [self, other].map(|all| bytemuck::cast_slice::<_, u32>(&all.values[..]));
        (self.digest, self.repeat) == (other.digest, other.repeat)
            && (Arc::ptr_eq(&self.values, &other.values) || ours == theirs)
    }
}

impl Eq for Constant {}

impl Hash for Constant {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.digest.hash(hasher);
    }
}
