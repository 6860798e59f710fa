//! Views of storage.

mod borrow;
#[deny(unsafe_code)]
mod copy;
pub mod dlpack;
#[forbid(unsafe_code)]
mod format;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
#[forbid(unsafe_code)]
mod values;
mod view;
mod zip;

use std::cell::UnsafeCell;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;

pub use borrow::{InPlace, Input, Output, borrow, borrow_in_place, borrow_many};
pub use copy::{copy, copy_in_parallel, copy_reshaping, fill, fill_in_parallel};
pub use view::{InputView, View, ViewMut};
pub use zip::{BlockSize, Cursor, Zip};

use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::layout::{Layout, MAX_AXES, PerAxis};
use crate::parallel::Execution;
use crate::storage::{Allocation, Loan, Storage, byte_size};

/// The flag without which C's retain and free do nothing.
pub const REFCOUNTED: u8 = 1;

/// A handle: a dtype for life, and a view of a storage that calls may change.
///
/// Many threads may read one at once. The methods that change it are `unsafe`: they need it alone, and end the life
/// of every reference from [`Tensor::layout`] and [`Tensor::storage`].
#[repr(C)] // What every call reads comes first, to share a cache line.
pub struct Tensor {
    dtype: Dtype,
    pub flags: AtomicU8,
    /// Absent only while the layout has no axes.
    storage: UnsafeCell<Option<Arc<Storage>>>,
    layout: UnsafeCell<Layout>,
}

// SAFETY: the cells change only in `unsafe` methods that need the handle alone.
unsafe impl Sync for Tensor {}

impl Tensor {
    fn of(dtype: Dtype, storage: Option<Arc<Storage>>, layout: Layout) -> Tensor {
        Tensor { dtype, flags: REFCOUNTED.into(), storage: storage.into(), layout: layout.into() }
    }

    /// No axes and no storage.
    pub fn new(dtype: Dtype) -> Tensor {
        Self::of(dtype, None, Layout::EMPTY)
    }

    /// Contiguous, on a new storage.
    pub fn zeroed(dtype: Dtype, sizes: &[usize]) -> Result<Tensor> {
        let layout = Layout::contiguous(0, sizes)?;
        Ok(Self::of(dtype, Some(Storage::zeroed(dtype, layout.count())?), layout))
    }

    /// Contiguous, on a new storage of zeros that `body` writes.
    pub fn computed(dtype: Dtype, sizes: &[usize], body: impl FnOnce(ViewMut) -> Result<()>) -> Result<Tensor> {
        let tensor = Self::zeroed(dtype, sizes)?;
        let layout = tensor.layout();
        // SAFETY: the storage holds the layout, and nobody else knows it.
        body(unsafe { ViewMut::from_raw_parts(tensor.base(), dtype, layout.sizes(), layout.strides()) })?;
        Ok(tensor)
    }

    /// On a new storage, whose bytes `body` writes. `layout` starts at 0 and has no gaps.
    pub fn of_bytes(dtype: Dtype, layout: Layout, body: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Tensor> {
        let memory = Allocation::zeroed(byte_size(dtype, layout.span())?)?;
        // SAFETY: the bytes are zeros, and nobody else knows them.
        body(unsafe { std::slice::from_raw_parts_mut(memory.data(), memory.bytes()) })?;
        Self::over(Storage::owning(dtype, memory), layout)
    }

    /// A view that lies within `storage` as it is.
    pub fn over(storage: Arc<Storage>, layout: Layout) -> Result<Tensor> {
        Self::of(storage.dtype(), Some(storage), Layout::EMPTY).alias(layout)
    }

    /// A view of memory that `loan` lends. A refusal does not run the deleter.
    ///
    /// # Safety
    /// `data` holds the elements of the view until the deleter runs.
    pub unsafe fn borrowing(dtype: Dtype, data: *mut u8, sizes: &[i64], strides: &[i64], loan: Loan) -> Result<Tensor> {
        let layout = Layout::EMPTY.resized(0, sizes, strides)?;
        // An axis of at most one element never steps, so its stride does not matter, and was computed above.
        let steps_back = |&(axis, &stride): &(usize, &i64)| stride < 0 && layout.sizes()[axis] > 1;
        if let Some((axis, stride)) = strides.iter().take(layout.rank()).enumerate().find(steps_back) {
            refuse!(Argument, "strides[{axis}] is {stride}, but borrowed memory cannot have a negative stride");
        }
        byte_size(dtype, layout.count())?;
        // SAFETY: the layout's end is the last element of the view, which the caller vouches for.
        let storage = unsafe { Storage::borrowing(dtype, data, layout.end(), loan)? };
        Ok(Self::of(dtype, Some(storage), layout))
    }

    /// Another handle on this one's storage.
    #[inline]
    pub fn alias(&self, layout: Layout) -> Result<Tensor> {
        byte_size(self.dtype, layout.count())?;
        check_reach("src", self.storage(), &layout)?;
        Ok(Self::of(self.dtype, self.storage().cloned(), layout))
    }

    #[inline]
    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    #[inline]
    pub fn layout(&self) -> &Layout {
        // SAFETY: whoever changes the handle has ended the life of this reference.
        unsafe { &*self.layout.get() }
    }

    #[inline]
    pub fn sizes(&self) -> &[usize] {
        self.layout().sizes()
    }

    #[inline]
    pub fn storage(&self) -> Option<&Arc<Storage>> {
        // SAFETY: whoever changes the handle has ended the life of this reference.
        unsafe { &*self.storage.get() }.as_ref()
    }

    /// The elements, unless the storage has shrunk from under them. `name` is the argument's, for the message.
    #[inline]
    pub fn view(&self, name: &str) -> Result<View<'_>> {
        check_reach(name, self.storage(), self.layout())?;
        // SAFETY: the layout is within the storage. Only `unsafe` code writes or moves that, and has it alone.
        Ok(unsafe { self.view_at(self.base()) })
    }

