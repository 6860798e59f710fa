//! Views that copy nothing, in place of a handle's present view or as a new handle.

use std::ffi::c_int;
use std::slice;

use super::arguments::{into_handle, listed, natural, per_axis, required};
use super::boundary::boundary;
use super::{ndpool_state, ndpool_status, ndpool_storage, ndpool_tensor};
use crate::error::{Result, fault};
use crate::layout::{Layout, PerAxis, broadcast};
use crate::tensor::Tensor;

/// What `tensor` is to become: a view of `src`, or of itself if that is NULL.
unsafe fn derived(
    tensor: *const Tensor,
    src: *const Tensor,
    view: impl FnOnce(&Layout) -> Result<Layout>,
) -> Result<Tensor> {
    let tensor = required(tensor, "tensor")?;
    let src = src.as_ref().unwrap_or(tensor);
    tensor.check_dtype("src", src.dtype())?;
    src.alias(view(src.layout())?)
}

unsafe fn rebind(
    tensor: *const Tensor,
    src: *const Tensor,
    view: impl FnOnce(&Layout) -> Result<Layout>,
) -> Result<()> {
    derived(tensor, src, view).map(|view| (*tensor).assume(view))
}

unsafe fn new_view(src: *const Tensor, view: impl FnOnce(&Layout) -> Result<Layout>) -> Result<*mut Tensor> {
    let src = required(src, "src")?;
    src.alias(view(src.layout())?).map(into_handle)
}

/// Checks and computes every view before it changes any, since a handle may be in both lists.
unsafe fn expand_together(tensors: &[*mut Tensor], srcs: &[*mut Tensor]) -> Result<()> {
    let mut sizes = None::<PerAxis>;
    for (index, (&tensor, &src)) in tensors.iter().zip(srcs).enumerate() {
        let entry = tensor.as_ref().ok_or_else(|| fault!(Null, "tensors[{index}] is NULL"))?;
        let own = src.as_ref().unwrap_or(entry).sizes();
        sizes = Some(broadcast(sizes.as_deref().unwrap_or(own), own)?);
    }
    let sizes: PerAxis<i64> = sizes.iter().flatten().map(|&size| size as i64).collect();
    let mut views = Vec::new();
    views.try_reserve_exact(tensors.len())?;
    for (&tensor, &src) in tensors.iter().zip(srcs) {
        views.push(derived(tensor, src, |layout| layout.expand(&sizes))?);
    }
    tensors.iter().zip(views).for_each(|(&tensor, view)| (*tensor).assume(view));
    Ok(())
}

/// Makes `tensor` the same view as `src`, which has its dtype.
///
/// Here and in each function that makes `tensor` a view of `src`, nothing is copied, the storage is shared, and a NULL
/// `src` means `tensor` itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_set(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    src: *const ndpool_tensor,
) -> ndpool_status {
    boundary(state, "tensor_set", |_| rebind(tensor, src, |layout| Ok(layout.clone())))
}

/// tensor_set into a new handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_with_tensor(
    state: *mut ndpool_state,
    src: *const ndpool_tensor,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_with_tensor", |_| new_view(src, |layout| Ok(layout.clone())))
}

/// Makes `tensor` a view of `size` slices of `src` along `axis`, from `first` on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_narrow(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    src: *const ndpool_tensor,
    axis: c_int,
    first: i64,
    size: i64,
) -> ndpool_status {
    boundary(state, "tensor_narrow", |_| rebind(tensor, src, |layout| layout.narrow(axis, first, size)))
}

/// tensor_narrow into a new handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_narrow(
    state: *mut ndpool_state,
    src: *const ndpool_tensor,
    axis: c_int,
    first: i64,
    size: i64,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_narrow", |_| new_view(src, |layout| layout.narrow(axis, first, size)))
}

/// Makes `tensor` a view of one slice of `src`, without `axis`. Selecting from a vector is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_select(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    src: *const ndpool_tensor,
    axis: c_int,
    index: i64,
) -> ndpool_status {
    boundary(state, "tensor_select", |_| rebind(tensor, src, |layout| layout.select(axis, index)))
}

/// tensor_select into a new handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_select(
    state: *mut ndpool_state,
    src: *const ndpool_tensor,
    axis: c_int,
    index: i64,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_select", |_| new_view(src, |layout| layout.select(axis, index)))
}

