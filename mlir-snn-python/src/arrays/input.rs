//! The memory of an array or a tensor that a caller gave.

use super::PerAxis;
use super::tensor::TensorClass;
use super::values::Element;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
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
    _owner: Py<PyAny>,
}

// SAFETY: the memory is only read, and its owner keeps it in place.
unsafe impl Send for Input {}
// SAFETY: as above.
unsafe impl Sync for Input {}

/// `torch.Tensor`, from when the first tensor was seen. This module never imports PyTorch.
static TENSOR: PyOnceLock<TensorClass> = PyOnceLock::new();

impl Input {
    pub fn new(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let plain = match object.cast_exact() {
            Ok(array) => Self::in_place(array, Library::NumPy),
            Err(_) => TENSOR.get(object.py()).and_then(|class| class.in_place(object)),
        };
        plain.map_or_else(|| Self::unusual(object), Ok)
    }

    /// Has Python make a plain array of anything else: a list, or a sparse tensor.
    #[cold]
    fn unusual(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        static AS_ARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = object.py();
        let (array, is_bfloat16, tensor): (Bound<PyUntypedArray>, bool, Option<Bound<PyType>>) =
            AS_ARRAY.import(py, "mlir_snn._arrays", "as_array")?.call1((object,))?.extract()?;
        let library = if tensor.is_some() { Library::Torch } else { Library::NumPy };
        if let Some(tensor) = tensor {
            TENSOR.get_or_init(py, || TensorClass::new(tensor));
        }
        let input = Self::in_place(&array, library).expect("as_array gives a type that is known");
        Ok(Self { element: if is_bfloat16 { Element::BF16 } else { input.element }, ..input })
    }

    fn in_place(array: &Bound<'_, PyUntypedArray>, library: Library) -> Option<Self> {
        let dtype = array.dtype();
        let element = Element::of_numpy(dtype.kind(), dtype.itemsize())
            .filter(|_| dtype.is_native_byteorder() != Some(false))?;
        let (shape, strides) = (array.shape().into(), array.strides().into());
        // SAFETY: the pointer is that of a live array, and all the rest describes its memory.
        unsafe {
            let data = (*numpy::npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data;
            Some(Self::at(array, library, data.cast(), element, shape, strides))
        }
    }

    /// # Safety
    ///
    /// Each element that the shape and the strides lead to from `data` must lie in one allocation,
    /// which lasts as long as `owner`.
    pub(super) unsafe fn at(
        owner: &Bound<'_, PyAny>,
        library: Library,
        data: *const u8,
        element: Element,
        shape: PerAxis<usize>,
        strides: PerAxis<isize>,
    ) -> Self {
        let (mut origin, mut length) = (0, element.bytes());
        for (&size, &stride) in shape.iter().zip(&strides) {
            let reach = size.saturating_sub(1) * stride.unsigned_abs();
            origin += if stride < 0 { reach } else { 0 };
            length += reach;
        }
        let memory: *const [u8] = if shape.contains(&0) {
            &[]
        } else {
            std::ptr::slice_from_raw_parts(data.wrapping_sub(origin), length)
        };
        Self { library, shape, strides, element, origin, memory, _owner: owner.clone().unbind() }
    }

    /// The bytes from its lowest element to its highest.
    pub(super) fn bytes(&self) -> &[u8] {
        // SAFETY: the elements lie in one allocation, which `_owner` keeps. As for NumPy's and
        // PyTorch's own functions, it is for the caller not to change the array during a call.
        unsafe { &*self.memory }
    }
}
