//! What every export runs inside: no panic, message or floating-point mode gets past it.

use super::last_error::LastError;
use super::settings::Settings;
use super::{constants::NDPOOL_OK, ndpool_status};
use crate::error::{Error, Result, Status, catch};
use crate::sys::StandardFloatMode;

/// A thread count, a device and the last error. It serves one thread at a time, and no handle depends on it.
pub struct ndpool_state {
    settings: Settings,
    last_error: LastError,
}

impl ndpool_state {
    pub(super) fn new() -> Self {
        ndpool_state { settings: Settings::unset(), last_error: LastError::new() }
    }
}

/// Runs `body` on the last error of `state`, or on this thread's own if that is NULL. Gives `None` if the thread is
/// ending, and its own is gone.
pub(super) unsafe fn with_last_error<R>(state: *const ndpool_state, body: impl FnOnce(&LastError) -> R) -> Option<R> {
    thread_local!(static THREAD_ERROR: LastError = const { LastError::new() });
    match state.as_ref() {
        Some(state) => Some(body(&state.last_error)),
        None => THREAD_ERROR.try_with(body).ok(),
    }
}

#[cold]
unsafe fn record(state: *const ndpool_state, function: &str, error: Error) -> Status {
    with_last_error(state, |last| last.set(error.status(), &format!("{function}: {error}")));
    error.status()
}

/// A body's result, and how C sees it and its failure.
pub(super) trait Outcome {
    type C;

    fn success(self) -> Self::C;
    fn failure(status: Status) -> Self::C;
}

impl Outcome for () {
    type C = ndpool_status;

    fn success(self) -> ndpool_status {
        NDPOOL_OK
    }

    fn failure(status: Status) -> ndpool_status {
        status as ndpool_status
    }
}

macro_rules! outcomes {
    ($($(@$generic:ident)? $rust:ty => $c:ty, $failure:expr;)+) => {$(
        impl$(<$generic>)? Outcome for $rust {
            type C = $c;

            #[inline(always)]
            fn success(self) -> $c {
                self as $c
            }

            fn failure(_: Status) -> $c {
                $failure
            }
        }
    )+};
}

outcomes! {
    bool => i32, -1;
    i32 => i32, -1;
    i64 => i64, -1;
    usize => i64, -1;
    f64 => f64, f64::NAN;
    @T *mut T => *mut T, std::ptr::null_mut();
    @T *const T => *const T, std::ptr::null();
}

/// Runs the body of the export called `function`, and keeps its error, if any, in `state`.
#[inline(always)]
pub(super) unsafe fn boundary<T: Outcome>(
    state: *mut ndpool_state,
    function: &str,
    body: impl FnOnce(&Settings) -> Result<T>,
) -> T::C {
    let _mode = StandardFloatMode::enter();
    let _span = crate::trace::Span::of(function);
    match catch(|| body(state.as_ref().map_or(Settings::defaults(), |state| &state.settings))) {
        Ok(value) => value.success(),
        Err(error) => T::failure(record(state, function, error)),
    }
}

/// [`boundary`] for a builder, whose NULL operand is most likely an earlier builder's failure. That error stays.
pub(super) unsafe fn builder_boundary<T>(
    state: *mut ndpool_state,
    function: &str,
    has_null_operand: bool,
    body: impl FnOnce(&Settings) -> Result<*mut T>,
) -> *mut T {
    if has_null_operand && with_last_error(state, LastError::status).is_some_and(|status| status != NDPOOL_OK) {
        return std::ptr::null_mut();
    }
    boundary(state, function, body)
}
