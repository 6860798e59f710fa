//! Time and memory follow the input and the output, never a pad or a kernel. Work that grew with these would not end.

use fastrand::Rng;

use crate::allocation::bytes_allocated_by;
use crate::support::case::{Case, Context};
use crate::support::checks::{backward, forward};
use crate::support::exports::*;
use crate::support::flat_exports::{Flat, SAME};
use crate::support::reference::component;
use crate::support::signal::{gradient, pool_reals, sliding};
use crate::support::stored::{Sizes, Stored};
use crate::support::value::Dtype::*;

const HUGE: i64 = 1 << 60;
const VALUES: [f64; 4] = [2.0, 6.0, 1.0, 3.0];

#[test]
fn a_kernel_far_longer_than_the_input() {
    let same = Window { mode: SAME_UPPER, ..sliding(HUGE, 1, [0, 0]) };
    for window in [sliding(HUGE + 1, 1, [HUGE / 2; 2]), same] {
        for dtype in [F32, F64, F16, C32, I8, I64] {
            assert_eq!(pool_reals(Op::Max, dtype, window, &VALUES), (vec![6.0; 4], vec![1; 4]));
            assert_eq!(pool_reals(Op::Avg, dtype, window, &VALUES).0, [3.0; 4]);
        }
        assert_eq!(pool_reals(Op::Lp(1.0), F32, window, &VALUES).0, [12.0; 4]);
        assert_eq!(gradient(Op::Min, F32, window, &VALUES, &VALUES), [0.0, 0.0, 12.0, 0.0]);
        assert_eq!(gradient(Op::Avg, F32, window, &VALUES, &VALUES), [3.0; 4]);
        assert_eq!(gradient(Op::Lp(1.0), F32, window, &VALUES, &VALUES), [12.0; 4]);
    }
    let counted = Window { flags: COUNT_PADDING, ..same };
    assert_eq!(pool_reals(Op::Avg, F64, counted, &VALUES).0, [12.0 / HUGE as f64; 4]);
    assert_eq!(pool_reals(Op::Avg, I32, counted, &VALUES).0, [0.0; 4]);
}

/// The second row of windows overhangs the input, so the divisors differ.
#[test]
fn a_count_of_huge_pads_divides_the_gradient() {
    let (kernel, pads) = ([2, 1 << 32, 0], [0, 1 << 31, 0]);
    let flags = COUNT_PADDING | CEIL_MODE;
    let window = Window { kernel, stride: [2, 1, 0], pad_begin: pads, pad_end: pads, flags, ..Window::default() };
    let case = Case { batch: 8, ..Case::new(Op::Avg, F32, 1, &[3, 3], window) };
    let [x, dy] = [case.input_sizes(), case.output_sizes()]
        .map(|sizes| Stored::dense(F32, &sizes).holding(&F32.of_reals(&vec![1.0; sizes.count()])));
    let wanted = [2.0, 2.0, 4.0].map(|share| [share / (1_u64 << 32) as f64; 3]);
    assert_eq!(backward(&case, &x, &dy, NULL, &mut Rng::with_seed(0)), F32.of_reals(&wanted.concat().repeat(8)));
}

#[test]
fn a_stride_that_crosses_huge_pads() {
    let window = sliding(2, HUGE, [HUGE, HUGE]);
    assert_eq!(
        pool_reals(Op::Max, F32, window, &VALUES),
        (vec![f64::NEG_INFINITY, 6.0, f64::NEG_INFINITY], vec![-1, 1, -1])
    );
    assert_eq!(pool_reals(Op::Avg, F32, window, &VALUES).0, [0.0, 4.0, 0.0]);
    assert_eq!(gradient(Op::Avg, F32, window, &VALUES, &[1.0, 2.0, 3.0]), [1.0, 1.0, 0.0, 0.0]);
    assert_eq!(gradient(Op::Max, F32, window, &VALUES, &[1.0, 2.0, 3.0]), [0.0, 2.0, 0.0, 0.0]);
}

