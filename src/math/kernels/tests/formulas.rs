//! A kernel's result depends on its operands alone: not on the instruction set, its place or its neighbours.

use fastrand::Rng;

use super::{Precision, Values, apply, is_same, mixed_values, results};
use crate::math::{Arity, Function};
use crate::simd::Isa;

/// The most values in a batch.
const BATCH: usize = 64;

fn assert_same<T: Precision>(got: &[T], want: &[T], describe: impl Fn(usize) -> String) {
    assert_eq!(got.len(), want.len());
    if let Some(place) = (0..got.len()).find(|&place| !is_same(got[place], want[place])) {
        panic!("{}: {:?}, not {:?}", describe(place), got[place], want[place]);
    }
}

fn each_kernel(seed: u64, check: fn(&mut Rng, Function, Isa)) {
    for isa in Isa::available() {
        let mut rng = Rng::with_seed(seed);
        Function::ALL.iter().for_each(|&function| check(&mut rng, function, isa));
    }
}

/// Sorted values fill most batches with usual lanes alone. In their drawn order, few batches lack a rare one.
fn agrees_with_portable<T: Precision>(rng: &mut Rng, function: Function, isa: Isa) {
    let (x, y) = (mixed_values::<T>(rng, 4000), mixed_values::<T>(rng, 4000));
    let want = results(function, Isa::PORTABLE, &x, &y);
    let mut order: Vec<usize> = (0..x.len()).collect();
    for is_sorted in [false, true] {
        if is_sorted {
            let is_everyday = |value: T| (1e-3..9.0).contains(&value.to_f64().abs());
            order.sort_by_key(|&place| (is_everyday(y[place]), x[place].to_raw()));
        }
        let [x, y, want] = [&x, &y, &want].map(|values| order.iter().map(|&place| values[place]).collect::<Vec<T>>());
        let describe = |place: usize| format!("{function:?} of {:?}, {:?} on {}", x[place], y[place], isa.name());
        assert_same(&results(function, isa, &x, &y), &want, describe);
    }
}

#[test]
fn every_instruction_set_gives_the_same_bits_among_any_neighbours() {
    each_kernel(1, agrees_with_portable::<f32>);
    each_kernel(2, agrees_with_portable::<f64>);
}

fn works_in_place_at_any_length<T: Precision>(rng: &mut Rng, function: Function, isa: Isa) {
    let (x, y) = (mixed_values::<T>(rng, 2 * BATCH + 4), mixed_values::<T>(rng, 2 * BATCH + 4));
    let all = results(function, isa, &x, &y);
    for count in (0..=BATCH + 1).chain([2 * BATCH + 1]) {
        let (mut values, mut want) = (x.clone(), x.clone());
        want[1..=count].copy_from_slice(&all[1..=count]);
        apply(function, isa, &mut values[1..=count], Values::InPlace, Values::Slice(&y[1..]));
        assert_same(&values, &want, |place| format!("{function:?} on {}, place {place} of {count}", isa.name()));
    }
}

#[test]
fn a_run_of_any_length_is_written_and_nothing_around_it() {
    each_kernel(3, works_in_place_at_any_length::<f32>);
    each_kernel(4, works_in_place_at_any_length::<f64>);
}

fn repeats_scalars<T: Precision>(rng: &mut Rng, function: Function, isa: Isa) {
    if function.arity() == Arity::Unary {
        return;
    }
    for is_scalar in [[true, false], [false, true], [true, true]] {
        let count = rng.usize(1..3 * BATCH);
        let operands =
            is_scalar.map(|is| if is { mixed_values(rng, 1).repeat(count) } else { mixed_values(rng, count) });
        let [x, y] = [0, 1].map(|side| match is_scalar[side] {
            true => Values::Scalar(operands[side][0]),
            false => Values::Slice(&operands[side]),
        });
        let mut got = vec![T::default(); count];
        apply(function, isa, &mut got, x, y);
        let want = results(function, isa, &operands[0], &operands[1]);
        assert_same(&got, &want, |place| format!("{function:?} on {}, {is_scalar:?}, place {place}", isa.name()));
    }
}

#[test]
fn a_scalar_is_a_run_of_equal_values() {
    each_kernel(5, repeats_scalars::<f32>);
    each_kernel(6, repeats_scalars::<f64>);
}
