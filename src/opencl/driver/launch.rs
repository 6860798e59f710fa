//! Builds kernels, keeps them by their source, and runs them.

use std::collections::HashMap;
use std::ptr;
use std::sync::{Arc, Mutex};

use opencl3::kernel::Kernel;
use opencl3::program::Program;

use super::call::Failure;
use super::isolation::{Owned, lock, on_driver_thread};
use super::{Array, Device};
use crate::error::{Result, refuse};

/// Past this, the kernel that has gone unused the longest is dropped.
const MOST_KERNELS: usize = 256;
/// GPUs of every make run well with groups of this size, where the device and the kernel allow it.
const GROUP_ITEMS: usize = 256;

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Array(&'a Array),
    Float(f32),
    Double(f64),
    /// A `ulong`.
    Size(usize),
    Long8([i64; 8]),
}

#[derive(Default)]
pub(super) struct Kernels {
    /// Each with the number of its latest use.
    by_source: HashMap<String, (Arc<Built>, u64)>,
    uses: u64,
}

struct Built {
    /// Locked from setting its arguments to its launch.
    kernel: Mutex<Owned<Kernel>>,
    group_items: usize,
}

impl Device {
    /// Runs the kernel `run` of `source`, which has work for `items` work-items, and waits for it. It may run
    /// twice, if memory runs out, so it must not read an array that it writes.
    ///
    /// # Safety
    /// The arguments are the kernel's, and it stays within their arrays. No other thread uses an array that it writes.
    pub unsafe fn launch(&self, source: &str, arguments: &[Argument], items: usize) -> Result<()> {
        let queue = &self.connection()?.queue;
        let built = self.kernel(source)?;
        let group = built.group_items;
        // OpenCL 1.2 refuses an empty launch, and one that ends in a partial group.
        let all = items.clamp(1, self.limits().launch_items).next_multiple_of(group);
        Ok(self.retrying(|| {
            let kernel = lock(&built.kernel);
            let set_arguments = || {
                // SAFETY: the driver copies each value, and the caller vouches for its type.
                (0..).zip(arguments).try_for_each(|(number, argument)| unsafe {
                    match argument {
                        Argument::Array(array) => kernel.set_arg(number, &array.handle()),
                        Argument::Float(value) => kernel.set_arg(number, value),
                        Argument::Double(value) => kernel.set_arg(number, value),
                        Argument::Size(value) => kernel.set_arg(number, &(*value as u64)),
                        Argument::Long8(values) => kernel.set_arg(number, values),
                    }
                })
            };
            self.call_once("clSetKernelArg", set_arguments)?;
            // SAFETY: the caller vouches for the kernel, and each size has the one dimension that is stated.
            let enqueue = || unsafe { queue.enqueue_nd_range_kernel(kernel.get(), 1, ptr::null(), &all, &group, &[]) };
            let event = self.call_once("clEnqueueNDRangeKernel", enqueue)?;
            drop(kernel);
            // Waiting finds a fault where it happens, and lets the inputs' memory serve the next kernel.
            self.wait("a kernel", event)
        })?)
    }

    /// How many built kernels the device holds.
    #[cfg(test)]
    pub fn kernel_count(&self) -> usize {
        lock(&self.kernels).by_source.len()
    }

    fn kernel(&self, source: &str) -> Result<Arc<Built>> {
        if let Some(built) = lock(&self.kernels).find(source) {
            return Ok(built);
        }
        let context = &self.connection()?.context;
        on_driver_thread(|| {
            // Another thread may have built it while this one waited for its turn.
            if let Some(built) = lock(&self.kernels).find(source) {
                return Ok(built);
            }
            let program = self.call("clCreateProgramWithSource", || Program::create_from_source(context, source))?;
            let built = Arc::new(self.build(program)?);
            lock(&self.kernels).add(source, built.clone());
            Ok(built)
        })
    }

    fn build(&self, mut program: Program) -> Result<Built> {
        // Without `-w`, compilers that are made from Clang print a count of their warnings.
        let options = if self.limits().divides_exactly { "-w -cl-fp32-correctly-rounded-divide-sqrt" } else { "-w" };
        let outcome = self.call("clBuildProgram", || program.build(&[self.id.id()], options));
        let program = Owned::from(program);
        if let Err(Failure { cause, .. }) = outcome {
            let log = program.get_build_log(self.id.id()).unwrap_or_else(|cause| format!("none, for {cause}"));
            refuse!(Device, "{self} could not build a kernel: {cause}. Its log: {}", log.trim());
        }
        // A kernel keeps its program alive.
        let kernel = Owned::from(self.call("clCreateKernel", || Kernel::create(&program, "run"))?);
        let most = self.call("clGetKernelWorkGroupInfo", || kernel.get_work_group_size(self.id.id()))?;
        let group_items = GROUP_ITEMS.min(most).min(self.limits().group_items).max(1);
        Ok(Built { kernel: Mutex::new(kernel), group_items })
    }
}

impl Kernels {
    fn find(&mut self, source: &str) -> Option<Arc<Built>> {
        self.uses += 1;
        let (built, latest_use) = self.by_source.get_mut(source)?;
        *latest_use = self.uses;
        Some(built.clone())
    }

    fn add(&mut self, source: &str, built: Arc<Built>) {
        if self.by_source.len() >= MOST_KERNELS {
            let oldest = self.by_source.values().map(|(_, latest_use)| *latest_use).min();
            self.by_source.retain(|_, (_, latest_use)| Some(*latest_use) != oldest);
        }
        self.by_source.insert(source.to_owned(), (built, self.uses));
    }
}
