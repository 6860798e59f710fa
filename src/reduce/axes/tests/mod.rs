//! Plain formulas, and what the tests of reductions share.

mod hard_values;
mod normalisers;
mod random;

use std::cmp::Ordering;

use fastrand::Rng;

use super::testing::*;
use super::{AxisReduction, Normalisation, Normaliser, Options, Statistic};
use crate::element::Dtype;
use crate::layout::Layout;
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

/// Rows with large values, which need more passes, at some places among ordinary ones.
fn with_hard_rows(rng: &mut Rng, dtype: Dtype, [rows, length]: [usize; 2]) -> Vec<f64> {
    let large = 2f64.powi(if dtype == Dtype::Float64 { 900 } else { 100 });
    let scales: Vec<_> = (0..rows).map(|_| if rng.u8(..5) == 0 { large } else { 1.0 }).collect();
    (0..rows * length).map(|at| (rng.f64() * 4.0 - 1.0) * scales[at / length]).collect()
}
