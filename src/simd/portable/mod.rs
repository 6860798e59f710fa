//! Plain arrays of 16 bytes, which the compiler vectorises where it can. The other sets are tested against these.
//!
//! What takes many instructions a lane is a call, since every kernel would otherwise hold copies of it.

mod conversions;
mod floats;
mod lanes;

#[derive(Clone, Copy)]
pub struct Portable;
