//! Every call into the OpenCL driver, which is loaded when a device is first asked for.

mod array;
mod call;
mod device;
mod isolation;
mod launch;

pub use array::{Array, QUAD};
pub use device::{Device, Limits, devices};
pub use launch::Argument;
