//! Memory straight from the system.

use std::ptr::NonNull;

/// Zeroed bytes, of which no page is touched until it is used. They go back to the system when this is dropped.
pub struct Mapping {
    base: NonNull<u8>,
    bytes: usize,
}

impl Mapping {
    pub fn base(&self) -> NonNull<u8> {
        self.base
    }
}

#[cfg(unix)]
impl Mapping {
    pub fn new(bytes: usize) -> Option<Mapping> {
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping, at an address that the system picks, disturbs nothing.
        let base = unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, kind, -1, 0) };
        NonNull::new(base.cast()).filter(|_| base != libc::MAP_FAILED).map(|base| Mapping { base, bytes })
    }
}

#[cfg(unix)]
impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping that `new` made, and its only owner is going.
        unsafe { libc::munmap(self.base.as_ptr().cast(), self.bytes) };
    }
}

/// The heap of Windows passes large requests on to the system.
#[cfg(not(unix))]
impl Mapping {
    pub fn new(bytes: usize) -> Option<Mapping> {
        let layout = std::alloc::Layout::array::<u8>(bytes).ok().filter(|_| bytes > 0)?;
        // SAFETY: the size is not 0.
        NonNull::new(unsafe { std::alloc::alloc_zeroed(layout) }).map(|base| Mapping { base, bytes })
    }
}

#[cfg(not(unix))]
impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: `new` allocated `base` with this layout, and its only owner is going.
        unsafe { std::alloc::dealloc(self.base.as_ptr(), std::alloc::Layout::from_size_align_unchecked(self.bytes, 1)) }
    }
}

/// Asks Linux to back these pages with huge ones. Other systems have no such advice.
pub fn advise_huge_pages(start: *mut u8, bytes: usize) {
    // SAFETY: this advice changes no contents, and the system refuses a range that is not mapped.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::madvise(start.cast(), bytes, libc::MADV_HUGEPAGE)
    };
    #[cfg(not(target_os = "linux"))]
    let _ = (start, bytes);
}
