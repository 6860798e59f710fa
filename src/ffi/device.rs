//! The devices that expressions run on.

use std::ffi::{c_char, c_int};
use std::ptr::null_mut;

use super::boundary::boundary;
use super::settings::Settings;
use super::{ndpool_state, ndpool_status};
use crate::error::{Result, fault};
use crate::expr::{Cpu, Evaluator};
use crate::opencl::{Device, devices};

/// The OpenCL device with this number. The CPU is none, and asking for it loads no driver.
fn opencl_device(number: i64) -> Result<Option<&'static Device>> {
    if number == 0 {
        return Ok(None);
    }
    let devices = devices()?;
    let device = usize::try_from(number - 1).ok().and_then(|index| devices.get(index));
    let unknown = || fault!(Device, "device is {number}, but must be from 0 to {} in this process", devices.len());
    device.ok_or_else(unknown).map(Some)
}

/// Runs `body` on the device that the settings name.
pub(super) fn on_device<T>(settings: &Settings, body: impl FnOnce(&dyn Evaluator) -> Result<T>) -> Result<T> {
    match opencl_device(settings.device() as i64)? {
        None => body(&Cpu),
        Some(device) => body(&device),
    }
}

/// The number of devices: the CPU, which is device 0, and then those of OpenCL, if a driver is installed.
///
/// The first call loads the driver. A process that is forked after that has only the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_device_count() -> c_int {
    boundary(null_mut(), "ndpool_device_count", |_| Ok(1 + devices()?.len() as c_int))
}

/// The static name of a device. For one that does not exist it is NULL, and the error is that of a NULL state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_device_name(device: c_int) -> *const c_char {
    boundary(null_mut(), "ndpool_device_name", |_| {
        Ok(opencl_device(device.into())?.map_or(c"CPU", Device::name).as_ptr())
    })
}

/// Sets the device on which expressions are computed. A NULL `state` sets the process's default, which is at first 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_state_set_device(state: *mut ndpool_state, device: c_int) -> ndpool_status {
    boundary(state, "ndpool_state_set_device", |settings| {
        opencl_device(device.into()).map(|_| settings.set_device(device as usize))
    })
}
