//! Everything that differs between operating systems, and the processor's floating-point mode.

mod float_mode;
mod fork;
mod memory;
mod signals;

pub use float_mode::{StandardFloatMode, watch_overflow};
pub use fork::in_forked_children;
pub use memory::{Mapping, advise_huge_pages};
pub use signals::{SavedHandlers, with_signals_blocked};
