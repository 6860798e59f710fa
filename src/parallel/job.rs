//! One call's tasks: a share for each worker, and stealing once that is done.

use std::panic;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicUsize};

use smallvec::SmallVec;

use super::worker_pool::{Offer, WorkerPool};
use crate::error::{Error, catch};

/// A run of tasks. Its worker takes them from the front and other workers steal from the back.
#[repr(align(64))]
struct Share {
    first: usize,
    end: AtomicUsize,
    /// Each task is claimed here before it is taken from either end, so the ends never cross.
    unclaimed: AtomicIsize,
}

impl Share {
    fn claim(&self) -> bool {
        self.unclaimed.load(Relaxed) > 0 && self.unclaimed.fetch_sub(1, Relaxed) > 0
    }
}

/// Calls `body(worker, task)` for each task, on this thread and on up to `workers - 1` of the pool's helpers.
pub fn run_on(pool: &'static WorkerPool, workers: usize, tasks: usize, body: &(dyn Fn(usize, usize) + Sync)) {
    let start = |worker: usize| worker * (tasks / workers) + worker.min(tasks % workers);
    let mut shares = SmallVec::<[Share; 64]>::new();
    shares.extend((0..workers).map(|worker| {
        let (first, end) = (start(worker), start(worker + 1));
        Share { first, end: end.into(), unclaimed: ((end - first) as isize).into() }
    }));
    let shares = shares.as_slice();
    let panicked = OnceLock::<Error>::new();
    let work = |worker: usize| {
        let outcome = catch(|| {
            let own = &shares[worker];
            (own.first..).take_while(|_| own.claim()).for_each(|task| body(worker, task));
            for other in shares[worker + 1..].iter().chain(&shares[..worker]) {
                while other.claim() {
                    body(worker, other.end.fetch_sub(1, Relaxed) - 1);
                }
            }
            Ok(())
        });
        if let Err(error) = outcome {
            _ = panicked.set(error);
        }
    };
    let mut offers = SmallVec::<[Offer; 64]>::new();
    offers.extend((1..workers).map(|worker| Offer { work: &work, worker }));
    pool.with_help(&offers, || work(0));
    if let Some(error) = panicked.get() {
        panic::resume_unwind(Box::new(error.to_string()));
    }
}
