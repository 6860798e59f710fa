//! Windows of stride 1 overlap like shingles, so a few neighbours can share their loads and most of their work.

use super::fold::{Fold, Taps, each_step, emit};
use super::port::Whole;
use super::rule::Rule;
use crate::simd::Simd;

/// Writes `OUTPUTS` neighbouring windows at a time, 2 or 4, for a rule without codes and a `length` of a vector or more.
///
/// `call.offsets` runs from the first tap of the first window to the last tap of the last. `HEAD` is 1 or 2, as the
/// count of the taps that all of them share is odd or even.
///
/// # Safety
/// The processor has `S`, and `call` is as [`Fold`] says, for each of the outputs.
pub unsafe fn shingled<S: Simd, R: Rule<S>, const OUTPUTS: usize, const HEAD: usize>(call: &Fold) -> bool {
    // SAFETY: the caller says that the processor has it.
    let simd = unsafe { S::assume() };
    simd.enter(
        #[inline(always)]
        || {
            let Fold { source, target, loops, offsets, output_step, .. } = *call;
            let (mut rule, last) = (R::new(simd, call.settings), call.length - S::BYTES);
            let (front, rest) = offsets.split_at(OUTPUTS - 1);
            let (shared, back) = rest.split_at(rest.len() - (OUTPUTS - 1));
            let shared = Taps::<HEAD, 2>::new(shared, call.codes);
            let own = |taps: &[usize]| [taps[0], taps[1 % taps.len()], taps[2 % taps.len()]];
            let (front, back) = (own(front), own(back));
            each_step!(loops[0], source, target, {
                each_step!(loops[1], source, target, {
                    each_step!(loops[2], source, target, {
                        let mut at = 0;
                        loop {
                            // SAFETY: every vector starts at `last` or before. The final one may repeat a few lanes.
                            unsafe {
                                let (source, target) = (source.add(at), target.add(at));
                                let middle = shared.gather(&mut rule, Whole, source);
                                let sides = Sides { source, front, back };
                                sides.around::<S, R, OUTPUTS>(&mut rule, middle, target, output_step);
                            }
                            if at == last {
                                break;
                            }
                            at = last.min(at + S::BYTES);
                        }
                    })
                })
            });
            rule.is_alarmed()
        },
    )
}

/// The taps before and after the shared ones.
struct Sides {
    source: *const u8,
    front: [usize; 3],
    back: [usize; 3],
}

impl Sides {
    /// # Safety
    /// A vector is readable at each tap, and writable at each output.
    #[inline(always)]
    unsafe fn around<S: Simd, R: Rule<S>, const OUTPUTS: usize>(
        &self,
        rule: &mut R,
        middle: R::State,
        target: *mut u8,
        step: usize,
    ) {
        let Sides { source, front, back } = *self;
        // SAFETY: the caller vouches for the memory.
        unsafe {
            let (first, next) = (rule.load(Whole, source.add(front[0]), 0), rule.load(Whole, source.add(back[0]), 0));
            rule.watch_taps(first, next);
            if const { OUTPUTS == 2 } {
                emit(rule, Whole, rule.join(first, middle), target);
                return emit(rule, Whole, rule.join(middle, next), target.add(step));
            }
            let (second, third) =
                (rule.load(Whole, source.add(front[1]), 0), rule.load(Whole, source.add(front[2]), 0));
            let (later, last) = (rule.load(Whole, source.add(back[1]), 0), rule.load(Whole, source.add(back[2]), 0));
            rule.watch_taps(second, third);
            rule.watch_taps(later, last);
            let (left, right) =
                (rule.join(rule.join(second, third), middle), rule.join(middle, rule.join(next, later)));
            emit(rule, Whole, rule.join(first, left), target);
            emit(rule, Whole, rule.join(left, next), target.add(step));
            emit(rule, Whole, rule.join(third, right), target.add(2 * step));
            emit(rule, Whole, rule.join(right, last), target.add(3 * step));
        }
    }
}
