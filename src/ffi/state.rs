//! States: a caller's settings and last error. Also what the library says of itself.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::arguments::natural;
use super::boundary::boundary;
use super::ndpool_status;
use crate::error::{Error, Status};
use crate::parallel::{Execution, automatic_threads};
use crate::simd::Isa;

/// A thread count, a device and the last error. It serves one thread at a time, and no handle depends on it.
pub struct ndpool_state {
    settings: Settings,
    last_error: LastError,
}

type LastError = RefCell<Option<(Status, CString)>>;

/// Each value is 0 until it is set, and the process's default serves instead.
pub(super) struct Settings {
    threads: AtomicUsize,
    device_plus_one: AtomicUsize,
}

static DEFAULTS: Settings = Settings::unset();

thread_local! {
    static THREAD_ERROR: LastError = const { RefCell::new(None) };
}

impl Settings {
    const fn unset() -> Self {
        Settings { threads: AtomicUsize::new(0), device_plus_one: AtomicUsize::new(0) }
    }

    #[inline(always)]
    pub unsafe fn of<'a>(state: *const ndpool_state) -> &'a Settings {
        state.as_ref().map_or(&DEFAULTS, |state| &state.settings)
    }

    #[inline(always)]
    fn get(&self, field: impl Fn(&Settings) -> &AtomicUsize) -> Option<usize> {
        [self, &DEFAULTS].into_iter().map(|settings| field(settings).load(Relaxed)).find(|&value| value != 0)
    }

    #[inline(always)]
    pub fn execution(&self) -> Execution {
        let threads = self.get(|settings| &settings.threads).unwrap_or_else(automatic_threads);
        Execution { isa: Isa::detect(), threads }
    }

    /// 0 is the CPU.
    pub fn device(&self) -> usize {
        self.get(|settings| &settings.device_plus_one).map_or(0, |number| number - 1)
    }

    pub fn set_device(&self, device: usize) {
        self.device_plus_one.store(device + 1, Relaxed);
    }
}

/// Gives `None` for a NULL state on a thread that has ended its thread-locals.
unsafe fn with_last_error<R>(state: *const ndpool_state, body: impl FnOnce(&LastError) -> R) -> Option<R> {
    match state.as_ref() {
        Some(state) => Some(body(&state.last_error)),
        None => THREAD_ERROR.try_with(body).ok(),
    }
}

#[cold]
pub(super) unsafe fn record(state: *const ndpool_state, function: &str, error: Error) -> Status {
    let message = CString::new(format!("{function}: {error}").replace('\0', " ")).unwrap_or_default();
    with_last_error(state, |last| last.replace(Some((error.status(), message))));
    error.status()
}

/// A new state, which follows the process's defaults until it is given settings of its own.
#[unsafe(no_mangle)]
pub extern "C" fn ndpool_state_new() -> *mut ndpool_state {
    Box::into_raw(Box::new(ndpool_state { settings: Settings::unset(), last_error: RefCell::new(None) }))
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
/// 0 is automatic: the process's default, else NDPOOL_NUM_THREADS, else the CPUs that the process may use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_state_set_threads(state: *mut ndpool_state, threads: c_int) -> ndpool_status {
    boundary(state, "ndpool_state_set_threads", |settings| {
        settings.threads.store(natural(threads.into(), "threads")?, Relaxed);
        Ok(())
    })
}

/// The most threads that a call may use, with "automatic" worked out. A NULL `state` gives the process's default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_state_threads(state: *mut ndpool_state) -> c_int {
    boundary(state, "ndpool_state_threads", |settings| {
        Ok(settings.execution().threads.try_into().unwrap_or(c_int::MAX))
    })
}

/// The status of the last call that failed. Like errno, it is kept through calls that succeed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_last_status(state: *mut ndpool_state) -> ndpool_status {
    let status = with_last_error(state, |last| last.borrow().as_ref().map(|(status, _)| *status));
    status.flatten().unwrap_or(Status::Ok) as ndpool_status
}

/// The message of the last call that failed, or "". It is lent until the next failure or ndpool_clear_error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_last_error(state: *mut ndpool_state) -> *const c_char {
    let message = with_last_error(state, |last| last.borrow().as_ref().map(|(_, message)| message.as_ptr()));
    message.flatten().unwrap_or(c"".as_ptr())
}

/// Forgets the last error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_clear_error(state: *mut ndpool_state) {
    with_last_error(state, RefCell::take);
}

/// A few static words on a status. Never NULL, even for a number that is no status.
#[unsafe(no_mangle)]
pub extern "C" fn ndpool_status_string(status: ndpool_status) -> *const c_char {
    Status::describe(status).as_ptr()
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
