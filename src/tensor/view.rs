//! Strided elements that a call may read, or write: `&[T]` and `&mut [T]` for tensors.
//!
//! Strides count elements, and a view with no axes has no elements. The gaps between elements are not part of a view:
//! they may belong to another one, on another thread.

use std::{fmt, slice};

use crate::element::{Dtype, Element};
use crate::layout::{self, Footprint, PerAxis, Sizes};
use crate::walk::Shape;

/// Elements that are aligned and readable, and that nothing writes, for `'a`. Several indices may name the same one.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    /// The element whose indices are all 0.
    data: *const u8,
    dtype: Dtype,
    sizes: &'a [usize],
    /// One for each size.
    strides: &'a [usize],
    /// The number of elements, if they are known to lie in row-major order with no gaps, and otherwise 0. It spares
    /// small calls a loop over the axes, and fits in what would be padding.
    known_count: u32,
}

// SAFETY: a `View` is a shared borrow of plain data, and a `ViewMut`, which wraps one, is an exclusive borrow.
unsafe impl Send for View<'_> {}
// SAFETY: nothing is written through a reference to either.
unsafe impl Sync for View<'_> {}

/// Elements that are aligned, readable and writable for `'a`. Each has one index, and no other live view holds it.
#[derive(Debug)]
pub struct ViewMut<'a>(View<'a>);

/// An input of a call that can work in place.
///
/// An input that is the output cannot have a [`View`] beside the [`ViewMut`], so it has none: it is read through that.
#[derive(Clone, Copy, Debug)]
pub enum InputView<'a> {
    Apart(View<'a>),
    /// The output's elements as they are before the call: the same dtype, and the same element at each index.
    InPlace,
}

impl<'a> InputView<'a> {
    /// The elements, given those of the call's output.
    #[inline]
    pub fn or(self, output: View<'a>) -> View<'a> {
        if let InputView::Apart(view) = self { view } else { output }
    }
}

impl<'a> View<'a> {
    /// # Safety
    /// There is a stride for each size, and the elements are as [`View`] describes them.
    #[inline]
    pub unsafe fn from_raw_parts(data: *const u8, dtype: Dtype, sizes: &'a [usize], strides: &'a [usize]) -> Self {
        debug_assert_eq!(sizes.len(), strides.len());
        View { data, dtype, sizes, strides, known_count: 0 }
    }

    /// The same view, remembering `contiguous_count`.
    ///
    /// # Safety
    /// It is `None`, or the view has that many elements, in row-major order with no gaps.
    #[inline]
    pub(super) unsafe fn knowing(self, contiguous_count: Option<usize>) -> Self {
        debug_assert!(
            contiguous_count.is_none() || contiguous_count == layout::contiguous_count(self.sizes, self.strides)
        );
        View { known_count: contiguous_count.and_then(|count| count.try_into().ok()).unwrap_or(0), ..self }
    }

    /// The number of elements, if the view is known to be contiguous. That takes no time, but may miss one that is.
    #[inline]
    pub fn known_contiguous_count(&self) -> Option<usize> {
        (self.known_count != 0).then_some(self.known_count as usize)
    }

    /// Panics if an element lies outside `values`.
    #[inline]
    pub fn from_slice<T: Element>(values: &'a [T], sizes: &'a [usize], strides: &'a [usize]) -> Self {
        Self::from_bytes(bytemuck::cast_slice(values), T::DTYPE, sizes, strides)
    }

    /// Panics if an element lies outside `bytes`, or is not aligned.
    #[inline]
    pub fn from_bytes(bytes: &'a [u8], dtype: Dtype, sizes: &'a [usize], strides: &'a [usize]) -> Self {
        Self::within(bytes, dtype, sizes, strides).0
    }

