//! How much data a core can keep near at hand.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// About the bytes that one core can count on in a cache that is quick enough to need no prefetching. The third level
/// is that on AMD's processors, but not on Intel's.
pub fn quick_cache_bytes() -> usize {
    // Not a `OnceLock`: a fork could leave that locked for ever. Asking a virtual processor takes microseconds.
    static BYTES: AtomicUsize = AtomicUsize::new(0);
    if BYTES.load(Relaxed) == 0 {
        BYTES.store(if is_intel() { 2 << 20 } else { 8 << 20 }, Relaxed);
    }
    BYTES.load(Relaxed)
}

fn is_intel() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::x86_64::__cpuid(0).ebx == u32::from_le_bytes(*b"Genu");
    #[cfg(not(target_arch = "x86_64"))]
    false
}
