//! Storage handles.

use std::ffi::c_void;
use std::slice;

use super::arguments::{into_handle, natural, release, required, shared};
use super::boundary::boundary;
use super::constants::NDPOOL_OK;
use super::tensor_values::fill;
use super::{ndpool_dtype, ndpool_state, ndpool_status, ndpool_storage};
use crate::layout::Layout;
use crate::storage::{Loan, Storage};
use crate::tensor::Tensor;

/// Gives borrowed memory back. It may be NULL. It runs once, on the thread that drops the last reference to the
/// storage, and never under a lock. It does not run if the call that it was given to fails.
pub type ndpool_deleter = Option<unsafe extern "C" fn(context: *mut c_void)>;

/// A new storage with no elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storage_new(state: *mut ndpool_state, dtype: ndpool_dtype) -> *mut ndpool_storage {
    boundary(state, "storage_new", |_| Storage::zeroed(dtype.try_into()?, 0).map(into_handle))
}

/// A new storage of `size` zeros, aligned to 64 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storage_new_with_size(
    state: *mut ndpool_state,
    dtype: ndpool_dtype,
    size: i64,
) -> *mut ndpool_storage {
    boundary(state, "storage_new_with_size", |_| {
        Storage::zeroed(dtype.try_into()?, natural(size, "size")?).map(into_handle)
    })
}

/// A new storage that borrows `size` elements at `data`, until it calls `deleter(context)`. It can never grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storage_new_with_data(
    state: *mut ndpool_state,
    dtype: ndpool_dtype,
    data: *mut c_void,
    size: i64,
    deleter: ndpool_deleter,
    context: *mut c_void,
) -> *mut ndpool_storage {
    boundary(state, "storage_new_with_data", |_| {
        let loan = Loan { deleter, context, read_only: false };
        Storage::borrowing(dtype.try_into()?, data.cast(), natural(size, "size")?, loan).map(into_handle)
    })
}

/// Adds a reference, which the caller must free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storage_retain(state: *mut ndpool_state, storage: *mut ndpool_storage) -> ndpool_status {
    boundary(state, "storage_retain", |_| shared(storage, "storage").map(std::mem::forget))
}

/// Drops a reference. The memory lives while any tensor views it. NULL does nothing, and `state` is never read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storage_free(state: *mut ndpool_state, storage: *mut ndpool_storage) -> ndpool_status {
    _ = state;
    release(storage);
    NDPOOL_OK
}

/// storage_free in the shape of a finalizer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storage_release(storage: *mut ndpool_storage) {
    release(storage);
}

/// The number of elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storage_size(state: *mut ndpool_state, storage: *const ndpool_storage) -> i64 {
    boundary(state, "storage_size", |_| required(storage, "storage").map(Storage::size))
}

/// The number of bytes in all the elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storage_nbytes(state: *mut ndpool_state, storage: *const ndpool_storage) -> i64 {
    boundary(state, "storage_nbytes", |_| {
        required(storage, "storage").map(|storage| storage.size() * storage.dtype().size())
    })
}

/// The type of the elements, or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storage_dtype(state: *mut ndpool_state, storage: *const ndpool_storage) -> ndpool_dtype {
    boundary(state, "storage_dtype", |_| Ok(required(storage, "storage")?.dtype() as ndpool_dtype))
}

/// The first element's address, lent until the storage changes size or is gone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storage_data(state: *mut ndpool_state, storage: *const ndpool_storage) -> *mut c_void {
    boundary(state, "storage_data", |_| Ok(required(storage, "storage")?.data().cast::<c_void>()))
}

/// Changes the number of elements for every view. Values are kept, and new ones are zeros. The memory may move.
///
/// Borrowed or exported memory never moves, and cannot grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storage_resize(
    state: *mut ndpool_state,
    storage: *mut ndpool_storage,
    size: i64,
) -> ndpool_status {
    boundary(state, "storage_resize", |_| required(storage, "storage")?.resize(natural(size, "size")?))
}

/// Sets every element to `value`, converted as tensor_copy would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storage_fill(
    state: *mut ndpool_state,
    storage: *mut ndpool_storage,
    value: f64,
) -> ndpool_status {
    boundary(state, "storage_fill", |settings| {
        let storage = shared(storage, "storage")?;
        let layout = Layout::contiguous(0, &[storage.size()])?;
        fill(settings.execution(), "storage", &Tensor::over(storage, layout)?, value)
    })
}

/// One element. Complex elements, and integers that a double cannot carry exactly, are refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storage_get(state: *mut ndpool_state, storage: *const ndpool_storage, index: i64) -> f64 {
    boundary(state, "storage_get", |_| {
        let storage = required(storage, "storage")?;
        storage.dtype().read_double(slice::from_raw_parts(storage.element(index)?, storage.dtype().size()))
    })
}

/// Sets one element. Complex elements, and a value that an integer element cannot hold exactly, are refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn storage_set(
    state: *mut ndpool_state,
    storage: *mut ndpool_storage,
    index: i64,
    value: f64,
) -> ndpool_status {
    boundary(state, "storage_set", |_| {
        let storage = required(storage, "storage")?;
        storage.check_writable("storage")?;
        storage.dtype().write_double(slice::from_raw_parts_mut(storage.element(index)?, storage.dtype().size()), value)
    })
}
