//! One allocation, aligned to a cache line.

use std::alloc;
use std::ptr::NonNull;

use crate::error::{Result, fault};

pub const ALIGNMENT: usize = 64;

/// From this size on, a block is worth backing with huge pages.
const HUGE_PAGE: usize = 2 << 20;

/// Owned bytes. They are aligned by hand, since the allocator would write every page of aligned zeroed memory.
pub struct Block {
    base: NonNull<u8>,
    reserved: usize,
    mapped: bool,
    data: NonNull<u8>,
    bytes: usize,
}

// SAFETY: a block is plain memory that it alone frees, on any thread.
unsafe impl Send for Block {}
// SAFETY: a shared block only hands out its address.
unsafe impl Sync for Block {}

impl Block {
    /// Zeroed bytes. A large block comes straight from the system, which touches no page until it is used.
    pub fn zeroed(bytes: usize) -> Result<Block> {
        #[cfg(unix)]
        if bytes >= HUGE_PAGE {
            return Self::obtain(bytes, HUGE_PAGE, true, map);
        }
        // SAFETY: the size holds the spare for alignment, so it is not 0.
        Self::obtain(bytes, ALIGNMENT, false, |layout| unsafe { alloc::alloc_zeroed(layout) })
    }

    /// Bytes that the caller writes, all of them, before any is read.
    pub fn unwritten(bytes: usize) -> Result<Block> {
        // SAFETY: the size holds the spare for alignment, so it is not 0.
        Self::obtain(bytes, ALIGNMENT, false, |layout| unsafe { alloc::alloc(layout) })
    }

    fn obtain(bytes: usize, alignment: usize, mapped: bool, source: fn(alloc::Layout) -> *mut u8) -> Result<Block> {
        let reserved = bytes.saturating_add(alignment - 1);
        let base = alloc::Layout::array::<u8>(reserved).ok().and_then(|layout| NonNull::new(source(layout)));
        let base = base.ok_or_else(|| fault!(Memory, "cannot allocate {bytes} bytes"))?;
        // SAFETY: the step is under `alignment`, which was reserved beyond `bytes`.
        let data = unsafe { base.add(base.addr().get().wrapping_neg() % alignment) };
        #[cfg(target_os = "linux")]
        if bytes >= HUGE_PAGE {
            let skipped = data.addr().get().wrapping_neg() % HUGE_PAGE;
            let length = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: the range lies within the block, and this advice changes no contents.
            unsafe { libc::madvise(data.add(skipped).as_ptr().cast(), length, libc::MADV_HUGEPAGE) };
        }
        Ok(Block { base, reserved, mapped, data, bytes })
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

#[cfg(unix)]
fn map(layout: alloc::Layout) -> *mut u8 {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping, at an address that the system picks, disturbs nothing.
    let base = unsafe { libc::mmap(std::ptr::null_mut(), layout.size(), access, kind, -1, 0) };
    if base == libc::MAP_FAILED { std::ptr::null_mut() } else { base.cast() }
}

impl Drop for Block {
    fn drop(&mut self) {
        #[cfg(unix)]
        if self.mapped {
            // SAFETY: this is the whole mapping that `map` made, and its only owner is going.
            unsafe { libc::munmap(self.base.as_ptr().cast(), self.reserved) };
            return;
        }
        // SAFETY: `obtain` allocated `base` with this layout, and its only owner is going.
        unsafe { alloc::dealloc(self.base.as_ptr(), alloc::Layout::from_size_align_unchecked(self.reserved, 1)) }
    }
}
