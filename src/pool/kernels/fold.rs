//! Combines a few taps, each a load at its own offset, for every position of a nest of loops.

use super::port::{Packing, Part, Port, Whole};
use super::rule::Rule;
use super::{Loop, Settings};
use crate::simd::{Simd, Vector};

/// A sum of this many, four at a time, rounds at most 9 times in a row: three axes stay within the promised 16 ε.
pub const MAX_TAPS: usize = 32;

/// For each position of `loops`, `length` bytes of `target` get the combination of those at `source + offsets[..]`.
///
/// The kernels need those bytes valid, the target apart from the source, and no count or list empty.
#[derive(Clone, Copy)]
pub struct Fold<'a> {
    pub source: *const u8,
    pub target: *mut u8,
    pub offsets: &'a [usize],
    /// One for each offset.
    pub codes: &'a [i64],
    /// The outermost first.
    pub loops: [Loop; 3],
    pub length: usize,
    /// The last address that a whole vector may be loaded around, at every offset, even past `length`.
    pub last_roomy_source: usize,
    /// For [`shingled`](super::shingle::shingled): the bytes between the outputs that it writes together.
    pub output_step: usize,
    pub settings: Settings,
}

/// The first `HEAD` taps, which stay in registers, and the rest in groups of `GROUP`.
pub(super) struct Taps<'a, const HEAD: usize, const GROUP: usize> {
    offsets: [usize; HEAD],
    codes: [i64; HEAD],
    more_offsets: &'a [[usize; GROUP]],
    more_codes: *const [i64; GROUP],
}

impl<'a, const HEAD: usize, const GROUP: usize> Taps<'a, HEAD, GROUP> {
    #[inline(always)]
    pub fn new(offsets: &'a [usize], codes: &'a [i64]) -> Self {
        let codes = &codes[..offsets.len()];
        let (offsets, more_offsets) = offsets.split_first_chunk().expect("the kernel is chosen by the tap count");
        let (codes, more_codes) = codes.split_first_chunk().expect("as many as offsets");
        let (more_offsets, more_codes) = (more_offsets.as_chunks().0, more_codes.as_ptr().cast());
        Taps { offsets: *offsets, codes: *codes, more_offsets, more_codes }
    }

    /// # Safety
    /// `port` can read at `source` plus each offset.
    #[inline(always)]
    pub unsafe fn gather<S: Simd, R: Rule<S>>(&self, rule: &mut R, port: impl Port<S>, source: *const u8) -> R::State {
        // SAFETY: the caller vouches for the memory, and there are as many groups of codes as of offsets.
        unsafe {
            let mut state = tree(rule, port, source, &self.offsets, &self.codes);
            for (index, offsets) in self.more_offsets.iter().enumerate() {
                let later = tree(rule, port, source, offsets, &*self.more_codes.add(index));
                state = rule.join(state, later);
            }
            state
        }
    }

    /// # Safety
    /// `port` can read at `source` plus each offset, and write at `target`.
    #[inline(always)]
    unsafe fn combine<S: Simd, R: Rule<S>>(
        &self,
        rule: &mut R,
        port: impl Port<S>,
        source: *const u8,
        target: *mut u8,
    ) {
        // SAFETY: the caller vouches for the memory.
        unsafe {
            let state = self.gather(rule, port, source);
            emit(rule, port, state, target);
        }
    }
}

/// # Safety
/// `port` can write at `target`.
#[inline(always)]
pub(super) unsafe fn emit<S: Simd, R: Rule<S>>(rule: &mut R, port: impl Port<S>, state: R::State, target: *mut u8) {
    rule.watch_candidate(state);
    // SAFETY: the caller vouches for the memory.
    unsafe { rule.store(port, rule.finish(state, 0), target) }
}

/// Combines one to four taps, in pairs.
///
/// # Safety
/// `port` can read at `source` plus each offset.
#[inline(always)]
unsafe fn tree<S: Simd, R: Rule<S>, const N: usize>(
    rule: &mut R,
    port: impl Port<S>,
    source: *const u8,
    offsets: &[usize; N],
    codes: &[i64; N],
) -> R::State {
    macro_rules! tap {
        ($index:expr) => {
            // SAFETY: the caller says that each tap is readable.
            unsafe { rule.load(port, source.add(offsets[$index % N]), codes[$index % N]) }
        };
    }
    let a = tap!(0);
    let b = if const { N == 1 } { a } else { tap!(1) };
    rule.watch_taps(a, b);
    let front = if const { N == 1 } { a } else { rule.join(a, b) };
    if const { N <= 2 } {
        return front;
    }
    let c = tap!(2);
    let d = if const { N == 3 } { c } else { tap!(3) };
    rule.watch_taps(c, d);
    rule.join(front, if const { N == 3 } { c } else { rule.join(c, d) })
}

