//! Keeps the host safe from a driver: from its use of the stack, its threads and signal handlers, and its state after a
//! fork.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{process, thread};

use crate::error::{Result, catch, fault};
use crate::sys::{SavedHandlers, starting_threads, with_signals_blocked};

/// A driver's compiler needs far more stack than a host's thread may have.
const STACK_BYTES: usize = 16 << 20;

/// The process that loaded the driver, or 0.
static LOADED_IN: AtomicU32 = AtomicU32::new(0);

/// A driver's threads and locks do not survive a fork, so a child that called it could hang.
pub fn is_forked() -> bool {
    ![0, process::id()].contains(&LOADED_IN.load(SeqCst))
}

/// No lock here guards anything that a panic could leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs a call that loads the driver or its compiler on a thread of its own. That has a large stack, takes any change
/// of the floating-point mode with it, and blocks signals, as will the threads that the driver starts from it.
pub fn on_driver_thread<T: Send>(body: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    // One call at a time, or a second would take the driver's signal handlers for the host's.
    static TURN: Mutex<()> = Mutex::new(());
    LOADED_IN.store(process::id(), SeqCst);
    let _turn = lock(&TURN);
    // pocl takes SIGFPE, and the LLVM inside it takes SIGSEGV, SIGINT and a dozen more.
    let _handlers = SavedHandlers::save();
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        let thread = starting_threads(|| builder.spawn_scoped(scope, || catch(body)));
        let thread = thread.map_err(|cause| fault!(Memory, "cannot start a thread for the OpenCL driver: {cause}"))?;
        thread.join().expect("the body's panics are caught")
    })
}

/// An object of the driver's. `opencl3` panics if releasing one fails, and a child of a fork must not try.
pub struct Owned<T>(ManuallyDrop<T>);

impl<T> From<T> for Owned<T> {
    fn from(object: T) -> Self {
        Owned(ManuallyDrop::new(object))
    }
}

impl<T> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        if !is_forked() {
            _ = catch(|| {
                // SAFETY: this is the last use of the object.
                with_signals_blocked(|| unsafe { ManuallyDrop::drop(&mut self.0) });
                Ok(())
            });
        }
    }
}
