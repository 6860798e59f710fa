//! Working memory for kernels, kept by each thread between calls.

use std::cell::RefCell;
use std::slice;

use bytemuck::Pod;

use super::{ALIGNMENT, Allocation};
use crate::error::Result;

/// The allocations that a thread keeps, and so how deep scratch can nest with no new one.
const MOST_KEPT: usize = 6;
const LARGEST_KEPT: usize = 8 << 20;

/// Boxed, because a small call notices the time that it takes to move an allocation's fields in and out.
type Slot = Option<Box<Allocation>>;

thread_local! {
    static KEPT: RefCell<[Slot; MOST_KEPT]> = const { RefCell::new([const { None }; MOST_KEPT]) };
}

/// Memory aligned to 64 bytes. It is initialised, to zeros or to what an earlier user left.
pub struct Scratch {
    /// Absent only while the scratch is dropped.
    memory: Slot,
    /// As many as were asked for. The allocation may have more.
    bytes: usize,
}

impl Scratch {
    #[inline]
    pub fn take(bytes: usize) -> Result<Scratch> {
        let fitting = KEPT.try_with(|kept| {
            let mut kept = kept.borrow_mut();
            let slots = kept.iter_mut().filter(|slot| capacity(slot) >= Some(bytes));
            slots.min_by_key(|slot| capacity(slot)).and_then(Option::take)
        });
        match fitting {
            Ok(memory @ Some(_)) => Ok(Scratch { memory, bytes }),
            _ => Scratch::new(bytes),
        }
    }

    /// For one who keeps it: it is no larger than was asked.
    pub fn new(bytes: usize) -> Result<Scratch> {
        Ok(Scratch { memory: Some(Box::new(Allocation::zeroed(bytes)?)), bytes })
    }

    /// As many whole values as fit the bytes asked for.
    #[inline]
    pub fn slice<T: Pod>(&self) -> &[T] {
        // SAFETY: the memory is ours, aligned and initialised, and any bits are a `T`.
        unsafe { slice::from_raw_parts(self.as_ptr(), self.count::<T>()) }
    }

    /// As many whole values as fit the bytes asked for.
    #[inline]
    pub fn slice_mut<T: Pod>(&mut self) -> &mut [T] {
        // SAFETY: as in `slice`. A `T` has no padding, so the memory stays initialised for the next user.
        unsafe { slice::from_raw_parts_mut(self.as_ptr(), self.count::<T>()) }
    }

    #[inline]
    fn count<T>(&self) -> usize {
        const { assert!(align_of::<T>() <= ALIGNMENT && size_of::<T>() > 0) };
        self.bytes / size_of::<T>()
    }

    /// Valid for the bytes asked for, while `self` lives. Only initialised bytes may be written through it.
    #[inline]
    pub fn as_ptr<T>(&self) -> *mut T {
        self.memory.as_ref().map_or(std::ptr::null_mut(), |memory| memory.data().cast())
    }
}

#[inline]
fn capacity(slot: &Slot) -> Option<usize> {
    slot.as_deref().map(Allocation::bytes)
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if capacity(&self.memory) > Some(LARGEST_KEPT) {
            return;
        }
        // In a thread that is ending the cache may be gone, and the memory is simply freed.
        _ = KEPT.try_with(|kept| {
            let mut kept = kept.borrow_mut();
            if let Some(empty) = kept.iter_mut().find(|slot| slot.is_none()) {
                return *empty = self.memory.take();
            }
            let smallest = kept.iter_mut().min_by_key(|slot| capacity(slot));
            if let Some(slot) = smallest.filter(|slot| capacity(slot) < capacity(&self.memory)) {
                std::mem::swap(slot, &mut self.memory);
            }
        });
    }
}