/// Runs `$body` with `$source` and `$target` moved to each position of one loop.
macro_rules! each_step {
    ($steps:expr, $source:ident, $target:ident, $body:block) => {{
        let (mut $source, mut $target, steps) = ($source, $target, $steps);
        let mut left = steps.count;
        loop {
            $body
            left -= 1;
            if left == 0 {
                break;
            }
            ($source, $target) = ($source.wrapping_add(steps.source), $target.wrapping_add(steps.target));
        }
    }};
}

pub(super) use each_step;

/// `list` itself, or with a `COUNT` other than 0 its copy in `room`, which the compiler can unroll and keep in registers.
#[inline(always)]
pub(super) fn counted<'a, T: Copy, const COUNT: usize>(list: &'a [T], room: &'a mut Option<[T; COUNT]>) -> &'a [T] {
    if const { COUNT == 0 } {
        list
    } else {
        room.insert(*list.first_chunk().expect("the kernel is chosen by the count"))
    }
}

/// For a `length` of a vector or more, and `COUNT` taps unless that is 0.
///
/// # Safety
/// The processor has `S`, and `call` is as [`Fold`] says.
pub unsafe fn wide<S: Simd, R: Rule<S>, const HEAD: usize, const GROUP: usize, const COUNT: usize>(
    call: &Fold,
) -> bool {
    // SAFETY: the caller says that the processor has it.
    let simd = unsafe { S::assume() };
    simd.enter(
        #[inline(always)]
        || {
            let (mut rule, mut offsets, mut codes) =
                (R::new(simd, call.settings), None::<[_; COUNT]>, None::<[_; COUNT]>);
            let taps = Taps::<HEAD, GROUP>::new(counted(call.offsets, &mut offsets), counted(call.codes, &mut codes));
            let Fold { source, target, loops, .. } = *call;
            let last = call.length - S::BYTES;
            each_step!(loops[0], source, target, {
                each_step!(loops[1], source, target, {
                    each_step!(loops[2], source, target, {
                        let mut at = 0;
                        // SAFETY: every vector starts at `last` or before. The final one may repeat a few lanes.
                        unsafe {
                            while at < last {
                                taps.combine(&mut rule, Whole, source.add(at), target.add(at));
                                at += S::BYTES;
                            }
                            taps.combine(&mut rule, Whole, source.add(last), target.add(last));
                        }
                    })
                })
            });
            rule.is_alarmed()
        },
    )
}

/// For a `length` under a vector: one load holds several pixels of the innermost loop, and a permute packs them.
///
/// # Safety
/// The processor has `S`, and `call` is as [`Fold`] says.
pub unsafe fn packed<S: Simd, R: Rule<S>, const HEAD: usize, const GROUP: usize>(call: &Fold) -> bool {
    // SAFETY: the caller says that the processor has it.
    let simd = unsafe { S::assume() };
    simd.enter(
        #[inline(always)]
        || {
            let (mut rule, taps) = (R::new(simd, call.settings), Taps::<HEAD, GROUP>::new(call.offsets, call.codes));
            let Fold { source, target, loops: [planes, rows, pixels], length, .. } = *call;
            let side_by_side = pixels.target == length;
            let (sources, group) = packing(simd, length, if side_by_side { pixels.source } else { S::BYTES });
            let (source_step, target_step, group_bytes) =
                (group * pixels.source, group * pixels.target, group * length);
            let roomy_rows = call.last_roomy_source.saturating_sub((pixels.count - 1) * pixels.source);
            let whole_store_bytes = if side_by_side { S::BYTES } else { usize::MAX };
            let mut alarmed = false;
            each_step!(planes, source, target, {
                each_step!(rows, source, target, {
                    let mut count = pixels.count;
                    if source.addr() > roomy_rows {
                        // SAFETY: this is one row of the call.
                        count = unsafe { finish_cramped_row::<S, R>(simd, call, source, target, &mut alarmed) };
                    }
                    let (mut source, mut target, mut left) = (source, target, count * length);
                    // SAFETY: the first `count` pixels are roomy. A whole store spills only onto those still to come.
                    unsafe {
                        while left >= whole_store_bytes {
                            taps.combine(&mut rule, Packing(sources, Whole), source, target);
                            (source, target) = (source.wrapping_add(source_step), target.add(target_step));
                            left -= group_bytes;
                        }
                        while left > 0 {
                            let bytes = left.min(group_bytes);
                            taps.combine(&mut rule, Packing(sources, Part(bytes)), source, target);
                            (source, target) = (source.wrapping_add(source_step), target.wrapping_add(target_step));
                            left -= bytes;
                        }
                    }
                })
            });
            alarmed | rule.is_alarmed()
        },
    )
}

