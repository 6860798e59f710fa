//! Integer and quantised averages: random cases, the limits of accumulators, and every way to round.

use std::rc::Rc;

use fastrand::Rng;

use crate::support::case::{Case, Context, Quantization, for_random_cases};
use crate::support::checks::{assert_exact, check_forward, forward};
use crate::support::exports::*;
use crate::support::generate::{self, LARGE, SMALL, Scale, one_of};
use crate::support::memory::Fenced;
use crate::support::signal::{kernel, pool_reals, sliding};
use crate::support::stored::{Sizes, Stored};
use crate::support::value::Dtype::{self, *};
use crate::support::value::{BYTES, COMPLEXES, INTEGERS, REALS};

const ROUNDINGS: [u32; 2] = [0, ROUND_HALF_AWAY];

/// The narrow types have the most kernels, so they come up most.
fn any_integer(rng: &mut Rng) -> Dtype {
    one_of(rng, &[I8, I8, I8, U8, U8, U8, I16, U16, I32, I64])
}

fn check_random(count: usize, scale: Scale) {
    let draw = |rng: &mut Rng| {
        let dtype = any_integer(rng);
        generate::case(rng, Op::Avg, dtype, scale)
    };
    for_random_cases(count, draw, |case, rng| check_forward(case, &case.input(rng), rng));
}

#[test]
fn random_averages() {
    check_random(1500, SMALL);
}

#[test]
fn large_random_averages() {
    check_random(20, LARGE);
}

#[test]
fn global_averages_of_one_large_image() {
    let draw = |rng: &mut Rng| {
        let window = Window { mode: ADAPTIVE, output: [1; 3], layout: rng.i32(0..2), ..Window::default() };
        let lengths = one_of(rng, &[&[530_002][..], &[701, 758]]);
        let case = Case::new(Op::Avg, any_integer(rng), rng.usize(1..3), lengths, window);
        generate::integer_average(rng, case)
    };
    for_random_cases(8, draw, |case, rng| check_forward(case, &case.input(rng), rng));
}

/// The kernels of `taps` taps: a row, and the rectangle that is nearest to a square.
fn kernels(taps: usize) -> [Vec<usize>; 2] {
    let width = (1..=taps.isqrt()).rfind(|&width| taps.is_multiple_of(width)).unwrap();
    [vec![taps], vec![taps / width, width]]
}

fn window_of(kernel: &[usize], layout: i32, flags: u32) -> Window {
    let kernel = std::array::from_fn(|axis| kernel.get(axis).map_or(0, |&taps| taps as i64));
    Window { kernel, layout, flags, ..Window::default() }
}

/// Both sides have this zero point and one scale, so an average of equal values is that value.
fn centred(dtype: Dtype, zero: i128) -> Option<Quantization> {
    let coding = Coding { scale: 0.1, zero: zero as i32 };
    Some(Quantization { input: coding, output: coding, output_dtype: dtype })
}

/// One window of each size alone, and among a few that overlap it.
fn cases_of(dtype: Dtype, taps: usize) -> Vec<Case> {
    let mut cases = Vec::new();
    for (kernel, spare) in kernels(taps).into_iter().flat_map(|kernel| [(kernel.clone(), 0), (kernel, 2)]) {
        let mut lengths = kernel.clone();
        lengths[0] += spare;
        for (channels, layout) in [(1, CHANNELS_LAST), (40, CHANNELS_LAST), (40, CHANNELS_FIRST)] {
            cases.extend(ROUNDINGS.map(|flags| {
                let window = Window { stride: [1; 3], ..window_of(&kernel, layout, flags) };
                Case::new(Op::Avg, dtype, channels, &lengths, window)
            }));
        }
    }
    cases
}

