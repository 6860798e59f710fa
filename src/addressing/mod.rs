//! Which taps of a window are real, and where they lie.
