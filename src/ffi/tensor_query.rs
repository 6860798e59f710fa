//! Questions about a tensor's sizes, strides and storage.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use super::arguments::{into_handle, listed, required, write_text};
use super::boundary::boundary;
use super::{ndpool_dtype, ndpool_state, ndpool_storage, ndpool_tensor};
use crate::element::Dtype;
use crate::error::Result;
use crate::layout::Layout;
use crate::storage::Storage;
use crate::tensor::Tensor;

unsafe fn layout<'a>(tensor: *const Tensor) -> Result<&'a Layout> {
    required(tensor, "tensor").map(Tensor::layout)
}

unsafe fn new_list(values: &[usize]) -> Result<*mut Storage> {
    let list = Storage::zeroed(Dtype::Int64, values.len())?;
    values.iter().enumerate().for_each(|(index, &value)| list.data().cast::<i64>().add(index).write(value as i64));
    Ok(into_handle(list))
}

/// The type of the elements, which is fixed for the handle's life, or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_dtype(state: *mut ndpool_state, tensor: *const ndpool_tensor) -> ndpool_dtype {
    boundary(state, "tensor_dtype", |_| Ok(required(tensor, "tensor")?.dtype() as ndpool_dtype))
}

/// The number of axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_n_dimension(state: *mut ndpool_state, tensor: *const ndpool_tensor) -> c_int {
    boundary(state, "tensor_n_dimension", |_| Ok(layout(tensor)?.rank() as c_int))
}

/// The number of elements: 0 for a tensor with no axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_n_element(state: *mut ndpool_state, tensor: *const ndpool_tensor) -> i64 {
    boundary(state, "tensor_n_element", |_| layout(tensor).map(Layout::count))
}

/// The size of one axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_size(state: *mut ndpool_state, tensor: *const ndpool_tensor, axis: c_int) -> i64 {
    boundary(state, "tensor_size", |_| layout(tensor).and_then(|layout| Ok(layout.sizes()[layout.axis(axis)?])))
}

/// The stride of one axis, in elements. It is never negative.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_stride(state: *mut ndpool_state, tensor: *const ndpool_tensor, axis: c_int) -> i64 {
    boundary(state, "tensor_stride", |_| layout(tensor).and_then(|layout| Ok(layout.strides()[layout.axis(axis)?])))
}

/// A new int64 storage that holds the sizes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_size_of(
    state: *mut ndpool_state,
    tensor: *const ndpool_tensor,
) -> *mut ndpool_storage {
    boundary(state, "tensor_new_size_of", |_| new_list(layout(tensor)?.sizes()))
}

/// A new int64 storage that holds the strides.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_stride_of(
    state: *mut ndpool_state,
    tensor: *const ndpool_tensor,
) -> *mut ndpool_storage {
    boundary(state, "tensor_new_stride_of", |_| new_list(layout(tensor)?.strides()))
}

/// Writes the sizes as "[2 x 3]", and returns the length of the whole text, as snprintf does.
///
/// At most `capacity` bytes are written, the last of them a NUL. With a `capacity` of 0, `buffer` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_size_desc(
    state: *mut ndpool_state,
    tensor: *const ndpool_tensor,
    buffer: *mut c_char,
    capacity: usize,
) -> c_int {
    boundary(state, "tensor_size_desc", |_| Ok(write_text(&layout(tensor)?.to_string(), buffer, capacity)? as c_int))
}

/// Writes the values in nested, aligned rows, then a line such as "float32 [2 x 3]", as tensor_size_desc writes.
///
/// Each value has the fewest digits that identify it. Past 1,000 elements, an axis shows three from each end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_format(
    state: *mut ndpool_state,
    tensor: *const ndpool_tensor,
    buffer: *mut c_char,
    capacity: usize,
) -> i64 {
    boundary(state, "tensor_format", |_| write_text(&required(tensor, "tensor")?.format()?, buffer, capacity))
}

/// The storage, lent while the tensor views it: retain it to keep it. NULL, with no error, if there is none yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_storage(state: *mut ndpool_state, tensor: *const ndpool_tensor) -> *mut ndpool_storage {
    boundary(state, "tensor_storage", |_| {
        Ok(required(tensor, "tensor")?.storage().map_or(null_mut(), |storage| Arc::as_ptr(storage).cast_mut()))
    })
}

/// The place of the first element in the storage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_storage_offset(state: *mut ndpool_state, tensor: *const ndpool_tensor) -> i64 {
    boundary(state, "tensor_storage_offset", |_| layout(tensor).map(Layout::offset))
}

/// The first element's address, lent until the storage changes size or is gone.
///
/// NULL, with no error, if there is no storage yet. A view whose storage has shrunk from under it is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_data(state: *mut ndpool_state, tensor: *const ndpool_tensor) -> *mut c_void {
    boundary(state, "tensor_data", |_| {
        Ok(required(tensor, "tensor")?.view("tensor")?.as_ptr().cast::<c_void>().cast_mut())
    })
}

/// 1 if the elements lie in row-major order with no gaps, else 0. The stride of an axis of size 1 does not count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_is_contiguous(state: *mut ndpool_state, tensor: *const ndpool_tensor) -> c_int {
    boundary(state, "tensor_is_contiguous", |_| layout(tensor).map(Layout::is_contiguous))
}

/// 1 if both have the same sizes, else 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_is_same_size_as(
    state: *mut ndpool_state,
    tensor: *const ndpool_tensor,
    other: *const ndpool_tensor,
) -> c_int {
    boundary(state, "tensor_is_same_size_as", |_| Ok(layout(tensor)?.has_sizes(required(other, "other")?.sizes())))
}

/// 1 if both have a storage, and the same storage, offset, sizes and strides, else 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_is_set_to(
    state: *mut ndpool_state,
    tensor: *const ndpool_tensor,
    other: *const ndpool_tensor,
) -> c_int {
    boundary(state, "tensor_is_set_to", |_| Ok(required(tensor, "tensor")?.is_set_to(required(other, "other")?)))
}

/// 1 if the sizes are those in the int64 storage `sizes`, else 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_is_size(
    state: *mut ndpool_state,
    tensor: *const ndpool_tensor,
    sizes: *const ndpool_storage,
) -> c_int {
    boundary(state, "tensor_is_size", |_| {
        Ok(layout(tensor)?.sizes().iter().map(|&size| size as i64).eq(listed(sizes, "sizes")?))
    })
}
