//! The status and the message of the last call that failed.
//!
//! Threads that wrongly share a state may garble its message, but cannot corrupt memory: a buffer that has been lent is
//! freed only with its state, and always ends in a NUL. There is no lock, which a forked child could inherit.

#[cfg(test)]
mod tests;

use std::ffi::c_char;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU8};

use crate::error::Status;

/// Nearly every message fits the first buffer.
const LEAST_BYTES: usize = 256;

pub(super) struct LastError {
    status: AtomicI32,
    /// Null before the first failure.
    buffer: AtomicPtr<Buffer>,
}

struct Buffer {
    bytes: Box<[AtomicU8]>,
    /// The buffer that this one replaced, or null. Sizes double, so all the older ones together are smaller than this.
    older: *mut Buffer,
}

impl LastError {
    pub const fn new() -> Self {
        LastError { status: AtomicI32::new(Status::Ok as i32), buffer: AtomicPtr::new(null_mut()) }
    }

    pub fn status(&self) -> i32 {
        self.status.load(Relaxed)
    }

    pub fn message(&self) -> *const c_char {
        self.bytes().map_or(c"".as_ptr(), |bytes| bytes.as_ptr().cast())
    }

    pub fn set(&self, status: Status, message: &str) {
        let text = message.bytes().map(|byte| if byte == 0 { b' ' } else { byte }).chain([0]);
        self.room_for(message.len() + 1).iter().zip(text).for_each(|(place, byte)| place.store(byte, Relaxed));
        self.status.store(status as i32, Relaxed);
    }

    pub fn clear(&self) {
        self.status.store(Status::Ok as i32, Relaxed);
        if let Some(bytes) = self.bytes() {
            bytes[0].store(0, Relaxed);
        }
    }

    fn bytes(&self) -> Option<&[AtomicU8]> {
        // SAFETY: a buffer that has been published lives as long as `self`.
        unsafe { self.buffer.load(Acquire).as_ref() }.map(|buffer| &*buffer.bytes)
    }

    /// The newest buffer, once it has at least `length` bytes.
    fn room_for(&self, length: usize) -> &[AtomicU8] {
        loop {
            let older = self.buffer.load(Acquire);
            if let Some(bytes) = self.bytes().filter(|bytes| bytes.len() >= length) {
                return bytes;
            }
            let bytes = (0..length.next_power_of_two().max(LEAST_BYTES)).map(|_| AtomicU8::new(0)).collect();
            let newer = Box::into_raw(Box::new(Buffer { bytes, older }));
            if self.buffer.compare_exchange(older, newer, AcqRel, Acquire).is_err() {
                // SAFETY: another thread's buffer won, so nothing else has seen this box.
                drop(unsafe { Box::from_raw(newer) });
            }
        }
    }
}

impl Drop for LastError {
    fn drop(&mut self) {
        let mut next = *self.buffer.get_mut();
        while !next.is_null() {
            // SAFETY: each buffer is a box that is in the list once, and its owner is going.
            next = unsafe { Box::from_raw(next) }.older;
        }
    }
}
