//! Buffers that end, or begin, at a page that may not be touched: a kernel that strays from one crashes the test.

use std::ptr::null_mut;

/// A multiple of every page size in use.
const PAGE: usize = 1 << 16;

pub struct Fenced {
    mapping: *mut u8,
    mapped: usize,
    start: usize,
    length: usize,
}

impl Fenced {
    pub fn new(length: usize, fence_in_front: bool) -> Fenced {
        let room = length.next_multiple_of(PAGE);
        let (mapped, flags) = (room + 2 * PAGE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new mapping, of which all but the first and last page is then opened.
        let mapping = unsafe {
            let mapping = libc::mmap(null_mut(), mapped, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(mapping, libc::MAP_FAILED);
            assert_eq!(libc::mprotect(mapping.byte_add(PAGE), room, libc::PROT_READ | libc::PROT_WRITE), 0);
            mapping.cast()
        };
        Fenced { mapping, mapped, start: if fence_in_front { PAGE } else { PAGE + room - length }, length }
    }

    pub fn start(&self) -> *mut u8 {
        self.mapping.wrapping_add(self.start)
    }

    pub fn to_vec(&self) -> Vec<u8> {
        // SAFETY: these bytes are mapped, and no call that writes them is running.
        unsafe { std::slice::from_raw_parts(self.start(), self.length) }.to_vec()
    }

    pub fn fill(&self, byte: u8) {
        // SAFETY: these bytes are mapped, and nothing holds a reference to them.
        unsafe { self.start().write_bytes(byte, self.length) }
    }
}

impl Drop for Fenced {
    fn drop(&mut self) {
        // SAFETY: the mapping that `new` made.
        unsafe { libc::munmap(self.mapping.cast(), self.mapped) };
    }
}
