//! Watches compiled code for floating-point overflow, at no cost to that code.
//!
//! The CPU sets a flag whenever a result is too large for its type, and keeps it set. So the flag
//! shows an overflow even where a later comparison has turned the infinity into a plain 0 or 1.

use std::ffi::c_int;

/// `FE_OVERFLOW` of C's `<fenv.h>`, on x86 and on Arm or RISC-V.
const OVERFLOW: c_int = if cfg!(any(target_arch = "x86", target_arch = "x86_64")) { 8 } else { 4 };

// SAFETY: these are C's signatures. They touch only this thread's status flags, which Rust ignores.
unsafe extern "C" {
    safe fn fetestexcept(flags: c_int) -> c_int;
    safe fn feclearexcept(flags: c_int) -> c_int;
}

/// Calls `compiled`, and tells whether a float overflowed on this thread meanwhile.
///
/// It is meant for calls of compiled code: Rust's own arithmetic may be moved or folded away.
pub fn overflows(compiled: impl FnOnce()) -> bool {
    // Clearing the flag takes far longer than reading it.
    if fetestexcept(OVERFLOW) != 0 {
        feclearexcept(OVERFLOW);
    }
    compiled();
    fetestexcept(OVERFLOW) != 0
}
