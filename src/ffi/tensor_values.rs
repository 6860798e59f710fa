//! Reading, writing, filling and copying a tensor's elements.

use std::ffi::{c_int, c_void};
use std::slice;

use super::arguments::{per_axis, required};
use super::boundary::boundary;
use super::{ndpool_state, ndpool_status, ndpool_tensor};
use crate::error::Result;
use crate::parallel::Execution;
use crate::tensor::{Input, InputView, Output, Tensor, borrow, borrow_in_place, copy_reshaping, fill_in_parallel};

unsafe fn get(tensor: *const Tensor, index: &[i64]) -> Result<f64> {
    let tensor = required(tensor, "tensor")?;
    tensor.dtype().read_double(slice::from_raw_parts(tensor.element(index)?, tensor.dtype().size()))
}

unsafe fn set(tensor: *const Tensor, index: &[i64], value: f64) -> Result<()> {
    let tensor = required(tensor, "tensor")?;
    let element = slice::from_raw_parts_mut(tensor.element_to_write(index)?, tensor.dtype().size());
    tensor.dtype().write_double(element, value)
}

/// The checked arguments of the `_element` pair.
unsafe fn indexed<'a>(
    tensor: *const Tensor,
    index: *const i64,
    value: *const c_void,
) -> Result<(&'a Tensor, &'a [i64])> {
    let tensor = required(tensor, "tensor")?;
    required(value.cast::<u8>(), "value")?;
    Ok((tensor, per_axis(index, tensor.layout().rank() as c_int, "index")?))
}

/// One element of a tensor with one axis.
///
/// Complex elements, and integers that a double cannot carry exactly, are refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_get1d(state: *mut ndpool_state, tensor: *const ndpool_tensor, index0: i64) -> f64 {
    boundary(state, "tensor_get1d", |_| get(tensor, &[index0]))
}

/// One element of a tensor with two axes. See tensor_get1d.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_get2d(
    state: *mut ndpool_state,
    tensor: *const ndpool_tensor,
    index0: i64,
    index1: i64,
) -> f64 {
    boundary(state, "tensor_get2d", |_| get(tensor, &[index0, index1]))
}

/// One element of a tensor with three axes. See tensor_get1d.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_get3d(
    state: *mut ndpool_state,
    tensor: *const ndpool_tensor,
    index0: i64,
    index1: i64,
    index2: i64,
) -> f64 {
    boundary(state, "tensor_get3d", |_| get(tensor, &[index0, index1, index2]))
}

/// One element of a tensor with four axes. See tensor_get1d.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_get4d(
    state: *mut ndpool_state,
    tensor: *const ndpool_tensor,
    index0: i64,
    index1: i64,
    index2: i64,
    index3: i64,
) -> f64 {
    boundary(state, "tensor_get4d", |_| get(tensor, &[index0, index1, index2, index3]))
}

/// Sets one element of a tensor with one axis.
///
/// Complex elements, and a value that an integer element cannot hold exactly, are refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_set1d(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    index0: i64,
    value: f64,
) -> ndpool_status {
    boundary(state, "tensor_set1d", |_| set(tensor, &[index0], value))
}

/// Sets one element of a tensor with two axes. See tensor_set1d.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_set2d(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    index0: i64,
    index1: i64,
    value: f64,
) -> ndpool_status {
    boundary(state, "tensor_set2d", |_| set(tensor, &[index0, index1], value))
}

/// Sets one element of a tensor with three axes. See tensor_set1d.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_set3d(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    index0: i64,
    index1: i64,
    index2: i64,
    value: f64,
) -> ndpool_status {
    boundary(state, "tensor_set3d", |_| set(tensor, &[index0, index1, index2], value))
}

/// Sets one element of a tensor with four axes. See tensor_set1d.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_set4d(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    index0: i64,
    index1: i64,
    index2: i64,
    index3: i64,
    value: f64,
) -> ndpool_status {
    boundary(state, "tensor_set4d", |_| set(tensor, &[index0, index1, index2, index3], value))
}

/// Copies the element at `index`, which has an entry for each axis, to `value`, in the tensor's own dtype.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_get_element(
    state: *mut ndpool_state,
    tensor: *const ndpool_tensor,
    index: *const i64,
    value: *mut c_void,
) -> ndpool_status {
    boundary(state, "tensor_get_element", |_| {
        let (tensor, index) = indexed(tensor, index, value)?;
        tensor.element(index)?.copy_to(value.cast(), tensor.dtype().size());
        Ok(())
    })
}

/// Copies `value`, in the tensor's own dtype, to the element at `index`, which has an entry for each axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_set_element(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    index: *const i64,
    value: *const c_void,
) -> ndpool_status {
    boundary(state, "tensor_set_element", |_| {
        let (tensor, index) = indexed(tensor, index, value)?;
        tensor.element_to_write(index)?.copy_from(value.cast(), tensor.dtype().size());
        Ok(())
    })
}

/// Sets every element to `value`, converted as tensor_copy would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_fill(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    value: f64,
) -> ndpool_status {
    boundary(state, "tensor_fill", |settings| fill(settings.execution(), "tensor", required(tensor, "tensor")?, value))
}

/// Sets every element of the argument called `name`.
pub(super) unsafe fn fill(execution: Execution, name: &str, tensor: &Tensor, value: f64) -> Result<()> {
    borrow(execution, [Output { name, tensor, sizes: tensor.sizes() }], [], |[to], []| {
        fill_in_parallel(execution, to, value);
        Ok(())
    })
}

/// Copies the elements of `src` to `dst` in row-major order. They have equal counts, and `dst` is never resized.
///
/// To a floating type a value rounds to nearest. To an integer it truncates and saturates, with NaN as 0. From complex
/// to real is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_copy(
    state: *mut ndpool_state,
    dst: *mut ndpool_tensor,
    src: *const ndpool_tensor,
) -> ndpool_status {
    boundary(state, "tensor_copy", |settings| copy(settings.execution(), required(dst, "dst")?, required(src, "src")?))
}

#[inline]
pub(super) unsafe fn copy(execution: Execution, dst: &Tensor, src: &Tensor) -> Result<()> {
    dst.check_copy_from(src)?;
    let output = Output { name: "dst", tensor: dst, sizes: dst.sizes() };
    borrow_in_place(execution, output, [Input { name: "src", tensor: src }], |to, &[from]| {
        if let InputView::Apart(from) = from {
            copy_reshaping(execution, to, from);
        }
        Ok(())
    })
}