/// Makes `tensor` a view of `src` with two axes exchanged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_transpose(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    src: *const ndpool_tensor,
    axis1: c_int,
    axis2: c_int,
) -> ndpool_status {
    boundary(state, "tensor_transpose", |_| rebind(tensor, src, |layout| layout.transpose(axis1, axis2)))
}

/// tensor_transpose into a new handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_transpose(
    state: *mut ndpool_state,
    src: *const ndpool_tensor,
    axis1: c_int,
    axis2: c_int,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_transpose", |_| new_view(src, |layout| layout.transpose(axis1, axis2)))
}

/// A new view whose axis `i` is axis `axes[i]` of `src`. `axes` names each of the `ndim` axes once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_permute(
    state: *mut ndpool_state,
    src: *const ndpool_tensor,
    ndim: c_int,
    axes: *const c_int,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_permute", |_| new_view(src, |layout| layout.permute(per_axis(axes, ndim, "axes")?)))
}

/// Makes `tensor` a view of windows of `size` along `axis` of `src`, `step` apart. A new last axis runs through each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_unfold(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    src: *const ndpool_tensor,
    axis: c_int,
    size: i64,
    step: i64,
) -> ndpool_status {
    boundary(state, "tensor_unfold", |_| rebind(tensor, src, |layout| layout.unfold(axis, size, step)))
}

/// tensor_unfold into a new handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_unfold(
    state: *mut ndpool_state,
    src: *const ndpool_tensor,
    axis: c_int,
    size: i64,
    step: i64,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_unfold", |_| new_view(src, |layout| layout.unfold(axis, size, step)))
}

/// Makes `tensor` a view of `src` without its axes of size 1. A single element keeps one axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_squeeze(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    src: *const ndpool_tensor,
) -> ndpool_status {
    boundary(state, "tensor_squeeze", |_| rebind(tensor, src, Layout::squeeze))
}

/// Makes `tensor` a view of `src` without `axis`, if that has size 1 and is not the only one; else the same view.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_squeeze1d(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    src: *const ndpool_tensor,
    axis: c_int,
) -> ndpool_status {
    boundary(state, "tensor_squeeze1d", |_| rebind(tensor, src, |layout| layout.squeeze_axis(axis)))
}

/// Makes `tensor` a view of `src` with a new axis of size 1, which has the number `axis`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_unsqueeze1d(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    src: *const ndpool_tensor,
    axis: c_int,
) -> ndpool_status {
    boundary(state, "tensor_unsqueeze1d", |_| rebind(tensor, src, |layout| layout.unsqueeze(axis)))
}

/// A new view of the same elements in the same order, under the sizes in the int64 storage `sizes`.
///
/// One size may be -1, and is worked out. Strides that would need a copy are refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_view(
    state: *mut ndpool_state,
    src: *const ndpool_tensor,
    sizes: *const ndpool_storage,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_view", |_| new_view(src, |layout| layout.view(&listed(sizes, "sizes")?)))
}

/// Makes `tensor` a view of `src` with the sizes in the int64 storage `sizes`, by repeating with a stride of 0.
///
/// Axes of size 1 stretch, and new axes come in front. A size of -1 keeps an axis as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_expand(
    state: *mut ndpool_state,
    tensor: *mut ndpool_tensor,
    src: *const ndpool_tensor,
    sizes: *const ndpool_storage,
) -> ndpool_status {
    boundary(state, "tensor_expand", |_| rebind(tensor, src, |layout| layout.expand(&listed(sizes, "sizes")?)))
}

/// tensor_expand into a new handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_new_expand(
    state: *mut ndpool_state,
    src: *const ndpool_tensor,
    sizes: *const ndpool_storage,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_new_expand", |_| new_view(src, |layout| layout.expand(&listed(sizes, "sizes")?)))
}

/// Makes each of `count` `tensors` a view of its entry in `srcs`, expanded to the sizes that they all broadcast to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_expand_nd(
    state: *mut ndpool_state,
    tensors: *const *mut ndpool_tensor,
    srcs: *const *mut ndpool_tensor,
    count: c_int,
) -> ndpool_status {
    boundary(state, "tensor_expand_nd", |_| {
        let count = natural(count.into(), "count")?;
        let list = |array, name| match count {
            0 => Ok(&[][..]),
            _ => required(array, name).map(|_| slice::from_raw_parts(array, count)),
        };
        expand_together(list(tensors, "tensors")?, list(srcs, "srcs")?)
    })
}
