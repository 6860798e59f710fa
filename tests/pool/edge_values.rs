//! The rules for special values, each with its answer written out.

use fastrand::Rng;

use crate::support::case::{Case, Context};
use crate::support::checks::check_forward;
use crate::support::exports::*;
use crate::support::signal::{gradient, kernel, pool, pool_reals, sliding};
use crate::support::stored::Stored;
use crate::support::value::Dtype::{self, *};
use crate::support::value::{COMPLEXES, INTEGERS, REALS};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// Tells the zeros apart, and takes NaN as equal to itself.
#[track_caller]
fn assert_shown(got: impl std::fmt::Debug, expected: impl std::fmt::Debug) {
    assert_eq!(format!("{got:?}"), format!("{expected:?}"));
}

#[test]
fn the_first_nan_wins() {
    for (dtype, op) in REALS.into_iter().flat_map(|dtype| [(dtype, Op::Max), (dtype, Op::Min)]) {
        let values = [INF, NAN, NAN, -NAN, 1.0, NAN, -INF, INF, NAN];
        assert_shown(pool_reals(op, dtype, kernel(3), &values), ([NAN; 3], [1, 3, 8]));
        assert_eq!(gradient(op, dtype, kernel(3), &values, &[1.0, 2.0, 3.0]), [0., 1., 0., 2., 0., 0., 0., 0., 3.]);
    }
}

#[test]
fn of_two_zeros_the_first_wins() {
    for (dtype, op) in REALS.into_iter().flat_map(|dtype| [(dtype, Op::Max), (dtype, Op::Min)]) {
        assert_shown(pool_reals(op, dtype, kernel(2), &[-0.0, 0.0, 0.0, -0.0]), ([-0.0, 0.0], [0, 2]));
    }
}

#[test]
fn a_window_of_infinities_has_an_index_and_one_of_padding_has_none() {
    for (op, worst) in [(Op::Max, -INF), (Op::Min, INF)] {
        let window = sliding(2, 2, [3, 2]);
        assert_eq!(pool_reals(op, F32, window, &[worst; 3]), (vec![worst; 4], vec![-1, 0, 1, -1]));
        assert_eq!(gradient(op, F32, window, &[worst; 3], &[1.0, 2.0, 3.0, 4.0]), [2.0, 3.0, 0.0]);
    }
    assert_eq!(pool_reals(Op::Max, I8, sliding(1, 1, [1, 0]), &[-128.0]), (vec![-128.0; 2], vec![-1, 0]));
    assert_eq!(pool_reals(Op::Avg, F32, sliding(2, 2, [2, 0]), &[1.0, 2.0]).0, [0.0, 1.5]);
}

#[test]
fn counted_padding_leaves_out_the_overhang_of_ceil_mode() {
    let window = Window { flags: CEIL_MODE | COUNT_PADDING, ..sliding(4, 4, [1, 1]) };
    assert_eq!(pool_reals(Op::Avg, F32, window, &[4.0, 4.0, 4.0, 6.0]).0, [3.0, 3.0]);
}

#[test]
fn complex_numbers_go_by_modulus_and_then_by_argument() {
    for dtype in COMPLEXES {
        let (huge, tiny) =
            if dtype == C32 { (f32::MAX.into(), f32::from_bits(1).into()) } else { (f64::MAX, f64::from_bits(1)) };
        // In each list, every number is above the one before.
        for rising in [
            &[[0.0, 0.0], [-3.0, -4.0], [0.0, -5.0], [5.0, 0.0], [4.0, 3.0], [3.0, 4.0], [-5.0, 0.0], [0.0, -6.0]][..],
            &[[huge * 0.75, 0.0], [huge, 0.0], [huge * 0.75, -huge * 0.75], [huge, -huge], [huge, huge], [INF, 0.0]],
            &[[0.0, 0.0], [0.0, tiny], [tiny, -tiny], [-2.0 * tiny, 0.0], [2.0 * tiny, -2.0 * tiny], [3.0 * tiny, 0.0]],
        ] {
            let _context = Context(&(dtype, rising));
            let values: Vec<_> = rising.iter().map(|&parts| dtype.of_parts(parts)).collect();
            let (pairs, last) = (sliding(2, 1, [0, 0]), values.len() - 1);
            assert_eq!(pool(Op::Max, dtype, pairs, &values), (values[1..].to_vec(), (1..=last as i64).collect()));
            assert_eq!(pool(Op::Min, dtype, pairs, &values), (values[..last].to_vec(), (0..last as i64).collect()));
        }
        let values = [[INF, 0.0], [1.0, NAN], [NAN, 1.0]].map(|parts| dtype.of_parts(parts));
        assert_eq!(pool(Op::Max, dtype, kernel(3), &values).1, [1]);
        assert_eq!(pool(Op::Min, dtype, kernel(3), &values).1, [1]);
    }
}

