//! Counted memory.

mod allocation;
mod scratch;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use allocation::{ALIGNMENT, Allocation};
pub use scratch::Scratch;

use crate::element::Dtype;
use crate::error::{Result, fault, refuse};
use crate::layout::LIMIT;

/// The elements that tensors view.
///
/// Many threads may read one at once. The methods that change its size are `unsafe`, and need it alone.
pub struct Storage {
    data: Cell<*mut u8>,
    size: Cell<usize>,
    dtype: Dtype,
    read_only: bool,
    /// Holds `data`, unless that is borrowed.
    allocation: Cell<Option<Allocation>>,
    /// The elements that fit at `data`.
    capacity: Cell<usize>,
    loan: Option<Loan>,
    pins: AtomicUsize,
}

// SAFETY: the cells change only in `unsafe` methods that need the storage alone, and a lender agrees to a deleter
// that runs on any thread.
unsafe impl Send for Storage {}
// SAFETY: as above.
unsafe impl Sync for Storage {}

/// How borrowed memory is given back.
pub struct Loan {
    pub deleter: Option<unsafe extern "C" fn(*mut c_void)>,
    pub context: *mut c_void,
    pub read_only: bool,
}

/// The bytes in `count` elements.
pub fn byte_size(dtype: Dtype, count: usize) -> Result<usize> {
    let bytes = count.checked_mul(dtype.size()).filter(|&bytes| bytes <= LIMIT);
    bytes.ok_or_else(|| fault!(Overflow, "the bytes of {count} {dtype} elements do not fit int64"))
}

impl Storage {
    pub fn zeroed(dtype: Dtype, size: usize) -> Result<Arc<Storage>> {
        Ok(Self::owning(dtype, Allocation::zeroed(byte_size(dtype, size)?)?))
    }

    pub fn owning(dtype: Dtype, allocation: Allocation) -> Arc<Storage> {
        Self::over(dtype, allocation.data(), allocation.bytes() / dtype.size(), Some(allocation), None)
    }

    /// A refusal does not run the deleter.
    ///
    /// # Safety
    /// `data` holds `size` elements until the deleter runs.
    pub unsafe fn borrowing(dtype: Dtype, data: *mut u8, size: usize, loan: Loan) -> Result<Arc<Storage>> {
        let bytes = byte_size(dtype, size)?;
        if data.is_null() && size > 0 {
            refuse!(Null, "data is NULL, but must hold {size} elements");
        }
        if !data.addr().is_multiple_of(dtype.alignment()) {
            refuse!(Argument, "data at {data:p} is not aligned to the {} bytes that {dtype} needs", dtype.alignment());
        }
        if data.addr().checked_add(bytes).is_none() {
            refuse!(Overflow, "{bytes} bytes of data at {data:p} run past the last address");
        }
        let data = if data.is_null() { std::ptr::without_provenance_mut(ALIGNMENT) } else { data };
        Ok(Self::over(dtype, data, size, None, Some(loan)))
    }

    fn over(
        dtype: Dtype,
        data: *mut u8,
        size: usize,
        allocation: Option<Allocation>,
        loan: Option<Loan>,
    ) -> Arc<Storage> {
        Arc::new(Storage {
            data: data.into(),
            size: size.into(),
            dtype,
            read_only: loan.as_ref().is_some_and(|loan| loan.read_only),
            allocation: allocation.into(),
            capacity: size.into(),
            loan,
            pins: AtomicUsize::new(0),
        })
    }

    #[inline]
    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    /// Never null, even with no elements.
    #[inline]
    pub fn data(&self) -> *mut u8 {
        self.data.get()
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.size.get()
    }

    #[inline]
    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    pub fn is_borrowed(&self) -> bool {
        self.loan.is_some()
    }

    /// `name` is the argument's, for the message.
    pub fn check_writable(&self, name: &str) -> Result<()> {
        if self.read_only {
            refuse!(ReadOnly, "{name} is read-only memory, so it cannot be written");
        }
        Ok(())
    }

