//! The worker pool, with eight helpers however many CPUs there are.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use super::job::run_on;
use super::worker_pool::{Offer, WorkerPool};
use super::{Execution, MOST_THREADS, run, workers};
use crate::error::{Status, catch};
use crate::simd::Isa;

/// The caller and eight helpers.
const WORKERS: usize = 9;

/// A pool that no other test uses.
fn own_pool(cpus: usize) -> &'static WorkerPool {
    Box::leak(Box::new(WorkerPool::new(cpus)))
}

fn wait_until(condition: impl Fn() -> bool) {
    let give_up = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < give_up, "a helper never came");
        thread::yield_now();
    }
}

/// Runs one task for each worker, none of which goes on to `body` until all have begun.
fn run_together(pool: &'static WorkerPool, workers: usize, body: &(dyn Fn(usize) + Sync)) {
    let begun = AtomicUsize::new(0);
    run_on(pool, workers, workers, &|worker, _| {
        begun.fetch_add(1, SeqCst);
        wait_until(|| begun.load(SeqCst) == workers);
        body(worker);
    });
}

#[test]
fn every_helper_comes_whether_it_is_new_asleep_or_spinning() {
    let pool = own_pool(1);
    for (workers, pause) in [(3, 0), (WORKERS, 0), (WORKERS, 5000), (WORKERS, 200), (2, 5000), (WORKERS, 0)].repeat(5) {
        thread::sleep(Duration::from_micros(pause));
        let threads = Mutex::new(HashSet::new());
        run_together(pool, workers, &|_| _ = threads.lock().unwrap().insert(thread::current().id()));
        assert_eq!(threads.into_inner().unwrap().len(), workers);
    }
}

#[test]
fn each_task_runs_once_on_a_worker_of_its_own_while_many_hosts_call() {
    let host = |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..3000 {
            let (workers, tasks) = (rng.usize(1..=WORKERS), rng.usize(0..40));
            let runs: Vec<_> = (0..tasks).map(|_| AtomicUsize::new(0)).collect();
            let busy: Vec<_> = (0..workers).map(|_| AtomicBool::new(false)).collect();
            run(workers, tasks, &|worker, task| {
                assert!(!busy[worker].swap(true, SeqCst));
                (0..20).for_each(|_| std::hint::spin_loop());
                runs[task].fetch_add(1, SeqCst);
                busy[worker].store(false, SeqCst);
            });
            assert!(runs.iter().all(|runs| runs.load(SeqCst) == 1));
        }
    };
    thread::scope(|scope| (0..3).for_each(|seed| _ = scope.spawn(move || host(seed))));
}

#[test]
fn a_second_caller_gets_a_second_helper_only_if_there_is_a_cpu_for_it() {
    // The first call's helper stays busy until the second call is over.
    let beside_a_busy_helper = |pool, second_call: &(dyn Fn() + Sync)| {
        let is_over = AtomicBool::new(false);
        run_together(pool, 2, &|worker| {
            if worker == 0 {
                second_call();
                is_over.store(true, SeqCst);
            }
            wait_until(|| is_over.load(SeqCst));
        });
    };
    let (roomy, full) = (own_pool(3), own_pool(2));
    beside_a_busy_helper(roomy, &|| run_together(roomy, 2, &|_| {}));
    beside_a_busy_helper(full, &|| {
        run_on(full, 2, 20, &|worker, _| {
            assert_eq!(worker, 0);
            thread::sleep(Duration::from_millis(1));
        })
    });
}

#[test]
fn a_panic_on_any_worker_reaches_the_caller_and_the_helpers_live_on() {
    let pool = own_pool(1);
    for failing in 0..WORKERS {
        let call = || {
            run_together(pool, WORKERS, &|worker| assert!(worker != failing, "on worker {worker}"));
            Ok(())
        };
        let error = catch(call).unwrap_err();
        assert_eq!((error.status(), error.message()), (Status::Internal, &*format!("on worker {failing}")));
    }
}

#[test]
fn a_caller_that_panics_still_waits_for_the_helper_that_borrows_from_it() {
    let (has_begun, has_ended) = (AtomicBool::new(false), AtomicBool::new(false));
    let work = |_| {
        has_begun.store(true, SeqCst);
        thread::sleep(Duration::from_millis(20));
        has_ended.store(true, SeqCst);
    };
    let call = || {
        own_pool(1).with_help(&[Offer { work: &work, worker: 1 }], || {
            wait_until(|| has_begun.load(SeqCst));
            panic!("on the caller");
        });
        Ok(())
    };
    assert_eq!(catch(call).unwrap_err().message(), "on the caller");
    assert!(has_ended.load(SeqCst));
}

#[test]
fn workers_are_bounded_by_threads_tasks_work_and_the_limit() {
    let with_threads = |threads| Execution { isa: Isa::detect(), threads };
    assert_eq!(workers(with_threads(1), 100, usize::MAX), 1);
    assert_eq!(workers(with_threads(8), 1, usize::MAX), 1);
    assert_eq!(workers(with_threads(8), 0, 0), 1);
    assert_eq!(workers(with_threads(8), 100, 2_000), 1);
    assert_eq!(workers(with_threads(8), 3, usize::MAX), 3);
    assert_eq!(workers(with_threads(8), 100, usize::MAX), 8);
    assert_eq!(workers(with_threads(usize::MAX), usize::MAX, usize::MAX), MOST_THREADS);
}
