//! `NDPOOL_TRACE=1`: one line on stderr for each call that computes something.
//!
//! The code that does the work leaves notes on what it ran. The C boundary then prints them, between the function's
//! name and the time that it took.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

const OFF: u8 = 0;
const ON: u8 = 1;
const UNREAD: u8 = 2;

/// Not a `OnceLock`: a fork could leave that locked for ever.
static SETTING: AtomicU8 = AtomicU8::new(UNREAD);

thread_local! {
    /// The notes of the call that this thread is in.
    static NOTES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static IS_MUTED: Cell<bool> = const { Cell::new(false) };
}

#[inline(always)]
fn is_on() -> bool {
    #[cold]
    fn read_setting() -> bool {
        if SETTING.load(Relaxed) == UNREAD {
            let is_on = std::env::var("NDPOOL_TRACE").is_ok_and(|value| !matches!(value.trim(), "" | "0"));
            SETTING.store(if is_on { ON } else { OFF }, Relaxed);
        }
        SETTING.load(Relaxed) == ON
    }
    SETTING.load(Relaxed) != OFF && read_setting()
}

/// Adds to the line of the current call. `text` runs only while tracing. Call it on the caller's thread.
#[inline(always)]
pub fn note(text: impl FnOnce() -> String) {
    #[cold]
    #[inline(never)]
    fn push(text: impl FnOnce() -> String) {
        if !IS_MUTED.get() {
            let text = text();
            _ = NOTES.try_with(|notes| notes.borrow_mut().push(text));
        }
    }
    if is_on() {
        push(text);
    }
}

/// Runs `body`, which is a small part of some work and may be on any thread, and drops its notes.
pub fn muted<R>(body: impl FnOnce() -> R) -> R {
    let outer = IS_MUTED.replace(true);
    let result = body();
    IS_MUTED.set(outer);
    result
}

/// Prints the notes that were left during its life, if there are any.
pub struct Span<'a>(Option<(&'a str, Instant)>);

impl<'a> Span<'a> {
    #[inline(always)]
    pub fn of(function: &'a str) -> Self {
        Span(is_on().then(|| (function, Instant::now())))
    }
}

impl Drop for Span<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        fn print(function: &str, start: Instant) {
            let (time, notes) = (start.elapsed(), NOTES.try_with(RefCell::take).unwrap_or_default());
            if !notes.is_empty() {
                // One write, so that the lines of several threads do not mix. A closed stderr fails no call.
                let line = format!("ndpool: {function}: {}; {:.1} us\n", notes.join("; "), time.as_secs_f64() * 1e6);
                _ = std::io::stderr().write_all(line.as_bytes());
            }
        }
        if let Some((function, start)) = self.0 {
            print(function, start);
        }
    }
}
