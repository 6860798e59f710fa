//! Notice of a `fork`.

/// Has `handler` run in every child that is forked from now on, before `fork` returns there. Windows has no `fork`.
///
/// # Safety
/// `handler` is async-signal-safe: it takes no lock and allocates nothing.
pub unsafe fn in_forked_children(handler: extern "C" fn()) {
    // SAFETY: the caller vouches for the handler, and the C library forgets it if our code is unloaded.
    #[cfg(unix)]
    unsafe {
        libc::pthread_atfork(None, None, Some(handler))
    };
    #[cfg(not(unix))]
    let _ = handler;
}
