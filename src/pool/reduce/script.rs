//! The kernel calls of a small pooling, written down, so that repeating it costs little more than they do.

use std::ops::Range;

use crate::pool::kernels::{Fold, FoldKernel, MAX_TAPS};

/// Its addresses count from those of the operands that it was written for.
#[derive(Default)]
pub struct Script {
    calls: Vec<(FoldKernel, Fold<'static>, Range<usize>)>,
    offsets: Vec<usize>,
    source: usize,
    target: usize,
}

impl Script {
    /// Forgets the calls, but keeps their memory.
    pub(super) fn begin(&mut self, source: *const u8, target: *const u8) {
        self.calls.clear();
        self.offsets.clear();
        (self.source, self.target) = (source.addr(), target.addr());
    }

    pub(super) fn push(&mut self, kernel: FoldKernel, call: &Fold) {
        let taps = self.offsets.len()..self.offsets.len() + call.offsets.len();
        self.offsets.extend_from_slice(call.offsets);
        self.calls.push((kernel, Fold { offsets: &[], codes: &[0; MAX_TAPS], ..*call }, taps));
    }

    /// Returns the alarm.
    ///
    /// # Safety
    /// The operands are valid and apart, and have the types, sizes and strides of those it was written for.
    #[inline]
    pub unsafe fn replay(&self, source: *const u8, target: *mut u8) -> bool {
        self.calls.iter().fold(false, |alarmed, (kernel, call, taps)| {
            let call = Fold {
                source: source.wrapping_add(call.source.addr() - self.source),
                target: target.wrapping_add(call.target.addr() - self.target),
                offsets: &self.offsets[taps.clone()],
                last_roomy_source: call.last_roomy_source.wrapping_sub(self.source).wrapping_add(source.addr()),
                ..*call
            };
            // SAFETY: the call was sound for such operands, and has moved with them.
            alarmed | unsafe { kernel(&call) }
        })
    }
}
