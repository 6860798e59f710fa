//! The helpers: jobs on our own rayon pool that each watch one mailbox for a while, and then let their thread sleep.

use std::ptr::{self, null_mut};
use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use std::time::{Duration, Instant};
use std::{hint, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::allowed_cpus;
use crate::sys::{StandardFloatMode, in_forked_children, with_signals_blocked};

/// How long a helper spins for the next offer.
const LINGER: Duration = Duration::from_micros(200);

/// A lone call shorter than this is over before a sleeping helper has made up for the cost of waking it.
const WORTH_WAKING_NANOSECONDS: usize = 100_000;

/// Spins between offers of the CPU to other threads, one of which may be the one that we wait for.
const SPINS: usize = 128;

/// The bit of a mailbox's pointer that says that the helper is at work on the offer.
const TAKEN: usize = 1;

/// A request to call `work(worker)`, which does not unwind.
pub struct Offer<'a> {
    pub work: &'a (dyn Fn(usize) + Sync),
    pub worker: usize,
}

#[derive(Default)]
#[repr(align(128))]
struct Mailbox {
    /// Null, or an offer on some caller's stack. The caller takes back an offer that is not yet taken.
    offer: AtomicPtr<Offer<'static>>,
    /// Whether a helper watches this mailbox, or is on its way.
    watched: AtomicBool,
}

pub struct Crew {
    /// One for each allowed CPU but the caller's.
    mailboxes: Box<[Mailbox]>,
    /// As large as any call has needed. Only ever tried, never waited for.
    pool: Mutex<Option<ThreadPool>>,
    born: Instant,
    /// When the last call that found the helpers asleep was due to end, in nanoseconds since `born`.
    last_call_end: AtomicU64,
}

static CURRENT: AtomicPtr<Crew> = AtomicPtr::new(null_mut());

impl Crew {
    /// This process's crew. It starts no thread until there is an offer.
    pub fn current() -> &'static Crew {
        // SAFETY: a crew that has been published is never freed.
        unsafe { CURRENT.load(Acquire).as_ref() }.unwrap_or_else(Self::found)
    }

    #[cold]
    fn found() -> &'static Crew {
        forget_in_forked_children();
        let mailboxes = (1..allowed_cpus()).map(|_| Mailbox::default()).collect();
        let crew = Crew { mailboxes, pool: Mutex::new(None), born: Instant::now(), last_call_end: AtomicU64::new(0) };
        let crew = Box::into_raw(Box::new(crew));
        if CURRENT.compare_exchange(null_mut(), crew, AcqRel, Acquire).is_err() {
            // SAFETY: another thread's crew won, so nothing else has seen this box.
            drop(unsafe { Box::from_raw(crew) });
        }
        Self::current()
    }

    /// How many of the `wanted` workers to use.
    pub fn workers(&self, wanted: usize, estimated_nanoseconds: usize) -> usize {
        let asleep = self.mailboxes.first().is_some_and(|mailbox| !mailbox.watched.load(Relaxed));
        if asleep && estimated_nanoseconds < WORTH_WAKING_NANOSECONDS {
            // Short calls wake the helpers only when they come closely enough to find them still awake.
            let now = self.born.elapsed().as_nanos() as u64;
            let last_end = self.last_call_end.swap(now + estimated_nanoseconds as u64, Relaxed);
            if last_end == 0 || now > last_end + LINGER.as_nanos() as u64 {
                return 1;
            }
        }
        wanted.min(self.mailboxes.len() + 1)
    }

    /// Runs `own_work`, which does not unwind, while free helpers may take up `offers`. Returns when those that did
    /// are done.
    pub fn with_help(&'static self, offers: &[Offer], own_work: impl FnOnce()) {
        let (mut placed, mut used) = (0, &self.mailboxes[..0]);
        for (index, mailbox) in self.mailboxes.iter().enumerate() {
            let Some(offer) = offers.get(placed) else { break };
            let offer = ptr::from_ref(offer).cast_mut().cast();
            if mailbox.offer.compare_exchange(null_mut(), offer, SeqCst, Relaxed).is_ok() {
                (placed, used) = (placed + 1, &self.mailboxes[..=index]);
            }
        }
        // Waking is a system call, so the caller makes one and leaves the rest to the helpers.
        self.wake_one(used);
        own_work();
        let ours = offers.as_ptr_range();
        let is_ours = |offer: *mut Offer| (ours.start.addr()..ours.end.addr()).contains(&offer.addr());
        for mailbox in used {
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

    /// Sends a helper to the first of `mailboxes` that has an offer and no helper, if a thread can be had.
    fn wake_one(&'static self, mailboxes: &'static [Mailbox]) {
        let waiting = |mailbox: &&Mailbox| !mailbox.watched.load(SeqCst) && !mailbox.offer.load(Relaxed).is_null();
        let Some(mailbox) = mailboxes.iter().find(waiting) else { return };
        let Ok(mut pool) = self.pool.try_lock() else { return };
        if pool.as_ref().is_none_or(|pool| pool.current_num_threads() < mailboxes.len()) {
            let builder = ThreadPoolBuilder::new().num_threads(mailboxes.len());
            let builder = builder.thread_name(|index| format!("ndpool-{index}"));
            let Ok(larger) = with_signals_blocked(|| builder.build()) else { return };
            *pool = Some(larger);
        }
        if let Some(pool) = pool.as_ref().filter(|_| !mailbox.watched.swap(true, SeqCst)) {
            pool.spawn(move || {
                self.wake_one(mailboxes);
                self.wake_one(mailboxes);
                mailbox.watch();
            });
        }
    }
}

impl Mailbox {
    /// Takes up offers until none has come for [`LINGER`].
    fn watch(&self) {
        let _mode = StandardFloatMode::enter();
        let mut idle_since = None;
        loop {
            if spin_for(|| self.serve()) {
                idle_since = None;
            } else if idle_since.get_or_insert_with(Instant::now).elapsed() < LINGER {
                thread::yield_now();
            } else {
                self.watched.store(false, SeqCst);
                // A caller that placed an offer just now saw us watching, and sent nobody.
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
        // SAFETY: the caller stays in `with_help`, and so keeps the offer alive, until the store below.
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

/// A forked child has none of the threads, and maybe a lock that is held for ever. It founds a crew of its own.
fn forget_in_forked_children() {
    extern "C" fn forget() {
        CURRENT.store(null_mut(), Relaxed);
    }
    static REGISTERED: AtomicBool = AtomicBool::new(false);
    if !REGISTERED.swap(true, Relaxed) {
        // SAFETY: the handler is one atomic store, which is safe in a forked child.
        unsafe { in_forked_children(forget) };
    }
}
