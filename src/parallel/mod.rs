//! The thread pool, and when work is worth splitting.
