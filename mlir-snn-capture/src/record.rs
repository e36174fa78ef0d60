//! What the recorder tells of each call.

use crate::strides::{self, Stride};
use bytemuck::{Pod, pod_read_unaligned};
use std::fmt::{self, Display};

/// A tensor's type of element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "they are PyTorch's names")]
pub enum Dtype {
    Bool,
    Uint8,
    Int8,
    Int16,
    Int32,
    Int64,
    Float16,
    Bfloat16,
    Float32,
    Float64,
    /// Any other, such as a complex one. Its values read as NaN.
    Other,
}

impl Dtype {
    const NAMES: [(Self, &str); 10] = [
        (Self::Float32, "float32"),
        (Self::Bool, "bool"),
        (Self::Uint8, "uint8"),
        (Self::Int8, "int8"),
        (Self::Int16, "int16"),
        (Self::Int32, "int32"),
        (Self::Int64, "int64"),
        (Self::Float16, "float16"),
        (Self::Bfloat16, "bfloat16"),
        (Self::Float64, "float64"),
    ];

    /// The type that PyTorch calls `torch.NAME`.
    pub fn named(name: &str) -> Self {
        Self::NAMES.iter().find(|(_, known)| *known == name).map_or(Self::Other, |found| found.0)
    }

    pub(crate) fn name(self) -> &'static str {
        let found = Self::NAMES.iter().find(|(dtype, _)| *dtype == self);
        found.map_or("a complex or quantized type", |found| found.1)
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::Float16 | Self::Bfloat16 | Self::Float32 | Self::Float64)
    }
}

/// A view of a storage, as a PyTorch tensor is.
#[derive(Clone)]
pub struct Tensor<'m> {
    /// Names the storage. One that holds only constants gets a new number whenever it changes.
    pub storage: u64,
    /// The shape of the tensor that the storage was made for, with its axes in memory's order.
    pub storage_shape: Vec<usize>,
    /// All of the storage.
    pub memory: &'m [u8],
    /// The type of element.
    pub dtype: Dtype,
    /// The position of the first element.
    pub offset: usize,
    /// For each axis, its size and its stride.
    pub axes: Vec<Stride>,
}

impl Tensor<'_> {
    pub(crate) fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|&(size, _)| size).collect()
    }

    pub(crate) fn count(&self) -> usize {
        strides::count(&self.axes)
    }

    /// Its elements, row by row.
    pub(crate) fn values(&self) -> Vec<f32> {
        self.values_at(self.offset, &self.axes)
    }

    /// The elements of another view of its storage.
    pub(crate) fn values_at(&self, offset: usize, axes: &[Stride]) -> Vec<f32> {
        if let (Dtype::Float32, [(count, 1)]) = (self.dtype, &strides::merged(axes)[..]) {
            let bytes = size_of::<f32>();
            return bytemuck::pod_collect_to_vec(&self.memory[offset * bytes..][..count * bytes]);
        }
        match self.dtype {
            Dtype::Bool | Dtype::Uint8 => self.read::<u8>(offset, axes, f32::from),
            Dtype::Int8 => self.read::<i8>(offset, axes, f32::from),
            Dtype::Int16 => self.read::<i16>(offset, axes, f32::from),
            Dtype::Int32 => self.read(offset, axes, |x: i32| x as f32),
            Dtype::Int64 => self.read(offset, axes, |x: i64| x as f32),
            Dtype::Float16 => self.read(offset, axes, |x| half::f16::from_bits(x).into()),
            Dtype::Bfloat16 => self.read(offset, axes, |x| half::bf16::from_bits(x).into()),
            Dtype::Float32 => self.read(offset, axes, |x: f32| x),
            Dtype::Float64 => self.read(offset, axes, |x: f64| x as f32),
            Dtype::Other => vec![f32::NAN; strides::count(axes)],
        }
    }

    fn read<T: Pod>(&self, offset: usize, axes: &[Stride], real: impl Fn(T) -> f32) -> Vec<f32> {
        let bytes = |position: usize| &self.memory[position * size_of::<T>()..][..size_of::<T>()];
        strides::collect(offset, axes, |position| real(pod_read_unaligned(bytes(position))))
    }
}

