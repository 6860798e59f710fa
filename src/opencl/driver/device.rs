//! The list of devices, what each can do, and the connection to it.

use std::ffi::{CStr, CString};
use std::fmt;
use std::sync::{Mutex, OnceLock};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{self as cl, CL_DEVICE_TYPE_ALL, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT};
use opencl3::platform::get_platforms;

use super::array::Spares;
use super::isolation::{Owned, is_forked, on_driver_thread};
use super::launch::Kernels;
use crate::error::{Result, refuse};

pub struct Device {
    pub(super) id: cl::Device,
    name: CString,
    limits: Limits,
    connection: OnceLock<Connection>,
    pub(super) kernels: Mutex<Kernels>,
    pub(super) spares: Mutex<Spares>,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub has_float64: bool,
    /// Whether float32 division and square roots can be asked to round correctly.
    pub divides_exactly: bool,
    pub memory_bytes: usize,
    pub buffer_bytes: usize,
    /// Of all the arguments of a kernel together.
    pub argument_bytes: usize,
    /// The most work-items in a group of one dimension.
    pub group_items: usize,
    /// The most in one launch. With more to do, each takes several turns.
    pub launch_items: usize,
    /// About as many as keep the whole device busy.
    pub busy_items: usize,
    /// Arrays up to this size are indexed with 32 bits, which GPUs do much faster.
    pub narrow_elements: usize,
}

/// The queue runs commands in order, and any thread may use it.
pub(super) struct Connection {
    pub queue: Owned<CommandQueue>,
    pub context: Owned<Context>,
}

/// The devices of every platform that can build OpenCL 1.2 kernels. There are none without a driver, and none in the
/// child of a process that has loaded one.
pub fn devices() -> Result<&'static [Device]> {
    static DEVICES: OnceLock<Vec<Device>> = OnceLock::new();
    match DEVICES.get() {
        _ if is_forked() => Ok(&[]),
        Some(devices) => Ok(devices),
        None => on_driver_thread(|| Ok(&DEVICES.get_or_init(discover)[..])),
    }
}

/// A platform or a device that cannot describe itself is left out, and does not hide the others.
fn discover() -> Vec<Device> {
    let platforms = get_platforms().unwrap_or_default();
    let ids = platforms.iter().flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    ids.filter_map(|id| describe(cl::Device::new(id)).ok()?).collect()
}

fn describe(id: cl::Device) -> opencl3::Result<Option<Device>> {
    let version = id.version()?;
    let is_too_old = ["OpenCL 1.0", "OpenCL 1.1"].iter().any(|old| version.starts_with(old));
    let reads_our_bytes = id.endian_little()? == cfg!(target_endian = "little");
    if is_too_old || !reads_our_bytes || !id.available()? || !id.compiler_available()? {
        return Ok(None);
    }
    let size = |bytes: u64| usize::try_from(bytes).unwrap_or(usize::MAX);
    let group_items = id.max_work_item_sizes()?.into_iter().take(1).fold(id.max_work_group_size()?, usize::min);
    let limits = Limits {
        has_float64: id.double_fp_config().is_ok_and(|abilities| abilities != 0),
        divides_exactly: id.single_fp_config()? & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
        memory_bytes: size(id.global_mem_size()?),
        buffer_bytes: size(id.max_mem_alloc_size()?),
        argument_bytes: id.max_parameter_size()?,
        group_items,
        // Some GPUs count work-items in 32 bits, and an index plus this must fit a narrow one.
        launch_items: 1 << 30,
        busy_items: id.max_compute_units()? as usize * group_items * 2,
        narrow_elements: 1 << 31,
    };
    Ok(Some(Device::new(id, CString::new(id.name()?.replace('\0', "").trim()).unwrap_or_default(), limits)))
}

impl Device {
    fn new(id: cl::Device, name: CString, limits: Limits) -> Device {
        Device { id, name, limits, connection: OnceLock::new(), kernels: Mutex::default(), spares: Mutex::default() }
    }

    /// The same hardware, held to lower limits, with its own memory and kernels. So tests reach those limits.
    #[cfg(test)]
    pub fn held_to(&self, limits: Limits) -> Device {
        Device::new(self.id, self.name.clone(), limits)
    }

    pub fn name(&self) -> &CStr {
        &self.name
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    pub(super) fn connection(&self) -> Result<&Connection> {
        if is_forked() {
            refuse!(Device, "{self} was opened before a fork, and its driver cannot serve the child");
        }
        if let Some(connection) = self.connection.get() {
            return Ok(connection);
        }
        let connection = on_driver_thread(|| {
            let context = Owned::from(self.call("clCreateContext", || Context::from_device(&self.id))?);
            let queue = self.call("clCreateCommandQueue", || CommandQueue::create_default(&context, 0))?;
            Ok(Connection { queue: queue.into(), context })
        })?;
        Ok(self.connection.get_or_init(|| connection))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "the device {}", self.name.to_string_lossy())
    }
}
