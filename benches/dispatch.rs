//! Times ndpool's dispatch of a short job beside rayon's own: `make bench-dispatch`, or with `ARGS=THREADS`.
//!
//! The modules are private to the library, so their source is compiled in here.

#[allow(dead_code, unused_imports, reason = "only the dispatch is used")]
#[path = "../src/error.rs"]
mod error;
#[path = "../src/parallel/job.rs"]
mod job;
#[allow(dead_code, unused_imports, reason = "only the dispatch is used")]
#[path = "../src/sys/mod.rs"]
mod sys;
#[allow(dead_code, reason = "only the dispatch is used")]
#[path = "../src/parallel/worker_pool.rs"]
mod worker_pool;

use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, thread};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use worker_pool::WorkerPool;

const CALLS: usize = 500;
const JOB_MICROSECONDS: [f64; 5] = [0.0, 10.0, 30.0, 100.0, 1000.0];
/// What the caller does between calls: nothing, a little work of its own, and enough that every helper falls asleep.
const GAPS: [Duration; 3] = [Duration::ZERO, Duration::from_micros(50), Duration::from_micros(500)];

/// Arithmetic that takes a time in proportion to `steps`, and touches no memory.
fn work(steps: usize) {
    black_box((0..steps).fold(black_box(1.0_f64), |value, _| value * 0.999 + 0.001));
}

/// The median time of `call` in microseconds, with `gap` between calls.
fn median(gap: Duration, call: &dyn Fn()) -> f64 {
    // The threads of the previous contender go to sleep.
    thread::sleep(Duration::from_millis(10));
    let time = |_| {
        let before = Instant::now();
        while before.elapsed() < gap {}
        let start = Instant::now();
        call();
        start.elapsed()
    };
    let mut times: Vec<_> = (0..CALLS).map(time).collect();
    times.sort();
    times[CALLS / 2].as_secs_f64() * 1e6
}

fn main() {
    let threads = env::args().find_map(|argument| argument.parse().ok()).unwrap_or_else(sys::usable_cpus).max(2);
    // In a scope the caller works too, as it does in ours. In the other two it waits.
    let [helpers, all] =
        [threads - 1, threads].map(|count| ThreadPoolBuilder::new().num_threads(count).build().unwrap());
    let steps_a_microsecond = 10_000.0 / median(Duration::ZERO, &|| work(10_000));

    println!("Median microseconds of a call on {threads} threads.\n");
    println!("| job | gap | one thread | ndpool | rayon in_place_scope | rayon broadcast | rayon par_iter |");
    println!("|--:|--:|--:|--:|--:|--:|--:|");
    for gap in GAPS {
        for microseconds in JOB_MICROSECONDS {
            let steps = (microseconds * steps_a_microsecond) as usize / threads;
            let contenders: [&dyn Fn(); 5] = [
                &|| work(steps * threads),
                &|| job::run_on(WorkerPool::current(), threads, threads, &|_, _| work(steps)),
                &|| {
                    helpers.in_place_scope(|scope| {
                        (1..threads).for_each(|_| scope.spawn(|_| work(steps)));
                        work(steps);
                    })
                },
                &|| _ = all.broadcast(|_| work(steps)),
                &|| all.install(|| (0..threads).into_par_iter().for_each(|_| work(steps))),
            ];
            let times = contenders.map(|call| format!("{:.2}", median(gap, call)));
            println!("| {microseconds} | {} | {} |", gap.as_micros(), times.join(" | "));
        }
    }
}
