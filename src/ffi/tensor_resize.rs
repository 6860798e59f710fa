//! Giving a tensor new sizes, or a new storage.

use std::ffi::c_int;

use super::arguments::{Dimensions, natural, required, shared};
use super::boundary::boundary;
use super::{ndpool_state, ndpool_status, ndpool_storage, ndpool_tensor};
use crate::error::Result;
use crate::storage::Storage;
use crate::tensor::Tensor;

unsafe fn resize(tensor: *const Tensor, dimensions: Dimensions) -> Result<()> {
    let tensor = required(tensor, "tensor")?;
    let layout = tensor.layout().resized(tensor.layout().offset(), &dimensions.sizes, &dimensions.strides)?;
    tensor.set_storage(tensor.storage().cloned(), layout)
}

unsafe fn set_storage(
    tensor: *const Tensor,
    storage: *const Storage,
    offset: i64,
    dimensions: Dimensions,
) -> Result<()> {
    let tensor = required(tensor, "tensor")?;
    let layout = tensor.layout().resized(natural(offset, "offset")?, &dimensions.sizes, &dimensions.strides)?;
    tensor.set_storage((!storage.is_null()).then(|| shared(storage, "storage")).transpose()?, layout)
}

/// Gives `tensor` new sizes and strides, at its present offset, with the lists of tensor_new_with_size_nd.
///
/// A request that the tensor already meets keeps its strides. A storage that is too small grows, for every view of it,
/// and keeps its values. It never shrinks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_resize_nd(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    ndim: c_int,
    sizes: *const i64,
    strides: *const i64,
) -> ndpool_status {
    boundary(state, "tensor_resize_nd", |_| resize(tensor, Dimensions::of_arrays(ndim, sizes, strides)?))
}

/// tensor_resize_nd with its lists in int64 storages. `strides` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_resize(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    sizes: *const ndpool_storage,
    strides: *const ndpool_storage,
) -> ndpool_status {
    boundary(state, "tensor_resize", |_| resize(tensor, Dimensions::of_storages(required(sizes, "sizes")?, strides)?))
}

/// tensor_resize_nd to the sizes of `src`, which may have any dtype.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_resize_as(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    src: *const ndpool_tensor,
) -> ndpool_status {
    boundary(state, "tensor_resize_as", |_| {
        let sizes = required(src, "src")?.sizes().iter().map(|&size| size as i64).collect();
        resize(tensor, Dimensions { sizes, strides: Default::default() })
    })
}

/// tensor_resize_nd to one axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_resize1d(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    size0: i64,
) -> ndpool_status {
    boundary(state, "tensor_resize1d", |_| resize(tensor, Dimensions::of(&[size0], &[])))
}

/// tensor_resize_nd to two axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_resize2d(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    size0: i64,
    size1: i64,
) -> ndpool_status {
    boundary(state, "tensor_resize2d", |_| resize(tensor, Dimensions::of(&[size0, size1], &[])))
}

/// tensor_resize_nd to three axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_resize3d(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    size0: i64,
    size1: i64,
    size2: i64,
) -> ndpool_status {
    boundary(state, "tensor_resize3d", |_| resize(tensor, Dimensions::of(&[size0, size1, size2], &[])))
}

/// tensor_resize_nd to four axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_resize4d(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    size0: i64,
    size1: i64,
    size2: i64,
    size3: i64,
) -> ndpool_status {
    boundary(state, "tensor_resize4d", |_| resize(tensor, Dimensions::of(&[size0, size1, size2, size3], &[])))
}

/// tensor_resize_nd to five axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_resize5d(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    size0: i64,
    size1: i64,
    size2: i64,
    size3: i64,
    size4: i64,
) -> ndpool_status {
    boundary(state, "tensor_resize5d", |_| resize(tensor, Dimensions::of(&[size0, size1, size2, size3, size4], &[])))
}

/// Makes `tensor` view `storage`, which has its dtype, from `offset` on, and then does tensor_resize_nd.
///
/// The tensor holds a reference of its own to the storage. A NULL `storage` means a new one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_set_storage_nd(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    storage: *mut ndpool_storage,
    offset: i64,
    ndim: c_int,
    sizes: *const i64,
    strides: *const i64,
) -> ndpool_status {
    boundary(state, "tensor_set_storage_nd", |_| {
        set_storage(tensor, storage, offset, Dimensions::of_arrays(ndim, sizes, strides)?)
    })
}

/// tensor_set_storage_nd with its lists in int64 storages. With both NULL there are no axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_set_storage(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    storage: *mut ndpool_storage,
    offset: i64,
    sizes: *const ndpool_storage,
    strides: *const ndpool_storage,
) -> ndpool_status {
    boundary(state, "tensor_set_storage", |_| {
        set_storage(tensor, storage, offset, Dimensions::of_storages(sizes, strides)?)
    })
}

/// tensor_set_storage_nd with one axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_set_storage1d(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    storage: *mut ndpool_storage,
    offset: i64,
    size0: i64,
    stride0: i64,
) -> ndpool_status {
    boundary(state, "tensor_set_storage1d", |_| {
        set_storage(tensor, storage, offset, Dimensions::of(&[size0], &[stride0]))
    })
}

/// tensor_set_storage_nd with two axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_set_storage2d(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    storage: *mut ndpool_storage,
    offset: i64,
    size0: i64,
    stride0: i64,
    size1: i64,
    stride1: i64,
) -> ndpool_status {
    boundary(state, "tensor_set_storage2d", |_| {
        set_storage(tensor, storage, offset, Dimensions::of(&[size0, size1], &[stride0, stride1]))
    })
}

/// tensor_set_storage_nd with three axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_set_storage3d(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    storage: *mut ndpool_storage,
    offset: i64,
    size0: i64,
    stride0: i64,
    size1: i64,
    stride1: i64,
    size2: i64,
    stride2: i64,
) -> ndpool_status {
    boundary(state, "tensor_set_storage3d", |_| {
        set_storage(tensor, storage, offset, Dimensions::of(&[size0, size1, size2], &[stride0, stride1, stride2]))
    })
}

/// tensor_set_storage_nd with four axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_set_storage4d(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    storage: *mut ndpool_storage,
    offset: i64,
    size0: i64,
    stride0: i64,
    size1: i64,
    stride1: i64,
    size2: i64,
    stride2: i64,
    size3: i64,
    stride3: i64,
) -> ndpool_status {
    boundary(state, "tensor_set_storage4d", |_| {
        set_storage(
            tensor,
            storage,
            offset,
            Dimensions::of(&[size0, size1, size2, size3], &[stride0, stride1, stride2, stride3]),
        )
    })
}
