//! Keeps the host's signals off our threads.

/// Runs `start`, whose new threads inherit a mask that blocks every signal but those of a fault.
///
/// A host that blocks a signal in its own threads, to wait for it in one, would else be killed by way of a helper.
#[cfg(unix)]
pub fn with_signals_blocked<R>(start: impl FnOnce() -> R) -> R {
    struct HostMask(libc::sigset_t);

    impl Drop for HostMask {
        fn drop(&mut self) {
            // SAFETY: this is the mask that the thread had.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
        }
    }

    // SAFETY: a set of signals is plain bits, and the calls write only these two.
    let _host = unsafe {
        let (mut blocked, mut host) = std::mem::zeroed();
        libc::sigfillset(&mut blocked);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGSYS] {
            libc::sigdelset(&mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut host);
        HostMask(host)
    };
    start()
}

#[cfg(not(unix))]
pub fn with_signals_blocked<R>(start: impl FnOnce() -> R) -> R {
    start()
}
