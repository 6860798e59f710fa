//! Random calls against plain formulas, on every instruction set and at several thread counts, and hard values.

use std::cmp::Ordering;
use std::sync::Arc;

use fastrand::Rng;

use super::testing::*;
use super::{AxisReduction, Normalisation, Normaliser, Options, Statistic, TopK};
use crate::element::Dtype;
use crate::ffi::test_calls::{self, borrow, borrow_in_place};
use crate::layout::Layout;
use crate::math::Function;
use crate::parallel::Execution;
use crate::reduce::Extremum::{Max, Min};
use crate::simd::Isa;
use crate::tensor::testing::*;
use crate::tensor::{Input, Output, Tensor};

/// For each output, the places of its terms in row-major order.
fn rows(sizes: &[usize], reduced: u32) -> Vec<Vec<usize>> {
    let layout = Layout::contiguous(0, sizes).unwrap();
    let of_kind = |kind: u32| {
        (0..sizes.len()).map(|axis| if reduced >> axis & 1 == kind { sizes[axis] } else { 1 }).collect::<Vec<_>>()
    };
    places(0, &of_kind(0), layout.strides())
        .into_iter()
        .map(|first| places(first, &of_kind(1), layout.strides()))
        .collect()
}

/// Compensated, so that it can judge a float64.
fn sum(terms: impl Iterator<Item = f64>) -> f64 {
    let (sum, lost) = terms.fold((0.0_f64, 0.0), |(sum, lost), term| {
        let (next, [large, small]) = (sum + term, if sum.abs() > term.abs() { [sum, term] } else { [term, sum] });
        (next, lost + (large - next + small))
    });
    if sum.is_finite() { sum + lost } else { sum }
}

fn mean(row: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    sum(row.iter().copied().map(term)) / row.len() as f64
}

fn variance(row: &[f64]) -> f64 {
    let centre = mean(row, |x| x);
    let residual = mean(row, |x| x - centre);
    mean(row, |x| (x - centre - residual).powi(2))
}

/// NaN is the greatest.
fn order(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
}

fn first_largest(row: &[f64], key: impl Fn(f64) -> f64) -> Option<usize> {
    (0..row.len()).rev().max_by(|&a, &b| order(key(row[a]), key(row[b])))
}

fn log_sum_exp(row: &[f64]) -> f64 {
    let most = first_largest(row, |x| x).map_or(f64::NEG_INFINITY, |at| row[at]);
    if most.is_finite() { most + sum(row.iter().map(|x| (x - most).exp())).ln() } else { most }
}

/// The result, and the error that is allowed in epsilons.
fn wanted(AxisReduction { statistic, options, .. }: AxisReduction, dtype: Dtype, all: &[f64]) -> (f64, f64) {
    let positions: Vec<_> = (0..all.len()).filter(|&at| !options.skips_nan || !all[at].is_nan()).collect();
    let row = &positions.iter().map(|&at| all[at]).collect::<Vec<_>>();
    let winner = |extremum| first_largest(row, |x| if extremum == Max { x } else { -x });
    let relative = |value: f64| (value, 32.0 * value);
    match statistic {
        Statistic::Sum | Statistic::Mean if dtype.is_integer() => {
            // The greatest int64 is rounded up in a float64, and the cast takes it back.
            let exact = row.iter().map(|&x| i128::from(x as i64)).sum::<i128>();
            let (count, limit) = (row.len() as i128, i64::MAX as f64);
            let (whole, twice_rest) = (exact / count, 2 * (exact % count).abs());
            let rounds_away = twice_rest > count || twice_rest == count && (options.rounds_half_away || whole % 2 != 0);
            match statistic {
                Statistic::Sum => ((exact as f64).clamp(-limit, limit), 0.0),
                _ => ((whole + exact.signum() * i128::from(rounds_away)) as f64, 0.0),
            }
        }
        Statistic::Sum => (sum(row.iter().copied()), 16.0 * sum(row.iter().map(|x| x.abs()))),
        Statistic::Mean => (mean(row, |x| x), 16.0 * mean(row, f64::abs)),
        Statistic::Extreme(extremum) => (winner(extremum).map_or(f64::NAN, |at| row[at]), -1.0),
        Statistic::Position(extremum) => (winner(extremum).map_or(-1.0, |at| positions[at] as f64), 0.0),
        Statistic::Variance | Statistic::Deviation => {
            let value =
                variance(row) * row.len() as f64 / (row.len() as f64 - f64::from(u8::from(options.is_unbiased)));
            relative(if statistic == Statistic::Variance { value } else { value.sqrt() })
        }
        Statistic::LogSumExp => (log_sum_exp(row), 16.0 * (1.0 + log_sum_exp(row).abs())),
        Statistic::Norm(f64::INFINITY) => (first_largest(row, f64::abs).map_or(0.0, |at| row[at].abs()), 0.0),
        Statistic::Norm(p) => relative(sum(row.iter().map(|x| x.abs().powf(p))).powf(1.0 / p)),
    }
}

