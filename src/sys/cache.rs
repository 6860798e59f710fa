//! The sizes of the caches, and when a core gains from prefetching.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

/// Of a cache line.
pub const LINE_BYTES: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Caches {
    /// About what one core can count on in a cache that is quick enough to need no prefetching.
    pub quick_bytes: usize,
    /// The processor's own prefetcher follows rows from this length on, and asking for them as well only slows it.
    pub followed_row_bytes: usize,
}

impl Caches {
    /// About what a core of a server has.
    pub const SECOND_LEVEL_BYTES: usize = 1 << 20;
    /// Its third level is too slow to count.
    const INTEL: Caches = Caches { quick_bytes: 2 << 20, followed_row_bytes: usize::MAX };
    /// As measured on AMD's.
    pub const OTHER: Caches = Caches { quick_bytes: 8 << 20, followed_row_bytes: 8 << 10 };

    pub fn detect() -> Caches {
        // Not a `OnceLock`: a fork could leave that locked for ever. Asking a virtual processor takes microseconds.
        static VENDOR: AtomicU8 = AtomicU8::new(0);
        if VENDOR.load(Relaxed) == 0 {
            VENDOR.store(if is_intel() { 1 } else { 2 }, Relaxed);
        }
        if VENDOR.load(Relaxed) == 1 { Caches::INTEL } else { Caches::OTHER }
    }
}

fn is_intel() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::x86_64::__cpuid(0).ebx == u32::from_le_bytes(*b"Genu");
    #[cfg(not(target_arch = "x86_64"))]
    false
}