    /// Also tells whether the view is contiguous.
    #[inline]
    fn within(bytes: *const [u8], dtype: Dtype, sizes: &'a [usize], strides: &'a [usize]) -> (Self, bool) {
        assert!(sizes.len() == strides.len(), "each size needs a stride");
        assert!(bytes.addr() & (dtype.alignment() - 1) == 0, "the bytes are not aligned");
        let count = layout::contiguous_count(sizes, strides);
        let span = count.unwrap_or_else(|| layout::span(sizes, strides));
        assert!(span.saturating_mul(dtype.size()) <= bytes.len(), "the view is past the slice");
        // SAFETY: the elements are within the slice, which the caller borrows for `'a`, and the count is theirs.
        (unsafe { View::from_raw_parts(bytes.cast(), dtype, sizes, strides).knowing(count) }, count.is_some())
    }

    #[inline]
    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    /// The same bits as elements of another real `dtype`. Panics unless that has the same size.
    #[inline]
    pub fn as_bits(self, dtype: Dtype) -> Self {
        assert!(dtype.size() == self.dtype.size() && dtype.alignment() == self.dtype.alignment());
        View { dtype, ..self }
    }

    #[inline]
    pub fn sizes(&self) -> &'a [usize] {
        self.sizes
    }

    #[inline]
    pub fn strides(&self) -> &'a [usize] {
        self.strides
    }

    #[inline]
    pub fn shape(&self) -> Shape<'a> {
        Shape { sizes: self.sizes, strides: self.strides }
    }

    /// The number of elements.
    #[inline]
    pub fn count(&self) -> usize {
        match self.known_count {
            0 if !self.sizes.is_empty() => self.sizes.iter().product(),
            known => known as usize,
        }
    }

    /// The address of the element whose indices are all 0.
    #[inline]
    pub fn as_ptr(&self) -> *const u8 {
        self.data
    }

    /// [`Self::as_ptr`], for a kernel. Panics unless the elements are `T`s.
    #[inline]
    pub fn typed_ptr<T: Element>(&self) -> *const T {
        assert!(self.dtype == T::DTYPE, "the view has another dtype");
        self.data.cast()
    }

    /// The elements, if they are `T`s that lie in row-major order with no gaps.
    #[inline(always)]
    pub fn as_slice<T: Element>(&self) -> Option<&'a [T]> {
        // SAFETY: the slice is exactly the elements.
        self.raw_slice().map(|(data, count)| unsafe { slice::from_raw_parts(data, count) })
    }

    /// The bytes of the elements, if those lie in row-major order with no gaps.
    pub fn as_bytes(&self) -> Option<&'a [u8]> {
        let bytes = self.contiguous_count()? * self.dtype.size();
        // SAFETY: the slice is exactly the elements.
        Some(if bytes == 0 { &[] } else { unsafe { slice::from_raw_parts(self.data, bytes) } })
    }

    #[inline(always)]
    fn raw_slice<T: Element>(&self) -> Option<(*const T, usize)> {
        let count = self.contiguous_count().filter(|_| self.dtype == T::DTYPE)?;
        Some((if count == 0 { std::ptr::dangling() } else { self.data.cast() }, count))
    }

    /// The number of elements, if they lie in row-major order with no gaps.
    #[inline(always)]
    pub fn contiguous_count(&self) -> Option<usize> {
        self.known_contiguous_count().or_else(|| layout::contiguous_count(self.sizes, self.strides))
    }

    /// The real parts of complex elements for a `part` of 0, or the imaginary ones for 1. `strides` holds their strides.
    pub fn complex_part(self, part: usize, strides: &'a mut PerAxis) -> Self {
        assert!(self.dtype.is_complex() && part < 2, "there is no such part");
        // Only an axis that never steps can wrap.
        *strides = self.strides.iter().map(|stride| stride.wrapping_mul(2)).collect();
        let dtype = self.dtype.real();
        View { data: self.data.wrapping_add(part * dtype.size()), dtype, strides, known_count: 0, ..self }
    }

    /// The box of `sizes` that starts at the indices `first`. Panics if it is not within the view.
    #[inline]
    pub fn part(self, first: &[usize], sizes: &'a [usize]) -> Self {
        assert!(first.len() == self.sizes.len() && sizes.len() == self.sizes.len(), "the part has other axes");
        let mut offset = 0_usize;
        for (((&first, &size), &whole), &stride) in first.iter().zip(sizes).zip(self.sizes).zip(self.strides) {
            assert!(size <= whole && first <= whole - size, "the part is outside the view");
            // Only a part with no elements can wrap.
            offset = offset.wrapping_add(first.wrapping_mul(stride));
        }
        View { data: self.data.wrapping_add(offset.wrapping_mul(self.dtype.size())), sizes, known_count: 0, ..self }
    }

    /// The view with a size of 1 along each axis on which it only repeats itself. `sizes` holds the new sizes.
    pub fn without_repeats(self, sizes: &'a mut PerAxis) -> Self {
        let distinct = |(&size, &stride): (&usize, &usize)| if stride == 0 { size.min(1) } else { size };
        *sizes = self.sizes.iter().zip(self.strides).map(distinct).collect();
        View { sizes, known_count: 0, ..self }
    }

    /// The view broadcast to `sizes`. `strides` holds its strides. Panics if it does not broadcast.
    pub fn expanded(self, sizes: &'a [usize], strides: &'a mut PerAxis) -> Self {
        assert!((1..=sizes.len()).contains(&self.sizes.len()), "the view does not broadcast");
        *strides = (0..sizes.len()).map(|axis| self.shape().stride(sizes.len() - 1 - axis, sizes[axis])).collect();
        View { sizes, strides, known_count: 0, ..self }
    }

    /// The same elements in the same order under `sizes`, if any strides give that. `strides` holds them.
    pub fn reshaped(self, sizes: &'a [usize], strides: &'a mut PerAxis) -> Option<Self> {
        *strides = layout::reshaped_strides(self.sizes, self.strides, sizes)?;
        Some(View { sizes, strides, ..self })
    }

    /// The elements whose indices are 0 along all axes but the last `rank`. Panics if there are none.
    pub fn inner_axes(self, rank: usize) -> Self {
        let outer = self.sizes.len() - rank;
        assert!(!self.sizes[..outer].contains(&0), "an outer axis is empty");
        View { sizes: &self.sizes[outer..], strides: &self.strides[outer..], known_count: 0, ..self }
    }

    /// The view with two axes swapped. `layout` holds its sizes and strides.
    pub fn transposed(self, [a, b]: [usize; 2], layout: &'a mut [PerAxis; 2]) -> Self {
        *layout = [self.sizes.into(), self.strides.into()];
        layout.iter_mut().for_each(|list| list.swap(a, b));
        View { sizes: &layout[0], strides: &layout[1], known_count: 0, ..self }
    }

    /// Whether both name the same element by each index.
    #[inline]
    pub(super) fn is_identical_to(&self, other: &View) -> bool {
        let same_axis = |axis: usize| {
            self.sizes[axis] == other.sizes[axis]
                && (self.sizes[axis] == 1 || self.strides[axis] == other.strides[axis])
        };
        self.data == other.data
            && self.dtype == other.dtype
            && self.sizes.len() == other.sizes.len()
            && (0..self.sizes.len()).all(same_axis)
    }

    /// Whether the two have a byte in common.
    pub(super) fn overlaps(&self, other: &View) -> bool {
        self.count() > 0 && other.count() > 0 && self.footprint().overlaps(&other.footprint())
    }

    fn footprint(&self) -> Footprint<'a> {
        let (sizes, strides) = (self.sizes, self.strides);
        Footprint { address: self.data.addr(), element_size: self.dtype.size(), sizes, strides }
    }
}