#[test]
fn integer_averages_round_half_to_even_up_to_the_limits() {
    for dtype in INTEGERS {
        let (lowest, highest) = dtype.limits();
        let average = |window: Window, values: &[i128]| -> Vec<i128> {
            let values: Vec<_> = values.iter().map(|&value| dtype.of_integer(value)).collect();
            pool(Op::Avg, dtype, window, &values).0.into_iter().map(|bits| dtype.integer(bits)).collect()
        };
        assert_eq!(average(kernel(2), &[0, 1, 1, 2, 2, 3, highest, highest]), [0, 2, 2, highest]);
        assert_eq!(average(kernel(2), &[highest, highest - 1, lowest, lowest + 1]), [highest - 1, lowest]);
        assert_eq!(average(kernel(700), &[[highest; 700], [lowest; 700]].concat()), [highest, lowest]);
        // A sum that the type cannot hold saturates.
        assert_eq!(average(Window { divisor: 1, ..kernel(2) }, &[highest, 1, lowest, lowest]), [highest, lowest]);
    }
}

#[test]
fn a_value_outside_a_window_does_not_affect_it() {
    for (taps, outlier) in [(3, 1e30), (40, 1e30), (40, INF), (300, NAN)] {
        let mut values = vec![1.0; 1000];
        values[400] = outlier;
        let sums = pool_reals(Op::Avg, F32, Window { divisor: 1, ..sliding(taps, 1, [0, 0]) }, &values).0;
        for (start, sum) in (0..).zip(sums) {
            assert_eq!(sum == taps as f64, !(start..start + taps).contains(&400), "{sum} from {start}, {taps} taps");
        }
    }
}

/// Equal values are the worst case of a plain sum: all its rounding errors have one sign.
#[test]
fn huge_windows_keep_the_error_bound_of_sums() {
    let whole = |lengths: &[usize]| Window {
        kernel: std::array::from_fn(|axis| lengths.get(axis).map_or(0, |&length| length as i64)),
        ..Window::default()
    };
    let image: (Dtype, usize, &[usize], Window) = (F32, 1, &[2048, 2048], whole(&[2048, 2048]));
    for (dtype, channels, lengths, window) in [
        image,
        (F32, 3, &[200_000], whole(&[200_000])),
        (F32, 20, &[30, 31, 32], whole(&[30, 31, 32])),
        (
            F32,
            2,
            &[300, 301],
            Window { layout: CHANNELS_FIRST, mode: ADAPTIVE, output: [2, 1, 0], ..Window::default() },
        ),
        (F32, 1, &[20_100], sliding(20_000, 1, [0, 0])),
        (F32, 17, &[5_020], sliding(5_000, 3, [0, 0])),
        (F64, 1, &[300_000], whole(&[300_000])),
        (F16, 1, &[400, 400], whole(&[400, 400])),
        (Bf16, 5, &[40_000], whole(&[40_000])),
    ] {
        for op in [Op::Avg, Op::Lp(2.0)] {
            let case = Case::new(op, dtype, channels, lengths, window);
            let (_context, sizes) = (Context(&case), case.input_sizes());
            let x = Stored::dense(dtype, &sizes).holding(&vec![dtype.of_real(0.1); sizes.count()]);
            check_forward(&case, &x, &mut Rng::with_seed(0));
        }
    }
}

#[test]
fn an_average_of_the_largest_values_is_finite() {
    let many = vec![f32::MAX.into(); 300_000];
    let mean = pool_reals(Op::Avg, F32, kernel(300_000), &many).0[0];
    assert!((mean / many[0] - 1.0).abs() < 16.0 * f64::from(f32::EPSILON), "{mean}");
    for (dtype, largest) in [(F32, f32::MAX.into()), (F64, f64::MAX), (F16, 65504.0)] {
        let values = [largest, largest, -largest, -largest, largest, largest, largest, -largest];
        assert_eq!(pool_reals(Op::Avg, dtype, kernel(2), &values).0, [largest, -largest, largest, 0.0]);
    }
}

#[test]
fn norms_neither_overflow_nor_vanish_on_the_way() {
    for (dtype, exponents) in [(F32, [-120, -70, 0, 70, 120]), (F64, [-1000, -600, 0, 600, 1000])] {
        for (exponent, p) in
            exponents.into_iter().flat_map(|e| [0.05, 0.5, 1.0, 2.0, 3.0, 50.0, 1e4, 1e300, INF].map(|p| (e, p)))
        {
            let case = Case::new(Op::Lp(p), dtype, 5, &[6], sliding(3, 1, [0, 0]));
            let values = [3.0, -4.0, 0.0, 0.0, 0.0, -0.5].map(|value| value * 2f64.powi(exponent)).repeat(5);
            let _context = Context(&(exponent, &case));
            let x = Stored::dense(dtype, &case.input_sizes()).holding(&dtype.of_reals(&values));
            check_forward(&case, &x, &mut Rng::with_seed(0));
        }
    }
}

#[test]
fn the_gradient_of_a_norm_is_zero_at_zero() {
    for p in [0.5, 1.0, 2.0, 3.0, INF] {
        assert_eq!(
            gradient(Op::Lp(p), F32, kernel(2), &[0.0, 0.0, 0.0, -1.0], &[1.0, 2.0]),
            [0.0, 0.0, 0.0, -2.0],
            "p {p}"
        );
    }
}
