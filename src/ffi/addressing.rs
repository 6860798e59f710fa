//! Pointer arrays and patches for a caller's own kernels.
