//! Every call into the OpenCL driver, which is loaded when a device is first asked for.

#[expect(unsafe_code, reason = "mapped buffers")]
mod array;
mod call;
mod device;
#[expect(unsafe_code, reason = "calls to OpenCL")]
mod isolation;
#[expect(unsafe_code, reason = "calls to OpenCL")]
mod launch;

pub use array::{Array, QUAD};
pub use device::{Device, Limits, devices};
pub use launch::Argument;
