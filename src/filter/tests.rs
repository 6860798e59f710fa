//! Random filters against their definitions, on each instruction set and with threads.

use std::sync::Arc;

use fastrand::Rng;

use super::Border::{self, *};
use super::kernels::Network;
use super::pad::Padding;
use super::{Filter, Options, Statistic};
use crate::element::Dtype;
use crate::layout::{Layout, MAX_AXES};
use crate::parallel::Execution;
use crate::reduce::Extremum::{Max, Min};
use crate::reduce::axes::testing::epsilon;
use crate::simd::Isa;
use crate::tensor::Tensor;
use crate::tensor::testing::{is_same, of_bytes, of_values, read, scattered, values, write_values};

const BORDERS: [Border; 6] = [Shrink, Constant, Nearest, Reflect, Mirror, Wrap];
const STATISTICS: [Statistic; 7] = {
    use Statistic::*;
    [Extreme(Max), Extreme(Min), Sum, Mean, Median, Variance, Deviation]
};

/// The element that a position takes, by folding it back one reflection or turn at a time.
fn source(border: Border, size: i64, mut position: i64) -> Option<usize> {
    while !(0..size).contains(&position) {
        let (is_before, last) = (position < 0, size - 1);
        position = match border {
            Shrink | Constant => return None,
            _ if border == Nearest || size == 1 => position.clamp(0, last),
            Reflect => (if is_before { -1 } else { 2 * last + 1 }) - position,
            Mirror => (if is_before { 0 } else { 2 * last }) - position,
            _ => position + if is_before { size } else { -size },
        };
    }
    Some(position as usize)
}

/// The row-major places of a box with these starts and lengths. `None` is outside.
fn places_in(border: Border, sizes: &[usize], extents: impl Iterator<Item = (i64, i64)>) -> Vec<Option<usize>> {
    sizes.iter().zip(extents).fold(vec![Some(0)], |outer, (&size, (start, length))| {
        let along: Vec<_> = (start..start + length).map(|position| source(border, size as i64, position)).collect();
        outer.iter().flat_map(|&outer| along.iter().map(move |&index| Some(outer? * size + index?))).collect()
    })
}

fn window_of(options: &Options, sizes: &[usize], all: &[f64], output: usize) -> Vec<f64> {
    let extent = |axis: usize| {
        let (index, size) =
            (output / sizes[axis + 1..].iter().product::<usize>() % sizes[axis], options.size[axis].max(1));
        (index as i64 - if options.is_trailing { size - 1 } else { size / 2 }, size)
    };
    let places = places_in(options.border, sizes, (0..sizes.len()).map(extent));
    let value = |place: Option<usize>| place.map(|at| all[at]).or((options.border == Constant).then_some(options.fill));
    places.into_iter().filter_map(value).filter(|value| !options.skips_nan || !value.is_nan()).collect()
}

/// Compensated, so that it can judge a float64.
fn sum(terms: impl Iterator<Item = f64>) -> f64 {
    let (sum, lost) = terms.fold((0.0_f64, 0.0), |(sum, lost), term| {
        let (next, [large, small]) = (sum + term, if sum.abs() > term.abs() { [sum, term] } else { [term, sum] });
        (next, lost + (large - next + small))
    });
    if sum.is_finite() { sum + lost } else { sum }
}

/// The result, and the error that is allowed in epsilons.
fn wanted(statistic: Statistic, options: &Options, mut window: Vec<f64>) -> (f64, f64) {
    let count = window.len() as f64;
    if count < options.min_count.max(1) as f64 || window.iter().any(|value| value.is_nan()) {
        return (f64::NAN, 0.0);
    }
    window.sort_by(f64::total_cmp);
    let total = |term: &dyn Fn(f64) -> f64| sum(window.iter().map(|&value| term(value)));
    let (middle, magnitude) = (window[window.len() / 2], 16.0 * total(&f64::abs));
    match statistic {
        Statistic::Extreme(extremum) => (window[if extremum == Max { window.len() - 1 } else { 0 }], 0.0),
        Statistic::Sum => (total(&|x| x), magnitude),
        Statistic::Mean => (total(&|x| x) / count, magnitude / count),
        Statistic::Median => {
            let median = window[(window.len() - 1) / 2].midpoint(middle);
            (median, median.abs() / 2.0)
        }
        _ => {
            let offset = total(&|x| x - middle) / count;
            let variance =
                total(&|x| (x - middle - offset).powi(2)) / (count - f64::from(u8::from(options.is_unbiased)));
            let result = if statistic == Statistic::Variance { variance } else { variance.sqrt() };
            (result, 32.0 * result)
        }
    }
}

