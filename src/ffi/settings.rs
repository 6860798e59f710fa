//! The thread count and the device of a state, and the process's defaults for them.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::parallel::{Execution, MOST_THREADS, automatic_threads};
use crate::simd::Isa;

/// Each value is 0 until it is set, and the process's default serves instead.
pub(super) struct Settings {
    threads: AtomicUsize,
    device_plus_one: AtomicUsize,
}

static DEFAULTS: Settings = Settings::unset();

impl Settings {
    pub const fn unset() -> Self {
        Settings { threads: AtomicUsize::new(0), device_plus_one: AtomicUsize::new(0) }
    }

    #[inline(always)]
    pub fn defaults() -> &'static Settings {
        &DEFAULTS
    }

    #[inline(always)]
    fn get(&self, field: impl Fn(&Settings) -> &AtomicUsize) -> Option<usize> {
        [self, &DEFAULTS].into_iter().map(|settings| field(settings).load(Relaxed)).find(|&value| value != 0)
    }

    #[inline(always)]
    pub fn execution(&self) -> Execution {
        let threads = self.get(|settings| &settings.threads).unwrap_or_else(automatic_threads);
        Execution { isa: Isa::detect(), threads }
    }

    /// 0 unsets the count.
    pub fn set_threads(&self, threads: usize) {
        self.threads.store(threads.min(MOST_THREADS), Relaxed);
    }

    /// 0 is the CPU.
    pub fn device(&self) -> usize {
        self.get(|settings| &settings.device_plus_one).map_or(0, |number| number - 1)
    }

    pub fn set_device(&self, device: usize) {
        self.device_plus_one.store(device + 1, Relaxed);
    }
}