/// A negative slack asks for the same sign of a zero too.
#[track_caller]
fn assert_near(got: f64, (wanted, slack): (f64, f64), dtype: Dtype, case: &dyn Fn() -> String) {
    let least = if dtype == Dtype::Float16 { 1e-7 } else { 0.0 };
    let overflows = dtype == Dtype::Float16 && wanted.abs() > 65000.0 && got.is_infinite();
    let is_near =
        slack >= 0.0 && (got == wanted || wanted.is_finite() && (got - wanted).abs() <= slack * epsilon(dtype) + least);
    assert!(is_same(got, wanted) || is_near || overflows, "{}: {got:e}, not {wanted:e}", case());
}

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

/// A statistic of all the values, on each instruction set, as one row and as two equal columns.
fn of_all(statistic: Statistic, x: &Tensor, check: impl Fn(&Tensor)) {
    let count = x.layout().count();
    let doubled = x.alias(Layout::strided(0, &[count, 9], &[1, 0]).unwrap()).unwrap();
    let columns = converted(&doubled, x.dtype());
    for (isa, x) in Isa::available().flat_map(|isa| [(isa, x), (isa, &columns)]) {
        let reduction = AxisReduction { statistic, options: Options::default(), reduced: 1 };
        let result = reduced(Execution { isa, threads: 2 }, &reduction, x);
        check(&result.alias(Layout::contiguous(0, &[1]).unwrap()).unwrap());
    }
}

