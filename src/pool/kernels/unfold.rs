//! A fold backward, for windows that do not overlap: each output writes all the taps of its window.

use super::fold::{Fold, each_step};
use super::port::Whole;
use super::rule::Rule;
use crate::simd::Simd;

/// Here `call.offsets` count from the target. Each tap there gets the source, read with that tap's code.
///
/// # Safety
/// The processor has `S`, `length` is a vector or more, and those bytes are valid at each position of the loops.
pub unsafe fn unfold<S: Simd, R: Rule<S>>(call: &Fold) -> bool {
    // SAFETY: the caller says that the processor has it.
    let simd = unsafe { S::assume() };
    simd.enter(
        #[inline(always)]
        || {
            let Fold { source, target, loops, offsets, codes, length, .. } = *call;
            let (rule, last) = (R::new(simd, call.settings), length - S::BYTES);
            each_step!(loops[0], source, target, {
                each_step!(loops[1], source, target, {
                    each_step!(loops[2], source, target, {
                        // A pixel at a time, so that the stores run on through memory.
                        for (&offset, &code) in offsets.iter().zip(codes) {
                            let mut at = 0;
                            loop {
                                // SAFETY: every vector starts at `last` or before. The final one may repeat a few lanes.
                                unsafe {
                                    let share = rule.finish(rule.load(Whole, source.add(at), code), 0);
                                    rule.store(Whole, share, target.add(offset + at));
                                }
                                if at == last {
                                    break;
                                }
                                at = last.min(at + S::BYTES);
                            }
                        }
                    })
                })
            });
            false
        },
    )
}
