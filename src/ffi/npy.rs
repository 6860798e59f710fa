//! NumPy's files.

use std::ffi::{CStr, c_char};
use std::path::Path;

use super::arguments::{into_handle, required};
use super::boundary::boundary;
use super::{ndpool_state, ndpool_status, ndpool_tensor};
use crate::error::Result;
use crate::{npy, sys};

/// Runs `body` on the file that `path` names, and puts that name before its error.
unsafe fn on_file<T>(path: *const c_char, body: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    required(path, "path")?;
    let path = sys::path_of(CStr::from_ptr(path))?;
    body(path).map_err(|error| error.about(&format!("\"{}\"", path.display())))
}

/// A new tensor from a .npy file, in either byte order. A bool comes in as uint8, and a scalar as [1].
///
/// A file in Fortran order gives column-major strides. A fault of the system is NDPOOL_ERROR_FILE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_load_npy(state: *mut ndpool_state, path: *const c_char) -> *mut ndpool_tensor {
    boundary(state, "tensor_load_npy", |_| on_file(path, npy::load).map(into_handle))
}

/// Writes a .npy file in C order, from any strides. The format has no bfloat16.
///
/// The file appears whole or not at all, so a failure leaves an earlier one as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_save_npy(
    state: *mut ndpool_state,
    tensor: *const ndpool_tensor,
    path: *const c_char,
) -> ndpool_status {
    boundary(state, "tensor_save_npy", |settings| {
        let view = required(tensor, "tensor")?.view("tensor")?;
        on_file(path, |path| npy::save(settings.execution(), view, path))
    })
}
