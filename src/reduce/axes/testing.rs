//! For unit tests: random reductions, and their results as new tensors.

use std::ops::Range;
use std::sync::Arc;

use fastrand::Rng;

use super::{AxisReduction, Input, Normalisation, Normaliser, Options, Statistic};
use crate::element::Dtype;
use crate::parallel::Execution;
use crate::reduce::Extremum::{Max, Min};
use crate::tensor::testing::scattered;
use crate::tensor::{InputView, Tensor};

pub fn reduced(execution: Execution, reduction: &AxisReduction, x: &Tensor) -> Tensor {
    let (dtype, sizes) = (reduction.result_dtype(x.dtype()), reduction.result_sizes(x.sizes()));
    let x = Input::Stored(InputView::Apart(x.view("x").unwrap()));
    Tensor::computed(dtype, &sizes, |out| reduction.run(execution, out, x)).unwrap()
}

pub fn normalised(execution: Execution, normalisation: &Normalisation, operands: &[&Tensor]) -> Tensor {
    let inputs: Vec<_> = operands.iter().map(|tensor| InputView::Apart(tensor.view("x").unwrap())).collect();
    Tensor::computed(operands[0].dtype(), operands[0].sizes(), |out| normalisation.run(execution, out, &inputs))
        .unwrap()
}

/// Mostly small, and now and then with enough elements for many blocks and threads.
pub fn random_sizes(rng: &mut Rng) -> Vec<usize> {
    const KINDS: [&[Range<usize>]; 8] = [
        // Batches of small matrices, or stacks of them.
        &[2..40, 8..70, 2..36],
        &[2..400, 2..18, 2..18],
        &[30..300, 1..9, 20..300],
        &[2..6, 4..40, 2..9, 2..50],
        // A tall matrix, a few long rows, rows with segments, and rows for a pipeline.
        &[500..1100, 9..66],
        &[2..8, 4000..9000],
        &[1..18, 2040..3200],
        &[3..30, 250..800],
    ];
    if let Some(kind) = KINDS.get(rng.usize(..30)) {
        return kind.iter().map(|range| rng.usize(range.clone())).collect();
    }
    let mut sizes: Vec<_> = (0..rng.usize(..4)).map(|_| [1, 2, 3, 5, 9, 16, 33, 130][rng.usize(..8)]).collect();
    let (room, used) = (if rng.u8(..6) == 0 { 300_000 } else { 3000 }, sizes.iter().product::<usize>());
    sizes.push(rng.usize(1..=(room / used).max(1)));
    rng.shuffle(&mut sizes);
    if used > 20_000 { random_sizes(rng) } else { sizes }
}

/// One that suits the dtype.
pub fn random_reduction(rng: &mut Rng, dtype: Dtype, sizes: &[usize]) -> AxisReduction {
    use Statistic::*;
    let p = [2.0, 1.0, 3.0, 0.7, f64::INFINITY][rng.usize(..5)];
    let all = [
        Sum,
        Mean,
        Extreme(Max),
        Extreme(Min),
        Position(Max),
        Position(Min),
        Variance,
        Deviation,
        LogSumExp,
        Norm(2.0),
        Norm(p),
    ];
    let statistic = all[rng.usize(
        ..if dtype.is_complex() {
            2
        } else if dtype.is_integer() {
            6
        } else {
            all.len()
        },
    )];
    let options = Options {
        skips_nan: rng.bool(),
        is_unbiased: rng.bool(),
        keeps_axes: rng.bool(),
        rounds_half_away: rng.bool(),
    };
    let reduced =
        if let Position(_) = statistic { 1 << rng.usize(..sizes.len()) } else { rng.u32(1..1 << sizes.len()) };
    AxisReduction::new(statistic, options, reduced, dtype, sizes).unwrap()
}

/// With the weights that it has.
pub fn random_normalisation(rng: &mut Rng, dtype: Dtype, sizes: &[usize]) -> (Normalisation, Vec<Arc<Tensor>>) {
    use Normaliser::*;
    let (normaliser, axis) =
        ([Softmax, LogSoftmax, Layer(1e-3), RootMeanSquare(1e-3)][rng.usize(..4)], rng.usize(..sizes.len()));
    let most = match normaliser {
        Layer(_) => 2,
        RootMeanSquare(_) => 1,
        _ => 0,
    };
    let weights =
        [0, 1].map(|number| (number < most && rng.bool()).then(|| scattered(rng, dtype, &sizes[axis..], true)));
    let shapes = weights.each_ref().map(|weight| weight.as_ref().map(|weight| (dtype, weight.sizes())));
    let axes = if most == 0 { axis } else { sizes.len() - axis };
    (
        Normalisation::new(normaliser, axes as i32, (dtype, sizes), shapes).unwrap(),
        weights.into_iter().flatten().collect(),
    )
}

/// The distance from 1 to the next number.
pub fn epsilon(dtype: Dtype) -> f64 {
    match dtype.real() {
        Dtype::Float64 => f64::EPSILON,
        Dtype::Float32 => f32::EPSILON.into(),
        Dtype::Float16 => 1.0 / 1024.0,
        Dtype::Bfloat16 => 1.0 / 128.0,
        _ => 0.0,
    }
}
