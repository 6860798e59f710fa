//! Counted memory.
