//! Making, retaining and freeing tensor handles.

use std::ffi::{c_char, c_int, c_void};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::arguments::{Dimensions, into_handle, natural, release, required, shared};
use super::boundary::boundary;
use super::constants::NDPOOL_OK;
use super::storage::ndpool_deleter;
use super::tensor_values::copy;
use super::{ndpool_dtype, ndpool_state, ndpool_status, ndpool_storage, ndpool_tensor};
use crate::element::Dtype;
use crate::error::Result;
use crate::layout::Layout;
use crate::storage::{Loan, Storage};
use crate::tensor::{REFCOUNTED, Tensor};

unsafe fn new_view(
    dtype: Dtype,
    storage: Option<Arc<Storage>>,
    offset: usize,
    dimensions: Dimensions,
) -> Result<*mut Tensor> {
    let tensor = Tensor::new(dtype);
    tensor.set_storage(storage, Layout::EMPTY.resized(offset, &dimensions.sizes, &dimensions.strides)?)?;
    Ok(into_handle(tensor))
}

unsafe fn with_size(dtype: ndpool_dtype, dimensions: Dimensions) -> Result<*mut Tensor> {
    new_view(dtype.try_into()?, None, 0, dimensions)
}

unsafe fn with_storage(storage: *const Storage, offset: i64, dimensions: Dimensions) -> Result<*mut Tensor> {
    let storage = shared(storage, "storage")?;
    new_view(storage.dtype(), Some(storage), natural(offset, "offset")?, dimensions)
}

fn is_counted(tensor: &Tensor) -> bool {
    tensor.flags.load(Relaxed) & REFCOUNTED != 0
}

unsafe fn retain(tensor: *const Tensor, name: &str) -> Result<()> {
    if is_counted(required(tensor, name)?) {
        Arc::increment_strong_count(tensor);
    }
    Ok(())
}

/// A new tensor with no axes, no elements and no storage: what an output starts as.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new(state: *mut ndpool_state, dtype: ndpool_dtype) -> *mut ndpool_tensor {
    boundary(state, "tensor_new", |_| Ok(into_handle(Tensor::new(dtype.try_into()?))))
}

/// A new tensor of zeros, aligned to 64 bytes. `sizes` and `strides` have `ndim` entries.
///
/// Here and wherever sizes are set, a negative size ends the list, and a stride that is negative, or missing because
/// `strides` is NULL, is computed: that axis steps over the whole of the next one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_with_size_nd(
    state: *mut ndpool_state,
    dtype: ndpool_dtype,
    ndim: c_int,
    sizes: *const i64,
    strides: *const i64,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_with_size_nd", |_| with_size(dtype, Dimensions::of_arrays(ndim, sizes, strides)?))
}

/// tensor_new_with_size_nd with its lists in int64 storages. With both NULL there are no axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_with_size(
    state: *mut ndpool_state,
    dtype: ndpool_dtype,
    sizes: *const ndpool_storage,
    strides: *const ndpool_storage,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_with_size", |_| with_size(dtype, Dimensions::of_storages(sizes, strides)?))
}

/// A new contiguous tensor of zeros with one axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_with_size1d(
    state: *mut ndpool_state,
    dtype: ndpool_dtype,
    size0: i64,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_with_size1d", |_| with_size(dtype, Dimensions::of(&[size0], &[])))
}

/// A new contiguous tensor of zeros with two axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_with_size2d(
    state: *mut ndpool_state,
    dtype: ndpool_dtype,
    size0: i64,
    size1: i64,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_with_size2d", |_| with_size(dtype, Dimensions::of(&[size0, size1], &[])))
}

/// A new contiguous tensor of zeros with three axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_with_size3d(
    state: *mut ndpool_state,
    dtype: ndpool_dtype,
    size0: i64,
    size1: i64,
    size2: i64,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_with_size3d", |_| with_size(dtype, Dimensions::of(&[size0, size1, size2], &[])))
}

/// A new contiguous tensor of zeros with four axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_with_size4d(
    state: *mut ndpool_state,
    dtype: ndpool_dtype,
    size0: i64,
    size1: i64,
    size2: i64,
    size3: i64,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_with_size4d", |_| with_size(dtype, Dimensions::of(&[size0, size1, size2, size3], &[])))
}

/// A new view of `storage` from `offset` on, with the lists of tensor_new_with_size.
///
/// The tensor holds a reference of its own to the storage, and grows it if it is too small.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_with_storage(
    state: *mut ndpool_state,
    storage: *mut ndpool_storage,
    offset: i64,
    sizes: *const ndpool_storage,
    strides: *const ndpool_storage,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_with_storage", |_| {
        with_storage(storage, offset, Dimensions::of_storages(sizes, strides)?)
    })
}

/// tensor_new_with_storage with one axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_with_storage1d(
    state: *mut ndpool_state,
    storage: *mut ndpool_storage,
    offset: i64,
    size0: i64,
    stride0: i64,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_with_storage1d", |_| {
        with_storage(storage, offset, Dimensions::of(&[size0], &[stride0]))
    })
}

