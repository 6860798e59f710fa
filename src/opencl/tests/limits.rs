//! What happens at a device's limits, which these tests lower to reach them.

use std::sync::Arc;

use fastrand::Rng;

use super::on_each;
use crate::element::Dtype;
use crate::error::Status;
use crate::expr::Expr;
use crate::expr::testing::*;
use crate::layout::Layout;
use crate::math::Function::{Add, Mul, Neg, Sub};
use crate::opencl::{Device, Limits};
use crate::tensor::testing::*;

#[track_caller]
fn assert_refused(device: &'static Device, expr: &Arc<Expr>, words: &str) {
    let out = of_values(Dtype::Float32, &[2], &[1.0, 2.0]);
    let error = write(&device, &out, expr).unwrap_err();
    assert!(error.status() == Status::Device && error.message().contains(words), "{error}");
    assert_eq!(values(&out), [1.0, 2.0]);
}

#[test]
fn float64_is_refused_where_there_is_none() {
    on_each(
        |limits| Limits { has_float64: false, ..limits },
        |device| assert_refused(device, &leaf(&of_values(Dtype::Float64, &[1], &[1.0])), "has no float64"),
    );
}

#[test]
fn a_buffer_past_the_limit_is_refused() {
    on_each(
        |limits| Limits { buffer_bytes: 4096, ..limits },
        |device| {
            let one = of_values(Dtype::Float32, &[1], &[1.0]);
            let many = Twin::of(Arc::new(one.alias(Layout::strided(0, &[2000], &[0]).unwrap()).unwrap()));
            assert_refused(device, &many.unary(Neg).lazy, "[2000] of float32 needs 8000 bytes");
        },
    );
}

#[test]
fn few_arguments_small_launches_and_wide_indices_give_the_same() {
    on_each(
        |limits| Limits { argument_bytes: 256, group_items: 8, launch_items: 16, narrow_elements: 0, ..limits },
        |device| {
            let rng = &mut Rng::with_seed(3);
            let mut random =
                |sizes: &[usize]| Twin::of(converted(&scattered(rng, Dtype::Float32, sizes, false), Dtype::Float32));
            // Two values cross each cut, and every step reads a leaf of its own.
            let (mut older, mut newer) = (random(&[21, 13]), random(&[21, 13]));
            for _ in 0..12 {
                let next = newer.binary(Mul, &random(&[13])).binary(Sub, &older).binary(Add, &random(&[21, 13]));
                (older, newer) = (newer, next);
            }
            let graph = newer.pool(MAXIMUM, &window(&[2]));
            assert_each(&computed(&device, &graph.lazy), &graph.eager, "the pooled recurrence", is_same);
            assert!(device.kernel_count() > 2);
        },
    );
}
