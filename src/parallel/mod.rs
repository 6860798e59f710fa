//! The worker pool, and when work is worth splitting.
//!
//! The caller is always a worker, and can finish any job alone. It offers shares of the job to helpers, and waits only
//! for those that took one up. So a helper that is asleep, busy, lost in a fork or never started costs no waiting.

mod job;
#[cfg(test)]
mod tests;
#[expect(unsafe_code, reason = "lending a job to another thread")]
mod worker_pool;

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use worker_pool::MOST_THREADS;
use worker_pool::WorkerPool;

use crate::simd::Isa;
use crate::sys::usable_cpus;

/// Less work than this for each worker loses more in moving cache lines than it gains.
const LEAST_NANOSECONDS_A_WORKER: usize = 5_000;

/// How a call runs its kernels.
#[derive(Clone, Copy, Debug)]
pub struct Execution {
    pub isa: Isa,
    /// The most threads to use, the caller's included. At least 1.
    pub threads: usize,
}

/// `NDPOOL_NUM_THREADS`, which is read once, if it is a positive number. Else the CPUs that the process may use.
#[inline]
pub fn automatic_threads() -> usize {
    const UNREAD: usize = 0;
    const UNSET: usize = usize::MAX;
    // Not a `OnceLock`: a fork could leave that locked for ever.
    static SETTING: AtomicUsize = AtomicUsize::new(UNREAD);

    #[cold]
    fn read_setting() -> usize {
        let setting = std::env::var("NDPOOL_NUM_THREADS").ok().and_then(|text| text.trim().parse().ok());
        setting.map_or(UNSET, |threads: NonZero<usize>| threads.get().min(MOST_THREADS))
    }
    if SETTING.load(Ordering::Relaxed) == UNREAD {
        SETTING.store(read_setting(), Ordering::Relaxed);
    }
    match SETTING.load(Ordering::Relaxed) {
        UNSET => usable_cpus().min(MOST_THREADS),
        threads => threads,
    }
}

/// How many workers pay for `tasks` that would take `estimated_nanoseconds`, in all, on one thread. At least 1.
///
/// The answer depends on whether helpers are awake, so no result may depend on it.
#[inline]
pub fn workers(execution: Execution, tasks: usize, estimated_nanoseconds: usize) -> usize {
    let wanted = execution.threads.min(tasks).min(estimated_nanoseconds / LEAST_NANOSECONDS_A_WORKER);
    if wanted > 1 && WorkerPool::current().is_worth_asking(estimated_nanoseconds) {
        wanted.min(MOST_THREADS)
    } else {
        1
    }
}

/// Calls `body(worker, task)` once for each task, and returns when all are done. A panic in one goes on from here.
///
/// `worker` is under `workers`, and no two calls at once have the same. Worker `w` starts on the `w`th run of
/// neighbouring tasks, in order, so that a repeated call finds its data in the same core's cache.
#[inline]
pub fn run(workers: usize, tasks: usize, body: &(dyn Fn(usize, usize) + Sync)) {
    match workers.min(tasks) {
        0 | 1 => (0..tasks).for_each(|task| body(0, task)),
        workers => job::run_on(WorkerPool::current(), workers, tasks, body),
    }
}