/// An argument of a call.
#[derive(Clone)]
pub enum Argument<'m> {
    /// A tensor.
    Tensor(Tensor<'m>),
    /// A number or a bool.
    Number(f64),
    /// A string.
    Text(String),
    /// A list.
    List(Vec<Argument<'m>>),
    /// `None`, or something that has no effect on the values, such as a device.
    None,
}

impl<'m> Argument<'m> {
    /// The tensors in it.
    pub(crate) fn tensors(&self) -> Vec<&Tensor<'m>> {
        match self {
            Self::Tensor(tensor) => vec![tensor],
            Self::List(items) => items.iter().flat_map(Self::tensors).collect(),
            _ => Vec::new(),
        }
    }

    fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }
}

/// Repeats a call that only moves elements, on their positions, and gives its result row by row.
///
/// The tensors among the named arguments are replaced by ones that count up from the given number,
/// each going on from the one before.
pub type Positions<'m> = &'m dyn Fn(&[&str], f64) -> Option<Vec<f64>>;

/// One call of an `aten` op, which has just been made.
pub struct Call<'m> {
    /// The op, without its overload and without the `_` of the form that works in place.
    pub name: &'m str,
    /// The arguments that were given, in the schema's order and with its names. They hold the
    /// values from before the call, unless those depend on the input.
    pub arguments: Vec<(&'m str, Argument<'m>)>,
    /// The tensors that it returned or wrote to.
    pub results: Vec<Tensor<'m>>,
    /// The index of its [`Site`].
    pub site: usize,
    /// It draws random numbers.
    pub is_random: bool,
    /// It gives Python a number, or a tensor whose shape depends on values.
    pub reveals_values: bool,
    /// Tells where it moves each element.
    pub positions: Positions<'m>,
}

impl<'m> Call<'m> {
    /// The argument of this name, unless it was left out or is `None`.
    pub(crate) fn get(&self, name: &str) -> Option<&Argument<'m>> {
        let found = self.arguments.iter().find(|(known, _)| *known == name);
        found.map(|(_, argument)| argument).filter(|argument| !matches!(argument, Argument::None))
    }

    pub(crate) fn number(&self, name: &str) -> Option<f64> {
        self.get(name)?.number()
    }

    pub(crate) fn flag(&self, name: &str) -> Option<bool> {
        self.number(name).map(|number| number != 0.0)
    }

    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        if let Argument::Text(text) = self.get(name)? { Some(text) } else { None }
    }

    /// A list of integers, or one integer. It is empty if it was left out.
    pub(crate) fn integers(&self, name: &str) -> Vec<i64> {
        let items = match self.get(name) {
            Some(Argument::List(items)) => &items[..],
            other => other.map_or(&[][..], std::slice::from_ref),
        };
        items.iter().filter_map(Argument::number).map(|number| number as i64).collect()
    }

    /// The axes that an argument names, counted from the front.
    pub(crate) fn axes(&self, name: &str, rank: usize) -> Vec<usize> {
        let from_front = |axis: i64| axis.rem_euclid(rank.max(1) as i64) as usize;
        self.integers(name).into_iter().map(from_front).collect()
    }

    /// A setting with a number for each of `count` axes, which may be given once for all.
    pub(crate) fn per_axis(&self, name: &str, count: usize) -> Option<Vec<usize>> {
        let given = self.integers(name);
        let all = given.iter().cycle().take(count).map(|&number| number as usize);
        (!given.is_empty()).then(|| all.collect())
    }

    pub(crate) fn tensors(&self) -> impl Iterator<Item = &Tensor<'m>> {
        self.arguments.iter().flat_map(|(_, argument)| argument.tensors())
    }
}

/// A place in the source that makes calls.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Site {
    /// The user's file.
    pub file: String,
    /// The line in it.
    pub line: usize,
    /// `FILE:LINE` in the library that the user's line called, if that made the call.
    pub library: Option<String>,
    /// The name of the innermost module that was running.
    pub module: Option<String>,
}

impl Display for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)?;
        let module = self.module.as_ref().map(|name| format!("module '{name}'"));
        let within = itertools::join(module.iter().chain(&self.library), ", ");
        if within.is_empty() { Ok(()) } else { write!(formatter, " (in {within})") }
    }
}