#[test]
fn hard_values_keep_their_bounds() {
    let rng = &mut Rng::with_seed(1);
    for (dtype, largest, least) in
        [(Dtype::Float32, f32::MAX.into(), 2f64.powi(-140)), (Dtype::Float64, f64::MAX, 1e-320)]
    {
        let check = |statistic: Statistic, row: &[f64], wanted: f64, epsilons: f64| {
            let case = || format!("{statistic:?} of {} {dtype} from {:e}", row.len(), row[0]);
            let slack = epsilons * wanted.abs();
            of_all(statistic, &of_values(dtype, &[row.len()], row), |got| {
                assert_near(values(got)[0], (wanted, slack), dtype, &case)
            });
        };
        let tenth = values(&of_values(dtype, &[1], &[0.1]))[0];
        check(Statistic::Mean, &vec![tenth; 700_001], tenth, 4.0);
        check(Statistic::Mean, &[largest; 1000], largest, 4.0);
        check(Statistic::Sum, &[largest, largest, -largest, -largest, largest], largest, 4.0);
        for (value, count) in [tenth, largest, -least, 0.0].into_iter().flat_map(|value| [(value, 7), (value, 70_001)])
        {
            check(Statistic::Variance, &vec![value; count], 0.0, 0.0);
        }
        let noisy: Vec<_> = (0..50_000).map(|_| 1e-3 / epsilon(dtype) + rng.f64()).collect();
        let mut nearly_equal = vec![tenth; 100_000];
        nearly_equal[0] += epsilon(dtype) / 16.0;
        for row in [noisy, nearly_equal].map(|row| values(&of_values(dtype, &[row.len()], &row))) {
            check(Statistic::Variance, &row, variance(&row), 32.0);
        }
        for unit in [largest / 8.0, least] {
            let unit = 2f64.powf(unit.log2().floor());
            check(Statistic::Norm(2.0), &[3.0 * unit, -4.0 * unit], 5.0 * unit, 1.0);
            check(Statistic::Norm(3.0), &[3.0 * unit, -4.0 * unit, 5.0 * unit], 6.0 * unit, 4.0);
            check(Statistic::Deviation, &[3.0 * unit, -5.0 * unit], 4.0 * unit, 1.0);
            let norm = Normalisation { normaliser: Normaliser::Layer(0.0), reduced: 1, has_weights: [false; 2] };
            assert_eq!(
                values(&normalised(execution(), &norm, &[&of_values(dtype, &[2], &[3.0 * unit, -5.0 * unit])])),
                [1.0, -1.0]
            );
        }
        check(Statistic::Norm(5000.0), &[0.5, 3.0], 3.0, 1.0);
        check(Statistic::LogSumExp, &[largest, largest], largest, 1.0);
        check(Statistic::LogSumExp, &[f64::NEG_INFINITY; 2], f64::NEG_INFINITY, 0.0);
    }
}

#[test]
fn sums_of_tenths_keep_their_bound_at_every_width() {
    let sum = |reduced| AxisReduction { statistic: Statistic::Sum, options: Options::default(), reduced };
    for (isa, width) in Isa::available().flat_map(|isa| [20, 64, 100, 216, 432, 600].map(|width| (isa, width))) {
        let x = of_values(Dtype::Float32, &[2200, width], &vec![0.1; 2200 * width]);
        for (axis, terms) in [(1, 2200), (2, width)] {
            let wanted = f64::from(0.1_f32) * terms as f64;
            for got in values(&reduced(Execution { isa, threads: 1 }, &sum(axis), &x)) {
                assert_near(got, (wanted, 16.0 * wanted), Dtype::Float32, &|| format!("{width} on {}", isa.name()));
            }
        }
    }
}

#[test]
fn a_long_softmax_is_within_eight_last_places() {
    let softmax = Normalisation { normaliser: Normaliser::Softmax, reduced: 1, has_weights: [false; 2] };
    for (isa, below) in Isa::available().flat_map(|isa| [0.25, 1.0, 3.5, 16.5, 95.0].map(|below| (isa, below))) {
        for length in [255, 1001, 4096, 50_000] {
            let mut row = vec![-below; length];
            (row[0], row[7]) = (0.0, f64::NEG_INFINITY);
            let x = of_values(Dtype::Float32, &[length], &row);
            let got = values(&normalised(Execution { isa, threads: 1 }, &softmax, &[&x]));
            for at in [0, 1, 7, length - 1] {
                let wanted = (row[at] - log_sum_exp(&row)).exp();
                let last_place = f64::from((wanted as f32).next_up() - wanted as f32);
                let slack = if at == 7 { 0.0 } else { 8.0 * last_place };
                assert!((got[at] - wanted).abs() <= slack, "{length} of {below} on {}", isa.name());
            }
        }
    }
}

