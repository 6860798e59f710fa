//! Random calls against the formulas, on every instruction set and at several thread counts.

use std::sync::Arc;

use fastrand::Rng;

use super::*;
use crate::ffi::test_calls::{self, borrow, borrow_in_place};
use crate::math::Function;
use crate::reduce::axes::TopK;

/// Half of them have no NaN or infinity, and some have many zeros of both signs.
fn random_input(rng: &mut Rng, dtype: Dtype, sizes: &[usize]) -> Arc<Tensor> {
    let x = scattered(rng, dtype, sizes, true);
    if dtype.is_integer() || dtype.is_complex() || rng.bool() {
        return x;
    }
    let whole = x.alias(Layout::contiguous(0, &[x.storage().unwrap().size()]).unwrap()).unwrap();
    let signs = [1.0, 1.0, 0.0, -0.0][rng.usize(..4)];
    let tamed: Vec<_> =
        values(&whole).into_iter().map(|value| if value.is_finite() { value * signs } else { 0.5 }).collect();
    Arc::new(of_values(dtype, whole.sizes(), &tamed).alias(x.layout().clone()).unwrap())
}

/// What `run` gives on a random instruction set, if that is the same with threads.
fn on_any(rng: &mut Rng, case: &str, run: impl Fn(Execution) -> Tensor) -> Tensor {
    let isa = rng.choice(Isa::available().collect::<Vec<_>>()).unwrap();
    let alone = run(Execution { isa, threads: 1 });
    assert_each(&run(Execution { isa, threads: rng.usize(2..6) }), &alone, case, is_same);
    alone
}

#[test]
fn statistics_follow_their_formulas() {
    for seed in 0..2500 {
        let rng = &mut Rng::with_seed(seed);
        let (dtype, sizes) = (if rng.bool() { Dtype::Float32 } else { Dtype::ALL[rng.usize(..12)] }, random_sizes(rng));
        let (x, reduction) = (random_input(rng, dtype, &sizes), random_reduction(rng, dtype, &sizes));
        let case = format!("seed {seed}: {reduction:?} of {dtype} {:?}", x.layout());
        let (got, all) = (values(&on_any(rng, &case, |execution| reduced(execution, &reduction, &x))), values(&x));
        let parts = 1 + usize::from(dtype.is_complex());
        for (output, places) in rows(&sizes, reduction.reduced).into_iter().enumerate() {
            for part in 0..parts {
                let is_missing = |place: usize| {
                    reduction.options.skips_nan && all[place * parts..][..parts].iter().any(|x| x.is_nan())
                };
                let row: Vec<_> = places
                    .iter()
                    .map(|&place| if is_missing(place) { f64::NAN } else { all[place * parts + part] })
                    .collect();
                assert_near(got[output * parts + part], wanted(reduction, dtype, &row), dtype, &|| {
                    format!("{case}, output {output}")
                });
            }
        }
    }
}

