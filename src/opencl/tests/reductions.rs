//! Reductions, normalisers and integers on a device, against the CPU. Builds are slow, so many cases share each kernel.

use fastrand::Rng;

use super::on_each;
use crate::element::Dtype;
use crate::expr::testing::*;
use crate::math::Function;
use crate::opencl::Device;
use crate::reduce::axes::testing::*;
use crate::reduce::axes::{AxisReduction, Options, Statistic};
use crate::tensor::testing::*;

fn assert_near(device: &'static Device, graph: &Twin, scale: f64, case: &str) {
    let slack = epsilon(graph.eager.dtype()) * if graph.eager.dtype().is_half() { 2.0 } else { 64.0 };
    let agrees = |got: f64, wanted: f64| {
        is_same(got, wanted) || slack > 0.0 && (got - wanted).abs() <= slack * (wanted.abs() + scale)
    };
    assert_each(&computed(&device, &graph.lazy), &graph.eager, case, agrees);
}

#[test]
fn random_calls_agree_with_the_cpu() {
    on_each(
        |limits| limits,
        |device| {
            let dtypes = [Dtype::Float32, Dtype::Float64, Dtype::Float16, Dtype::Int8, Dtype::Complex32];
            let dtypes = dtypes.into_iter().filter(|&dtype| dtype != Dtype::Float64 || device.limits().has_float64);
            for (seed, dtype) in (0..400).zip(dtypes.cycle()) {
                let (rng, case) = (&mut Rng::with_seed(seed), &format!("seed {seed} on {device}"));
                let sizes = random_sizes(rng);
                let (x, mut reduction) =
                    (Twin::of(scattered(rng, dtype, &sizes, true)), random_reduction(rng, dtype, &sizes));
                reduction.options.rounds_half_away = false;
                let scale = match reduction.statistic {
                    Statistic::Sum => reduction.terms(&sizes) as f64,
                    Statistic::Mean | Statistic::LogSumExp => 1.0,
                    _ => 0.0,
                };
                assert_near(device, &x.reduce(reduction), scale, &format!("{case}: {reduction:?}"));
                if FLOATS.contains(&dtype) && sizes.iter().product::<usize>() < 5000 {
                    let (normalisation, weights) = random_normalisation(rng, dtype, &sizes);
                    let weights: Vec<_> =
                        weights.into_iter().map(|weight| Twin::of(weight).clamped([-4.0, 4.0])).collect();
                    assert_near(
                        device,
                        &x.normalise(normalisation, &weights),
                        4.0,
                        &format!("{case}: {normalisation:?}"),
                    );
                }
            }
        },
    );
}

#[test]
fn hard_values_agree_with_the_cpu() {
    on_each(
        |limits| limits,
        |device| {
            let noisy: Vec<_> = (0..50_000).map(|place| 1e4 + f64::from(place % 97) / 97.0).collect();
            for row in
                [&noisy[..], &[0.1; 10_001], &[3e38; 50], &[3e30, -4e30], &[3e-30, 4e-30], &[f64::NEG_INFINITY; 2], &[]]
            {
                let x = Twin::of(of_values(Dtype::Float32, &[row.len()], row));
                for statistic in [
                    Statistic::Mean,
                    Statistic::Deviation,
                    Statistic::Norm(2.0),
                    Statistic::Norm(3.0),
                    Statistic::LogSumExp,
                ] {
                    let reduction = AxisReduction { statistic, options: Options::default(), reduced: 1 };
                    assert_near(device, &x.reduce(reduction), 0.0, &format!("{statistic:?} of {:?}", row.first()));
                }
            }
        },
    );
}

#[test]
fn a_chain_is_computed_inside_the_kernel_that_reduces_it() {
    on_each(
        |limits| limits,
        |device| {
            let rng = &mut Rng::with_seed(1);
            let [x, y] = [&[3, 50, 7][..], &[7]].map(|sizes| Twin::of(scattered(rng, Dtype::Float32, sizes, false)));
            let mask = Twin::of(scattered(rng, Dtype::Uint8, &[3, 50, 1], false));
            let mean = AxisReduction { statistic: Statistic::Mean, options: Options::default(), reduced: 0b010 };
            assert_near(
                device,
                &x.binary(Function::Sub, &y).unary(Function::Sqr).or_else(&mask, &y).reduce(mean),
                1.0,
                "a masked mean",
            );
            assert_eq!(device.kernel_count(), 1);
        },
    );
}

#[test]
fn integers_saturate_as_on_the_cpu() {
    on_each(
        |limits| limits,
        |device| {
            let functions: Vec<_> =
                Function::ALL.iter().copied().filter(|function| function.takes_integers()).collect();
            for dtype in [Dtype::Uint8, Dtype::Int16, Dtype::Int64] {
                let [lowest, highest] = dtype.limits();
                let edges = [lowest, lowest + 1, -1, 0, 1, 2, highest / 2 + 1, highest];
                let [x, y] =
                    [[8, 1], [1, 8]].map(|sizes| Twin::of(converted(&of_bytes(Dtype::Int64, &sizes, &edges), dtype)));
                // The switches choose which function's result comes through, so that all share a kernel.
                let switches: Vec<_> = functions.iter().map(|_| of_values(Dtype::Uint8, &[1], &[0.0])).collect();
                let results = functions.iter().map(|&function| match function.arity().operands() {
                    1 => x.unary(function).binary(Function::Max2, &y.with_scalar(Function::Add, -1e30)),
                    2 => x.binary(function, &y),
                    _ => x.or_else(&y, &y).clamped([-1.0, 2.0]),
                });
                let results: Vec<_> = results.collect();
                let choose = |all, (result, switch): (&Twin, _)| {
                    lazy(Function::Where, &[&result.lazy, &all, &leaf(switch)], &[])
                };
                let all = results.iter().zip(&switches).fold(x.lazy.clone(), choose);
                for ((result, switch), function) in results.iter().zip(&switches).zip(&functions) {
                    crate::ffi::test_calls::fill(switch, 1.0);
                    assert_same_bits(&computed(&device, &all), &result.eager, &format!("{function:?} of {dtype}"));
                }
            }
        },
    );
}