#[test]
fn a_softmax_underflows_gradually() {
    let softmax = Normalisation { normaliser: Normaliser::Softmax, reduced: 1, has_weights: [false; 2] };
    for (dtype, least, step) in [(Dtype::Float32, 2f64.powi(-149), 0.25), (Dtype::Float64, f64::from_bits(1), 1.25)] {
        let far = (0..600).map(|at| -60.0 - step * f64::from(at));
        let row: Vec<_> = [0.0, -1e30, f64::NEG_INFINITY].into_iter().chain(far).collect();
        for isa in Isa::available() {
            let x = of_values(dtype, &[row.len()], &row);
            for (x, got) in row.iter().zip(values(&normalised(Execution { isa, threads: 1 }, &softmax, &[&x]))) {
                let slack = if x.exp() < least / 4.0 { least / 4.0 } else { 2.0 * epsilon(dtype) * x.exp() + least };
                assert!((got - x.exp()).abs() <= slack, "{got:e} for {x} in {dtype} on {}", isa.name());
            }
        }
    }
}

#[test]
fn the_first_extreme_of_a_row_is_found_wherever_it_lies() {
    let rng = &mut Rng::with_seed(3);
    let winners = [(Max, 9.0), (Min, -9.0), (Max, f64::NAN), (Min, -f64::NAN), (Max, -0.0)];
    for ((extremum, winner), length) in
        winners.into_iter().flat_map(|each| [3, 100, 381, 1000, 5003].map(|of| (each, of)))
    {
        let firsts: Vec<_> = [0, length - 1].into_iter().chain((0..40).map(|_| rng.usize(..length))).collect();
        let mut all = vec![-1.0; firsts.len() * length];
        for (row, &first) in all.chunks_mut(length).zip(&firsts) {
            row[(first + rng.usize(..length / 5 + 2)).min(length - 1)] = winner + 0.0;
            row[first] = winner;
        }
        let argmax =
            AxisReduction { statistic: Statistic::Position(extremum), options: Options::default(), reduced: 2 };
        for (isa, dtype) in Isa::available().flat_map(|isa| [(isa, Dtype::Float32), (isa, Dtype::Float64)]) {
            let got = reduced(Execution { isa, threads: 1 }, &argmax, &of_values(dtype, &[firsts.len(), length], &all));
            assert_eq!(values(&got), Vec::from_iter(firsts.iter().map(|&first| first as f64)), "{winner} in {dtype}");
        }
    }
}

#[test]
fn the_first_zero_of_a_column_gives_its_sign() {
    let rng = &mut Rng::with_seed(5);
    for (extremum, rows) in [Max, Min].into_iter().flat_map(|each| [2, 7, 8, 29, 200, 2500].map(|rows| (each, rows))) {
        let (width, loser) = (83, if extremum == Max { -1.0 } else { 1.0 });
        let all: Vec<_> =
            (0..rows * width).map(|_| [0.0, -0.0].get(rng.usize(..rows / 4 + 2)).map_or(loser, |&zero| zero)).collect();
        let first_zero = |column: usize| all[column..].iter().step_by(width).copied().find(|&x| x == 0.0);
        let wanted: Vec<_> = (0..width).map(|column| first_zero(column).unwrap_or(loser)).collect();
        let extreme =
            AxisReduction { statistic: Statistic::Extreme(extremum), options: Options::default(), reduced: 1 };
        for (isa, dtype) in Isa::available().flat_map(|isa| FLOATS.map(|dtype| (isa, dtype))) {
            let got = reduced(Execution { isa, threads: 1 }, &extreme, &of_values(dtype, &[rows, width], &all));
            assert_each(&got, &of_values(dtype, &[width], &wanted), &format!("{rows} on {}", isa.name()), is_same);
        }
    }
}

/// Rows with large values, which need more passes, at some places among ordinary ones.
fn with_hard_rows(rng: &mut Rng, dtype: Dtype, [rows, length]: [usize; 2]) -> Vec<f64> {
    let large = 2f64.powi(if dtype == Dtype::Float32 { 100 } else { 900 });
    let scales: Vec<_> = (0..rows).map(|_| if rng.u8(..5) == 0 { large } else { 1.0 }).collect();
    (0..rows * length).map(|at| (rng.f64() * 4.0 - 1.0) * scales[at / length]).collect()
}

