//! Five strided axes of memory: planes, depth, height, width and channels.

use super::Region;
use crate::element::{Dtype, Element};
use crate::pool::raw::{self, View};
use crate::pool::shape::{Axes, Geometry};
use crate::simd::Isa;
use crate::tensor;

pub const PLANES: usize = 0;
pub const WIDTH: usize = 3;
pub const CHANNELS: usize = 4;

/// The elements in a box of these sizes. It saturates.
#[inline]
pub fn volume(sizes: [usize; 5]) -> usize {
    sizes.into_iter().fold(1, usize::saturating_mul)
}

/// A part of an operand or of scratch.
///
/// Invariant: until the call ends, every element is valid and aligned, and so is each byte from the first up to
/// `readable_end`. A task writes only its own tile of an output and its own scratch, and never a block that the same
/// step reads. Every way to make one block from another checks its bounds.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    data: *mut u8,
    dtype: Dtype,
    sizes: [usize; 5],
    /// In elements.
    strides: [usize; 5],
    readable_end: usize,
}

// SAFETY: by the invariant, no two threads write the same bytes.
unsafe impl Sync for Block {}

impl Block {
    /// An operand with the input's sizes.
    ///
    /// # Safety
    /// The caller keeps the invariant. `view` has those sizes in the caller's order, or is contiguous with as many
    /// elements.
    #[inline]
    pub unsafe fn input(geometry: &Geometry, view: View) -> Block {
        // SAFETY: the contracts are the same.
        unsafe { Self::new(geometry, view, geometry.input_sizes()) }
    }

    /// # Safety
    /// As for [`Self::input`], with the output's sizes.
    #[inline]
    pub unsafe fn output(geometry: &Geometry, view: View) -> Block {
        // SAFETY: the contracts are the same.
        unsafe { Self::new(geometry, view, geometry.output_sizes()) }
    }

    #[inline]
    unsafe fn new(geometry: &Geometry, view: View, sizes: [usize; 5]) -> Block {
        let is_shaped = view.sizes.iter().eq(geometry.for_caller(sizes).iter());
        let strides = if is_shaped { geometry.strides_from_caller(view.strides) } else { Self::dense_strides(sizes) };
        let span = (0..5).map(|axis| sizes[axis].saturating_sub(1) * strides[axis]).fold(1, usize::saturating_add);
        // The gaps of a strided view may be another thread's, so only a view with none is read past its rows.
        let readable_end = if span == volume(sizes) { view.data.addr() + span * view.dtype.size() } else { 0 };
        Block { data: view.data, dtype: view.dtype, sizes, strides, readable_end }
    }

    /// # Safety
    /// The caller keeps the invariant, and a vector more after the last element is readable.
    #[inline]
    pub(super) unsafe fn with_slack(data: *mut u8, dtype: Dtype, sizes: [usize; 5]) -> Block {
        Block { data, dtype, sizes, strides: Self::dense_strides(sizes), readable_end: usize::MAX }
    }

    #[inline]
    pub fn dense_strides(sizes: [usize; 5]) -> [usize; 5] {
        let mut strides = [1; 5];
        for axis in (0..CHANNELS).rev() {
            strides[axis] = strides[axis + 1] * sizes[axis + 1];
        }
        strides
    }

    #[inline]
    pub fn data(&self) -> *mut u8 {
        self.data
    }

    #[inline]
    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    #[inline]
    pub fn sizes(&self) -> [usize; 5] {
        self.sizes
    }

    #[inline]
    pub fn strides(&self) -> [usize; 5] {
        self.strides
    }

    /// The stride of an axis in bytes. It means nothing if the axis has one element.
    #[inline]
    pub fn step(&self, axis: usize) -> usize {
        self.strides[axis].wrapping_mul(self.dtype.size())
    }

    #[inline]
    pub fn readable_end(&self) -> usize {
        self.readable_end
    }

    /// The bytes of one pixel's channels.
    #[inline]
    pub fn pixel_bytes(&self) -> usize {
        self.sizes[CHANNELS] * self.dtype.size()
    }

    /// Whether the axes from `axis` on lie side by side in order.
    #[inline]
    pub fn is_dense_from(&self, axis: usize) -> bool {
        let dense = Self::dense_strides(self.sizes);
        (axis..5).all(|axis| self.sizes[axis] == 1 || self.strides[axis] == dense[axis])
    }

    #[inline]
    pub fn address(&self, index: [usize; 5]) -> *mut u8 {
        let offset = (0..5).fold(0_usize, |sum, axis| sum.wrapping_add(index[axis].wrapping_mul(self.strides[axis])));
        self.data.wrapping_add(offset.wrapping_mul(self.dtype.size()))
    }

    #[inline]
    pub fn part(&self, region: &Region) -> Block {
        assert!((0..5).all(|axis| region.start[axis] + region.sizes[axis] <= self.sizes[axis]));
        Block { data: self.address(region.start), sizes: region.sizes, ..*self }
    }

    pub fn narrow(&self, axis: usize, first: usize, size: usize) -> Block {
        let mut region = Region { start: [0; 5], sizes: self.sizes };
        (region.start[axis], region.sizes[axis]) = (first, size);
        self.part(&region)
    }

    /// The indices `first`, `first + step` and so on of an axis.
    pub fn every(&self, axis: usize, first: usize, step: usize) -> Block {
        let mut block = self.narrow(axis, first, self.sizes[axis] - first);
        (block.sizes[axis], block.strides[axis]) =
            (block.sizes[axis].div_ceil(step), step.wrapping_mul(self.strides[axis]));
        block
    }

