//! The forward pass of every op on random cases.

use fastrand::Rng;

use crate::support::case::{Case, for_random_cases};
use crate::support::checks::{check_backward, check_forward, check_skipping_nan};
use crate::support::exports::*;
use crate::support::generate::{self, Flavour, LARGE, SMALL, Scale, one_of};
use crate::support::value::{COMPLEXES, INTEGERS, REALS};

fn check(count: usize, ops: &[Op], scale: Scale) {
    let draw = |rng: &mut Rng| {
        let op = one_of(rng, ops);
        let dtype =
            generate::dtype(rng, if matches!(op, Op::Lp(_)) { &[&REALS] } else { &[&REALS, &COMPLEXES, &INTEGERS] });
        generate::case(rng, op, dtype, scale)
    };
    for_random_cases(count, draw, |case, rng| check_forward(case, &case.input(rng), rng));
}

const NORMS: [Op; 8] =
    [Op::Lp(0.5), Op::Lp(1.0), Op::Lp(1.5), Op::Lp(2.0), Op::Lp(2.0), Op::Lp(3.0), Op::Lp(40.0), Op::Lp(f64::INFINITY)];

#[test]
fn maxima_and_minima() {
    check(900, &[Op::Max, Op::Max, Op::Min], SMALL);
}

#[test]
fn averages() {
    check(1200, &[Op::Avg], SMALL);
}

#[test]
fn nan_is_skipped_on_request() {
    for (count, scale) in [(700, SMALL), (12, LARGE)] {
        let draw = |rng: &mut Rng| {
            let (op, dtype) = (one_of(rng, &[Op::Max, Op::Min, Op::Avg]), generate::dtype(rng, &[&REALS, &COMPLEXES]));
            let case = generate::case(rng, op, dtype, scale);
            if rng.u8(..4) == 0 { case } else { Case { flavour: Flavour::Special, ..case } }
        };
        for_random_cases(count, draw, check_skipping_nan);
    }
}

#[test]
fn norms() {
    check(300, &NORMS, SMALL);
}

#[test]
fn large_maxima_and_minima() {
    check(20, &[Op::Max, Op::Max, Op::Min], LARGE);
}

#[test]
fn large_averages_and_norms() {
    check(30, &[Op::Avg, Op::Avg, Op::Avg, Op::Avg, Op::Lp(2.0), Op::Lp(3.0)], LARGE);
}

#[test]
fn sizes_follow_the_formula_or_the_window_is_refused() {
    // Shortening an axis may leave the window no room.
    let draw = |rng: &mut Rng| {
        let mut case = generate::case(rng, Op::Avg, REALS[0], generate::TINY);
        case.lengths.iter_mut().for_each(|length| *length = rng.usize(1..=*length));
        case
    };
    for_random_cases(1000, draw, |case: &Case, rng| {
        let (x, mut sizes) = (case.input(rng), [-1; 5]);
        let result = outcome(NULL, tensor_pool_sizes(NULL, Some(&mut sizes), x.handle, Some(&case.window)));
        let fits = !case.output_lengths().contains(&0);
        let mut expected = if fits { case.output_sizes().declared() } else { Vec::new() };
        expected.resize(5, -1);
        assert_eq!((result.is_ok(), &sizes[..]), (fits, &expected[..]), "{result:?}");
    });
}

#[test]
fn no_batch_or_no_channels_give_an_empty_result() {
    let draw = |rng: &mut Rng| {
        let op = one_of(rng, &[Op::Max, Op::Min, Op::Avg, Op::Lp(2.0)]);
        let case = generate::case(rng, op, REALS[0], generate::TINY);
        if rng.bool() { Case { batch: 0, batched: true, ..case } } else { Case { channels: 0, ..case } }
    };
    for_random_cases(100, draw, |case, rng| {
        let (x, dy) = (case.input(rng), case.source(&case.output_sizes(), case.flavour, rng));
        check_forward(case, &x, rng);
        check_backward(case, &x, &dy, rng);
    });
}

#[test]
fn global_pooling_of_one_large_image() {
    let draw = |rng: &mut Rng| {
        let (op, dtype) =
            (one_of(rng, &[Op::Max, Op::Min, Op::Avg, Op::Avg]), generate::dtype(rng, &[&REALS, &COMPLEXES]));
        let lengths = one_of(rng, &[&[530_001][..], &[701, 757], &[3, 421, 423]]);
        let window = Window { mode: ADAPTIVE, output: [1; 3], layout: rng.i32(0..2), ..Window::default() };
        let flavour = generate::case(rng, op, dtype, generate::TINY).flavour;
        Case { flavour, ..Case::new(op, dtype, rng.usize(1..3), lengths, window) }
    };
    for_random_cases(8, draw, |case, rng| check_forward(case, &case.input(rng), rng));
}
