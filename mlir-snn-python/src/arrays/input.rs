//! The memory of an array or a tensor that a caller gave.

use super::PerAxis;
use super::values::Element;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;

/// Whose arrays a call was given, and so returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Library {
    NumPy,
    Torch,
}

/// An array that can be read without the GIL.
pub struct Input {
    pub library: Library,
    pub shape: PerAxis<usize>,
    /// In bytes.
    pub(super) strides: PerAxis<isize>,
    pub(super) element: Element,
    /// The offset within [`Self::bytes`] of the element whose indices are all 0.
    pub(super) origin: usize,
    memory: *const [u8],
    _owner: Py<PyUntypedArray>,
}

// SAFETY: the memory is only read, and its owner keeps it in place.
unsafe impl Send for Input {}
// SAFETY: as above.
unsafe impl Sync for Input {}

/// `torch.Tensor`, from when the first tensor was seen. This module never imports PyTorch.
static TENSOR: PyOnceLock<Py<PyType>> = PyOnceLock::new();

impl Input {
    pub fn new(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let py = object.py();
        let plain = if TENSOR.get(py).is_some_and(|tensor| object.get_type().is(tensor)) {
            let array = object.call_method0(intern!(py, "numpy")).ok();
            array.and_then(|array| Self::in_place(array.cast_exact().ok()?, Library::Torch))
        } else {
            object.cast_exact().ok().and_then(|array| Self::in_place(array, Library::NumPy))
        };
        plain.map_or_else(|| Self::unusual(object), Ok)
    }

    /// Has Python make a plain array of anything else: a list, or a tensor that needs gradients.
    #[cold]
    fn unusual(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        static AS_ARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = object.py();
        let (array, is_bfloat16, tensor): (Bound<PyUntypedArray>, bool, Option<Py<PyType>>) =
            AS_ARRAY.import(py, "mlir_snn._arrays", "as_array")?.call1((object,))?.extract()?;
        let library = if tensor.is_some() { Library::Torch } else { Library::NumPy };
        if let Some(tensor) = tensor {
            TENSOR.get_or_init(py, || tensor);
        }
        let input = Self::in_place(&array, library).expect("as_array gives a type that is known");
        Ok(Self { element: if is_bfloat16 { Element::BF16 } else { input.element }, ..input })
    }

    fn in_place(array: &Bound<'_, PyUntypedArray>, library: Library) -> Option<Self> {
        let dtype = array.dtype();
        let element = Element::of_numpy(dtype.kind(), dtype.itemsize())
            .filter(|_| dtype.is_native_byteorder() != Some(false))?;
        let (shape, strides) = (array.shape(), array.strides());
        let (mut origin, mut length) = (0, element.bytes());
        for (&size, &stride) in shape.iter().zip(strides) {
            let reach = size.saturating_sub(1) * stride.unsigned_abs();
            origin += if stride < 0 { reach } else { 0 };
            length += reach;
        }
        let memory: *const [u8] = if shape.contains(&0) {
            &[]
        } else {
            // SAFETY: the pointer is that of a live array.
            let data =
                unsafe { (*numpy::npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data };
            std::ptr::slice_from_raw_parts(data.cast::<u8>().wrapping_sub(origin), length)
        };
        Some(Self {
            library,
            shape: PerAxis::from_slice(shape),
            strides: PerAxis::from_slice(strides),
            element,
            origin,
            memory,
            _owner: array.clone().unbind(),
        })
    }

    /// The bytes from its lowest element to its highest.
    pub(super) fn bytes(&self) -> &[u8] {
        // SAFETY: an array's elements lie in one allocation, which `_owner` keeps. As for NumPy's
        // own functions, it is for the caller not to write to the array during a call.
        unsafe { &*self.memory }
    }
}
