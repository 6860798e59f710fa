//! Values in a device's memory, and their way in and out.

use std::collections::VecDeque;
use std::ptr;

use opencl3::memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{CL_BLOCKING, cl_map_flags, cl_mem};

use super::Device;
use super::shelter::{Owned, is_forked, lock};
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::layout::Layout;
use crate::parallel::Execution;
use crate::tensor::{View, ViewMut, copy_in_parallel};
use crate::walk::Shape;

/// A buffer has room for a whole number of these runs of elements, so that kernels need no code for a tail.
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
            // SAFETY: no host memory is given.
            None => unsafe { Buffer::create(context, CL_MEM_READ_WRITE, bytes, ptr::null_mut()) }
                .map_err(device.failed("clCreateBuffer"))?
                .into(),
        };
        Ok(Array { device, buffer: Some(buffer), bytes, dtype, layout })
    }

    pub fn upload(device: &'static Device, execution: Execution, from: View) -> Result<Array> {
        let array = Array::new(device, from.dtype(), from.sizes())?;
        array.mapped(CL_MAP_WRITE_INVALIDATE_REGION, &mut |data| {
            let Shape { sizes, strides } = array.shape();
            // SAFETY: the mapping holds the layout, and nobody else knows the new array.
            copy_in_parallel(execution, unsafe { ViewMut::from_raw_parts(data, array.dtype, sizes, strides) }, from);
            Ok(())
        })?;
        Ok(array)
    }

    /// Lets `body` read the values from the host.
    pub fn read(&self, body: &mut dyn FnMut(View) -> Result<()>) -> Result<()> {
        let Shape { sizes, strides } = self.shape();
        // SAFETY: the mapping holds the layout, and kernels write only arrays that nobody else knows yet.
        self.mapped(CL_MAP_READ, &mut |data| body(unsafe { View::from_raw_parts(data, self.dtype, sizes, strides) }))
    }

    fn mapped(&self, access: cl_map_flags, body: &mut dyn FnMut(*mut u8) -> Result<()>) -> Result<()> {
        let (device, mut data) = (self.device, ptr::null_mut());
        let queue = &device.connection()?.queue;
        // SAFETY: the region is the whole buffer, and the call returns once it is mapped.
        let mapping =
            unsafe { queue.enqueue_map_buffer(self.buffer(), CL_BLOCKING, access, 0, self.bytes, &mut data, &[]) };
        drop(Owned::from(mapping.map_err(device.failed("clEnqueueMapBuffer"))?));
        let outcome = body(data.cast());
        // SAFETY: `data` is the mapping from above, whose view has ended.
        let unmapping = unsafe { queue.enqueue_unmap_mem_object(self.handle(), data, &[]) };
        let unmapped = unmapping.and_then(|event| Owned::from(event).wait());
        outcome.and(unmapped.map_err(device.failed("clEnqueueUnmapMemObject")))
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
