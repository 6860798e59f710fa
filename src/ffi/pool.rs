//! General pooling.
