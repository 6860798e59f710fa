//! Lazy expressions.
