//! Arrays of numbers, passed between Rust, attributes and compiled code without copies.

use crate::dialect::builtin::SparseElementsAttr;
use crate::{AlignedBytes, Element, Elements, Number, Shaped, shim};
use bytemuck::Pod;
use melior::ir::attribute::DenseElementsAttribute;
use melior::ir::{Attribute, AttributeLike, TypeLike};
use melior::{Context, StringRef};
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Larger arrays become resources, which MLIR neither copies nor hashes.
const LARGEST_DENSE_BYTES: usize = 64 << 10;

type Data = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// An immutable array in row-major order. Clones share the data, which outlives any context.
#[derive(Clone)]
pub struct Constant {
    shaped: Shaped,
    data: Data,
}

struct Values<T>(Vec<T>);

impl<T: Pod> AsRef<[u8]> for Values<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl Constant {
    /// Takes over the bytes. Panics unless they fill the shape.
    pub fn from_bytes(shaped: Shaped, bytes: AlignedBytes) -> Self {
        Self::new(shaped, Arc::new(bytes))
    }

    /// Takes over the vector. Panics unless `T` has the element's size and the values fill the shape.
    pub fn from_vec<T: Pod + Send + Sync>(shaped: Shaped, values: Vec<T>) -> Self {
        assert_eq!(size_of::<T>(), shaped.element.bytes());
        Self::new(shaped, Arc::new(Values(values)))
    }

    /// Converts the numbers to the element type. Missing ones are 0.
    pub fn from_numbers<N: Into<Number>>(
        shaped: Shaped,
        numbers: impl IntoIterator<Item = N>,
    ) -> Self {
        let mut bytes = AlignedBytes::zeroed(shaped.bytes());
        for (slot, number) in bytes.chunks_exact_mut(shaped.element.bytes()).zip(numbers) {
            shaped.element.write(number.into(), slot);
        }
        Self::from_bytes(shaped, bytes)
    }

    fn new(shaped: Shaped, data: Data) -> Self {
        assert_eq!((*data).as_ref().len(), shaped.bytes(), "the data must fill {shaped:?}");
        Self { shaped, data }
    }

