//! Sharing tensors with other libraries through DLPack.

use super::arguments::{into_handle, required};
use super::boundary::boundary;
use super::{ndpool_state, ndpool_tensor};
use crate::tensor::Tensor;
use crate::tensor::dlpack::DLManagedTensorVersioned;

/// Exports the present view with no copy. The caller runs the result's deleter once, on any thread.
///
/// Until then the memory lives, even if `tensor` is freed, and cannot grow. A tensor with no axes has the shape [0].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_to_dlpack(
    state: *mut ndpool_state,
    tensor: *const ndpool_tensor,
) -> *mut DLManagedTensorVersioned {
    boundary(state, "tensor_to_dlpack", |_| required(tensor, "tensor")?.to_dlpack())
}

/// A new tensor that borrows a DLPack 1.x tensor on the CPU or in pinned host memory.
///
/// On success it owns `managed`, and runs its deleter. On failure `managed` is still the caller's. A scalar gets the
/// sizes [1]. A read-only tensor cannot be an output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_from_dlpack(
    state: *mut ndpool_state,
    managed: *mut DLManagedTensorVersioned,
) -> *mut ndpool_tensor {
    boundary(state, "tensor_from_dlpack", |_| {
        required(managed.cast::<u32>(), "managed")?;
        Tensor::from_dlpack(managed).map(into_handle)
    })
}
