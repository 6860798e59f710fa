//! The fused evaluator gives the bits of the eager calls, in few passes.

use std::sync::Arc;
use std::thread;

use fastrand::Rng;

use crate::element::Dtype;
use crate::expr::testing::*;
use crate::expr::{Cpu, Expr, PoolingKind, Schedule};
use crate::ffi::flags::NDPOOL_ROUND_HALF_AWAY;
use crate::ffi::pool::ndpool_window;
use crate::layout::Layout;
use crate::math::Function;
use crate::parallel::Execution;
use crate::reduce::axes::testing::{random_normalisation, random_reduction, random_sizes};
use crate::reduce::axes::{AxisReduction, Options, Statistic};
use crate::simd::Isa;
use crate::tensor::Tensor;
use crate::tensor::testing::*;

fn stage_lengths(expr: &Arc<Expr>) -> Vec<usize> {
    Schedule::of(expr).unwrap().stages.iter().map(|stage| stage.nodes.len()).collect()
}

fn random(sizes: &[usize]) -> Twin {
    Twin::of(converted(&scattered(&mut Rng::with_seed(1), Dtype::Float32, sizes, false), Dtype::Float32))
}

#[test]
fn random_graphs_give_the_bits_of_the_eager_calls() {
    for seed in 0..600 {
        let (rng, case) = (&mut Rng::with_seed(seed), &format!("seed {seed}"));
        let (dtype, steps) = (FLOATS[rng.usize(..4)], rng.usize(..12));
        let graph = random_graph(rng, dtype, steps, Function::ALL, &[MAXIMUM, MINIMUM, PoolingKind::Average]);
        assert_each(&computed(&Cpu, &graph.lazy), &graph.eager, case, is_same);

        let dtype = Dtype::ALL[rng.usize(..Dtype::ALL.len())];
        let out = scattered(rng, dtype, graph.eager.sizes(), false);
        write(&Cpu, &out, &kept(&Cpu, execution(), &graph.lazy)).unwrap();
        assert_each(&out, &converted(&graph.eager, dtype), case, is_same);
        let out = scattered(rng, dtype, graph.eager.sizes(), false);
        write(&Cpu, &out, &graph.lazy).unwrap();
        assert_each(&out, &converted(&graph.eager, dtype), case, is_same);
    }
}

#[test]
fn every_instruction_set_and_thread_count_agrees() {
    let (x, bias) = (random(&[70, 45, 131]), random(&[45, 1]));
    let turned = Twin::of(Arc::new(x.eager.alias(x.eager.layout().view(&[131, 45, 70]).unwrap()).unwrap()));
    let turned = Twin::of(Arc::new(turned.eager.alias(turned.eager.layout().transpose(0, 2).unwrap()).unwrap()));
    let graph = x.binary(Function::Add, &bias).unary(Function::Tanh).binary(Function::Hypot, &turned);
    for (isa, threads) in Isa::available().flat_map(|isa| [1, 2, 5].map(|threads| (isa, threads))) {
        let result = computed(&Cpu, &kept(&Cpu, Execution { isa, threads }, &graph.lazy));
        assert_each(&result, &graph.eager, &format!("{isa:?}, {threads} threads"), is_same);
    }
}

#[test]
fn long_rows_may_have_gaps_or_be_one_value() {
    let rng = &mut Rng::with_seed(5);
    for dtype in Dtype::ALL.into_iter().filter(|dtype| !dtype.is_complex()) {
        for length in [255, 256, 300, 1025, 5000] {
            let sizes = [7, length];
            let views = [[length + 9, 1], [3, 0], [1, 0], [0, 0]].map(|strides| {
                let memory = converted(&scattered(rng, dtype, &[7 * (length + 9)], false), dtype);
                Arc::new(memory.alias(Layout::new(1, &sizes, |axis| Some(strides[axis])).unwrap()).unwrap())
            });
            let graph = |[x, y, mask, one]: [Twin; 4]| {
                let mask = mask.with_scalar(Function::Gt, 1.0);
                y.binary(Function::Sub, &x).or_else(&mask, &y.binary(Function::Max2, &one))
            };
            let (dense, got) =
                (graph(views.each_ref().map(|view| Twin::of(converted(view, dtype)))), graph(views.map(Twin::of)));
            for got in [&computed(&Cpu, &got.lazy), &got.eager] {
                assert_each(got, &dense.eager, &format!("{dtype}, rows of {length}"), is_same);
            }
        }
    }
}

