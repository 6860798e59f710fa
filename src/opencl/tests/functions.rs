//! Every function, on special values and on random ones.

use std::sync::Arc;

use fastrand::Rng;

use super::on_each;
use crate::element::Dtype;
use crate::expr::Expr;
use crate::expr::testing::*;
use crate::ffi::test_calls::fill;
use crate::math::{Arity, Function};
use crate::opencl::Device;
use crate::tensor::testing::*;

/// OpenCL allows 16 ULP at most, and the CPU is within 2.
const MOST_ULP: f64 = 18.0;

/// Every pair of special values, and then random pairs of every magnitude.
fn operands(dtype: Dtype) -> [Twin; 2] {
    let (tiny, normal, whole, large) = match dtype {
        Dtype::Float64 => (5e-324, f64::MIN_POSITIVE, 2f64.powi(52), f64::MAX),
        _ => (1e-45, f32::MIN_POSITIVE.into(), 2f64.powi(23), f32::MAX.into()),
    };
    let plain = [0.0, 1e-10, 0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 10.0, 88.0, 100.0, 709.0, 740.0, 1e10, f64::INFINITY];
    let sizes = [tiny, normal, whole - 0.5, whole + 1.0, large, f64::NAN].into_iter().chain(plain);
    let special: Vec<_> = sizes.flat_map(|size| [size, -size]).collect();
    let mut pairs: Vec<_> = special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y])).collect();
    let rng = &mut Rng::with_seed(7);
    let mut random = |spread: f64| (rng.f64() * 2.0 - 1.0) * spread.powf(rng.f64() * 2.0 - 1.0);
    pairs.extend([1.0, 30.0, large].repeat(1000).into_iter().map(|spread| [random(spread), random(spread)]));
    [0, 1].map(|side| {
        Twin::of(of_values(dtype, &[pairs.len()], &pairs.iter().map(|pair| pair[side]).collect::<Vec<_>>()))
    })
}

/// Builds are slow, so all functions share a few kernels. Each has a switch: NaN lets its value through both a minimum
/// and a maximum, and 1 replaces it with 1. The expression is the product of them all.
fn check_every_function(device: &'static Device, dtype: Dtype) {
    let [x, y] = operands(dtype);
    let binary = |function, x: &Arc<Expr>, y: &Arc<Expr>| lazy(function, &[x, y], &[]);
    let cases = Function::ALL.iter().map(|&function| {
        let result = match function.arity() {
            Arity::Unary => x.unary(function),
            Arity::Masked => x.or_else(&y, &y),
            Arity::Bounded => x.clamped([-0.5, 2.0]),
            _ => x.binary(function, &y),
        };
        (function, result, of_values(dtype, &[1], &[1.0]))
    });
    let cases: Vec<_> = cases.collect();
    let factors = cases.iter().map(|(_, result, switch)| {
        binary(Function::Max2, &binary(Function::Min2, &result.lazy, &leaf(switch)), &leaf(switch))
    });
    let product = factors.reduce(|product, factor| binary(Function::Mul, &product, &factor)).unwrap();

    let (epsilon, normal) = match dtype {
        Dtype::Float64 => (f64::EPSILON, f64::MIN_POSITIVE),
        _ => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
    };
    let (xs, ys, mut faults) = (values(&x.eager), values(&y.eager), Vec::new());
    for (function, result, switch) in &cases {
        fill(switch, f64::NAN);
        let results = values(&computed(&device, &product)).into_iter().zip(values(&result.eager)).enumerate();
        fill(switch, 1.0);
        let is_close = |got: f64, wanted: f64| {
            let is_within = (got - wanted).abs() <= MOST_ULP * epsilon * wanted.abs().max(normal);
            wanted.is_finite() && is_within && got.is_sign_negative() == wanted.is_sign_negative()
        };
        let wrong = results.filter(|&(_, (got, wanted))| !is_same(got, wanted) && !is_close(got, wanted));
        let report = |(at, (got, wanted)): (usize, (f64, f64))| {
            format!("{function:?}({:e}, {:e}) is {got:e}, not {wanted:e}", xs[at], ys[at])
        };
        faults.extend(wrong.map(report).step_by(45).take(8));
    }
    assert!(faults.is_empty(), "{dtype} on {device}:\n{}", faults.join("\n"));
}

#[test]
fn float32_has_the_special_values_and_the_accuracy() {
    on_each(|limits| limits, |device| check_every_function(device, Dtype::Float32));
}

#[test]
fn float64_has_the_special_values_and_the_accuracy() {
    on_each(
        |limits| limits,
        |device| {
            if device.limits().has_float64 {
                check_every_function(device, Dtype::Float64);
            }
        },
    );
}
