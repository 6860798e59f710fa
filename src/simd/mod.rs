//! The vector trait, its instruction sets and the choice among them.