fn options(size: &[i64], border: Border) -> Options {
    Options {
        size: std::array::from_fn::<_, MAX_AXES, _>(|axis| size.get(axis).copied().unwrap_or(0)),
        border,
        fill: 7.0,
        min_count: 0,
        is_trailing: false,
        skips_nan: false,
        is_unbiased: false,
        rounds_half_away: false,
    }
}

fn random_options(rng: &mut Rng, dtype: Dtype, size: &[i64]) -> Options {
    let taps = size.iter().map(|&size| size.max(1)).product::<i64>();
    Options {
        min_count: if dtype.is_integer() || rng.u8(..3) > 0 { 0 } else { rng.i64(0..=taps + 1) },
        is_trailing: rng.u8(..3) == 0,
        skips_nan: rng.bool(),
        is_unbiased: rng.bool(),
        rounds_half_away: rng.bool(),
        ..options(size, BORDERS[rng.usize(..6)])
    }
}

/// The same `out` gets each result, so it keeps its strides.
fn filtered(execution: Execution, statistic: Statistic, options: &Options, out: &Tensor, x: &Tensor) -> Vec<f64> {
    let filter = Filter::new(statistic, options, x.dtype(), x.sizes()).unwrap();
    write_values(out, |out| filter.run(execution, out, x.view("x").unwrap()).unwrap());
    values(out)
}

/// Checks the outputs near both ends, and as many others as is quick.
fn check(rng: &mut Rng, statistic: Statistic, options: &Options, x: &Tensor) {
    let (dtype, all, isa) = (x.dtype(), values(x), rng.choice(Isa::available().collect::<Vec<_>>()).unwrap());
    let (case, out) = (
        format!("{statistic:?} of {dtype} {:?}, {options:?}, {isa:?}", x.layout()),
        scattered(rng, dtype, x.sizes(), false),
    );
    let got = filtered(Execution { isa, threads: 1 }, statistic, options, &out, x);
    let threaded = filtered(Execution { isa, threads: 3 }, statistic, options, &out, x);
    assert!(got.iter().zip(threaded).all(|(&a, b)| is_same(a, b)), "{case}: threads change it");
    let taps = options.size.iter().map(|&size| size.max(1) as usize).product::<usize>();
    let (samples, last) = ((30_000 / (taps + 8)).max(24), all.len() - 1);
    for sample in 0..samples.min(all.len()) {
        let output = match sample % 6 {
            _ if samples >= all.len() => sample,
            0 => sample / 6,
            1 => last - sample / 6,
            _ => rng.usize(..=last),
        };
        let (mut wanted, slack) = wanted(statistic, options, window_of(options, x.sizes(), &all, output));
        if dtype.is_integer() {
            let [least, greatest] = dtype.limits().map(|limit| limit as f64);
            wanted =
                if options.rounds_half_away { wanted.round() } else { wanted.round_ties_even() }.clamp(least, greatest);
        }
        let (got, least) = (got[output], if dtype == Dtype::Float16 { 1e-7 } else { 0.0 });
        let is_near = got == wanted || wanted.is_finite() && (got - wanted).abs() <= slack * epsilon(dtype) + least;
        assert!(is_same(got, wanted) || is_near, "{case}, output {output}: {got:e}, not {wanted:e}");
    }
}

/// With any strides. Integers fill their type, as far as a float64 sums them exactly.
fn random_input(rng: &mut Rng, dtype: Dtype, sizes: &[usize]) -> Arc<Tensor> {
    let layout = scattered(rng, Dtype::Uint8, sizes, true).layout().clone();
    let [least, greatest] = dtype.limits().map(|limit| limit.clamp(-1 << 36, 1 << 36));
    let (specials, levels) = ([0.0, 0.0, 0.002, 0.05, 0.7][rng.usize(..5)], [3.0, 1e9, 1e9][rng.usize(..3)]);
    let mut value = |_| match rng.f64() {
        chance if dtype.is_integer() => {
            (least as f64 + (chance * levels).floor() / levels * (greatest - least + 1) as f64).floor()
        }
        chance if chance >= specials => (rng.f64() * levels).floor() / levels * 4.0 - 1.0,
        _ => [f64::INFINITY, f64::NEG_INFINITY, -0.0].get(rng.usize(..60)).copied().unwrap_or(f64::NAN),
    };
    let all: Vec<_> = (0..layout.end()).map(&mut value).collect();
    Arc::new(of_values(dtype, &[all.len()], &all).alias(layout).unwrap())
}

