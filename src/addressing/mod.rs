//! Which taps of a window are real, and where they lie.

#[expect(unsafe_code, reason = "it copies between the caller's raw buffers")]
pub mod patch;
pub mod pointers;
pub mod tile;
pub mod window;
