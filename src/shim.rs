//! The C++ shim's functions, and the strings that cross to and from it.

#![allow(non_snake_case)]

use mlir_sys::{
    MlirAttribute, MlirContext, MlirDialectRegistry, MlirExecutionEngine, MlirOperation,
    MlirStringCallback, MlirStringRef,
};
use std::ffi::c_void;

include!(concat!(env!("OUT_DIR"), "/shim.rs"));

/// # Safety
///
/// The string's bytes must stay valid for `'a`.
pub unsafe fn bytes<'a>(string: MlirStringRef) -> &'a [u8] {
    match string.length {
        0 => &[],
        // SAFETY: the caller vouches for the bytes, and the pointer to some is not null.
        length => unsafe { std::slice::from_raw_parts(string.data.cast(), length) },
    }
}

/// Runs `call` with a callback and its data, and returns the strings that the callback was given.
pub fn collect_strings<T>(
    call: impl FnOnce(MlirStringCallback, *mut c_void) -> T,
) -> (T, Vec<String>) {
    unsafe extern "C" fn push(string: MlirStringRef, data: *mut c_void) {
        // SAFETY: `data` is the vector below, and the string lasts for this call.
        let (strings, bytes) = unsafe { (&mut *data.cast::<Vec<String>>(), bytes(string)) };
        strings.push(String::from_utf8_lossy(bytes).into());
    }
    let mut strings = Vec::<String>::new();
    let result = call(Some(push), (&raw mut strings).cast());
    (result, strings)
}
