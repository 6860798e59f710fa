//! How a function of the driver is called: with signals blocked, and once more if memory ran out.

use opencl3::error_codes::{
    CL_MAP_FAILURE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, ClError,
};
use opencl3::event::Event;

use super::Device;
use super::isolation::{Owned, lock};
use crate::error::{Error, fault};
use crate::sys::with_signals_blocked;

/// The codes that say that memory ran out.
const OUT_OF_MEMORY: [i32; 2] = [CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY];
/// Drivers give these too when it has, but also for other faults.
const MAYBE_OUT_OF_MEMORY: [i32; 2] = [CL_OUT_OF_RESOURCES, CL_MAP_FAILURE];

pub(super) struct Failure<'a> {
    device: &'a Device,
    /// What failed, for the message.
    name: &'static str,
    pub cause: ClError,
}

impl From<Failure<'_>> for Error {
    fn from(Failure { device, name, cause }: Failure) -> Error {
        let message = format!("{device}: {name} failed with {cause} ({})", cause.0);
        if OUT_OF_MEMORY.contains(&cause.0) { fault!(Memory, "{message}") } else { fault!(Device, "{message}") }
    }
}

impl Device {
    /// Runs `attempt`. If it may have failed for want of memory, frees the spare buffers and runs it once more.
    ///
    /// That is so even if there are no spares: another thread may have freed them since the failure.
    pub(super) fn retrying<'a, T>(
        &self,
        mut attempt: impl FnMut() -> Result<T, Failure<'a>>,
    ) -> Result<T, Failure<'a>> {
        attempt().or_else(|failure| {
            if ![OUT_OF_MEMORY, MAYBE_OUT_OF_MEMORY].as_flattened().contains(&failure.cause.0) {
                return Err(failure);
            }
            lock(&self.spares).clear();
            attempt()
        })
    }

    /// [`Self::call_once`], and again as [`Self::retrying`] says.
    pub(super) fn call<T>(
        &self,
        name: &'static str,
        mut function: impl FnMut() -> opencl3::Result<T>,
    ) -> Result<T, Failure<'_>> {
        self.retrying(|| self.call_once(name, &mut function))
    }

    /// A driver may start a thread in any function, and that thread inherits the blocked signals.
    pub(super) fn call_once<T>(
        &self,
        name: &'static str,
        function: impl FnOnce() -> opencl3::Result<T>,
    ) -> Result<T, Failure<'_>> {
        with_signals_blocked(function).map_err(|cause| Failure { device: self, name, cause })
    }

    /// Waits for a command. The wait itself says only that the command failed, so the cause is read from its event.
    pub(super) fn wait(&self, name: &'static str, event: Event) -> Result<(), Failure<'_>> {
        let event = Owned::from(event);
        let own_cause = || event.command_execution_status().ok().filter(|status| status.0 < 0);
        self.call_once(name, || event.wait().map_err(|cause| own_cause().map_or(cause, |status| ClError(status.0))))
    }
}