/// The permutation that brings together the pixels of `length` bytes that lie `step` apart in a vector, and their count.
#[inline(always)]
fn packing<S: Simd>(simd: S, length: usize, step: usize) -> (Vector<S, u8>, usize) {
    let positions = Vector::byte_positions(simd).cast::<i8>();
    let (mut sources, mut group) = (positions, 1);
    while step >= length && group * step + length <= S::BYTES {
        let moved = positions + Vector::splat(simd, (group * (step - length)) as i8);
        sources = positions.less(Vector::splat(simd, (group * length) as i8)).select(sources, moved);
        group += 1;
    }
    ((sources & Vector::splat(simd, S::BYTES as i8 - 1)).cast(), group)
}

/// Does the pixels at the end of a row where a whole load would leave the buffer. Returns how many precede them.
///
/// # Safety
/// `source` and `target` start a row of the innermost loop of `call`.
#[cold]
#[inline(never)]
unsafe fn finish_cramped_row<S: Simd, R: Rule<S>>(
    simd: S,
    call: &Fold,
    source: *const u8,
    target: *mut u8,
    alarmed: &mut bool,
) -> usize {
    simd.enter(
        #[inline(always)]
        || {
            let (mut rule, port, pixels) = (R::new(simd, call.settings), Part(call.length), call.loops[2]);
            let mut count = pixels.count;
            while count > 0 && source.addr() + (count - 1) * pixels.source > call.last_roomy_source {
                count -= 1;
                // SAFETY: the port touches only the `length` bytes of this pixel and its taps.
                unsafe {
                    combine_any(
                        &mut rule,
                        port,
                        call,
                        source.add(count * pixels.source),
                        target.add(count * pixels.target),
                    )
                };
            }
            *alarmed |= rule.is_alarmed();
            count
        },
    )
}

/// [`Taps::combine`] for a count known only at run time, in the same order so that a sum has the same bits.
///
/// # Safety
/// As for [`Taps::combine`].
#[inline(always)]
unsafe fn combine_any<S: Simd, R: Rule<S>>(rule: &mut R, port: Part, call: &Fold, source: *const u8, target: *mut u8) {
    let (mut total, mut four, mut pair) = (None, None, None);
    let head = (call.offsets.len() - 1) % 4 + 1;
    for (index, (&offset, &code)) in call.offsets.iter().zip(call.codes).enumerate() {
        // SAFETY: the caller says that each tap is readable.
        let tap = unsafe { rule.load(port, source.add(offset), code) };
        rule.watch_taps(tap, tap);
        rule.watch_candidate(tap);
        let (place, size) = if index < head { (index, head) } else { ((index - head) % 4, 4) };
        append(rule, &mut pair, Some(tap));
        if place % 2 == 1 || place + 1 == size {
            append(rule, &mut four, pair.take());
        }
        if place + 1 == size {
            append(rule, &mut total, four.take());
        }
    }
    if let Some(total) = total {
        // SAFETY: the caller says that the target is writable.
        unsafe { rule.store(port, rule.finish(total, 0), target) }
    }
}

#[inline(always)]
fn append<S: Simd, R: Rule<S>>(rule: &R, earlier: &mut Option<R::State>, later: Option<R::State>) {
    *earlier = match (*earlier, later) {
        (Some(earlier), Some(later)) => Some(rule.join(earlier, later)),
        (earlier, later) => earlier.or(later),
    };
}
