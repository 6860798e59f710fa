//! Random views, broadcast, overlapping and on several threads, against the kernel on their values one after another.

use fastrand::Rng;
use half::{bf16, f16};

use super::kernels::tests::{Precision, is_same, mixed_value, results};
use crate::element::{Dtype, Element};
use crate::ffi::test_calls::{computed, eager};
use crate::layout::Layout;
use crate::math::{Arity, Function};
use crate::parallel::Execution;
use crate::simd::Isa;
use crate::tensor::Tensor;
use crate::tensor::testing::{converted, of_bytes, read};

/// A view with its axes in any order in memory, and maybe with gaps.
fn random_layout(rng: &mut Rng, sizes: &[usize]) -> Layout {
    let mut order: Vec<usize> = (0..sizes.len()).rev().collect();
    if rng.u8(..3) == 0 {
        rng.shuffle(&mut order);
    }
    let (mut strides, mut stride) = (vec![0; sizes.len()], if rng.u8(..5) == 0 { 2 } else { 1 });
    for axis in order {
        strides[axis] = stride;
        stride = stride * sizes[axis] + usize::from(rng.u8(..5) == 0);
    }
    Layout::new(rng.usize(..3), sizes, |axis| Some(strides[axis])).unwrap()
}

/// Sizes that broadcast to `sizes`.
fn shrunk(rng: &mut Rng, sizes: &[usize]) -> Vec<usize> {
    let first = if rng.bool() { 0 } else { rng.usize(..sizes.len()) };
    sizes[first..].iter().map(|&size| if rng.u8(..3) == 0 { 1 } else { size }).collect()
}

/// Each element's place in storage, in row-major order, once the view is broadcast to `sizes`.
fn places(layout: &Layout, sizes: &[usize]) -> Vec<usize> {
    let mut places = vec![layout.offset()];
    for (axis, &size) in sizes.iter().enumerate() {
        let own = (axis + layout.sizes().len()).checked_sub(sizes.len()).filter(|&own| layout.sizes()[own] > 1);
        let stride = own.map_or(0, |own| layout.strides()[own]);
        places = places.iter().flat_map(|place| (0..size).map(move |index| place + index * stride)).collect();
    }
    places
}

/// Every element of the tensor's storage.
fn contents<E: Element>(tensor: &Tensor) -> Vec<E> {
    let whole = Layout::contiguous(0, &[tensor.storage().unwrap().size()]).unwrap();
    read(&tensor.alias(whole).unwrap(), E::DTYPE)
}

fn filled<E: Element>(rng: &mut Rng, layout: Layout, room: usize) -> Tensor {
    let values: Vec<_> = (0..layout.end().max(room)).map(|_| E::from_f64(mixed_value(rng))).collect();
    of_bytes(E::DTYPE, &[values.len()], &values).alias(layout).unwrap()
}

/// One call on elements of `E`, which are computed in `T`.
fn check_call<E: Element, T: Precision>(rng: &mut Rng, function: Function, sizes: &[usize]) {
    let has_y = function.arity() != Arity::Unary;
    let (whole, part) = (sizes.to_vec(), shrunk(rng, sizes));
    let scalar = (has_y && rng.u8(..5) == 0).then(|| mixed_value::<f64>(rng));
    let (x_sizes, y_sizes) = if has_y && scalar.is_none() && rng.bool() { (part, whole) } else { (whole, part) };
    let [out, x, y] = [sizes, &x_sizes, &y_sizes].map(|sizes| random_layout(rng, sizes));
    let (out, y) = (filled::<E>(rng, out, x.end()), filled::<E>(rng, y, 0));
    let x = match rng.u8(..6) {
        0 if x_sizes == sizes => out.alias(out.layout().clone()).unwrap(),
        1 => out.alias(x).unwrap(),
        _ => filled::<E>(rng, x, 0),
    };

    let values = |tensor: &Tensor| {
        let contents = contents::<E>(tensor);
        places(tensor.layout(), sizes).into_iter().map(|place| contents[place].convert()).collect::<Vec<T>>()
    };
    let y_values = scalar.map_or_else(|| values(&y), |a| vec![a.convert(); out.layout().count()]);
    let mut want = contents::<E>(&out);
    let computed = results(function, Isa::detect(), &values(&x), &y_values);
    places(out.layout(), sizes).into_iter().zip(computed).for_each(|(place, value)| want[place] = value.convert());

    let isas: Vec<Isa> = Isa::available().collect();
    let execution = Execution { isa: isas[rng.usize(..isas.len())], threads: rng.usize(1..5) };
    eager(execution, function, &out, &x, (has_y && scalar.is_none()).then_some(&y), scalar);
    let wrong = contents::<E>(&out)
        .into_iter()
        .zip(want)
        .position(|(got, want)| !is_same::<f64>(got.convert(), want.convert()));
    let layouts = [&out, &x, &y].map(Tensor::layout);
    assert_eq!(wrong, None, "{function:?} of {} with {scalar:?}, {execution:?}, {layouts:#?}", E::DTYPE);
}

