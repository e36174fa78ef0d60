//! The C++ shim's functions, and the strings that cross to and from it.

#![allow(non_snake_case, non_upper_case_globals)]

use mlir_sys::*;
use std::ffi::c_void;

include!(concat!(env!("OUT_DIR"), "/shim.rs"));

/// # Safety
///
/// The string's bytes must stay valid for `'a`.
#[inline]
pub unsafe fn bytes<'a>(string: MlirStringRef) -> &'a [u8] {
    match string.length {
        0 => &[],
        // SAFETY: the caller vouches for the bytes, and the pointer to some is not null.
        length => unsafe { std::slice::from_raw_parts(string.data.cast(), length) },
    }
}

/// Runs `call` with a callback and its data, and returns the bytes of each call of that callback.
pub fn collect<T>(call: impl FnOnce(MlirStringCallback, *mut c_void) -> T) -> (T, Vec<Vec<u8>>) {
    unsafe extern "C" fn push(string: MlirStringRef, data: *mut c_void) {
        // SAFETY: `data` is the vector below, and the string lasts for this call.
        unsafe { (*data.cast::<Vec<Vec<u8>>>()).push(bytes(string).into()) }
    }
    let mut parts = Vec::<Vec<u8>>::new();
    let result = call(Some(push), (&raw mut parts).cast());
    (result, parts)
}

/// Runs `call` with a callback and its data, and returns the handle of each call of that callback.
pub fn gather<H, T>(
    call: impl FnOnce(Option<unsafe extern "C" fn(H, *mut c_void)>, *mut c_void) -> T,
) -> (T, Vec<H>) {
    unsafe extern "C" fn push<H>(handle: H, data: *mut c_void) {
        // SAFETY: `data` is the vector below.
        unsafe { (*data.cast::<Vec<H>>()).push(handle) }
    }
    let mut handles = Vec::new();
    let result = call(Some(push::<H>), (&raw mut handles).cast());
    (result, handles)
}
