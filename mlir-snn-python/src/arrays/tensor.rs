//! Finds a PyTorch tensor's memory.
//!
//! `Tensor.numpy()` would take half of the microsecond that a step may cost. Recent releases of
//! PyTorch have a C function for this, which the DLPack standard defines in `dlpack.h`.

use super::values::Element;
use super::{Input, Library, PerAxis};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyType};
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;

/// The layout of these structures holds for this major version of the standard.
const MAJOR_VERSION: u32 = 1;

/// `kDLCPU`.
const MAIN_MEMORY: i32 = 1;

/// The start of `DLPackExchangeAPI`.
#[repr(C)]
struct Exchange {
    version: [u32; 2],
    _others: [*const c_void; 4],
    describe: Option<Describe>,
}

/// `DLPackDLTensorFromPyObjectNoSync`. It gives 0, or else sets Python's exception.
type Describe = unsafe extern "C" fn(*mut pyo3::ffi::PyObject, *mut Description) -> c_int;

/// `DLTensor`.
#[repr(C)]
struct Description {
    data: *const u8,
    device: [i32; 2],
    rank: i32,
    /// `DLDataTypeCode`.
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements.
    strides: *const i64,
    byte_offset: u64,
}

/// `torch.Tensor`.
pub struct TensorClass {
    class: Py<PyType>,
    describe: Option<Describe>,
}

impl TensorClass {
    pub fn new(class: Bound<'_, PyType>) -> Self {
        let capsule = class.getattr("__dlpack_c_exchange_api__").ok();
        let describe = capsule.and_then(|capsule| {
            let capsule = capsule.cast_into::<PyCapsule>().ok()?;
            let pointer = capsule.pointer_checked(Some(c"dlpack_exchange_api")).ok()?;
            let exchange = pointer.cast::<Exchange>().as_ptr();
            // SAFETY: a capsule of that name holds this structure, and any version starts alike.
            unsafe { ((*exchange).version[0] == MAJOR_VERSION).then(|| (*exchange).describe)? }
        });
        Self { class: class.unbind(), describe }
    }

    /// `None` unless it is a plain tensor in main memory. Subclasses may mean other values.
    pub fn in_place(&self, object: &Bound<'_, PyAny>) -> Option<Input> {
        let py = object.py();
        let describe = self.describe.filter(|_| object.get_type().is(&self.class))?;
        // Such a view, as of `z.conj().imag`, has its values in memory with the other sign.
        if object.call_method0(intern!(py, "is_neg")).ok()?.is_truthy().ok()? {
            return None;
        }
        let mut description = MaybeUninit::uninit();
        // SAFETY: the object is of the class that the function came from, and the GIL is held.
        if unsafe { describe(object.as_ptr(), description.as_mut_ptr()) } != 0 {
            drop(PyErr::take(py));
            return None;
        }
        // SAFETY: the function has filled it in.
        let found: Description = unsafe { description.assume_init() };
        let is_readable = found.device[0] == MAIN_MEMORY && !found.data.is_null() && found.rank > 0;
        let element = element(&found).filter(|_| is_readable)?;
        // SAFETY: each has a number for each axis, and stays until Python runs again.
        let [shape, strides] = [found.shape, found.strides]
            .map(|numbers| unsafe { std::slice::from_raw_parts(numbers, found.rank as usize) });
        let shape: PerAxis<_> = shape.iter().map(|&size| size as usize).collect();
        let strides = strides.iter().map(|&stride| stride as isize * element.bytes() as isize);
        let data = found.data.wrapping_add(found.byte_offset as usize);
        // SAFETY: PyTorch has described the tensor's own memory.
        Some(unsafe { Input::at(object, Library::Torch, data, element, shape, strides.collect()) })
    }
}

fn element(&Description { code, bits, lanes, .. }: &Description) -> Option<Element> {
    let kind = match (code, bits, lanes) {
        (0, 8.., 1) => b'i',
        (1, 8.., 1) => b'u',
        (2, _, 1) => b'f',
        (4, 16, 1) => return Some(Element::BF16),
        (6, _, 1) => b'b',
        _ => return None,
    };
    Element::of_numpy(kind, usize::from(bits / 8))
}
