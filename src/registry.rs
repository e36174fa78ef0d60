//! A lock for MLIR's global table of passes, which has none of its own.

use std::sync::{PoisonError, RwLock};

/// The addresses of what has been registered.
static REGISTERED: RwLock<Vec<usize>> = RwLock::new(Vec::new());

/// Runs `register` with the table to itself, unless that was done for `key` before.
pub fn add_once<T>(key: &'static T, register: impl FnOnce()) {
    let address = std::ptr::from_ref(key) as usize;
    let mut registered = REGISTERED.write().unwrap_or_else(PoisonError::into_inner);
    if !registered.contains(&address) {
        register();
        registered.push(address);
    }
}

/// Runs `look_up` while nothing is being registered.
pub fn read<T>(look_up: impl FnOnce() -> T) -> T {
    let _guard = REGISTERED.read().unwrap_or_else(PoisonError::into_inner);
    look_up()
}