/// As `float32 [2 x 3]`.
impl fmt::Display for View<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.dtype, Sizes(self.sizes))
    }
}

/// Each method that [`View`] has too means the same here.
impl<'a> ViewMut<'a> {
    /// # Safety
    /// There is a stride for each size, and the elements are as [`ViewMut`] describes them. They may be uninitialised
    /// if the view serves only as the destination of a copy.
    #[inline]
    pub unsafe fn from_raw_parts(data: *mut u8, dtype: Dtype, sizes: &'a [usize], strides: &'a [usize]) -> Self {
        // SAFETY: this contract includes the other.
        ViewMut(unsafe { View::from_raw_parts(data, dtype, sizes, strides) })
    }

    /// # Safety
    /// The elements of `view` are as [`ViewMut`] describes them, and its address allows writing.
    #[inline]
    pub(super) unsafe fn from_view(view: View<'a>) -> Self {
        ViewMut(view)
    }

    /// Panics if an element lies outside `values`, or has two indices.
    #[inline]
    pub fn from_slice<T: Element>(values: &'a mut [T], sizes: &'a [usize], strides: &'a [usize]) -> Self {
        Self::from_bytes(bytemuck::cast_slice_mut(values), T::DTYPE, sizes, strides)
    }

    #[inline]
    pub fn from_bytes(bytes: &'a mut [u8], dtype: Dtype, sizes: &'a [usize], strides: &'a [usize]) -> Self {
        let (view, is_contiguous) = View::within(std::ptr::from_mut(bytes), dtype, sizes, strides);
        assert!(is_contiguous || !layout::overlaps_itself(sizes, strides), "the view overlaps itself");
        ViewMut(view)
    }

