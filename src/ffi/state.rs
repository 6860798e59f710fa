//! The functions of states, which hold a caller's settings and last error. Also what the library says of itself.

use std::ffi::{c_char, c_int};

use super::arguments::natural;
use super::boundary::{boundary, with_last_error};
use super::constants::NDPOOL_OK;
use super::last_error::LastError;
use super::{ndpool_dtype, ndpool_state, ndpool_status};
use crate::element::Dtype;
use crate::error::Status;
use crate::simd::Isa;

/// A new state, which follows the process's defaults until it is given settings of its own.
#[unsafe(no_mangle)]
pub extern "C" fn ndpool_state_new() -> *mut ndpool_state {
    Box::into_raw(Box::new(ndpool_state::new()))
}

/// Frees a state. Handles that were made with it live on. NULL does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_state_free(state: *mut ndpool_state) {
    if !state.is_null() {
        drop(Box::from_raw(state));
    }
}

/// Sets the most threads that a call may use, the caller's included. A NULL `state` sets the process's default.
///
/// 0 is automatic: the process's default, else NDPOOL_NUM_THREADS, else the CPUs that the process may use. A count
/// may exceed the CPUs, and one over 256 is taken as 256.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_state_set_threads(state: *mut ndpool_state, threads: c_int) -> ndpool_status {
    boundary(state, "ndpool_state_set_threads", |settings| {
        natural(threads.into(), "threads").map(|threads| settings.set_threads(threads))
    })
}

/// The most threads that a call may use, with "automatic" worked out. A NULL `state` gives the process's default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_state_threads(state: *mut ndpool_state) -> c_int {
    boundary(state, "ndpool_state_threads", |settings| Ok(settings.execution().threads as c_int))
}

/// The status of the last call that failed. Like errno, it is kept through calls that succeed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_last_status(state: *mut ndpool_state) -> ndpool_status {
    with_last_error(state, LastError::status).unwrap_or(NDPOOL_OK)
}

/// The message of the last call that failed, or "". It is lent until the next failure or ndpool_clear_error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_last_error(state: *mut ndpool_state) -> *const c_char {
    with_last_error(state, LastError::message).unwrap_or(c"".as_ptr())
}

/// Forgets the last error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_clear_error(state: *mut ndpool_state) {
    with_last_error(state, LastError::clear);
}

/// A few static words on a status. Never NULL, even for a number that is no status.
#[unsafe(no_mangle)]
pub extern "C" fn ndpool_status_string(status: ndpool_status) -> *const c_char {
    Status::describe(status).as_ptr()
}

/// The static name of a dtype, such as "float32". Never NULL, even for a number that is no dtype.
#[unsafe(no_mangle)]
pub extern "C" fn ndpool_dtype_name(dtype: ndpool_dtype) -> *const c_char {
    Dtype::ALL.get(dtype as usize).map_or(c"unknown dtype", |dtype| dtype.c_name()).as_ptr()
}

/// The library's version, as a static "major.minor.patch".
#[unsafe(no_mangle)]
pub extern "C" fn ndpool_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The instruction set in use, as a static "portable", "avx2", "avx512" or "neon". NDPOOL_ISA caps the choice.
#[unsafe(no_mangle)]
pub extern "C" fn ndpool_isa() -> *const c_char {
    Isa::detect().c_name().as_ptr()
}
