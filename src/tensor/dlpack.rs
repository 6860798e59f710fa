//! DLPack 1.x, both ways, with no copy. The structures are those of `dlpack.h`.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::slice;

use super::Tensor;
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::layout::MAX_AXES;
use crate::storage::{Loan, Pin};

const MAJOR_VERSION: u32 = 1;
/// No real version has a larger number. The two halves of an address are all but sure to.
const PLAUSIBLE_VERSION: u32 = 255;
const CPU: i32 = 1;
/// Ordinary memory of the CPU's that a GPU's driver has pinned: `kDLCUDAHost` and `kDLROCMHost`.
const PINNED_HOST: [i32; 2] = [3, 11];
const READ_ONLY: u64 = 1;

#[repr(C)]
pub struct DLManagedTensorVersioned {
    pub major: u32,
    pub minor: u32,
    pub manager_context: *mut c_void,
    pub deleter: Option<unsafe extern "C" fn(*mut DLManagedTensorVersioned)>,
    pub flags: u64,
    pub tensor: DLTensor,
}

#[repr(C)]
pub struct DLTensor {
    pub data: *mut c_void,
    pub device_type: i32,
    pub device_id: i32,
    pub ndim: i32,
    pub dtype: DLDataType,
    pub shape: *mut i64,
    pub strides: *mut i64,
    pub byte_offset: u64,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct DLDataType {
    pub code: u8,
    pub bits: u8,
    pub lanes: u16,
}

impl From<Dtype> for DLDataType {
    fn from(dtype: Dtype) -> Self {
        let code = match dtype {
            Dtype::Int64 | Dtype::Int32 | Dtype::Int16 | Dtype::Int8 => 0,
            Dtype::Uint8 | Dtype::Uint16 => 1,
            Dtype::Float16 | Dtype::Float32 | Dtype::Float64 => 2,
            Dtype::Bfloat16 => 4,
            Dtype::Complex32 | Dtype::Complex64 => 5,
        };
        DLDataType { code, bits: 8 * dtype.size() as u8, lanes: 1 }
    }
}

/// An exported tensor, and all that it points to. It starts with the part that the consumer sees.
#[repr(C)]
struct Export {
    managed: DLManagedTensorVersioned,
    shape: [i64; MAX_AXES],
    strides: [i64; MAX_AXES],
    memory: Option<Pin>,
}

unsafe extern "C" fn end_export(managed: *mut DLManagedTensorVersioned) {
    if !managed.is_null() {
        // SAFETY: `to_dlpack` made this the start of a boxed `Export`, and the consumer calls the deleter once.
        drop(unsafe { Box::from_raw(managed.cast::<Export>()) });
    }
}

unsafe extern "C" fn end_import(managed: *mut c_void) {
    let managed = managed.cast::<DLManagedTensorVersioned>();
    // SAFETY: `from_dlpack` made this the context, and it lives until its own deleter runs.
    unsafe { (*managed).deleter.map(|deleter| deleter(managed)) };
}

impl Tensor {
    /// The memory stays alive and in place until the result's deleter runs.
    pub fn to_dlpack(&self) -> Result<*mut DLManagedTensorVersioned> {
        let view = self.view("tensor")?;
        let list =
            |values: &[usize], rest| std::array::from_fn(|axis| values.get(axis).map_or(rest, |&value| value as i64));
        let tensor = DLTensor {
            data: if view.count() == 0 { null_mut() } else { view.as_ptr().cast_mut().cast() },
            device_type: CPU,
            device_id: 0,
            // No axes would be one element in DLPack, so such a tensor goes as an empty vector.
            ndim: view.sizes().len().max(1) as i32,
            dtype: view.dtype().into(),
            shape: null_mut(),
            strides: null_mut(),
            byte_offset: 0,
        };
        let export = Box::into_raw(Box::new(Export {
            managed: DLManagedTensorVersioned {
                major: MAJOR_VERSION,
                minor: 0,
                manager_context: null_mut(),
                deleter: Some(end_export),
                flags: if self.is_read_only() { READ_ONLY } else { 0 },
                tensor,
            },
            shape: list(view.sizes(), 0),
            strides: list(view.strides(), 1),
            memory: self.storage().cloned().map(Pin::new),
        }));
        // SAFETY: the box is ours, and stays where it is until the deleter runs.
        unsafe {
            (*export).managed.manager_context = export.cast();
            (*export).managed.tensor.shape = (&raw mut (*export).shape).cast();
            (*export).managed.tensor.strides = (&raw mut (*export).strides).cast();
        }
        Ok(export.cast())
    }

