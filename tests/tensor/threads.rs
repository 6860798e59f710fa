//! The sharing out of tasks.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use ndpool::error::{Status, catch};
use ndpool::parallel::{run, workers};

use crate::with_threads;

#[test]
fn each_task_runs_once_on_a_worker_of_its_own_while_many_hosts_call() {
    let host = |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..3000 {
            let (workers, tasks) = (rng.usize(1..=5), rng.usize(0..40));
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
fn a_panic_on_a_helper_reaches_the_caller_and_the_helper_lives_on() {
    if thread::available_parallelism().unwrap().get() == 1 {
        return assert_eq!(workers(with_threads(8), 100, usize::MAX), 1);
    }
    let caller = thread::current().id();
    let call = || {
        run(2, 2, &|_, _| {
            assert!(thread::current().id() == caller, "on a helper");
            thread::sleep(Duration::from_millis(1));
        });
        Ok(())
    };
    for _ in 0..3 {
        // Other tests share the helpers, so one may take some tries to be free.
        let give_up = Instant::now() + Duration::from_secs(60);
        let mut tries = std::iter::repeat_with(|| catch(call)).take_while(|_| Instant::now() < give_up);
        let error = tries.find_map(Result::err).expect("no helper took a task");
        assert_eq!((error.status(), error.message()), (Status::Internal, "on a helper"));
    }
}

#[test]
fn workers_are_bounded_by_threads_tasks_work_and_cpus() {
    let cpus = thread::available_parallelism().unwrap().get();
    assert_eq!(workers(with_threads(1), 100, usize::MAX), 1);
    assert_eq!(workers(with_threads(8), 1, usize::MAX), 1);
    assert_eq!(workers(with_threads(8), 0, 0), 1);
    assert_eq!(workers(with_threads(8), 100, 2_000), 1);
    assert_eq!(workers(with_threads(usize::MAX), usize::MAX, usize::MAX), cpus);
}