fn check_calls(seed: u64, calls: usize, draw_sizes: fn(&mut Rng) -> Vec<usize>) {
    let mut rng = Rng::with_seed(seed);
    let checks = [check_call::<f32, f32>, check_call::<f64, f64>, check_call::<f16, f32>, check_call::<bf16, f32>];
    for call in 0..calls {
        let function = [Function::Sub, Function::Atan2, Function::Tanh][call % 3];
        let sizes = draw_sizes(&mut rng);
        checks[call % 4](&mut rng, function, &sizes);
    }
}

#[test]
fn small_views_of_any_layout() {
    check_calls(1, 3000, |rng| (0..rng.usize(1..6)).map(|_| rng.usize(0..7)).collect());
}

#[test]
fn views_of_many_blocks_and_threads() {
    check_calls(2, 360, |rng| {
        let mut sizes = vec![[1, 3, 16, 33, 100, 257, 2500][rng.usize(..7)], rng.usize(1..4)];
        sizes.push(rng.usize(1..60_000 / (sizes[0] * sizes[1])));
        rng.shuffle(&mut sizes);
        sizes
    });
}

/// What a function of integers gives before it saturates.
fn exactly(function: Function, x: i128, y: i128) -> i128 {
    use Function::*;
    match function {
        Abs => x.abs(),
        Neg => -x,
        Add => x.saturating_add(y),
        Sub => x.saturating_sub(y),
        Mul => x.saturating_mul(y),
        Min2 => x.min(y),
        Max2 => x.max(y),
        Where => {
            if y != 0 {
                x
            } else {
                y
            }
        }
        _ => [(Lt, x < y), (Le, x <= y), (Gt, x > y), (Ge, x >= y), (Eq, x == y), (Ne, x != y)]
            .contains(&(function, true))
            .into(),
    }
}

#[test]
fn integers_are_exact_and_then_saturate() {
    let rng = &mut Rng::with_seed(3);
    for (isa, dtype) in
        Isa::available().flat_map(|isa| Dtype::ALL.map(|dtype| (isa, dtype))).filter(|case| case.1.is_integer())
    {
        let ([lowest, highest], execution, count) =
            (dtype.limits(), Execution { isa, threads: 1 }, rng.usize(200..330));
        let edges = [lowest, lowest + 1, -2, -1, 0, 1, 2, 3, highest / 2 + 1, highest - 1, highest]
            .map(|edge| edge.max(lowest));
        let [x, y] = [11, 1].map(|period| {
            let values: Vec<_> = (0..count)
                .map(|at| if at < 121 { edges[at / period % 11] } else { rng.i64(lowest..=highest) })
                .collect();
            converted(&of_bytes(Dtype::Int64, &[count], &values), dtype)
        });
        let [xs, ys] = [&x, &y].map(|tensor| read::<i64>(tensor, Dtype::Int64));
        let check = |got: Tensor, case: String, wanted: &dyn Fn(i128, i128) -> i128| {
            for ((got, &x), &y) in read::<i64>(&got, Dtype::Int64).into_iter().zip(&xs).zip(&ys) {
                let wanted = wanted(x.into(), y.into()).clamp(lowest.into(), highest.into());
                assert_eq!(i128::from(got), wanted, "{case} of {dtype} {x} and {y} on {}", isa.name());
            }
        };
        for &function in Function::ALL.iter().filter(|function| function.takes_integers()) {
            let got = match function.arity() {
                Arity::Unary => computed(execution, function, [&*x], &[]),
                Arity::Masked => computed(execution, function, [&*x, &y, &y], &[]),
                Arity::Bounded => {
                    check(computed(execution, function, [&*x], &[-1.5, 2.5]), "clamp".into(), &|x, _| x.clamp(-1, 2));
                    continue;
                }
                _ => computed(execution, function, [&*x, &y], &[]),
            };
            check(got, format!("{function:?}"), &|x, y| exactly(function, x, y));
            let range = highest as f64 - lowest as f64;
            let sizes = [0.0, 1.0, 5.0, highest as f64, highest as f64 + 1.0, range - 1.0, range, range + 1.0, 1e300];
            for a in
                sizes.into_iter().flat_map(|size| [size, -size]).filter(|_| function.arity() == Arity::BinaryOrScalar)
            {
                let with = |a: f64| (computed(execution, function, [&*x], &[a]), format!("{function:?} with {a}"));
                let (got, case) = with(a);
                check(got, case, &|x, _| exactly(function, x, a as i128));
                if function.is_comparison() && a.abs() < 1e15 {
                    let ((got, case), (with_nan, _)) = (with(a + 0.5), with(f64::NAN));
                    check(got, case, &|x, _| exactly(function, 2 * x, 2 * a as i128 + 1));
                    check(with_nan, format!("{function:?} with NaN"), &|_, _| (function == Function::Ne).into());
                }
            }
        }
    }
}
