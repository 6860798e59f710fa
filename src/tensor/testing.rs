//! For unit tests: making tensors, reading them and comparing them.

use std::sync::Arc;

use fastrand::Rng;

use super::{Tensor, View, ViewMut, copy};
use crate::element::{Dtype, with_element};
use crate::layout::Layout;
use crate::parallel::Execution;
use crate::simd::Isa;

pub const FLOATS: [Dtype; 4] = [Dtype::Float32, Dtype::Float64, Dtype::Float16, Dtype::Bfloat16];

pub fn execution() -> Execution {
    Execution { isa: Isa::detect(), threads: 2 }
}

/// The place of each element of a strided view, in row-major order.
pub fn places(offset: usize, sizes: &[usize], strides: &[usize]) -> Vec<usize> {
    let start = if sizes.is_empty() { vec![] } else { vec![offset] };
    sizes.iter().zip(strides).fold(start, |places, (&size, &stride)| {
        places.into_iter().flat_map(|place| (0..size).map(move |index| place + index * stride)).collect()
    })
}

fn written(dtype: Dtype, sizes: &[usize], write: impl FnOnce(ViewMut)) -> Arc<Tensor> {
    let body = |view: ViewMut| {
        write(view);
        Ok(())
    };
    Arc::new(Tensor::computed(dtype, sizes, body).unwrap())
}

/// Lends `body` the elements of a tensor that the test has alone.
pub fn write_values(tensor: &Tensor, body: impl FnOnce(ViewMut)) {
    // SAFETY: nothing else uses the elements meanwhile, and a test writes no tensor that overlaps itself.
    body(unsafe { ViewMut::from_view(tensor.view("tensor").unwrap()) })
}

pub fn converted(tensor: &Tensor, dtype: Dtype) -> Arc<Tensor> {
    written(dtype, tensor.sizes(), |to| copy(Isa::detect(), to, tensor.view("tensor").unwrap()))
}

/// A contiguous tensor whose bytes are those of `values`.
pub fn of_bytes<T: bytemuck::Pod>(dtype: Dtype, sizes: &[usize], values: &[T]) -> Arc<Tensor> {
    written(dtype, sizes, |mut to| {
        let bytes: &mut [u8] = with_element!(dtype, E => bytemuck::cast_slice_mut(to.as_mut_slice::<E>().unwrap()));
        bytes.copy_from_slice(bytemuck::cast_slice(values));
    })
}

pub fn of_values(dtype: Dtype, sizes: &[usize], values: &[f64]) -> Arc<Tensor> {
    converted(&of_bytes(Dtype::Float64, sizes, values), dtype)
}

/// The elements in row-major order, as `T`s that make up `dtype`.
pub fn read<T: bytemuck::Pod>(tensor: &Tensor, dtype: Dtype) -> Vec<T> {
    read_view(tensor.view("tensor").unwrap(), dtype)
}

pub fn read_view<T: bytemuck::Pod>(view: View, dtype: Dtype) -> Vec<T> {
    let packed = written(dtype, view.sizes(), |to| copy(Isa::detect(), to, view));
    let view = packed.view("tensor").unwrap();
    with_element!(dtype, E => bytemuck::cast_slice(view.as_slice::<E>().unwrap()).to_vec())
}

/// A complex element gives two.
pub fn values(tensor: &Tensor) -> Vec<f64> {
    read(tensor, if tensor.dtype().is_complex() { Dtype::Complex64 } else { Dtype::Float64 })
}

/// Random values in a random layout: in any order, with gaps and, if `may_repeat`, with repeated axes.
pub fn scattered(rng: &mut Rng, dtype: Dtype, sizes: &[usize], may_repeat: bool) -> Arc<Tensor> {
    let (mut order, mut strides): (Vec<_>, _) = ((0..sizes.len()).rev().collect(), vec![0; sizes.len()]);
    let is_plain = rng.bool();
    if !is_plain {
        rng.shuffle(&mut order);
    }
    let mut next = if is_plain { 1 } else { rng.usize(1..=2) };
    for axis in order {
        if is_plain || !may_repeat || rng.u8(..4) > 0 {
            strides[axis] = next;
            next = next * sizes[axis].max(1) + if is_plain { 0 } else { rng.usize(..2) };
        }
    }
    let layout = Layout::strided(rng.usize(..3), sizes, &strides).unwrap();
    let values: Vec<_> = (0..layout.end()).map(|_| value(rng)).collect();
    Arc::new(of_values(dtype, &[values.len()], &values).alias(layout).unwrap())
}

fn value(rng: &mut Rng) -> f64 {
    const SPECIAL: [f64; 6] = [0.0, -0.0, 1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    SPECIAL.get(rng.usize(..300)).copied().unwrap_or_else(|| rng.f64() * 6.0 - 2.0)
}

/// The same number with the same sign, or both NaN.
pub fn is_same(got: f64, wanted: f64) -> bool {
    got.to_bits() == wanted.to_bits() || got.is_nan() && wanted.is_nan()
}

#[track_caller]
pub fn assert_each(got: &Tensor, wanted: &Tensor, case: &str, agrees: impl Fn(f64, f64) -> bool) {
    assert_eq!((got.dtype(), got.sizes()), (wanted.dtype(), wanted.sizes()), "{case}");
    for (place, (got, wanted)) in values(got).into_iter().zip(values(wanted)).enumerate() {
        assert!(agrees(got, wanted), "{case}: element {place} is {got:e}, not {wanted:e}");
    }
}

#[track_caller]
pub fn assert_same_bits(got: &Tensor, wanted: &Tensor, case: &str) {
    assert_each(got, wanted, case, is_same);
    assert!(read::<u8>(got, got.dtype()) == read::<u8>(wanted, got.dtype()), "{case}: the bits differ");
}