#[test]
fn a_huge_stride_or_kernel_with_windows_that_each_see_a_part() {
    assert_eq!(pool_reals(Op::Max, F32, sliding(3, HUGE, [0, 0]), &VALUES), (vec![6.0], vec![1]));
    let halves = sliding(HUGE, HUGE, [HUGE - 2, HUGE - 2]);
    assert_eq!(pool_reals(Op::Min, F32, halves, &VALUES), (vec![2.0, 1.0], vec![0, 2]));
    assert_eq!(gradient(Op::Avg, F32, halves, &VALUES, &[2.0, 4.0]), [1.0, 1.0, 2.0, 2.0]);
    let running = sliding(HUGE, 1, [HUGE - 1, 0]);
    assert_eq!(pool_reals(Op::Avg, F32, Window { divisor: 1, ..running }, &VALUES).0, [2.0, 8.0, 9.0, 12.0]);
}

#[test]
fn a_dilation_that_leaves_one_tap_on_the_input() {
    let window = Window { dilation: [HUGE, 0, 0], ..sliding(3, 1, [HUGE, HUGE]) };
    assert_eq!(pool_reals(Op::Max, F32, window, &VALUES), (VALUES.to_vec(), vec![0, 1, 2, 3]));
    assert_eq!(pool_reals(Op::Avg, F32, window, &VALUES).0, VALUES);
    assert_eq!(gradient(Op::Avg, F32, window, &VALUES, &VALUES), VALUES);
}

#[test]
fn huge_kernels_on_three_axes_need_little_memory() {
    for (op, layout) in
        [(Op::Max, CHANNELS_LAST), (Op::Avg, CHANNELS_LAST), (Op::Max, CHANNELS_FIRST), (Op::Avg, CHANNELS_FIRST)]
    {
        let window = Window { layout, mode: SAME_LOWER, kernel: [1 << 20; 3], stride: [1; 3], ..Window::default() };
        let (case, rng) = (Case::new(op, F32, 3, &[2, 4, 8], window), &mut Rng::with_seed(0));
        let _context = Context(&case);
        let x = Stored::dense(F32, &case.input_sizes()).holding(&F32.of_reals(&VALUES.repeat(48)));
        let allocated = bytes_allocated_by(|| {
            let y = component(F32, &forward(&case, &x, None, rng)[0], 0);
            assert_eq!(y, [if op == Op::Max { 6.0 } else { 3.0 }; 192]);
            assert_eq!(component(F32, &backward(&case, &x, &x, NULL, rng), 0).iter().sum::<f64>(), 3.0 * 192.0);
        });
        assert!(allocated < 1 << 20, "{allocated} bytes");
    }
}

#[test]
fn the_flat_functions_take_the_largest_kernel_that_an_int_holds() {
    let sizes = Sizes::plain(&[1, 2, 2, 1]);
    let (x, y) = (Stored::dense(F32, &sizes).holding(&F32.of_reals(&VALUES)), Stored::dense(F32, &sizes));
    let ints = [1, 2, 2, 1, i32::MAX, i32::MAX, 2, 2, 1, 1, SAME, 1, 1];
    Flat::AvgSpatial.call(F32, &[x.handle, y.handle], &ints).unwrap();
    assert_eq!(y.values(), F32.of_reals(&[3.0; 4]));
}

/// Window by window, each of these would take minutes.
#[test]
fn long_windows_of_ties_and_of_tiny_powers() {
    let (length, taps) = (24_000, 6_000);
    let signs: Vec<f64> = (0..length).map(|at| if at % 3 == 0 { -1.0 } else { 1.0 }).collect();
    let first_negatives = (0..=length - taps).map(|at| (at as u64).next_multiple_of(3) as i64).collect::<Vec<_>>();
    let window = sliding(taps, 1, [0, 0]);
    assert_eq!(pool_reals(Op::Max, C32, window, &signs), (vec![-1.0; first_negatives.len()], first_negatives));
    assert!(pool_reals(Op::Lp(f64::INFINITY), F32, window, &signs).0.iter().all(|&norm| norm == 1.0));

    let mut speck = vec![0.0; length as usize];
    speck[0] = 2.0_f64.powi(-100);
    let norms = pool_reals(Op::Lp(4.0), F32, window, &speck).0;
    assert!(norms[0] == speck[0] && norms[1..].iter().all(|&norm| norm == 0.0));
}
