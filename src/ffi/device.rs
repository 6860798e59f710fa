//! The devices that expressions run on.

use std::ffi::{c_char, c_int};
use std::ptr::null_mut;

use super::arguments::natural;
use super::boundary::boundary;
use super::{ndpool_state, ndpool_status};
use crate::error::{Result, refuse};
use crate::expr::{Cpu, Evaluator};

pub(super) fn evaluator(device: usize) -> Result<&'static dyn Evaluator> {
    match device {
        0 => Ok(&Cpu),
        _ => refuse!(Device, "device is {device}, but must be 0"),
    }
}

/// The number of devices: the CPU, which is device 0, and then those of OpenCL, if a driver is installed.
#[unsafe(no_mangle)]
pub extern "C" fn ndpool_device_count() -> c_int {
    1
}

/// The static name of a device. For one that does not exist it is NULL, and the error is that of a NULL state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_device_name(device: c_int) -> *const c_char {
    boundary(null_mut(), "ndpool_device_name", |_| {
        evaluator(natural(device.into(), "device")?).map(|_| c"CPU".as_ptr())
    })
}

/// Sets the device on which expressions are computed. A NULL `state` sets the process's default, which is at first 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_state_set_device(state: *mut ndpool_state, device: c_int) -> ndpool_status {
    boundary(state, "ndpool_state_set_device", |settings| {
        let device = natural(device.into(), "device")?;
        evaluator(device).map(|_| settings.set_device(device))
    })
}