#[test]
fn a_chain_is_one_stage_and_a_shared_node_one_step() {
    let x = Twin::of(of_values(Dtype::Float64, &[2], &[1.0, -3.0]));
    let doubled = (0..60).fold(x, |e, _| e.binary(Function::Add, &e));
    assert_eq!(stage_lengths(&doubled.lazy), [60]);
    assert_eq!(values(&computed(&Cpu, &doubled.lazy)), [2f64.powi(60), -3.0 * 2f64.powi(60)]);
}

#[test]
fn a_stage_ends_only_where_a_value_would_be_computed_twice() {
    let (x, row) = (random(&[4, 8]), random(&[8]));
    let (big, small) = (x.unary(Function::Exp).unary(Function::Neg), row.unary(Function::Exp));
    assert_eq!(stage_lengths(&big.binary(Function::Mul, &small).lazy), [1, 3]);
    let pooled = big.pool(MAXIMUM, &window(&[8]));
    assert_eq!(stage_lengths(&big.binary(Function::Sub, &pooled).unary(Function::Exp).lazy), [2, 1, 2]);
    assert_eq!(stage_lengths(&x.unary(Function::Sin).binary(Function::Add, &pooled).lazy), [2, 1, 2]);
}

#[test]
fn a_long_sum_of_poolings_does_not_hold_them_all() {
    let x = random(&[2, 8]);
    let term = |k: usize| x.with_scalar(Function::Mul, k as f64).pool(PoolingKind::Average, &window(&[2]));
    let sum = (1..200).fold(term(0), |sum, k| term(k).binary(Function::Add, &sum));
    let schedule = Schedule::of(&sum.lazy).unwrap();
    let alive_after = |end: usize| {
        schedule
            .stages
            .iter()
            .filter(|stage| stage.nodes.end <= end && schedule.nodes[stage.nodes.end - 1].last_reader >= end)
            .count()
    };
    assert!(schedule.stages.iter().map(|stage| alive_after(stage.nodes.end)).max().unwrap() < 20);
    assert_same_bits(&computed(&Cpu, &sum.lazy), &sum.eager, "the sum");
}

#[test]
fn deep_and_wide_graphs_need_no_stack() {
    let body = || {
        let x = leaf(&of_values(Dtype::Float64, &[3], &[0.0, 1.0, 2.0]));
        let mut chain = vec![x];
        for step in 0..100_000 {
            chain.push(lazy(Function::Add, &[&chain[step]], &[1.0]));
        }
        assert_eq!(values(&computed(&Cpu, &chain[100_000])), [100_000.0, 100_001.0, 100_002.0]);
        // Summed from the last to the first, every link is alive at once.
        let sum = chain.into_iter().rev().reduce(|sum, link| lazy(Function::Add, &[&link, &sum], &[]));
        assert_eq!(values(&computed(&Cpu, &sum.unwrap())), [5_000_050_000.0, 5_000_150_001.0, 5_000_250_002.0]);
    };
    thread::Builder::new().stack_size(128 << 10).spawn(body).unwrap().join().unwrap();
}

#[test]
fn an_output_may_overlap_the_leaves() {
    let square = Layout::contiguous(0, &[150, 150]).unwrap();
    let shifted = Layout::contiguous(7, &[150, 150]).unwrap();
    for layout in [square.clone(), square.transpose(0, 1).unwrap(), shifted] {
        for ends_in_pooling in [false, true] {
            let memory = random(&[150 * 150 + 7]).eager;
            let x = Twin::of(Arc::new(memory.alias(square.clone()).unwrap()));
            let graph = match ends_in_pooling {
                false => x.unary(Function::Sqr).with_scalar(Function::Add, 1.0).binary(Function::Div, &x),
                true => x.pool(MAXIMUM, &ndpool_window { stride: [1; 3], pad_begin: [2; 3], ..window(&[3]) }),
            };
            let out = memory.alias(layout.clone()).unwrap();
            write(&Cpu, &out, &graph.lazy).unwrap();
            assert_same_bits(&out, &graph.eager, &format!("{layout:?}"));
        }
    }
}