    /// Reads a `dense`, `dense_resource` or `sparse` attribute, if it has all its data.
    pub fn from_attribute(attribute: Attribute) -> Option<Self> {
        if !attribute.is_elements() {
            return None;
        }
        let shaped = Shaped::of(attribute.r#type())?;
        if let Ok(dense) = DenseElementsAttribute::try_from(attribute) {
            let stored = if dense.is_splat() { shaped.element.bytes() } else { shaped.bytes() };
            let raw = mlir_sys::MlirStringRef { data: dense.raw_data().cast(), length: stored };
            let mut bytes = AlignedBytes::zeroed(shaped.bytes());
            for run in bytes.chunks_exact_mut(stored.max(1)) {
                // SAFETY: the attribute stores one element if it is a splat, or else all of them.
                run.copy_from_slice(unsafe { shim::bytes(raw) });
            }
            return Some(Self::from_bytes(shaped, bytes));
        }
        if let Ok(sparse) = SparseElementsAttr::try_from(attribute) {
            return Self::from_sparse(shaped, sparse);
        }
        // SAFETY: the shim checks the attribute's kind, and the context keeps the bytes.
        let bytes = unsafe { shim::bytes(shim::mlirBridgeResourceData(attribute.to_raw())) };
        let lent = lent().get(&(bytes.as_ptr() as usize)).map(|(data, _)| data.clone());
        let data = || lent.unwrap_or_else(|| Arc::new(AlignedBytes::copy_of(bytes)));
        (bytes.len() == shaped.bytes()).then(|| Self::new(shaped, data()))
    }

    fn from_sparse(shaped: Shaped, sparse: SparseElementsAttr) -> Option<Self> {
        let (indices, values) = (sparse.indices().to_constant()?, sparse.values().to_constant()?);
        let indices: Vec<_> = indices.numbers().map(|index| index.to_i64() as usize).collect();
        let (mut bytes, size, rank) =
            (AlignedBytes::zeroed(shaped.bytes()), shaped.element.bytes(), shaped.shape.len());
        // Where a position is given twice, MLIR reads the first.
        for (entry, value) in values.bytes().chunks_exact(size).enumerate().rev() {
            let position = indices.get(entry * rank..(entry + 1) * rank)?;
            let offset = position
                .iter()
                .zip(&shaped.shape)
                .fold(0, |offset, (index, size)| offset * size + index);
            bytes.get_mut(offset * size..(offset + 1) * size)?.copy_from_slice(value);
        }
        Some(Self::from_bytes(shaped, bytes))
    }

    /// A `dense` attribute or, for a large array, a `dense_resource` that shares the data.
    pub fn to_attribute<'c>(&self, context: &'c Context) -> Attribute<'c> {
        match self.bytes().len() <= LARGEST_DENSE_BYTES {
            true => Elements::dense(context, self).into(),
            false => self.lend(context, "data"),
        }
    }

    /// Frees the data of a `dense_resource` attribute, which its context would otherwise keep to the
    /// end. The attribute then has none, but every `Constant` that was read from it keeps its own.
    pub fn release(attribute: Attribute) {
        // SAFETY: the shim checks the attribute's kind, and no reference to the data outlives a call.
        unsafe { shim::mlirBridgeReleaseResource(attribute.to_raw()) }
    }

    pub(crate) fn lend<'c>(&self, context: &'c Context, name: &str) -> Attribute<'c> {
        let (r#type, bytes) = (self.shaped.tensor(context), self.bytes());
        lent().entry(bytes.as_ptr() as usize).or_insert_with(|| (self.data.clone(), 0)).1 += 1;
        // SAFETY: the table keeps the bytes until MLIR calls `release`, and MLIR only reads them.
        unsafe {
            Attribute::from_raw(mlir_sys::mlirUnmanagedDenseResourceElementsAttrGet(
                r#type.to_raw(),
                StringRef::new(name).to_raw(),
                bytes.as_ptr().cast_mut().cast(),
                bytes.len(),
                self.shaped.element.bytes(),
                false,
                Some(release),
                std::ptr::null_mut(),
            ))
        }
    }

    /// The element type and shape.
    pub fn shaped(&self) -> &Shaped {
        &self.shaped
    }

    /// The element type.
    pub fn element(&self) -> Element {
        self.shaped.element
    }

    /// The data, aligned at least to the element's size.
    pub fn bytes(&self) -> &[u8] {
        (*self.data).as_ref()
    }

    /// Each element's value.
    pub fn numbers(&self) -> impl Iterator<Item = Number> + Clone {
        let element = self.shaped.element;
        self.bytes().chunks_exact(element.bytes()).map(move |bytes| element.read(bytes))
    }

    /// The value that all elements share, if there is one.
    pub fn uniform(&self) -> Option<Number> {
        let (bytes, size) = (self.bytes(), self.shaped.element.bytes());
        self.numbers().next().filter(|_| bytes[size..] == bytes[..bytes.len() - size])
    }

    /// The same data in another shape of the same size.
    pub fn reshaped(&self, shape: &[usize]) -> Self {
        Self::new(Shaped::new(self.shaped.element, shape), self.data.clone())
    }
}

/// The data that resource attributes point to, by address, with the number of those attributes.
fn lent() -> MutexGuard<'static, BTreeMap<usize, (Data, usize)>> {
    static LENT: Mutex<BTreeMap<usize, (Data, usize)>> = Mutex::new(BTreeMap::new());
    LENT.lock().unwrap_or_else(PoisonError::into_inner)
}

extern "C" fn release(_: *mut c_void, data: *const c_void, _: usize, _: usize) {
    if let std::collections::btree_map::Entry::Occupied(mut entry) = lent().entry(data as usize) {
        entry.get_mut().1 -= 1;
        if entry.get().1 == 0 {
            entry.remove();
        }
    }
}