/// tensor_new_with_storage with two axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_with_storage2d(
    state: *mut ndpool_state,
    storage: *mut ndpool_storage,
    offset: i64,
    size0: i64,
    stride0: i64,
    size1: i64,
    stride1: i64,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_with_storage2d", |_| {
        with_storage(storage, offset, Dimensions::of(&[size0, size1], &[stride0, stride1]))
    })
}

/// tensor_new_with_storage with three axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_with_storage3d(
    state: *mut ndpool_state,
    storage: *mut ndpool_storage,
    offset: i64,
    size0: i64,
    stride0: i64,
    size1: i64,
    stride1: i64,
    size2: i64,
    stride2: i64,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_with_storage3d", |_| {
        with_storage(storage, offset, Dimensions::of(&[size0, size1, size2], &[stride0, stride1, stride2]))
    })
}

/// tensor_new_with_storage with four axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_with_storage4d(
    state: *mut ndpool_state,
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
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_with_storage4d", |_| {
        with_storage(
            storage,
            offset,
            Dimensions::of(&[size0, size1, size2, size3], &[stride0, stride1, stride2, stride3]),
        )
    })
}

/// A new tensor that borrows `data` until it calls `deleter(context)`. Its storage can never grow.
///
/// `data` needs only its element's alignment. NULL `strides` mean contiguous, and a negative stride is refused
/// unless its axis has at most one element.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_with_data(
    state: *mut ndpool_state,
    dtype: ndpool_dtype,
    data: *mut c_void,
    ndim: c_int,
    sizes: *const i64,
    strides: *const i64,
    deleter: ndpool_deleter,
    context: *mut c_void,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_with_data", |_| {
        let Dimensions { sizes, strides } = Dimensions::of_arrays(ndim, sizes, strides)?;
        let loan = Loan { deleter, context, read_only: false };
        Tensor::borrowing(dtype.try_into()?, data.cast(), &sizes, &strides, loan).map(into_handle)
    })
}

/// As tensor_new_with_data, but read-only: neither the tensor nor any view of it can be an output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_with_const_data(
    state: *mut ndpool_state,
    dtype: ndpool_dtype,
    data: *const c_void,
    ndim: c_int,
    sizes: *const i64,
    strides: *const i64,
    deleter: ndpool_deleter,
    context: *mut c_void,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_with_const_data", |_| {
        let Dimensions { sizes, strides } = Dimensions::of_arrays(ndim, sizes, strides)?;
        let loan = Loan { deleter, context, read_only: true };
        Tensor::borrowing(dtype.try_into()?, data.cast_mut().cast(), &sizes, &strides, loan).map(into_handle)
    })
}

/// A new contiguous copy of `src`, on a storage of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_clone(state: *mut ndpool_state, src: *const ndpool_tensor) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_clone", |settings| {
        required(src, "src")?.duplicate(settings.execution()).map(into_handle)
    })
}

/// `src` itself, retained, if it is contiguous; else tensor_new_clone. The caller frees the result either way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_contiguous(
    state: *mut ndpool_state,
    src: *const ndpool_tensor,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_contiguous", |settings| {
        let tensor = required(src, "src")?;
        if !tensor.layout().is_contiguous() {
            return tensor.duplicate(settings.execution()).map(into_handle);
        }
        tensor.view("src")?;
        retain(src, "src").map(|()| src.cast_mut())
    })
}

/// Adds a reference, which the caller must free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_retain(state: *mut ndpool_state, tensor: *mut ndpool_tensor) -> ndpool_status {
    boundary(state, "tensor_retain", |_| retain(tensor, "tensor"))
}

/// Drops a reference. NULL does nothing, and `state` is never read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_free(state: *mut ndpool_state, tensor: *mut ndpool_tensor) -> ndpool_status {
    _ = state;
    tensor_release(tensor);
    NDPOOL_OK
}

/// tensor_free in the shape of a finalizer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_release(tensor: *mut ndpool_tensor) {
    if tensor.as_ref().is_some_and(is_counted) {
        release(tensor);
    }
}

/// Copies `src` into `dst` as tensor_copy does, unless they are one handle, and then frees `src`.
///
/// It undoes tensor_new_contiguous. On failure `src` is not freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_free_copy_to(
    state: *mut ndpool_state,
    src: *mut ndpool_tensor,
    dst: *mut ndpool_tensor,
) -> ndpool_status {
    boundary(state, "tensor_free_copy_to", |settings| {
        let (source, target) = (required(src, "src")?, required(dst, "dst")?);
        if src != dst {
            copy(settings.execution(), target, source)?;
        }
        tensor_release(src);
        Ok(())
    })
}

/// Sets the bits of `flag`. Only NDPOOL_TENSOR_REFCOUNTED has a meaning.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_set_flag(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    flag: c_char,
) -> ndpool_status {
    boundary(state, "tensor_set_flag", |_| {
        required(tensor, "tensor")?.flags.fetch_or(flag.to_ne_bytes()[0], Relaxed);
        Ok(())
    })
}

/// Clears the bits of `flag`. Without NDPOOL_TENSOR_REFCOUNTED, retaining and freeing the handle do nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_clear_flag(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    flag: c_char,
) -> ndpool_status {
    boundary(state, "tensor_clear_flag", |_| {
        required(tensor, "tensor")?.flags.fetch_and(!flag.to_ne_bytes()[0], Relaxed);
        Ok(())
    })
}
