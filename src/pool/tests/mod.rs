//! The planner's choices, and each kernel by its name. `tests/pool` checks whatever the planner happens to choose.

mod kernels;
mod planner;
#[allow(dead_code, reason = "tests/pool uses the rest")]
#[path = "../../../tests/pool/support/mod.rs"]
pub mod support;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::plan::Request;
use crate::simd::Isa;

/// What a test changes in the requests of its thread.
#[derive(Clone, Copy)]
struct Overrides {
    isa: Isa,
    /// The planner takes this kernel wherever it applies. "transposed" stands for planes as channels.
    preferred: &'static str,
    has_exception_flags: bool,
}

thread_local! {
    static OVERRIDES: Cell<Option<Overrides>> = const { Cell::new(None) };
    static RUN: RefCell<BTreeSet<&'static str>> = const { RefCell::new(BTreeSet::new()) };
}

pub fn overridden(request: Request) -> Request {
    let Some(Overrides { isa, has_exception_flags, .. }) = OVERRIDES.get() else { return request };
    Request { isa, has_exception_flags: has_exception_flags && request.has_exception_flags, ..request }
}

/// The cycles by which the alternatives to a kernel, or to some other `choice`, are to seem slower.
pub fn handicap(choice: &str) -> f64 {
    if OVERRIDES.get().is_some_and(|overrides| overrides.preferred == choice) { 1e12 } else { 0.0 }
}

pub fn record_run(kernel: &'static str) {
    _ = RUN.try_with(|run| run.borrow_mut().insert(kernel));
}

/// The kernels that `body` runs on this thread.
fn kernels_run(overrides: Overrides, body: impl FnOnce()) -> BTreeSet<&'static str> {
    super::cache::clear();
    OVERRIDES.set(Some(overrides));
    RUN.take();
    body();
    RUN.take()
}

/// Each set that the processor has, or only the one that `NDPOOL_ISA` names.
fn instruction_sets() -> impl Iterator<Item = Isa> {
    Isa::available().filter(|&isa| std::env::var_os("NDPOOL_ISA").is_none() || isa == Isa::detect())
}
