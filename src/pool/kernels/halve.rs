//! Windows 2 or 3 wide with a stride of 2 over single floats, the commonest pooling of channels-first data.
//!
//! The rows of a window are combined as they lie. The even and the odd lanes of the result are then its taps.

use super::fold::{Fold, counted, each_step};
use super::port::{Part, Port, Whole};
use super::rule::Rule;
use crate::simd::{Float, Simd, Vector};

/// `call.offsets` holds the first tap of each row of a window, `ROWS` of them unless that is 0. `call.length` counts the
/// bytes of a row of outputs, which read twice as many, and one element more if `WIDTH` is 3.
///
/// # Safety
/// The processor has `S`, and those bytes are valid at each position of the loops, as [`Fold`] says.
pub unsafe fn halve<S: Simd, T: Float, R: Rule<S, State = Vector<S, T>>, const WIDTH: usize, const ROWS: usize>(
    call: &Fold,
) -> bool {
    // SAFETY: the caller says that the processor has it.
    let simd = unsafe { S::assume() };
    simd.enter(
        #[inline(always)]
        || {
            let Fold { source, target, loops, offsets, length, .. } = *call;
            let (mut rule, mut room) = (R::new(simd, call.settings), None::<[_; ROWS]>);
            let rows = counted(offsets, &mut room).split_first().expect("a window has a row");
            each_step!(loops[0], source, target, {
                each_step!(loops[1], source, target, {
                    each_step!(loops[2], source, target, {
                        // SAFETY: the ports stay within the row. Its final vector may repeat a few lanes.
                        unsafe {
                            if length < S::BYTES {
                                let front = S::BYTES.min(2 * length);
                                let ports = [Part(front), Part(2 * length - front), Part(length)];
                                combine::<S, T, R, WIDTH>(&mut rule, ports, rows, source, target);
                            } else {
                                let (mut at, last) = (0, length - S::BYTES);
                                loop {
                                    combine::<S, T, R, WIDTH>(
                                        &mut rule,
                                        [Whole; 3],
                                        rows,
                                        source.add(2 * at),
                                        target.add(at),
                                    );
                                    if at == last {
                                        break;
                                    }
                                    at = last.min(at + S::BYTES);
                                }
                            }
                        }
                    })
                })
            });
            rule.is_alarmed()
        },
    )
}

/// One vector of outputs. The ports read the front and the back half of each row, and write the result.
///
/// # Safety
/// They can do so, and read one element further on if `WIDTH` is 3.
#[inline(always)]
unsafe fn combine<S: Simd, T: Float, R: Rule<S, State = Vector<S, T>>, const WIDTH: usize>(
    rule: &mut R,
    [front, back, out]: [impl Port<S>; 3],
    (first_row, more_rows): (&usize, &[usize]),
    source: *const u8,
    target: *mut u8,
) {
    macro_rules! pair {
        ($from:expr) => {{
            // SAFETY: the caller says that the ports can read there.
            let pair = unsafe { (rule.load(front, $from, 0), rule.load(back, $from.wrapping_add(S::BYTES), 0)) };
            rule.watch_taps(pair.0, pair.1);
            pair
        }};
    }
    /// Two vectors of a row and, for the third taps, the same shifted by one.
    macro_rules! row {
        ($offset:expr) => {{
            let (a, b) = pair!(source.wrapping_add($offset));
            let (c, d) = if const { WIDTH == 3 } { pair!(source.wrapping_add($offset + T::BYTES)) } else { (a, b) };
            [a, b, c, d]
        }};
    }
    let mut columns = row!(*first_row);
    for &offset in more_rows {
        let later = row!(offset);
        for vector in 0..2 * (WIDTH - 1) {
            columns[vector] = rule.join(columns[vector], later[vector]);
        }
    }
    let [first, second] = columns[0].unzip(columns[1]);
    rule.watch_candidate(first);
    rule.watch_candidate(second);
    let mut window = rule.join(first, second);
    if const { WIDTH == 3 } {
        let [_, third] = columns[2].unzip(columns[3]);
        rule.watch_candidate(third);
        window = rule.join(window, third);
    }
    // SAFETY: the caller says that the port can write there.
    unsafe { rule.store(out, rule.finish(window, 0).order_unzipped(), target) }
}
