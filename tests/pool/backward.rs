//! The backward pass of every op on random cases.

use fastrand::Rng;

use crate::support::case::{Case, for_random_cases};
use crate::support::checks::{assert_near, backward, check_backward, forward};
use crate::support::exports::*;
use crate::support::generate::{self, Flavour, LARGE, SMALL, Scale, TINY, one_of};
use crate::support::reference::component;
use crate::support::stored::Stored;
use crate::support::value::Dtype::F64;
use crate::support::value::{COMPLEXES, REALS};

fn check(count: usize, ops: &[Op], scale: Scale) {
    let draw = |rng: &mut Rng| match one_of(rng, ops) {
        // A norm has no gradient at NaN or infinity.
        op @ Op::Lp(_) => {
            let (dtype, flavour) = (generate::dtype(rng, &[&REALS]), one_of(rng, &[Flavour::Spread, Flavour::Ties]));
            Case { flavour, ..generate::case(rng, op, dtype, scale) }
        }
        op => {
            let dtype = generate::dtype(rng, &[&REALS, &COMPLEXES]);
            generate::case(rng, op, dtype, scale)
        }
    };
    for_random_cases(count, draw, |case, rng| {
        // An infinite or NaN gradient must reach its own window and no other element.
        let flavours = [Flavour::Spread, Flavour::Spread, Flavour::Extreme, Flavour::Special];
        let flavour = if matches!(case.op, Op::Lp(_)) { Flavour::Spread } else { one_of(rng, &flavours) };
        let (x, dy) = (case.input(rng), case.source(&case.output_sizes(), flavour, rng));
        check_backward(case, &x, &dy, rng);
    });
}

#[test]
fn maxima_and_minima() {
    check(600, &[Op::Max, Op::Max, Op::Min], SMALL);
}

#[test]
fn averages() {
    check(700, &[Op::Avg], SMALL);
}

#[test]
fn norms() {
    check(200, &[0.5, 1.0, 2.0, 2.0, 3.0, 7.5, f64::INFINITY].map(Op::Lp), SMALL);
}

#[test]
fn large_cases() {
    check(24, &[Op::Max, Op::Max, Op::Min, Op::Avg, Op::Avg, Op::Avg, Op::Lp(2.0)], LARGE);
}

/// This one trusts no reference: only the library's own forward pass.
#[test]
fn gradients_match_finite_differences() {
    const STEP: f64 = 1e-5;
    let draw = |rng: &mut Rng| {
        let op =
            one_of(rng, &[Op::Max, Op::Min, Op::Avg, Op::Lp(0.7), Op::Lp(2.0), Op::Lp(3.5), Op::Lp(f64::INFINITY)]);
        generate::case(rng, op, F64, TINY)
    };
    for_random_cases(60, draw, |case, rng| {
        let sizes = case.input_sizes();
        // Magnitudes far apart and far from zero, so that a step crosses no kink.
        let mut point: Vec<f64> =
            (0..sizes.count()).map(|i| one_of(rng, &[1.0, -1.0]) * (1.0 + i as f64 / 64.0)).collect();
        rng.shuffle(&mut point);
        let stored = |point: &[f64]| Stored::dense(F64, &sizes).holding(&F64.of_reals(point));
        let dy = case.source(&case.output_sizes(), Flavour::Spread, rng);
        let weights = component(F64, &dy.values(), 0);

        let mut slope = |element: usize| {
            let [above, below] = [STEP, -STEP].map(|step| {
                let mut moved = point.clone();
                moved[element] += step;
                component(F64, &forward(case, &stored(&moved), None, rng)[0], 0)
            });
            // A window wholly in the padding is infinite on both sides.
            let changed = (0..weights.len()).filter(|&at| above[at] != below[at]);
            changed.map(|at| weights[at] * (above[at] - below[at])).sum::<f64>() / (2.0 * STEP)
        };
        let slopes: Vec<f64> = (0..sizes.count()).map(&mut slope).collect();
        let dx = component(F64, &backward(case, &stored(&point), &dy, NULL, rng), 0);
        assert_near("grad_input", F64, &sizes, &dx, |at| (slopes[at], 1e-5 * (1.0 + slopes[at].abs())));
    });
}

/// Tiles of 16 channels leave one over, whose pixels are not side by side.
#[test]
fn a_tile_with_one_of_many_channels() {
    let window = Window { kernel: [489, 0, 0], stride: [56, 0, 0], pad_begin: [155, 0, 0], ..Window::default() };
    let draw = |rng: &mut Rng| Case::new(Op::Min, one_of(rng, &COMPLEXES), one_of(rng, &[17, 33]), &[917], window);
    for_random_cases(6, draw, |case, rng| {
        let (x, dy) = (case.input(rng), case.source(&case.output_sizes(), case.flavour, rng));
        check_backward(case, &x, &dy, rng);
    });
}

/// Kernels far longer than a row of narrow pixels, where some inputs lie under only some of the windows.
#[test]
fn averages_over_long_strided_kernels() {
    let draw = |rng: &mut Rng| {
        let (width, stride) = (rng.usize(9..40), rng.i64(2..5));
        let taps = 3 * width as i64 + rng.i64(3..60);
        let pad_begin = one_of(rng, &[0, 1, taps / 2, taps - 1]);
        let pad_end = taps - 1 - rng.i64(0..2);
        let window = Window {
            kernel: [taps, 0, 0],
            stride: [stride, 0, 0],
            pad_begin: [pad_begin, 0, 0],
            pad_end: [pad_end, 0, 0],
            ..Window::default()
        };
        Case::new(Op::Avg, one_of(rng, &[F64, COMPLEXES[0], REALS[0]]), rng.usize(1..4), &[width], window)
    };
    for_random_cases(100, draw, |case, rng| {
        let (x, dy) = (case.input(rng), case.source(&case.output_sizes(), case.flavour, rng));
        check_backward(case, &x, &dy, rng);
    });
}
