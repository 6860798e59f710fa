//! One allocation, aligned to a cache line.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use crate::error::{Result, fault};
use crate::sys::{Mapping, advise_huge_pages};

pub const ALIGNMENT: usize = 64;

/// From this size on, an allocation is worth backing with huge pages.
const HUGE_PAGE: usize = 2 << 20;

/// Owned bytes. They are aligned by hand, since the allocator would write every page of aligned zeroed memory.
pub struct Allocation {
    owner: Owner,
    data: NonNull<u8>,
    bytes: usize,
}

enum Owner {
    Heap(NonNull<u8>, Layout),
    System(Mapping),
}

// SAFETY: an allocation is plain memory that it alone frees, on any thread.
unsafe impl Send for Allocation {}
// SAFETY: a shared allocation only hands out its address.
unsafe impl Sync for Allocation {}

impl Allocation {
    /// Zeroed bytes. Many of them come straight from the system, which touches no page until it is used.
    pub fn zeroed(bytes: usize) -> Result<Allocation> {
        if bytes >= HUGE_PAGE {
            return Self::aligned(bytes, HUGE_PAGE, |layout| Mapping::new(layout.size()).map(Owner::System));
        }
        Self::aligned(bytes, ALIGNMENT, |layout| {
            // SAFETY: the size holds the spare for alignment, so it is not 0.
            NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).map(|base| Owner::Heap(base, layout))
        })
    }

    /// # Safety
    /// The caller writes every byte before it is read, and so before a storage that owns it is shared.
    pub unsafe fn uninitialized(bytes: usize) -> Result<Allocation> {
        Self::aligned(bytes, ALIGNMENT, |layout| {
            // SAFETY: the size holds the spare for alignment, so it is not 0.
            NonNull::new(unsafe { alloc::alloc(layout) }).map(|base| Owner::Heap(base, layout))
        })
    }

    fn aligned(bytes: usize, alignment: usize, reserve: fn(Layout) -> Option<Owner>) -> Result<Allocation> {
        let owner = Layout::array::<u8>(bytes.saturating_add(alignment - 1)).ok().and_then(reserve);
        let owner = owner.ok_or_else(|| fault!(Memory, "cannot allocate {bytes} bytes"))?;
        let base = match &owner {
            Owner::Heap(base, _) => *base,
            Owner::System(mapping) => mapping.base(),
        };
        // SAFETY: the step is under `alignment`, which was reserved beyond `bytes`.
        let data = unsafe { base.add(base.addr().get().wrapping_neg() % alignment) };
        if bytes >= HUGE_PAGE {
            let skipped = data.addr().get().wrapping_neg() % HUGE_PAGE;
            advise_huge_pages(data.as_ptr().wrapping_add(skipped), (bytes - skipped) / HUGE_PAGE * HUGE_PAGE);
        }
        Ok(Allocation { owner, data, bytes })
    }

    #[inline]
    pub fn data(&self) -> *mut u8 {
        self.data.as_ptr()
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Owner::Heap(base, layout) = self.owner {
            // SAFETY: `base` was allocated with this layout, and its only owner is going.
            unsafe { alloc::dealloc(base.as_ptr(), layout) }
        }
    }
}
