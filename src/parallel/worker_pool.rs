//! The helper threads, and how a caller hands them work.
//!
//! rayon owns the threads and puts them to sleep. An awake helper is a rayon job that spins on a mailbox of its own, so
//! handing it work is one atomic exchange, with no queue, allocation or system call.

use std::ptr::{self, null_mut};
use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use std::time::{Duration, Instant};
use std::{hint, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::sys::{StandardFloatMode, current_cpu, in_forked_children, leave_cpu, starting_threads, usable_cpus};

/// The most threads that one call uses, the caller's included.
pub const MOST_THREADS: usize = 256;

/// How long an idle helper spins before it sleeps.
const SPIN_TIME: Duration = Duration::from_micros(200);

/// A lone call shorter than this is over before a sleeping helper has made up for the cost of waking it.
const WORTH_WAKING_NANOSECONDS: usize = 100_000;

/// A waiting thread yields its CPU after this many spins, since the thread that it waits for may need that CPU.
const SPINS: usize = 128;

/// The bit of a mailbox's pointer that says that the helper is at work on the offer.
const TAKEN: usize = 1;

/// A request to call `work(worker)`. A panic that leaves `work` on a helper ends the process.
pub struct Offer<'a> {
    pub work: &'a (dyn Fn(usize) + Sync),
    pub worker: usize,
}

/// Aligned so that no two share a pair of cache lines, which processors fetch together.
#[derive(Default)]
#[repr(align(128))]
struct Mailbox {
    /// Null, or an offer on some caller's stack. The caller takes back an offer that is not yet taken.
    offer: AtomicPtr<Offer<'static>>,
    /// Whether a helper watches this mailbox, or is being woken to.
    watched: AtomicBool,
}

pub struct WorkerPool {
    /// One for each helper that there can be.
    mailboxes: Box<[Mailbox]>,
    /// The helpers that can run beside a caller with a CPU each.
    spare_cpus: usize,
    /// As many as any call has needed. The lock is only ever tried, never waited for.
    threads: Mutex<Option<ThreadPool>>,
    created: Instant,
    /// When the last call that found the helpers asleep was due to end, in nanoseconds since `created`.
    last_call_end: AtomicU64,
}

static CURRENT: AtomicPtr<WorkerPool> = AtomicPtr::new(null_mut());

impl WorkerPool {
    /// It starts no thread until there is an offer.
    pub fn new(cpus: usize) -> WorkerPool {
        WorkerPool {
            mailboxes: (1..MOST_THREADS).map(|_| Mailbox::default()).collect(),
            spare_cpus: cpus - 1,
            threads: Mutex::new(None),
            created: Instant::now(),
            last_call_end: AtomicU64::new(0),
        }
    }

    /// The pool that all callers in this process share.
    pub fn current() -> &'static WorkerPool {
        // SAFETY: a pool that has been published is never freed.
        unsafe { CURRENT.load(Acquire).as_ref() }.unwrap_or_else(Self::publish_new)
    }

    #[cold]
    fn publish_new() -> &'static WorkerPool {
        forget_in_forked_children();
        let pool = Box::into_raw(Box::new(WorkerPool::new(usable_cpus())));
        if CURRENT.compare_exchange(null_mut(), pool, AcqRel, Acquire).is_err() {
            // SAFETY: another thread's pool won, so nothing else has seen this box.
            drop(unsafe { Box::from_raw(pool) });
        }
        Self::current()
    }

    /// Whether a call that would take this long on one thread gains by offering work to helpers.
    pub fn is_worth_asking(&self, estimated_nanoseconds: usize) -> bool {
        if estimated_nanoseconds >= WORTH_WAKING_NANOSECONDS || self.mailboxes[0].watched.load(Relaxed) {
            return true;
        }
        // Short calls wake the helpers only when they come closely enough that the next would find them awake.
        let now = self.created.elapsed().as_nanos() as u64;
        let last_end = self.last_call_end.swap(now + estimated_nanoseconds as u64, Relaxed);
        last_end != 0 && now <= last_end + SPIN_TIME.as_nanos() as u64
    }

    /// Runs `own_work` while free helpers may take up `offers`. Returns when those that did are done.
    pub fn with_help(&'static self, offers: &[Offer], own_work: impl FnOnce()) {
        // Callers that find each other's offers in the way go on to more helpers only while there are CPUs for them.
        let reach = offers.len().max(self.spare_cpus);
        let (mut count, mut placed) = (0, Placed { offers, mailboxes: &[] });
        for (index, mailbox) in self.mailboxes.iter().enumerate().take(reach) {
            let Some(offer) = offers.get(count) else { break };
            let offer = ptr::from_ref(offer).cast_mut().cast();
            if mailbox.offer.compare_exchange(null_mut(), offer, SeqCst, Relaxed).is_ok() {
                (count, placed.mailboxes) = (count + 1, &self.mailboxes[..=index]);
            }
        }
        if placed.mailboxes.iter().any(Mailbox::needs_helper) {
            self.wake_first(placed.mailboxes);
        }
        own_work();
    }

    /// Wakes one helper, if a thread can be had. That is a system call, so the helpers wake the rest.
    fn wake_first(&self, mailboxes: &'static [Mailbox]) {
        let Ok(mut threads) = self.threads.try_lock() else { return };
        if threads.as_ref().is_none_or(|threads| threads.current_num_threads() < mailboxes.len()) {
            let builder = ThreadPoolBuilder::new().num_threads(mailboxes.len());
            let builder = builder.thread_name(|index| format!("ndpool-{index}"));
            // The old threads end when they would next sleep, unless the system refuses the new ones.
            *threads = starting_threads(|| builder.build()).ok().or(threads.take());
        }
        let Some(threads) = &*threads else { return };
        let mailboxes = &mailboxes[..mailboxes.len().min(threads.current_num_threads())];
        if let Some(own) = claim_unwatched(mailboxes) {
            let waker = current_cpu();
            threads.spawn(move || help(own, mailboxes, waker));
            // A helper that was woken on this CPU can leave it only once it runs.
            if waker.is_some() && self.spare_cpus > 0 {
                thread::yield_now();
            }
        }
    }
}

