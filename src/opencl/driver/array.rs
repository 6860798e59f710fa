//! Values in a device's memory, and their way in and out.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::{ptr, result};

use opencl3::command_queue::CommandQueue;
use opencl3::memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{CL_BLOCKING, cl_map_flags, cl_mem};

use super::Device;
use super::call::Failure;
use super::isolation::{Owned, is_forked, lock};
use crate::element::Dtype;
use crate::error::{Error, Result, refuse};
use crate::layout::Layout;
use crate::parallel::Execution;
use crate::tensor::{View, ViewMut, copy_in_parallel};
use crate::walk::Shape;

/// The elements that a work-item of a chain takes at once. A buffer has room for a multiple of this, so that kernels
/// need no code for a tail.
pub const QUAD: usize = 4;

/// Allocating on a device is slow, so a few freed buffers are kept, up to a share of its memory.
const MOST_SPARES: usize = 4;
const SPARE_SHARE: usize = 8;

/// Buffers with their sizes in bytes, the oldest first.
pub(super) type Spares = VecDeque<(usize, Owned<Buffer<u8>>)>;

/// Contiguous and row-major, so that neighbouring work-items read neighbouring elements.
pub struct Array {
    device: &'static Device,
    /// Absent only while the array is dropped.
    buffer: Option<Owned<Buffer<u8>>>,
    bytes: usize,
    dtype: Dtype,
    layout: Layout,
}

impl Array {
    /// With unknown values.
    pub fn new(device: &'static Device, dtype: Dtype, sizes: &[usize]) -> Result<Array> {
        let (layout, limit) = (Layout::contiguous(0, sizes)?, device.limits().buffer_bytes);
        // OpenCL has no empty buffers.
        let bytes = layout.count().max(1).next_multiple_of(QUAD).saturating_mul(dtype.size());
        if bytes > limit {
            refuse!(Device, "{layout} of {dtype} needs {bytes} bytes, but a buffer on {device} has at most {limit}");
        }
        let context = &device.connection()?.context;
        let spare = {
            let mut spares = lock(&device.spares);
            spares.iter().rposition(|(size, _)| *size == bytes).and_then(|place| spares.remove(place))
        };
        let buffer = match spare {
            Some((_, buffer)) => buffer,
            None => {
                // SAFETY: no host memory is given.
                let create = || unsafe { Buffer::create(context, CL_MEM_READ_WRITE, bytes, ptr::null_mut()) };
                device.call("clCreateBuffer", create)?.into()
            }
        };
        Ok(Array { device, buffer: Some(buffer), bytes, dtype, layout })
    }

    pub fn upload(device: &'static Device, execution: Execution, from: View) -> Result<Array> {
        let array = Array::new(device, from.dtype(), from.sizes())?;
        let (queue, Shape { sizes, strides }) = (&device.connection()?.queue, array.shape());
        // A driver may take device memory only as it unmaps, and then the values have to be written again.
        device.retrying(|| {
            let data = array.map(queue, CL_MAP_WRITE_INVALIDATE_REGION)?;
            // SAFETY: the mapping holds the layout, nobody else knows the new array, and the view ends with the copy.
            unsafe {
                copy_in_parallel(execution, ViewMut::from_raw_parts(data.cast(), array.dtype, sizes, strides), from);
                array.unmap(queue, data)
            }
        })?;
        Ok(array)
    }

    /// Lets `body` read the values from the host.
    pub fn read(&self, body: &mut dyn FnMut(View) -> Result<()>) -> Result<()> {
        let (queue, Shape { sizes, strides }) = (&self.device.connection()?.queue, self.shape());
        let data = self.map(queue, CL_MAP_READ)?;
        // SAFETY: the mapping holds the layout, and kernels write only arrays that nobody else knows yet.
        let outcome = body(unsafe { View::from_raw_parts(data.cast(), self.dtype, sizes, strides) });
        // SAFETY: `data` is the mapping from above, whose view has ended.
        let unmapped = unsafe { self.unmap(queue, data) };
        outcome.and(unmapped.map_err(Error::from))
    }

    /// The address of the whole buffer in the host's memory.
    fn map(&self, queue: &CommandQueue, access: cl_map_flags) -> result::Result<*mut c_void, Failure<'static>> {
        let (buffer, mut data) = (self.buffer(), ptr::null_mut());
        // SAFETY: the region is the whole buffer, and the call returns once it is mapped.
        let map = || unsafe { queue.enqueue_map_buffer(buffer, CL_BLOCKING, access, 0, self.bytes, &mut data, &[]) };
        drop(Owned::from(self.device.call("clEnqueueMapBuffer", map)?));
        Ok(data)
    }

    /// # Safety
    /// `data` is from [`Self::map`], and is not used again.
    unsafe fn unmap(&self, queue: &CommandQueue, data: *mut c_void) -> result::Result<(), Failure<'static>> {
        const NAME: &str = "clEnqueueUnmapMemObject";
        // SAFETY: the caller's promise.
        let event = self.device.call(NAME, || unsafe { queue.enqueue_unmap_mem_object(self.handle(), data, &[]) })?;
        self.device.wait(NAME, event)
    }

    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    pub fn shape(&self) -> Shape<'_> {
        Shape { sizes: self.layout.sizes(), strides: self.layout.strides() }
    }

    pub fn count(&self) -> usize {
        self.layout.count()
    }

    pub fn is_on(&self, device: &Device) -> bool {
        ptr::eq(self.device, device)
    }

    fn buffer(&self) -> &Buffer<u8> {
        self.buffer.as_ref().expect("the array is alive")
    }

    pub(super) fn handle(&self) -> cl_mem {
        self.buffer().get()
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        let room = self.device.limits().memory_bytes / SPARE_SHARE;
        if self.bytes <= room && !is_forked() {
            let mut spares = lock(&self.device.spares);
            spares.extend(self.buffer.take().map(|buffer| (self.bytes, buffer)));
            while spares.len() > MOST_SPARES || spares.iter().map(|(bytes, _)| bytes).sum::<usize>() > room {
                spares.pop_front();
            }
        }
    }
}