/// Every input is a view of one buffer, since filling them all would take longer than pooling them.
fn assert_limits_are_their_own_averages(sizes: &[usize]) {
    let (state, rng) = (State::new(2), &mut Rng::with_seed(0));
    for dtype in INTEGERS {
        let cases: Vec<Case> = sizes.iter().flat_map(|&taps| cases_of(dtype, taps)).collect();
        let longest = cases.iter().map(Case::input_sizes).max_by_key(Sizes::count).unwrap();
        let memory = Rc::new(Fenced::new(longest.count() * dtype.bytes(), true));
        let view =
            |sizes: Sizes| Stored::over(memory.clone(), 0, dtype, &sizes, &sizes.strides(&sizes.axes, |span| span));
        let (lowest, highest) = dtype.limits();
        for (limit, opposite) in [(highest, lowest), (lowest, highest)] {
            outcome(NULL, tensor_fill(NULL, view(longest.clone()).handle, limit as f64)).unwrap();
            for case in &cases {
                let far =
                    BYTES.contains(&dtype).then(|| Case { quantization: centred(dtype, opposite), ..case.clone() });
                for case in far.iter().chain([case]) {
                    let (_context, sizes) = (Context(case), case.output_sizes());
                    let (x, y) = (view(case.input_sizes()), Stored::blank(dtype, &sizes, case.results, rng));
                    case.forward(&state, y.handle, NULL, x.handle).unwrap();
                    assert_exact("output", dtype, &sizes, &y.result(), &vec![dtype.of_integer(limit); sizes.count()]);
                }
            }
        }
    }
}

#[test]
fn a_sum_of_limits_does_not_overflow() {
    assert_limits_are_their_own_averages(&[127, 128, 129, 255, 256, 257, 258, 4095, 4096, 4097]);
}

#[test]
fn a_large_sum_of_limits_does_not_overflow() {
    assert_limits_are_their_own_averages(&[16_383, 16_384, 16_385, 32_767, 32_768, 32_769, 65_537]);
}

/// Every sum of `count` bytes. Of wider values, those near the limits, zero and the middle, and some others.
fn sums(dtype: Dtype, count: i128, rng: &mut Rng) -> Vec<i128> {
    let (lowest, highest) = dtype.limits();
    let all = count * lowest..=count * highest;
    if dtype.bytes() == 1 {
        return all.collect();
    }
    let centres = [lowest, highest, 0, highest / 2].map(|value| count * value);
    let near = centres.into_iter().flat_map(|centre| centre - 4 * count..=centre + 4 * count);
    near.filter(|sum| all.contains(sum)).chain((0..1500).map(|_| rng.i128(all.clone()))).collect()
}

#[test]
fn every_sum_of_up_to_20_taps_rounds_as_asked() {
    let rng = &mut Rng::with_seed(0);
    for (dtype, taps) in [I8, U8, I16, U16].into_iter().flat_map(|dtype| (1..=20).map(move |taps| (dtype, taps))) {
        let (count, (lowest, highest)) = (taps as i128, dtype.limits());
        let mut sums = sums(dtype, count, rng);
        rng.shuffle(&mut sums);
        sums.resize(sums.len().next_multiple_of(40), 0);
        for (kernel, channels) in kernels(taps).into_iter().flat_map(|kernel| [(kernel.clone(), 1), (kernel, 40)]) {
            // Each plane is one row of windows, and each window shares its sum among its taps.
            let (width, windows) = (kernel[kernel.len() - 1], sums.len() / channels);
            let mut lengths = kernel.clone();
            lengths[kernel.len() - 1] *= windows;
            let value = |at: usize| {
                let (plane, row, column) = (at / (taps * windows), at / (width * windows), at % (width * windows));
                let tap = (row * width + column % width) % taps;
                dtype.of_integer((sums[plane * windows + column / width] + tap as i128).div_euclid(count))
            };
            let plain = |flags| Case::new(Op::Avg, dtype, channels, &lengths, window_of(&kernel, CHANNELS_LAST, flags));
            let values: Vec<_> = (0..taps * sums.len()).map(value).collect();
            let x = Stored::dense(dtype, &plain(0).input_sizes()).holding(&values);

            let zeros = [None].into_iter().chain(BYTES.contains(&dtype).then(|| Some(rng.i128(lowest..=highest))));
            for (zero, flags) in zeros.flat_map(|zero| ROUNDINGS.map(|flags| (zero, flags))) {
                let case = Case { quantization: zero.and_then(|zero| centred(dtype, zero)), ..plain(flags) };
                let (_context, zero) = (Context(&case), zero.unwrap_or(0));
                // A quotient of such small numbers is a half in float64 only if it is one.
                let round = if flags == 0 { f64::round_ties_even } else { f64::round };
                let mean =
                    |sum: &i128| dtype.of_integer(round((sum - count * zero) as f64 / count as f64) as i128 + zero);
                let expected: Vec<_> = sums.iter().map(mean).collect();
                assert_exact("output", dtype, &case.output_sizes(), &forward(&case, &x, None, rng)[0], &expected);
            }
        }
    }
}

