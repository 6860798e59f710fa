//! C's pointers as Rust's references, lists and counted handles.

use std::ffi::{c_char, c_int};
use std::sync::Arc;

use crate::element::Dtype;
use crate::error::{Result, fault, refuse};
use crate::layout::{MAX_AXES, PerAxis};
use crate::storage::Storage;

/// What the argument called `name` points to.
#[inline(always)]
pub(super) unsafe fn required<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    pointer.as_ref().ok_or_else(|| fault!(Null, "{name} is NULL"))
}

/// A new handle, with its one reference.
pub(super) fn into_handle<T>(value: impl Into<Arc<T>>) -> *mut T {
    Arc::into_raw(value.into()).cast_mut()
}

/// A reference of our own to the handle called `name`.
pub(super) unsafe fn shared<T>(handle: *const T, name: &str) -> Result<Arc<T>> {
    required(handle, name)?;
    Arc::increment_strong_count(handle);
    Ok(Arc::from_raw(handle))
}

/// Drops one of C's references to a handle, unless it is NULL.
pub(super) unsafe fn release<T>(handle: *const T) {
    if !handle.is_null() {
        Arc::decrement_strong_count(handle);
    }
}

/// A size, an offset or an index that may not be negative.
pub(super) fn natural(value: i64, name: &str) -> Result<usize> {
    usize::try_from(value).map_err(|_| fault!(Range, "{name} is {value}, but must not be negative"))
}

/// An array with one entry for each of `ndim` axes. With no axes it may be NULL.
pub(super) unsafe fn per_axis<'a, T>(array: *const T, ndim: c_int, name: &str) -> Result<&'a [T]> {
    match usize::try_from(ndim) {
        Ok(0) => Ok(&[]),
        Ok(length @ ..=MAX_AXES) => required(array, name).map(|_| std::slice::from_raw_parts(array, length)),
        _ => refuse!(Shape, "ndim is {ndim}, but must be from 0 to {MAX_AXES}"),
    }
}

/// The entries of a storage that stands for a list of sizes or strides.
pub(super) unsafe fn listed(list: *const Storage, name: &str) -> Result<PerAxis<i64>> {
    let list = required(list, name)?;
    if list.dtype() != Dtype::Int64 {
        refuse!(Dtype, "{name} is a storage of {}, but must be one of int64", list.dtype());
    }
    if list.size() > MAX_AXES {
        refuse!(Shape, "{name} has {} entries, more than the limit of {MAX_AXES} axes", list.size());
    }
    Ok(std::slice::from_raw_parts(list.data().cast::<i64>(), list.size()).into())
}

/// Writes as much of `text` as fits before a NUL, and gives its whole length.
pub(super) unsafe fn write_text(text: &str, buffer: *mut c_char, capacity: usize) -> Result<usize> {
    if let Some(room) = capacity.checked_sub(1) {
        required(buffer, "buffer")?;
        let length = text.len().min(room);
        buffer.copy_from_nonoverlapping(text.as_ptr().cast(), length);
        buffer.add(length).write(0);
    }
    Ok(text.len())
}

/// A caller's sizes and strides. The strides are empty if none were given.
pub(super) struct Dimensions {
    pub sizes: PerAxis<i64>,
    pub strides: PerAxis<i64>,
}

impl Dimensions {
    pub fn of(sizes: &[i64], strides: &[i64]) -> Dimensions {
        Dimensions { sizes: sizes.into(), strides: strides.into() }
    }

    pub unsafe fn of_arrays(ndim: c_int, sizes: *const i64, strides: *const i64) -> Result<Dimensions> {
        let sizes = per_axis(sizes, ndim, "sizes")?;
        Ok(Self::of(sizes, if strides.is_null() { &[] } else { per_axis(strides, ndim, "strides")? }))
    }

    /// With neither list there are no axes.
    pub unsafe fn of_storages(sizes: *const Storage, strides: *const Storage) -> Result<Dimensions> {
        if strides.is_null() {
            return Ok(if sizes.is_null() { Self::of(&[], &[]) } else { Self::of(&listed(sizes, "sizes")?, &[]) });
        }
        let (sizes, strides) = (listed(sizes, "sizes")?, listed(strides, "strides")?);
        if sizes.len() != strides.len() {
            refuse!(Shape, "strides has {} entries, but sizes has {}", strides.len(), sizes.len());
        }
        Ok(Dimensions { sizes, strides })
    }
}