fn random_types(rng: &mut Rng) -> (Statistic, Dtype) {
    let dtype =
        rng.choice(Dtype::ALL.into_iter().chain([Dtype::Uint8, Dtype::Float32]).collect::<Vec<_>>()).unwrap().real();
    (
        if rng.u8(..4) == 0 {
            Statistic::Median
        } else {
            STATISTICS[rng.usize(..if dtype.is_integer() { 5 } else { 7 })]
        },
        dtype,
    )
}

#[test]
fn small_tensors_of_any_rank() {
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let ((statistic, dtype), rank) = (random_types(rng), rng.usize(1..=6));
        let sizes: Vec<_> = (0..rank).map(|_| rng.usize(1..[300, 40, 11, 6, 4, 4][rank - 1])).collect();
        let mut size: Vec<_> =
            (0..rank).map(|axis| if axis < 3 { rng.i64(0..[120, 12, 6][rank.min(3) - 1]) } else { 0 }).collect();
        rng.shuffle(&mut size);
        let (options, x) = (random_options(rng, dtype, &size), random_input(rng, dtype, &sizes));
        check(rng, statistic, &options, &x);
    }
}

#[test]
fn large_tensors_in_many_tiles() {
    for seed in 0..260 {
        let rng = &mut Rng::with_seed(seed);
        let (side, (statistic, dtype)) = ([3, 3, 5, 5, 2, 8, 15][rng.usize(..7)], random_types(rng));
        let (sizes, size) = match rng.u8(..6) {
            0 => (vec![rng.usize(40_000..90_000)], vec![[4, 61, 700, 1537][rng.usize(..4)]]),
            1 => (vec![rng.usize(600..2000), rng.usize(2..70)], vec![rng.i64(2..40), 0]),
            2 => (vec![rng.usize(20..40), rng.usize(20..40), rng.usize(40..300)], vec![3, side.min(5), 4]),
            3 => (vec![rng.usize(256..300), rng.usize(100..300), 3], vec![side, side, 0]),
            _ => (vec![rng.usize(100..300), rng.usize(256..700)], vec![side, side]),
        };
        let (options, x) = (random_options(rng, dtype, &size), random_input(rng, dtype, &sizes));
        check(rng, statistic, &options, &x);
    }
}

#[test]
fn hard_values() {
    let rng = &mut Rng::with_seed(1);
    for dtype in [Dtype::Float32, Dtype::Float64] {
        // Noise on a large mean, a flat stretch, a ramp, and spikes that must leave no trace.
        let mean = 1e-3 / epsilon(dtype);
        let mut series: Vec<_> = (0..9000).map(|at| mean + if at < 6000 { rng.f64() } else { f64::from(at) }).collect();
        series[1000..4000].fill(mean + 0.1);
        (series[100], series[5000], series[5500]) = (1e15, f64::INFINITY, f64::NAN);
        let x = of_values(dtype, &[series.len()], &series);
        for (statistic, size) in
            STATISTICS.into_iter().flat_map(|statistic| [2, 50, 2600].map(|size| (statistic, size)))
        {
            check(rng, statistic, &Options { skips_nan: true, ..options(&[size], Shrink) }, &x);
        }
    }
    let of = |statistic: Statistic, series: &[f64]| {
        let (x, options) =
            (of_values(Dtype::Float64, &[3], series), Options { skips_nan: true, ..options(&[5], Shrink) });
        filtered(
            Execution { isa: Isa::detect(), threads: 1 },
            statistic,
            &options,
            &of_values(x.dtype(), &[3], series),
            &x,
        )[0]
    };
    assert_eq!(of(Statistic::Mean, &[f64::MAX, f64::NAN, f64::MAX]), f64::MAX);
    assert_eq!(of(Statistic::Median, &[f64::MAX, f64::NAN, f64::MAX]), f64::MAX);
    assert_eq!(of(Statistic::Variance, &[1e200, 0.0, -1e200]), f64::INFINITY);
    assert_eq!(of(Statistic::Extreme(Max), &[f64::NAN, f64::NEG_INFINITY, f64::NAN]), f64::NEG_INFINITY);
}