#[test]
fn the_flag_sends_the_halves_of_integers_away_from_zero() {
    let (window, values) = (Window { flags: ROUND_HALF_AWAY, ..kernel(2) }, [0.0, 1.0, 2.0, 3.0, -2.0, -3.0]);
    for dtype in [I8, I16, I32, I64] {
        assert_eq!(pool_reals(Op::Avg, dtype, window, &values).0, [1.0, 3.0, -3.0]);
    }
    for dtype in REALS.into_iter().chain(COMPLEXES) {
        assert_eq!(pool_reals(Op::Avg, dtype, window, &values).0, [0.5, 2.5, -2.5]);
    }
}

#[test]
fn a_quantized_average_rounds_before_it_adds_the_zero_point() {
    // Less the zero point, the windows hold nothing, 5 and a pad, -3 and -2, and 155 twice.
    let average = |flags: u32, divisor: i64, output_scale: f64| -> Vec<i128> {
        let (input, output) = (Coding { scale: 0.5, zero: 100 }, Coding { scale: output_scale, zero: -7 });
        let case = Case::new(Op::Avg, U8, 1, &[5], Window { flags, divisor, ..sliding(2, 2, [3, 0]) });
        let case = Case { quantization: Some(Quantization { input, output, output_dtype: I8 }), ..case };
        let x = Stored::dense(U8, &case.input_sizes()).holding(&[105, 97, 98, 255, 255]);
        forward(&case, &x, None, &mut Rng::with_seed(0))[0].iter().map(|&bits| I8.integer(bits)).collect()
    };
    assert_eq!(average(0, 0, 0.5), [-7, -2, -9, 127]);
    assert_eq!(average(COUNT_PADDING, 0, 0.5), [-7, -5, -9, 127]);
    assert_eq!(average(COUNT_PADDING | ROUND_HALF_AWAY, 0, 0.5), [-7, -4, -10, 127]);
    assert_eq!(average(0, 5, 0.5), [-7, -6, -8, 55]);
    assert_eq!(average(0, 0, 1.5), [-7, -5, -8, 45]);
    assert_eq!(average(0, 0, f64::from_bits(1)), [-7, 127, -128, 127]);
    assert_eq!(average(0, 0, f64::MAX), [-7; 4]);
}

#[test]
fn a_huge_scale_undoes_a_huge_count_of_pads() {
    let window = Window { mode: SAME_UPPER, flags: COUNT_PADDING, kernel: [1 << 40; 3], ..Window::default() };
    let (input, output) = (Coding { scale: 2f64.powi(80), zero: 0 }, Coding { scale: 1.0, zero: 0 });
    let case = Case::new(Op::Avg, U8, 1, &[1, 1], window);
    let case = Case { quantization: Some(Quantization { input, output, output_dtype: U8 }), ..case };
    let x = Stored::dense(U8, &case.input_sizes()).holding(&[100]);
    assert_eq!(forward(&case, &x, None, &mut Rng::with_seed(0))[0], [100]);
}
