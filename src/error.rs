//! Faults, and the status that each kind has in C.
