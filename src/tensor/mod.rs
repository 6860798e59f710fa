//! Views of storage.
