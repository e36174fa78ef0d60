//! New arrays for a call's results.

use super::PerAxis;
use mlir_snn::call::Axes;
use ndarray::ArrayViewMut5;
use numpy::{Element, PY_ARRAY_API, PyArrayDescrMethods, PyArrayDyn, PyArrayMethods};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

/// An array that Python has not seen yet.
pub struct Output<'py>(Bound<'py, PyArrayDyn<f32>>);

impl<'py> Output<'py> {
    /// Unlike `PyArray::zeros`, this raises `MemoryError` where that panics.
    pub fn zeros(py: Python<'py>, shape: &[usize]) -> PyResult<Self> {
        let sizes = shape.iter().map(|&size| isize::try_from(size));
        let mut sizes =
            sizes.collect::<Result<PerAxis<_>, _>>().map_err(|_| PyMemoryError::new_err(()))?;
        let dtype = f32::get_dtype(py).into_dtype_ptr();
        // SAFETY: NumPy takes over `dtype`, and gives a new array of it, or null with an exception.
        unsafe {
            let array =
                PY_ARRAY_API.PyArray_Zeros(py, sizes.len() as _, sizes.as_mut_ptr(), dtype, 0);
            Ok(Self(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked()))
        }
    }

    /// An array for frames of this shape, with its samples and its steps where `axes` has them.
    pub fn for_batch(
        py: Python<'py>,
        frame: &[usize],
        axes: Axes,
        [samples, steps]: [usize; 2],
    ) -> PyResult<Self> {
        let mut frame = frame.iter().copied();
        let rank = frame.len() + 1 + usize::from(axes.time_axis.is_some());
        let size = |axis| match axis {
            _ if axis == axes.batch_axis => Some(samples),
            _ if Some(axis) == axes.time_axis => Some(steps),
            _ => frame.next(),
        };
        Self::zeros(py, &(0..rank).filter_map(size).collect::<PerAxis<_>>())
    }

    pub fn values(&mut self) -> &mut [f32] {
        // SAFETY: nothing else refers to the array until `finish`.
        unsafe { self.0.as_slice_mut() }.expect("a new array is contiguous")
    }

    /// The array as `[samples, steps, a, b, c]`, with one step if it has no axis for them.
    ///
    /// `a`, `b` and `c` are the frame's axes before, between and after those two.
    pub fn by_sample(&mut self, axes: Axes) -> ArrayViewMut5<'_, f32> {
        let mut shape = PerAxis::from_slice(numpy::PyUntypedArrayMethods::shape(&self.0));
        let batch = axes.batch_axis;
        let time = axes.time_axis.unwrap_or_else(|| {
            shape.insert(batch + 1, 1);
            batch + 1
        });
        let (first, second) = (batch.min(time), batch.max(time));
        let [a, b, c] = [&shape[..first], &shape[first + 1..second], &shape[second + 1..]]
            .map(|sizes| sizes.iter().product());
        let view = ArrayViewMut5::from_shape([a, shape[first], b, shape[second], c], self.values());
        let order = if batch < time { [1, 3, 0, 2, 4] } else { [3, 1, 0, 2, 4] };
        view.expect("the sizes are the array's own").permuted_axes(order)
    }

    pub fn finish(self) -> Bound<'py, PyAny> {
        self.0.into_any()
    }
}