    /// The same elements, for a shorter time.
    #[inline]
    pub fn reborrow(&mut self) -> ViewMut<'_> {
        ViewMut(self.0)
    }

    /// The same elements, to read.
    #[inline]
    pub fn as_view(&self) -> View<'_> {
        self.0
    }

    #[inline]
    pub fn dtype(&self) -> Dtype {
        self.0.dtype
    }

    #[inline]
    pub fn sizes(&self) -> &'a [usize] {
        self.0.sizes
    }

    #[inline]
    pub fn strides(&self) -> &'a [usize] {
        self.0.strides
    }

    #[inline]
    pub fn shape(&self) -> Shape<'a> {
        self.0.shape()
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.0.count()
    }

    #[inline]
    pub fn as_ptr(&self) -> *const u8 {
        self.0.data
    }

    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.0.data.cast_mut()
    }

    #[inline]
    pub fn typed_mut_ptr<T: Element>(&mut self) -> *mut T {
        self.0.typed_ptr::<T>().cast_mut()
    }

    #[inline(always)]
    pub fn as_mut_slice<T: Element>(&mut self) -> Option<&mut [T]> {
        // SAFETY: the slice is exactly the elements, and borrows this view.
        self.0.raw_slice::<T>().map(|(data, count)| unsafe { slice::from_raw_parts_mut(data.cast_mut(), count) })
    }

    #[inline]
    pub fn part(self, first: &[usize], sizes: &'a [usize]) -> Self {
        ViewMut(self.0.part(first, sizes))
    }

    pub fn reshaped(self, sizes: &'a [usize], strides: &'a mut PerAxis) -> Option<Self> {
        self.0.reshaped(sizes, strides).map(ViewMut)
    }

    /// The same elements with `rank` axes, of which those that have a bit in `added` are new and have size 1. If all
    /// are, the view has one element. `layout` is empty, and gets the sizes and strides.
    #[inline]
    pub fn with_unit_axes(self, added: u32, rank: usize, layout: &'a mut [PerAxis; 2]) -> Self {
        let ([sizes, strides], mut own) = (layout, self.0.sizes.iter().zip(self.0.strides));
        assert!(sizes.is_empty() && strides.is_empty() && self.count() > 0);
        for axis in 0..rank {
            let (&size, &stride) = if added >> axis & 1 == 1 { (&1, &0) } else { own.next().expect("an axis is left") };
            sizes.push(size);
            strides.push(stride);
        }
        assert!(own.all(|(&size, _)| size == 1), "an axis is left over");
        ViewMut(View { sizes, strides, ..self.0 })
    }

    pub fn inner_axes(self, rank: usize) -> Self {
        ViewMut(self.0.inner_axes(rank))
    }

    pub fn transposed(self, axes: [usize; 2], layout: &'a mut [PerAxis; 2]) -> Self {
        ViewMut(self.0.transposed(axes, layout))
    }

    pub fn complex_part(self, part: usize, strides: &'a mut PerAxis) -> Self {
        ViewMut(self.0.complex_part(part, strides))
    }
}
