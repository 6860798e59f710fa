//! The thread pool, and when work is worth splitting.
//!
//! The caller is always a worker, and can finish any job alone. It offers shares of the job to helpers, and waits only
//! for those that took one up. So a helper that is asleep, busy, lost in a fork or never started costs no waiting.

mod crew;
mod job;

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};

use crew::Crew;

use crate::simd::Isa;

/// Less work than this for each worker loses more in moving cache lines than it gains.
const LEAST_NANOSECONDS_A_WORKER: usize = 5_000;

/// How a call runs its kernels.
#[derive(Clone, Copy, Debug)]
pub struct Execution {
    pub isa: Isa,
    /// The most threads to use, the caller's included. At least 1.
    pub threads: usize,
}

/// The CPUs that this process may use, by its affinity and its cgroup.
fn allowed_cpus() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

/// `NDPOOL_NUM_THREADS` if it is a positive number, else the CPUs that the process may use. Read once.
#[inline]
pub fn automatic_threads() -> usize {
    #[cold]
    fn from_environment() -> usize {
        let setting = std::env::var("NDPOOL_NUM_THREADS").ok().and_then(|text| text.trim().parse().ok());
        setting.map_or_else(allowed_cpus, NonZero::get)
    }
    // Not a `OnceLock`: a fork could leave that locked for ever.
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    if THREADS.load(Ordering::Relaxed) == 0 {
        THREADS.store(from_environment(), Ordering::Relaxed);
    }
    THREADS.load(Ordering::Relaxed)
}

/// How many workers pay for `tasks` that would take `estimated_nanoseconds`, in all, on one thread. At least 1.
///
/// The answer depends on whether helpers are awake, so no result may depend on it.
#[inline]
pub fn workers(execution: Execution, tasks: usize, estimated_nanoseconds: usize) -> usize {
    let wanted = execution.threads.min(tasks).min(estimated_nanoseconds / LEAST_NANOSECONDS_A_WORKER);
    if wanted < 2 { 1 } else { Crew::current().workers(wanted, estimated_nanoseconds) }
}

/// Calls `body(worker, task)` once for each task, and returns when all are done. A panic in one goes on from here.
///
/// `worker` is under `workers`, and no two calls at once have the same. Worker `w` starts on the `w`th run of
/// neighbouring tasks, in order, so that a repeated call finds its data in the same core's cache.
#[inline]
pub fn run(workers: usize, tasks: usize, body: &(dyn Fn(usize, usize) + Sync)) {
    match workers.min(tasks) {
        0 | 1 => (0..tasks).for_each(|task| body(0, task)),
        workers => job::share_out(Crew::current(), workers, tasks, body),
    }
}