#[test]
fn an_integer_average_rounds_as_its_window_says() {
    for dtype in Dtype::ALL.into_iter().filter(|dtype| dtype.is_integer()) {
        let x = Twin::of(of_values(dtype, &[1, 6], &[0.0, 1.0, 1.0, 2.0, 2.0, 3.0]));
        for (flags, means) in [(0, [0.0, 2.0, 2.0]), (NDPOOL_ROUND_HALF_AWAY, [1.0, 2.0, 3.0])] {
            let graph = x.pool(PoolingKind::Average, &ndpool_window { flags, ..window(&[2]) });
            assert_eq!(values(&computed(&Cpu, &graph.lazy)), means, "{dtype}");
        }
    }
}

#[test]
fn empty_operands_give_empty_results_or_empty_windows() {
    let none = Twin::of(Arc::new(Tensor::new(Dtype::Float32))).unary(Function::Exp);
    assert_eq!(computed(&Cpu, &none.lazy).sizes(), [0; 0]);
    let empty = random(&[3, 1]).unary(Function::Exp).binary(Function::Add, &random(&[0]));
    assert_eq!(computed(&Cpu, &empty.lazy).sizes(), [3, 0]);
    let padded = empty.pool(MAXIMUM, &ndpool_window { pad_end: [2; 3], ..window(&[2]) });
    assert_eq!(values(&computed(&Cpu, &padded.lazy)), [f64::NEG_INFINITY; 3]);
    let sum = |reduced| AxisReduction { statistic: Statistic::Sum, options: Options::default(), reduced };
    assert_eq!(values(&computed(&Cpu, &empty.reduce(sum(0b10)).lazy)), [0.0; 3]);
    assert_eq!(values(&computed(&Cpu, &none.reduce(sum(0)).lazy)), [0.0]);
}

#[test]
fn chains_of_integers_give_the_results_of_the_eager_calls() {
    let functions: Vec<_> = Function::ALL.iter().copied().filter(|function| function.takes_integers()).collect();
    for (seed, dtype) in (0..90).zip(Dtype::ALL.into_iter().filter(|dtype| dtype.is_integer()).cycle()) {
        let graph = random_graph(&mut Rng::with_seed(seed), dtype, 8, &functions, &[MINIMUM]);
        assert_same_bits(&computed(&Cpu, &graph.lazy), &graph.eager, &format!("seed {seed}"));
    }
}

#[test]
fn reductions_of_chains_give_the_bits_of_the_eager_calls() {
    for seed in 0..300 {
        let (rng, case) = (&mut Rng::with_seed(seed), &format!("seed {seed}"));
        let (dtype, sizes) =
            ([Dtype::Float32, Dtype::Float64, Dtype::Bfloat16, Dtype::Int16][rng.usize(..4)], random_sizes(rng));
        let shrunk: Vec<_> =
            sizes[rng.usize(..sizes.len())..].iter().map(|&size| if rng.bool() { 1 } else { size }).collect();
        let [x, y] = [&sizes, &shrunk].map(|sizes| Twin::of(scattered(rng, dtype, sizes, true)).clamped([-1.0, 3.0]));
        let chain = x.binary(Function::Max2, &y).binary(Function::Mul, &y);
        let mut graph = chain.reduce(random_reduction(rng, dtype, &sizes));
        if !dtype.is_integer() && rng.u8(..4) == 0 {
            let (normalisation, weights) = random_normalisation(rng, dtype, &sizes);
            graph = chain.normalise(normalisation, &weights.into_iter().map(Twin::of).collect::<Vec<_>>());
        }
        let out = scattered(rng, graph.eager.dtype(), graph.eager.sizes(), false);
        write(&Cpu, &out, &graph.lazy).unwrap();
        assert_each(&out, &graph.eager, case, is_same);
    }
}

#[test]
fn a_chain_and_the_reduction_that_it_feeds_are_one_stage() {
    let (x, mask) = (random(&[4, 8, 16]), random(&[4, 8, 1]));
    let sum = AxisReduction { statistic: Statistic::Sum, options: Options::default(), reduced: 0b010 };
    assert_eq!(stage_lengths(&x.binary(Function::Sub, &x).unary(Function::Sqr).reduce(sum).lazy), [3]);
    assert_eq!(
        stage_lengths(&x.binary(Function::Mul, &mask).reduce(sum).binary(Function::Div, &mask.reduce(sum)).lazy),
        [2, 1, 1]
    );
}
