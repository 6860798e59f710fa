//! Making tensors, evaluating into them and comparing them.

use std::sync::Arc;

use fastrand::Rng;
use ndpool::element::Dtype;
use ndpool::error::Result;
use ndpool::expr::{Evaluator, Expr};
use ndpool::ffi::tensor_values::tensor_copy;
use ndpool::layout::Layout;
use ndpool::parallel::Execution;
use ndpool::simd::Isa;
use ndpool::tensor::Tensor;

pub const FLOATS: [Dtype; 4] = [Dtype::Float32, Dtype::Float64, Dtype::Float16, Dtype::Bfloat16];

pub fn execution() -> Execution {
    Execution { isa: Isa::detect(), threads: 2 }
}

pub fn converted(tensor: &Tensor, dtype: Dtype) -> Arc<Tensor> {
    let mut copy = Tensor::zeroed(dtype, tensor.sizes()).unwrap();
    // SAFETY: the copy is new, and no test writes a tensor that another thread reads.
    assert_eq!(unsafe { tensor_copy(std::ptr::null_mut(), &raw mut copy, tensor) }, 0);
    Arc::new(copy)
}

/// A contiguous tensor whose bytes are those of `values`.
pub fn of_bytes<T: bytemuck::Pod>(dtype: Dtype, sizes: &[usize], values: &[T]) -> Arc<Tensor> {
    let tensor = Tensor::zeroed(dtype, sizes).unwrap();
    assert_eq!(size_of_val(values), tensor.layout().count() * dtype.size());
    // SAFETY: the new tensor has as many bytes.
    unsafe {
        tensor.view("tensor").unwrap().as_ptr().cast_mut().copy_from(values.as_ptr().cast(), size_of_val(values))
    };
    Arc::new(tensor)
}

pub fn of_values(dtype: Dtype, sizes: &[usize], values: &[f64]) -> Arc<Tensor> {
    converted(&of_bytes(Dtype::Float64, sizes, values), dtype)
}

/// The elements in row-major order, as `T`s that make up `dtype`.
pub fn read<T: bytemuck::Pod>(tensor: &Tensor, dtype: Dtype) -> Vec<T> {
    let copy = converted(tensor, dtype);
    let view = copy.view("tensor").unwrap();
    // SAFETY: the copy is contiguous and aligned.
    unsafe { std::slice::from_raw_parts(view.as_ptr().cast(), view.count() * dtype.size() / size_of::<T>()).to_vec() }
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

pub fn leaf(tensor: &Arc<Tensor>) -> Arc<Expr> {
    Arc::new(Expr::of_tensor(tensor).unwrap())
}

pub fn write(device: &dyn Evaluator, out: &Tensor, expr: &Expr) -> Result<()> {
    // SAFETY: each test has its outputs alone.
    unsafe { expr.write_to(device, execution(), out) }
}

pub fn computed(device: &dyn Evaluator, expr: &Expr) -> Tensor {
    let out = Tensor::new(expr.dtype());
    write(device, &out, expr).unwrap();
    out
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
