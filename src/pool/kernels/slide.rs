//! Long windows at a cost that does not depend on their length, after van Herk, Gil and Werman.
//!
//! The windows that hold some position, the pivot, are each a suffix before it and a prefix after it. One scan
//! backward writes the suffixes to the outputs, and one scan forward joins the prefixes to them. Nothing is
//! subtracted, and no value from outside a window enters it.

use super::port::{Part, Port, Whole};
use super::rule::Rule;
use super::{Loop, Settings};
use crate::simd::Simd;

/// The steps between two settlings of a scan, and so the most roundings that a sum gathers.
const SETTLE_EVERY: i64 = 8;

/// Output `o` of `along` combines the positions from `first + o * stride`, `kernel` of them, that are in `0..inputs`.
///
/// This is done for `length` bytes at each position of `loops`. The kernel needs those bytes valid, the target apart
/// from the source, and no window empty.
pub struct Slide {
    pub source: *const u8,
    pub target: *mut u8,
    /// The count of outputs, the step between inputs and the step between outputs.
    pub along: Loop,
    pub inputs: i64,
    pub first: i64,
    pub kernel: i64,
    pub stride: i64,
    /// The code of tap `t` is `t * code_step`.
    pub code_step: i64,
    pub loops: [Loop; 3],
    pub length: usize,
    pub settings: Settings,
}

/// # Safety
/// The processor has `S`, and `call` is as [`Slide`] says.
pub unsafe fn slide<S: Simd, R: Rule<S>, const COLUMNS: usize>(call: &Slide) -> bool {
    // SAFETY: the caller says that the processor has it.
    let simd = unsafe { S::assume() };
    simd.enter(
        #[inline(always)]
        || {
            let mut rule = R::new(simd, call.settings);
            // Several columns at a time hide the latency of a scan, and share its bookkeeping.
            let (mut columns, mut waiting) = ([(call.source, call.target); COLUMNS], 0);
            let rows = call.loops.iter().map(|steps| steps.count).product::<usize>();
            let (mut row, mut index) = ((call.source, call.target), [0; 3]);
            for rows_left in (0..rows).rev() {
                if call.length < S::BYTES {
                    // SAFETY: the port touches only the `length` bytes of this row.
                    unsafe { scan(&mut rule, Part(call.length), call, [row]) };
                } else {
                    let last = call.length - S::BYTES;
                    for at in (0..call.length).step_by(S::BYTES).map(|at| at.min(last)) {
                        columns[waiting..].fill((row.0.wrapping_add(at), row.1.wrapping_add(at)));
                        waiting = (waiting + 1) % columns.len();
                        if waiting == 0 || (rows_left == 0 && at == last) {
                            // SAFETY: each column is a whole vector within a row.
                            unsafe { scan(&mut rule, Whole, call, columns) };
                        }
                    }
                }
                row = next_row(call, &mut index);
            }
            rule.is_alarmed()
        },
    )
}

/// Counts `index` up through the loops, and returns where it then points.
#[inline(always)]
fn next_row(call: &Slide, index: &mut [usize; 3]) -> (*const u8, *mut u8) {
    let (mut source, mut target, mut carry) = (call.source, call.target, true);
    for (index, steps) in index.iter_mut().zip(&call.loops).rev() {
        *index += usize::from(carry);
        carry = *index == steps.count;
        *index = if carry { 0 } else { *index };
        (source, target) = (source.wrapping_add(*index * steps.source), target.wrapping_add(*index * steps.target));
    }
    (source, target)
}

/// Slides along `N` columns together. They may overlap: each step reads all of them before it writes any.
///
/// # Safety
/// `port` can read each column's inputs and write its outputs.
#[inline(always)]
unsafe fn scan<S: Simd, R: Rule<S>, const N: usize>(
    rule: &mut R,
    port: impl Port<S>,
    call: &Slide,
    columns: [(*const u8, *mut u8); N],
) {
    let Slide { along, inputs, kernel, stride, code_step, .. } = *call;
    macro_rules! load {
        ($column:expr, $position:expr) => {{
            let from = columns[$column].0.wrapping_add($position as usize * along.source);
            // SAFETY: every position is clipped to the inputs.
            let state = unsafe { rule.load(port, from, $position.wrapping_mul(code_step)) };
            rule.watch_taps(state, state);
            rule.watch_candidate(state);
            state
        }};
    }
    /// Takes one more position into each scan, as the `earlier` or the `later` side of the join.
    macro_rules! extend {
        ($scans:ident, $position:expr, |$recent:ident, $tap:ident| $joined:expr) => {
            for (column, scan) in $scans.iter_mut().enumerate() {
                let ($recent, $tap) = (scan[1], load!(column, $position));
                scan[1] = $joined;
            }
            if $position % SETTLE_EVERY == 0 {
                for scan in &mut $scans {
                    *scan = rule.settle_scan(*scan);
                }
            }
        };
    }
    macro_rules! begin {
        ($position:expr) => {{
            let first = load!(0, $position);
            let mut scans = [rule.begin_scan(first); N];
            for (column, scan) in scans.iter_mut().enumerate().skip(1) {
                let first = load!(column, $position);
                *scan = rule.begin_scan(first);
            }
            scans
        }};
    }
    let output = |column: usize, index: usize| columns[column].1.wrapping_add(index * along.target);
    let start = |index: usize| call.first + index as i64 * stride;

    let mut next = 0;
    while next < along.count {
        // The pivot is the last position of the next window. `ahead` more windows begin at it or before.
        let pivot = (start(next) + kernel).min(inputs) - 1;
        let ahead = if stride == 1 { pivot - start(next) } else { (pivot - start(next)) / stride };
        let group = next..along.count.min(next + ahead as usize + 1);
        next = group.end;

        let (mut scans, mut reached) = (begin!(pivot), pivot);
        for index in group.clone().rev() {
            while reached > start(index).max(0) {
                reached -= 1;
                extend!(scans, reached, |recent, tap| rule.join(tap, recent));
            }
            for (column, scan) in scans.iter().enumerate() {
                // SAFETY: `index` is one of the outputs.
                unsafe { rule.store(port, rule.scan_total(*scan), output(column, index)) };
            }
        }

        // Where no input follows the pivot no window needs a prefix, and these scans go unused.
        let mut reached = pivot + 1;
        let mut scans = begin!(reached.min(inputs - 1));
        for index in group {
            let last = (start(index) + kernel).min(inputs) - 1;
            while reached < last {
                reached += 1;
                extend!(scans, reached, |recent, tap| rule.join(recent, tap));
            }
            let mut windows = [scans[0][1]; N];
            for (column, window) in windows.iter_mut().enumerate() {
                // SAFETY: `index` is one of the outputs.
                *window = unsafe { rule.reload(port, output(column, index)) };
            }
            if last > pivot {
                for (window, scan) in windows.iter_mut().zip(&scans) {
                    *window = rule.join(*window, rule.scan_total(*scan));
                }
            }
            for (column, window) in windows.iter().enumerate() {
                let result = rule.finish(*window, start(index).wrapping_mul(code_step));
                // SAFETY: `index` is one of the outputs.
                unsafe { rule.store(port, result, output(column, index)) };
            }
        }
    }
}