    /// The address of the storage.
    #[inline]
    fn base(&self) -> *mut u8 {
        self.storage().map_or(std::ptr::null_mut(), |storage| storage.data())
    }

    /// The view, were the storage at `base`.
    ///
    /// # Safety
    /// The elements there are as [`View`] describes them, or the result serves only to compare addresses.
    #[inline]
    unsafe fn view_at(&self, base: *mut u8) -> View<'_> {
        let layout = self.layout();
        // With no elements, the offset may lie anywhere.
        let offset = if layout.count() == 0 { 0 } else { layout.offset() };
        let data = base.wrapping_add(offset * self.dtype.size());
        let count = layout.is_contiguous().then_some(layout.count());
        // SAFETY: the caller vouches for the elements, and the layout for their count.
        unsafe { View::from_raw_parts(data, self.dtype, layout.sizes(), layout.strides()).knowing(count) }
    }

    /// A contiguous copy on a new storage.
    pub fn duplicate(&self, execution: Execution) -> Result<Tensor> {
        self.copied(execution, Layout::contiguous(0, self.sizes())?)
    }

    /// A copy on a new storage. `layout` has these sizes and no gaps, and repeats only along axes that these repeat on.
    fn copied(&self, execution: Execution, layout: Layout) -> Result<Tensor> {
        let distinct = |(&size, &stride): (&usize, &usize)| if stride == 0 { size.min(1) } else { size };
        let sizes: PerAxis = layout.sizes().iter().zip(layout.strides()).map(distinct).collect();
        let from = self.view("src")?.part(&[0; MAX_AXES][..sizes.len()], &sizes);
        // SAFETY: `to` covers the memory, so the copy initialises all of it.
        let memory = unsafe { Allocation::uninitialized(byte_size(self.dtype, layout.span())?)? };
        // SAFETY: the memory is new, and has an element for each index.
        let to = unsafe { ViewMut::from_raw_parts(memory.data(), self.dtype, &sizes, layout.strides()) };
        copy_in_parallel(execution, to, from);
        Ok(Tensor::of(self.dtype, Some(Storage::owning(self.dtype, memory)), layout))
    }

    #[inline]
    fn is_read_only(&self) -> bool {
        self.storage().is_some_and(|storage| storage.is_read_only())
    }

    fn check_writable(&self, name: &str) -> Result<()> {
        self.storage().map_or(Ok(()), |storage| storage.check_writable(name))
    }

    /// Whether both view the same storage in the same way.
    pub fn is_set_to(&self, other: &Tensor) -> bool {
        let (own, others) = (self.layout(), other.layout());
        self.shares_storage_with(other)
            && (own.offset(), own.sizes(), own.strides()) == (others.offset(), others.sizes(), others.strides())
    }

    fn shares_storage_with(&self, other: &Tensor) -> bool {
        self.storage().zip(other.storage()).is_some_and(|(own, others)| Arc::ptr_eq(own, others))
    }

    /// Refuses a tensor or a storage, called `name`, of another dtype.
    pub fn check_dtype(&self, name: &str, dtype: Dtype) -> Result<()> {
        if dtype != self.dtype {
            refuse!(Dtype, "{name} is {dtype}, but must be {} like the tensor that is to view it", self.dtype);
        }
        Ok(())
    }

    /// Takes on the view of `other`, which has the same dtype.
    ///
    /// # Safety
    /// The caller has this handle alone.
    pub unsafe fn assume(&self, other: Tensor) {
        assert_eq!(self.dtype, other.dtype);
        // SAFETY: the caller has the handle alone. The old storage, whose deleter may call us, goes last.
        unsafe {
            *self.layout.get() = other.layout.into_inner();
            drop(self.storage.get().replace(other.storage.into_inner()));
        }
    }

    /// Views `storage` by `layout`. A storage that is too small grows, and a missing one is made.
    ///
    /// # Safety
    /// The caller has this handle alone, and the storage too if it must grow.
    pub unsafe fn set_storage(&self, storage: Option<Arc<Storage>>, layout: Layout) -> Result<()> {
        byte_size(self.dtype, layout.count())?;
        let storage = match storage {
            None if layout.rank() == 0 => None,
            None => Some(Storage::zeroed(self.dtype, layout.end())?),
            Some(storage) => {
                self.check_dtype("storage", storage.dtype())?;
                if layout.end() > storage.size() {
                    // SAFETY: the caller has the storage alone.
                    unsafe { storage.resize(layout.end())? };
                }
                Some(storage)
            }
        };
        // SAFETY: the caller has the handle alone.
        unsafe { self.assume(Self::of(self.dtype, storage, layout)) };
        Ok(())
    }
}

#[inline]
fn check_reach(name: &str, storage: Option<&Arc<Storage>>, layout: &Layout) -> Result<()> {
    let size = storage.map_or(0, |storage| storage.size());
    if layout.end() > size {
        refuse!(Range, "{name} needs {} elements of its storage, which has shrunk to {size}", layout.end());
    }
    Ok(())
}
