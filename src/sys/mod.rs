//! Everything that differs between operating systems, and the processor's caches and floating-point mode.

mod affinity;
mod cache;
mod files;
mod float_mode;
mod fork;
mod library;
mod memory;
mod signals;

pub use affinity::{current_cpu, leave_cpu, usable_cpus};
pub use cache::{Caches, LINE_BYTES};
pub use files::{file_size_limit, path_of};
pub use float_mode::{Exception, StandardFloatMode};
pub use fork::in_forked_children;
pub use memory::{Mapping, advise_huge_pages};
pub use signals::{SavedHandlers, with_signals_blocked};

/// Runs `start`, which starts threads. They take none of the host's signals, may run on any of the process's CPUs even
/// if the calling thread is pinned, and cannot have their code unloaded.
pub fn starting_threads<R>(start: impl FnOnce() -> R) -> R {
    library::keep_loaded();
    affinity::with_process_cpus(|| with_signals_blocked(start))
}
