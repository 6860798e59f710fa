//! Sizes, strides, overlap and overflow as plain arithmetic.
