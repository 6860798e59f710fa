//! Plain arrays of 16 bytes, which the compiler vectorises where it can. The other sets are tested against these.

mod conversions;
mod floats;
mod lanes;

#[derive(Clone, Copy)]
pub struct Portable;