#[test]
fn normalisers_follow_their_formulas_in_place_too() {
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let (dtype, sizes) = (FLOATS[rng.usize(..6) % 4], random_sizes(rng));
        let (x, (normalisation, weights)) =
            (random_input(rng, dtype, &sizes), random_normalisation(rng, dtype, &sizes));
        let case = format!("seed {seed}: {normalisation:?} of {dtype} {:?}", x.layout());
        let operands: Vec<_> = [&x].into_iter().chain(&weights).map(|tensor| &**tensor).collect();
        let (got, all) =
            (values(&on_any(rng, &case, |execution| normalised(execution, &normalisation, &operands))), values(&x));
        let mut given = weights.iter().map(|weight| values(weight));
        let [weight, bias] = normalisation.has_weights.map(|has| if has { given.next() } else { None });
        for places in rows(&sizes, normalisation.reduced) {
            let row = &places.iter().map(|&place| all[place]).collect::<Vec<_>>();
            let total = Some(log_sum_exp(row)).filter(|total| total.is_finite()).unwrap_or(f64::NAN);
            let (centre, spread) = match normalisation.normaliser {
                Normaliser::Layer(epsilon) => (mean(row, |x| x), (variance(row) + epsilon).sqrt()),
                Normaliser::RootMeanSquare(epsilon) => (0.0, (mean(row, |x| x * x) + epsilon).sqrt()),
                _ => (total, 1.0),
            };
            for (term, &place) in places.iter().enumerate() {
                let (weight, bias) =
                    (weight.as_ref().map_or(1.0, |all| all[term]), bias.as_ref().map_or(0.0, |all| all[term]));
                let value = (row[term] - centre) / spread;
                let wanted = match normalisation.normaliser {
                    Normaliser::Softmax => (value.exp(), 32.0 * value.exp()),
                    _ => (value * weight + bias, 16.0 * ((value.abs() + 4.0 / spread) * weight.abs() + bias.abs())),
                };
                // An infinite weight shows whether the value was exactly 0.
                if weight.is_finite() {
                    assert_near(got[place], wanted, dtype, &|| format!("{case}, place {place}"));
                }
            }
        }
        if weights.is_empty() {
            let own = converted(&x, dtype);
            let apart = normalised(execution(), &normalisation, &[&own]);
            let (out, input) = (Output { name: "out", tensor: &own, sizes: &sizes }, Input { name: "x", tensor: &own });
            borrow_in_place(out, [input], |out, inputs| normalisation.run(execution(), out, inputs)).unwrap();
            assert_each(&own, &apart, &case, is_same);
        }
    }
}

#[test]
fn the_top_is_that_of_a_stable_sort() {
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let (dtype, sizes) =
            (rng.choice(Dtype::ALL).filter(|dtype| !dtype.is_complex()).unwrap_or(Dtype::Float32), random_sizes(rng));
        let (x, axis) = (random_input(rng, dtype, &sizes), rng.usize(..sizes.len()));
        let k = if rng.bool() { rng.usize(1..=sizes[axis].min(20)) } else { rng.usize(1..=sizes[axis]) };
        let (top, case) = (TopK::new(axis as i32, k as i64, dtype, &sizes).unwrap(), format!("seed {seed}"));
        let result_sizes = &top.result_sizes(&sizes);
        let [best, indices] = [dtype, Dtype::Int64].map(|dtype| scattered(rng, dtype, result_sizes, false));
        let outputs = [&best, &indices].map(|tensor| Output { name: "out", tensor, sizes: result_sizes });
        let execution =
            Execution { isa: rng.choice(Isa::available().collect::<Vec<_>>()).unwrap(), threads: rng.usize(1..4) };
        borrow(outputs, [Input { name: "x", tensor: &x }], |[best, indices], [x]| {
            top.run(execution, best, Some(indices), x)
        })
        .unwrap();
        let (all, best, indices) = (values(&x), values(&best), values(&indices));
        for (places, results) in rows(&sizes, 1 << axis).into_iter().zip(rows(result_sizes, 1 << axis)) {
            let mut sorted: Vec<_> = (0..places.len()).collect();
            sorted.sort_by(|&a, &b| order(all[places[b]], all[places[a]]));
            for (result, index) in results.into_iter().zip(sorted) {
                assert!(
                    indices[result] == index as f64 && is_same(best[result], all[places[index]]),
                    "{case}, result {result}"
                );
            }
        }
    }
}

#[test]
fn sixteen_axes_are_reduced_in_any_pattern() {
    let rng = &mut Rng::with_seed(2);
    let x = Arc::new(test_calls::computed(
        execution(),
        Function::Clamp,
        [&*scattered(rng, Dtype::Int8, &[2; 16], false)],
        &[-2.0, 3.0],
    ));
    let all = values(&x);
    for bits in [0x5555, 0xaaaa, 0xffff, 0x8001] {
        let reduction = AxisReduction { statistic: Statistic::Sum, options: Options::default(), reduced: bits };
        let wanted: Vec<_> =
            rows(&[2; 16], bits).into_iter().map(|places| sum(places.into_iter().map(|place| all[place]))).collect();
        assert_eq!(values(&reduced(execution(), &reduction, &x)), wanted, "{bits:x}");
    }
}