    /// A dense block with the usual strides even on axes of one element, where they could be anything.
    pub fn with_dense_strides(&self) -> Block {
        assert!(self.is_dense_from(PLANES));
        Block { strides: Self::dense_strides(self.sizes), ..*self }
    }

    /// The same elements with the axes in another order.
    pub fn permuted(&self, axes: [usize; 5]) -> Block {
        assert!((0..5).all(|axis| axes.contains(&axis)));
        Block { sizes: axes.map(|axis| self.sizes[axis]), strides: axes.map(|axis| self.strides[axis]), ..*self }
    }

    /// Each channel of each plane as a plane of its own.
    pub(super) fn channels_as_planes(&self) -> Block {
        assert!(self.sizes[PLANES] == 1 || self.strides[PLANES] == self.strides[CHANNELS] * self.sizes[CHANNELS]);
        let mut block = *self;
        (block.sizes[PLANES], block.strides[PLANES]) =
            (self.sizes[PLANES] * self.sizes[CHANNELS], self.strides[CHANNELS]);
        (block.sizes[CHANNELS], block.strides[CHANNELS]) = (1, 1);
        block
    }

    /// The parts of complex numbers as twice the channels. Any other block is returned as it is.
    #[inline]
    pub fn as_reals(&self) -> Block {
        if !self.dtype.is_complex() {
            return *self;
        }
        assert!(self.is_dense_from(CHANNELS));
        let mut strides = self.strides.map(|stride| stride.wrapping_mul(2));
        strides[CHANNELS] = 1;
        Block { dtype: self.dtype.real(), sizes: self.dtype.real_sizes(self.sizes), strides, ..*self }
    }

    /// The same shape at another place, with elements of the same size.
    ///
    /// # Safety
    /// The invariant holds there.
    pub(super) unsafe fn moved(&self, bytes: usize, dtype: Dtype) -> Block {
        assert_eq!(dtype.size(), self.dtype.size());
        Block { data: self.data.wrapping_add(bytes), dtype, ..*self }
    }

    /// The elements of a dense block.
    ///
    /// # Safety
    /// `T` is the element type, and nothing else touches them while the slice lives.
    pub unsafe fn elements<'a, T>(&self) -> &'a mut [T] {
        assert!(self.is_dense_from(PLANES) && size_of::<T>() == self.dtype.size());
        // SAFETY: the elements are valid and side by side, and the caller has them alone.
        unsafe { std::slice::from_raw_parts_mut(self.data.cast(), volume(self.sizes)) }
    }

    /// # Safety
    /// As for [`Self::elements`], but others may read them.
    pub unsafe fn shared_elements<'a, T>(&self) -> &'a [T] {
        assert!(self.is_dense_from(PLANES) && size_of::<T>() == self.dtype.size());
        // SAFETY: the elements are valid and side by side, and nothing writes them.
        unsafe { std::slice::from_raw_parts(self.data.cast(), volume(self.sizes)) }
    }

    /// One element, of type `T`.
    #[inline]
    pub fn get<T: Element>(&self, index: [usize; 5]) -> T {
        // SAFETY: the address is that of an element, and any bits are a number.
        unsafe { self.checked_address::<T>(index).read() }
    }

    #[inline]
    pub fn set<T: Element>(&self, index: [usize; 5], value: T) {
        // SAFETY: the address is that of an element, which is this task's to write.
        unsafe { self.checked_address::<T>(index).write(value) }
    }

    #[inline]
    fn checked_address<T>(&self, index: [usize; 5]) -> *mut T {
        assert!(size_of::<T>() == self.dtype.size() && (0..5).all(|axis| index[axis] < self.sizes[axis]));
        self.address(index).cast()
    }

    /// Calls `visit` with the index of the first element of each row, in order.
    #[inline(always)]
    pub fn for_each_row(&self, mut visit: impl FnMut([usize; 5])) {
        for plane in 0..self.sizes[0] {
            for depth in 0..self.sizes[1] {
                for height in 0..self.sizes[2] {
                    visit([plane, depth, height, 0, 0]);
                }
            }
        }
    }

    pub fn view(&self) -> View<'_> {
        View { data: self.data, dtype: self.dtype, sizes: &self.sizes, strides: &self.strides }
    }

    /// Copies, and converts, unless `source` is this very block.
    #[inline]
    pub fn copy_from(&self, isa: Isa, source: &Block) {
        if self.data != source.data {
            assert_eq!(self.sizes, source.sizes);
            // SAFETY: both blocks are valid, and a step never writes what it reads.
            unsafe { raw::copy(isa, self.view(), source.view()) }
        }
    }

    /// An infinity becomes an integer type's limit.
    pub fn fill(&self, isa: Isa, value: f64) {
        // SAFETY: the block is valid, and this task's to write.
        unsafe { tensor::fill(isa, self.view().write(), value) }
    }

    /// Gives `value` to the outputs whose windows have no real tap.
    #[inline]
    pub fn fill_empty_windows(&self, isa: Isa, axes: &Axes, value: f64) {
        for (pooled, axis) in axes.iter().enumerate().filter(|(_, axis)| axis.may_have_empty_windows()) {
            let mut first_empty = 0;
            let occupied = axis.runs().filter(|run| run.taps > 0).map(|run| (run.first_output, run.outputs));
            for (first, outputs) in occupied.chain([(axis.outputs(), 0)]) {
                if first > first_empty {
                    self.narrow(pooled + 1, first_empty, first - first_empty).fill(isa, value);
                }
                first_empty = first + outputs;
            }
        }
    }
}
