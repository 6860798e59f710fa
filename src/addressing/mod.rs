//! Which taps of a window are real, and where they lie.

pub mod patch;
pub mod pointers;
pub mod tile;
pub mod window;
