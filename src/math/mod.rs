//! The elementwise functions.