/// A caller's offers, and the mailboxes that may hold them. Dropping this, in a panic too, takes back each offer that
/// no helper has taken, and waits for the others.
struct Placed<'a> {
    offers: &'a [Offer<'a>],
    mailboxes: &'static [Mailbox],
}

impl Drop for Placed<'_> {
    fn drop(&mut self) {
        let ours = self.offers.as_ptr_range();
        let is_ours = |offer: *mut Offer| (ours.start.addr()..ours.end.addr()).contains(&offer.addr());
        for mailbox in self.mailboxes {
            let is_settled = || {
                let offer = mailbox.offer.load(Acquire);
                let take_back = || mailbox.offer.compare_exchange(offer, null_mut(), Relaxed, Relaxed).is_ok();
                !is_ours(offer) || (offer.addr() & TAKEN == 0 && take_back())
            };
            while !spin_for(is_settled) {
                thread::yield_now();
            }
        }
    }
}

/// Marks as watched the first mailbox that needs a helper. The caller must send it one.
fn claim_unwatched(mailboxes: &[Mailbox]) -> Option<&Mailbox> {
    mailboxes.iter().find(|mailbox| mailbox.needs_helper() && !mailbox.watched.swap(true, SeqCst))
}

/// What a helper does from waking to sleeping. Each wakes two more, so that all are up in logarithmic time.
fn help(own: &Mailbox, mailboxes: &'static [Mailbox], wakers_cpu: Option<usize>) {
    // In a virtual machine Linux often wakes a thread on its waker's CPU, and takes milliseconds to part them.
    if let Some(cpu) = wakers_cpu {
        leave_cpu(cpu);
    }
    let cpu = current_cpu();
    for other in std::iter::from_fn(|| claim_unwatched(mailboxes)).take(2) {
        // On a thread of one of rayon's pools, this spawns into that pool.
        rayon::spawn(move || help(other, mailboxes, cpu));
    }
    own.watch();
}

impl Mailbox {
    fn needs_helper(&self) -> bool {
        !self.watched.load(SeqCst) && !self.offer.load(Relaxed).is_null()
    }

    /// Takes up offers until none has come for [`SPIN_TIME`].
    fn watch(&self) {
        let _mode = StandardFloatMode::enter();
        let mut idle_since = None;
        loop {
            if spin_for(|| self.serve()) {
                idle_since = None;
            } else if idle_since.get_or_insert_with(Instant::now).elapsed() < SPIN_TIME {
                thread::yield_now();
            } else {
                self.watched.store(false, SeqCst);
                // A caller that placed an offer just now saw us watching, and woke nobody.
                if self.offer.load(SeqCst).is_null() || self.watched.swap(true, SeqCst) {
                    return;
                }
            }
        }
    }

    /// Does the offer, if there is one.
    fn serve(&self) -> bool {
        let offer = self.offer.load(Relaxed);
        if offer.is_null() {
            return false;
        }
        let taken = offer.map_addr(|address| address | TAKEN);
        let Ok(offer) = self.offer.compare_exchange(offer, taken, Acquire, Relaxed) else { return false };
        // SAFETY: the caller's `Placed` keeps the offer alive until the store below.
        let Offer { work, worker } = unsafe { offer.read() };
        work(worker);
        self.offer.store(null_mut(), Release);
        true
    }
}

/// Whether `condition` held within a few microseconds.
fn spin_for(condition: impl Fn() -> bool) -> bool {
    (0..SPINS)
        .inspect(|&spin| {
            if spin > 0 {
                hint::spin_loop()
            }
        })
        .any(|_| condition())
}

/// A forked child has none of the threads, and maybe a lock that is held for ever. It makes a pool of its own.
fn forget_in_forked_children() {
    extern "C" fn forget() {
        CURRENT.store(null_mut(), Relaxed);
    }
    // Two threads may both register, which is harmless. Neither publishes a pool before one has.
    static REGISTERED: AtomicBool = AtomicBool::new(false);
    if !REGISTERED.load(Acquire) {
        // SAFETY: the handler is one atomic store.
        unsafe { in_forked_children(forget) };
        REGISTERED.store(true, Release);
    }
}
