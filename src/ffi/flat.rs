//! The flat pooling functions. `build/flat.rs` writes the 36 exports.

use std::ffi::c_int;
use std::ptr::null_mut;

use super::arguments::required;
use super::boundary::boundary;
use super::{ndpool_status, ndpool_tensor};
use crate::element::Dtype;
use crate::pool::flat::{self, Operation};
use crate::pool::{FlatAxis, FlatPadding, FlatWindow};

/// The flat functions' padding that gives `ceil(input / stride)` outputs, with the odd pad behind.
pub const NDPOOL_SAME: i32 = 0;
/// The flat functions' padding that pads nothing in front.
pub const NDPOOL_VALID: i32 = 1;

/// The outputs along one axis under NDPOOL_SAME or NDPOOL_VALID `padding`, for the flat functions, or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_flat_output_size(
    input: c_int,
    kernel: c_int,
    stride: c_int,
    dilation: c_int,
    padding: c_int,
) -> i64 {
    boundary(null_mut(), "ndpool_flat_output_size", |_| flat::output_size(input, kernel, stride, dilation, padding))
}

include!(concat!(env!("OUT_DIR"), "/flat.rs"));
