//! Generated kernels: their values, their number, and what stays on the device.

use std::thread;

use fastrand::Rng;

use super::on_each;
use crate::element::Dtype;
use crate::expr::Cpu;
use crate::expr::testing::*;
use crate::ffi::test_calls::fill;
use crate::math::Function::{self, *};
use crate::tensor::testing::*;

/// OpenCL rounds these correctly, so whole graphs of them have the CPU's bits unless a product and a sum contract.
const EXACT: &[Function] = &[Add, Add, Sub, Sub, Mul, Mul, Mul, Sqr, Neg, Abs, Min2, Max2, Relu];

fn ramp(sizes: &[usize]) -> Twin {
    let values: Vec<_> = (0..sizes.iter().product()).map(|place: usize| place as f64 / 7.0).collect();
    Twin::of(of_values(Dtype::Float32, sizes, &values))
}

#[test]
fn random_graphs_agree_with_the_eager_calls_and_the_fused_path() {
    on_each(
        |limits| limits,
        |device| {
            let dtypes = FLOATS.into_iter().filter(|&dtype| dtype != Dtype::Float64 || device.limits().has_float64);
            for (seed, dtype) in (0..8).zip(dtypes.cycle()) {
                let (rng, case) = (&mut Rng::with_seed(seed), &format!("seed {seed} on {device}"));
                let graph = random_graph(rng, dtype, 12, EXACT, &[MAXIMUM]);
                assert_each(&computed(&device, &graph.lazy), &graph.eager, case, is_same);
                assert_each(&computed(&Cpu, &graph.lazy), &graph.eager, case, is_same);
                let out = scattered(rng, Dtype::Int16, graph.eager.sizes(), false);
                write(&device, &out, &graph.lazy).unwrap();
                assert_same_bits(&out, &converted(&graph.eager, Dtype::Int16), case);
            }
        },
    );
}

#[test]
fn new_sizes_and_scalars_build_nothing_on_any_thread() {
    on_each(
        |limits| limits,
        |device| {
            let check = move |rows: usize| {
                let x = ramp(&[rows, 3 * rows]);
                let graph = x.with_scalar(Mul, 1.0 / rows as f64).binary(Add, &ramp(&[3 * rows]));
                write(&device, &x.eager, &graph.lazy).unwrap();
                assert_same_bits(&x.eager, &graph.eager, &format!("{rows} rows"));
            };
            thread::scope(|scope| {
                for first in 2..5 {
                    let thread = thread::Builder::new().stack_size(128 << 10);
                    thread.spawn_scoped(scope, move || (first..40).step_by(3).for_each(check)).unwrap();
                }
            });
            assert_eq!(device.kernel_count(), 1);
        },
    );
}

#[test]
fn a_deep_chain_is_split_into_kernels_that_repeat() {
    on_each(
        |limits| limits,
        |device| {
            let x = leaf(&of_values(Dtype::Float32, &[2], &[0.0, 5.0]));
            let deep = (0..100_000).fold(x, |x, _| lazy(Add, &[&x], &[1.0]));
            assert_eq!(values(&computed(&device, &deep)), [100_000.0, 100_005.0]);
            assert!(device.kernel_count() <= 2);
        },
    );
}

#[test]
fn an_evaluated_leaf_keeps_its_values_and_serves_every_device() {
    on_each(
        |limits| limits,
        |device| {
            let x = ramp(&[5, 7]);
            let (squared, wanted) = (x.unary(Sqr), x.unary(Sqr).unary(Sqr).eager);
            let resident = kept(&device, execution(), &squared.lazy);
            let (copied, before) = (kept(&device, execution(), &x.lazy), converted(&x.eager, Dtype::Float32));
            fill(&x.eager, 9.0);

            let (again, other) =
                (lazy(Sqr, &[&resident], &[]), &*Box::leak(Box::new(device.held_to(*device.limits()))));
            assert_same_bits(&computed(&device, &again), &wanted, "on its own device");
            assert_same_bits(&computed(&other, &again), &wanted, "on another");
            assert_same_bits(&computed(&Cpu, &again), &wanted, "on the CPU");
            assert_same_bits(&computed(&Cpu, &copied), &before, "a plain leaf");
            assert_eq!(computed(&device, &ramp(&[4, 0]).unary(Sqr).lazy).sizes(), [4, 0]);
        },
    );
}
