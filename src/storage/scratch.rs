//! Working memory for kernels, kept by each thread between calls.

use std::cell::RefCell;

use super::Block;
use crate::error::Result;

/// The blocks that a thread keeps, and so how deep scratch can nest with no allocation.
const KEPT_BLOCKS: usize = 6;
const LARGEST_KEPT: usize = 8 << 20;

thread_local! {
    static KEPT: RefCell<[Option<Block>; KEPT_BLOCKS]> = const { RefCell::new([const { None }; KEPT_BLOCKS]) };
}

/// Memory aligned to 64 bytes. It is initialised, to zeros or to what an earlier user left.
pub struct Scratch(Option<Block>);

impl Scratch {
    pub fn take(bytes: usize) -> Result<Scratch> {
        let fitting = KEPT.try_with(|kept| {
            let mut kept = kept.borrow_mut();
            let slots = kept.iter_mut().filter(|slot| slot.as_ref().is_some_and(|block| block.bytes() >= bytes));
            slots.min_by_key(|slot| capacity(slot)).and_then(Option::take)
        });
        match fitting {
            Ok(Some(block)) => Ok(Scratch(Some(block))),
            _ => Ok(Scratch(Some(Block::zeroed(bytes)?))),
        }
    }

    /// Valid for the bytes asked for, while `self` lives.
    #[inline]
    pub fn as_ptr<T>(&self) -> *mut T {
        self.0.as_ref().map_or(std::ptr::null_mut(), |block| block.data().cast())
    }
}

fn capacity(slot: &Option<Block>) -> Option<usize> {
    slot.as_ref().map(Block::bytes)
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if capacity(&self.0) > Some(LARGEST_KEPT) {
            return;
        }
        // In a thread that is ending the cache may be gone, and the block is simply freed.
        _ = KEPT.try_with(|kept| {
            let mut kept = kept.borrow_mut();
            let smallest = kept.iter_mut().min_by_key(|slot| capacity(slot));
            if let Some(slot) = smallest.filter(|slot| capacity(slot) < capacity(&self.0)) {
                std::mem::swap(slot, &mut self.0);
            }
        });
    }
}