#[test]
fn medians_of_int64_keep_every_bit() {
    let rng = &mut Rng::with_seed(2);
    let series: Vec<_> = (0..3000).map(|_| [i64::MIN, 0, i64::MAX - 40][rng.usize(..3)] + rng.i64(0..=40)).collect();
    let (x, execution) =
        (of_bytes(Dtype::Int64, &[series.len()], &series), Execution { isa: Isa::detect(), threads: 1 });
    for size in [5, 101] {
        let filter = Filter::new(Statistic::Median, &options(&[size as i64], Wrap), x.dtype(), x.sizes()).unwrap();
        let got = Tensor::computed(x.dtype(), x.sizes(), |out| filter.run(execution, out, x.view("x")?)).unwrap();
        for (window, got) in series.windows(size).zip(&read::<i64>(&got, Dtype::Int64)[size / 2..]) {
            assert_eq!(window.to_vec().select_nth_unstable(size / 2).1, got);
        }
    }
}

/// A network that sorts every list of zeros and ones sorts everything.
#[test]
fn networks_sort() {
    let apply = |pairs: &[[u8; 2]], bits: u32| {
        let swap = |bits: u32, &[low, high]: &[u8; 2]| {
            if bits >> low & 1 > bits >> high & 1 { bits ^ (1 << low | 1 << high) } else { bits }
        };
        pairs.iter().fold(bits, swap)
    };
    let sorted = |wires: usize, ones: u32| ((1_u32 << ones) - 1) << (wires as u32 - ones);
    for wires in 1..=13 {
        let (sorting, merging) = (Network::<64>::sorting(wires), Network::<64>::merging(wires));
        assert!((0..1 << wires).all(|bits| apply(sorting.pairs(), bits) == sorted(wires, bits.count_ones())));
        for (a, b) in (0..=wires as u32).flat_map(|a| (0..=wires as u32).map(move |b| (a, b))) {
            assert_eq!(apply(merging.pairs(), sorted(wires, a) | sorted(wires, b) << wires), sorted(2 * wires, a + b));
        }
    }
}

#[test]
fn pads_and_flips() {
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let (dtype, rank, border) = (Dtype::ALL[rng.usize(..12)], rng.usize(1..=4), BORDERS[rng.usize(1..6)]);
        let most = if seed % 30 == 0 { [300_000, 500, 60, 20] } else { [90, 20, 8, 5] }[rank - 1];
        let sizes: Vec<_> = (0..rank).map(|_| rng.usize(1..most)).collect();
        let [before, after]: [Vec<_>; 2] = [(); 2].map(|()| (0..rank).map(|_| rng.i64(-6..12).max(0)).collect());
        let (x, flipped, parts) =
            (scattered(rng, dtype, &sizes, true), rng.u32(..1 << rank), 1 + usize::from(dtype.is_complex()));
        let extents = (0..rank).map(|axis| (-before[axis], before[axis] + sizes[axis] as i64 + after[axis]));
        let (strides, mut reversed) = (Layout::contiguous(0, &sizes).unwrap(), vec![Some(0)]);
        for (axis, (&size, &stride)) in sizes.iter().zip(strides.strides()).enumerate() {
            let index = |at: usize| if flipped >> axis & 1 == 1 { size - 1 - at } else { at };
            reversed = reversed
                .iter()
                .flat_map(|outer| (0..size).map(move |at| Some((*outer)? + index(at) * stride)))
                .collect();
        }
        let padding = Padding::new(&sizes, [&before, &after], border, 7.0).unwrap();
        for (padding, places) in
            [(padding, places_in(border, &sizes, extents)), (Padding::flipping(&sizes, flipped), reversed)]
        {
            let (all, out) = (values(&x), scattered(rng, dtype, &padding.sizes, false));
            let execution = Execution { isa: Isa::detect(), threads: 3 };
            write_values(&out, |out| padding.run(execution, out, x.view("x").unwrap()));
            let wanted =
                places.iter().flat_map(|place| place.map_or(&[7.0, 0.0][..parts], |at| &all[at * parts..][..parts]));
            assert!(values(&out).into_iter().zip(wanted).all(|(got, &wanted)| is_same(got, wanted)), "seed {seed}");
        }
    }
}