#[test]
fn a_row_is_normalised_alike_alone_and_in_place_among_others() {
    use Normaliser::*;
    let rng = &mut Rng::with_seed(4);
    for length in [9, 17, 31, 32, 48, 64, 65, 96, 127, 192, 200, 256, 300, 1031] {
        for (isa, dtype) in Isa::available().flat_map(|isa| [(isa, Dtype::Float32), (isa, Dtype::Float64)]) {
            for normaliser in [Softmax, LogSoftmax, Layer(1e-5), RootMeanSquare(1e-5)] {
                let norm = Normalisation { normaliser, reduced: 2, has_weights: [false; 2] };
                // Eight short rows or more would be transposed.
                let sizes = [rng.usize(1..if length < 16 { 8 } else { 40 }), length];
                let (all, execution) = (with_hard_rows(rng, dtype, sizes), Execution { isa, threads: 1 });
                let alone = |row| values(&normalised(execution, &norm, &[&of_values(dtype, &[1, length], row)]));
                let wanted = of_values(dtype, &sizes, &all.chunks(length).flat_map(alone).collect::<Vec<_>>());
                let x = of_values(dtype, &sizes, &all);
                let (out, input) = (Output { name: "out", tensor: &x, sizes: &sizes }, Input { name: "x", tensor: &x });
                borrow_in_place(out, [input], |out, inputs| norm.run(execution, out, inputs)).unwrap();
                assert_each(&x, &wanted, &format!("{normaliser:?} of {sizes:?} on {}", isa.name()), is_same);
                assert!(values(&x).iter().all(|value| value.is_finite()));
            }
        }
    }
}

/// One hard row takes its whole group through more passes.
#[test]
fn a_hard_row_does_not_change_the_spread_of_the_others() {
    let rng = &mut Rng::with_seed(6);
    for (isa, dtype) in Isa::available().flat_map(|isa| [(isa, Dtype::Float32), (isa, Dtype::Float64)]) {
        for statistic in [Statistic::Deviation, Statistic::Norm(2.0)] {
            let (reduction, sizes) = (AxisReduction { statistic, options: Options::default(), reduced: 2 }, [40, 70]);
            let all = with_hard_rows(rng, dtype, sizes);
            let of = |rows: &[f64]| {
                let x = of_values(dtype, &[rows.len() / 70, 70], rows);
                values(&reduced(Execution { isa, threads: 1 }, &reduction, &x))
            };
            assert_eq!(of(&all), all.chunks(70).flat_map(of).collect::<Vec<_>>(), "{statistic:?} on {}", isa.name());
        }
    }
}

#[test]
fn int64_keeps_every_digit() {
    let check = |statistic: Statistic, row: &[i64], wanted: i64| {
        of_all(statistic, &of_bytes(Dtype::Int64, &[row.len()], row), |got| {
            assert_eq!(read::<i64>(got, Dtype::Int64), [wanted], "{statistic:?}")
        });
    };
    let (most, odd) = (i64::MAX, (1 << 53) + 1);
    check(Statistic::Sum, &[most, most, -most, -most, odd], odd);
    check(Statistic::Sum, &[most, 1], most);
    check(Statistic::Sum, &[-most, -2], i64::MIN);
    check(Statistic::Mean, &vec![most - 2; 100_000], most - 2);
    check(Statistic::Mean, &[odd, odd + 1], odd + 1);
    // As the bits of floats, these are NaN and -0.
    check(Statistic::Extreme(Max), &[most - 1, most, -1], most);
    check(Statistic::Extreme(Min), &[0, i64::MIN, -1], i64::MIN);
    check(Statistic::Position(Max), &[[most - 1; 300], [most; 300]].concat(), 300);
    check(Statistic::Position(Min), &[[0; 300], [i64::MIN; 300]].concat(), 300);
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