    /// The address of the element at a caller's index.
    pub fn element(&self, index: i64) -> Result<*mut u8> {
        match usize::try_from(index) {
            Ok(index) if index < self.size() => Ok(self.data().wrapping_add(index * self.dtype.size())),
            _ => refuse!(Range, "index {index} is outside a storage of {} elements", self.size()),
        }
    }

    /// Why the memory may not move, if it may not.
    fn fixed_because(&self) -> Option<&'static str> {
        let exported = || (self.pins.load(Ordering::Acquire) > 0).then_some("exported");
        self.loan.as_ref().map(|_| "borrowed").or_else(exported)
    }

    /// An allocation for `capacity` elements that starts with our first `kept`.
    fn moved_to(&self, capacity: usize, kept: usize) -> Result<Allocation> {
        let allocation = Allocation::zeroed(byte_size(self.dtype, capacity)?)?;
        // SAFETY: callers keep no more than both hold, and the allocation is new.
        unsafe { allocation.data().copy_from_nonoverlapping(self.data(), kept * self.dtype.size()) };
        Ok(allocation)
    }

    /// Does all that can fail in growing to `size`, which is more than now, and changes nothing that a view can see.
    ///
    /// # Safety
    /// No other thread uses this storage until the result is applied or dropped.
    pub unsafe fn prepare_growth(&self, size: usize) -> Result<Growth> {
        let old_size = self.size();
        if let Some(reason) = self.fixed_because() {
            refuse!(FixedStorage, "the storage is {reason}, so it cannot grow from {old_size} to {size} elements");
        }
        if size <= self.capacity.get() {
            let width = self.dtype.size();
            // SAFETY: these elements are within the capacity and past every view.
            unsafe { self.data().add(old_size * width).write_bytes(0, (size - old_size) * width) };
            return Ok(Growth { size, data: self.data(), allocation: None });
        }
        // Spare room keeps growth by small steps linear in time.
        let roomy = self.moved_to(size.max(old_size + old_size / 2), old_size);
        let allocation = roomy.or_else(|_| self.moved_to(size, old_size))?;
        Ok(Growth { size, data: allocation.data(), allocation: Some(allocation) })
    }

    /// # Safety
    /// `growth` is this storage's latest, and nothing holds a pointer into the storage.
    pub unsafe fn grow(&self, growth: Growth) {
        self.size.set(growth.size);
        if let Some(allocation) = growth.allocation {
            self.replace_allocation(allocation);
        }
    }

    fn replace_allocation(&self, allocation: Allocation) {
        self.data.set(allocation.data());
        self.capacity.set(allocation.bytes() / self.dtype.size());
        self.allocation.set(Some(allocation));
    }

    /// Keeps the values that both sizes hold, and zeroes any more.
    ///
    /// # Safety
    /// No other thread uses this storage, and nothing holds a pointer into it.
    pub unsafe fn resize(&self, size: usize) -> Result<()> {
        if size > self.size() {
            // SAFETY: the caller has the storage alone.
            unsafe { self.grow(self.prepare_growth(size)?) };
            return Ok(());
        }
        self.size.set(size);
        // Giving memory back is optional, so a failure to move is none of the caller's.
        if size < self.capacity.get() / 2
            && self.fixed_because().is_none()
            && let Ok(allocation) = self.moved_to(size, size)
        {
            self.replace_allocation(allocation);
        }
        Ok(())
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Some(Loan { deleter: Some(deleter), context, .. }) = self.loan {
            // SAFETY: the lender asked for this one call, once nothing uses the memory.
            unsafe { deleter(context) }
        }
    }
}

/// A storage's memory as it will be once it has grown.
pub struct Growth {
    size: usize,
    data: *mut u8,
    allocation: Option<Allocation>,
}

impl Growth {
    pub fn data(&self) -> *mut u8 {
        self.data
    }
}

/// Keeps a storage alive, and its memory where it is.
pub struct Pin(Arc<Storage>);

impl Pin {
    pub fn new(storage: Arc<Storage>) -> Pin {
        storage.pins.fetch_add(1, Ordering::Relaxed);
        Pin(storage)
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        self.0.pins.fetch_sub(1, Ordering::Release);
    }
}