    /// Owns `managed` on success, and leaves it alone on failure.
    ///
    /// # Safety
    /// `managed` points to a DLPack tensor, of any version, that tells the truth about its memory.
    pub unsafe fn from_dlpack(managed: *mut DLManagedTensorVersioned) -> Result<Tensor> {
        // SAFETY: every version starts with its number. Nothing after that is read until it is known.
        let [major, minor] = unsafe { managed.cast::<[u32; 2]>().read() };
        // The structure from before versions starts with the address of the data, which may be NULL.
        if major != MAJOR_VERSION && (major == 0 || major.max(minor) > PLAUSIBLE_VERSION) {
            refuse!(
                Argument,
                "managed starts with no DLPack version, so it is probably a legacy DLManagedTensor, but must be a \
                 DLManagedTensorVersioned: in Python, ask for __dlpack__(max_version=(1, 0))"
            );
        }
        if major != MAJOR_VERSION {
            refuse!(
                Argument,
                "managed has DLPack version {major}.{minor}, but the major version must be {MAJOR_VERSION}"
            );
        }
        // SAFETY: this is the version that the structure describes.
        let DLManagedTensorVersioned { flags, tensor, .. } = unsafe { managed.read() };
        if tensor.device_type != CPU && !PINNED_HOST.contains(&tensor.device_type) {
            let (device, [cuda, rocm]) = (tensor.device_type, PINNED_HOST);
            refuse!(
                Device,
                "managed is on device type {device}, but must be on the CPU ({CPU}) \
                 or in pinned host memory ({cuda} or {rocm})"
            );
        }
        let Some(dtype) = Dtype::ALL.into_iter().find(|&dtype| tensor.dtype == dtype.into()) else {
            let DLDataType { code, bits, lanes } = tensor.dtype;
            refuse!(
                Dtype,
                "managed has type code {code} with {bits} bits and {lanes} lanes, which is no dtype of ndpool"
            );
        };
        let Ok(rank @ ..=MAX_AXES) = usize::try_from(tensor.ndim) else {
            refuse!(Shape, "managed has ndim {}, but must have from 0 to {MAX_AXES}", tensor.ndim);
        };
        if rank > 0 && tensor.shape.is_null() {
            refuse!(Null, "managed has {rank} axes and a NULL shape");
        }
        // SAFETY: a list that is there has an entry for each axis.
        let entries = |array: *mut i64| unsafe { slice::from_raw_parts(array, rank) };
        let list = |array: *mut i64| if array.is_null() { &[][..] } else { entries(array) };
        // A scalar becomes a vector of one, because no axes would be no elements here.
        let sizes = if rank == 0 { &[1] } else { list(tensor.shape) };
        if sizes.iter().any(|&size| size < 0) {
            refuse!(Shape, "managed has a negative size in its shape {sizes:?}");
        }
        let offset = usize::try_from(tensor.byte_offset).ok();
        let Some(offset) = offset.filter(|&offset| tensor.data.addr().checked_add(offset).is_some()) else {
            refuse!(Overflow, "managed has a byte_offset of {}, past the last address", tensor.byte_offset);
        };
        let data = if tensor.data.is_null() { null_mut() } else { tensor.data.cast::<u8>().wrapping_add(offset) };
        let loan = Loan { deleter: Some(end_import), context: managed.cast(), read_only: flags & READ_ONLY != 0 };
        // SAFETY: the producer keeps the memory until its deleter runs, which is when the loan ends.
        unsafe { Tensor::borrowing(dtype, data, sizes, list(tensor.strides), loan) }
    }
}
