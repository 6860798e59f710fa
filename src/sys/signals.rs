//! Keeps the host's signals off our threads, and its handlers in place. Windows has neither problem.

#[cfg(not(unix))]
pub use none::{SavedHandlers, with_signals_blocked};
#[cfg(unix)]
pub use posix::{SavedHandlers, with_signals_blocked};

#[cfg(unix)]
mod posix {
    use std::ffi::c_int;
    use std::{mem, ptr};

    /// Runs `start`, whose new threads inherit a mask that blocks every signal but those of a fault.
    ///
    /// A host that blocks a signal in its own threads, to wait for it in one, would else be killed by way of ours.
    pub fn with_signals_blocked<R>(start: impl FnOnce() -> R) -> R {
        struct HostMask(libc::sigset_t);

        impl Drop for HostMask {
            fn drop(&mut self) {
                // SAFETY: this is the mask that the thread had.
                unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
            }
        }

        // SAFETY: a set of signals is plain bits, and the calls write only these two.
        let _host = unsafe {
            let (mut blocked, mut host) = mem::zeroed();
            libc::sigfillset(&mut blocked);
            for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGSYS] {
                libc::sigdelset(&mut blocked, fault);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut host);
            HostMask(host)
        };
        start()
    }

    /// The real-time signals are left out: threading libraries use them.
    const STANDARD_SIGNALS: usize = 31;

    /// Puts back, when it is dropped, each signal handler that has changed.
    pub struct SavedHandlers([libc::sigaction; STANDARD_SIGNALS]);

    fn action_of(signal: c_int) -> libc::sigaction {
        // SAFETY: all zeros are a valid action, and with no new one the call changes nothing.
        unsafe {
            let mut action = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            action
        }
    }

    impl SavedHandlers {
        pub fn save() -> Self {
            SavedHandlers(std::array::from_fn(|index| action_of(index as c_int + 1)))
        }
    }

    impl Drop for SavedHandlers {
        fn drop(&mut self) {
            for (signal, saved) in (1..).zip(&self.0) {
                if action_of(signal).sa_sigaction != saved.sa_sigaction {
                    // SAFETY: the action is the host's own, from when it was saved.
                    unsafe { libc::sigaction(signal, saved, ptr::null_mut()) };
                }
            }
        }
    }
}

#[cfg(not(unix))]
mod none {
    pub fn with_signals_blocked<R>(start: impl FnOnce() -> R) -> R {
        start()
    }

    pub struct SavedHandlers;

    impl SavedHandlers {
        pub fn save() -> Self {
            SavedHandlers
        }
    }
}
