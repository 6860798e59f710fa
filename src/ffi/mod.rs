//! The C interface: arguments in, a status out.
//!
//! Everything public here goes into the header under its own name, with its comment.
//!
//! Every export and helper is `unsafe` for one reason, given here once: each pointer is NULL or what the header says
//! that it is, and a handle that a call changes is in use on no other thread. Whatever else a caller sends is checked.

#![allow(non_camel_case_types, reason = "the names are C's")]
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc, reason = "the one contract is stated above")]
#![allow(clippy::too_many_arguments, reason = "the published interfaces fix the arguments")]

pub mod constants;
pub mod state;

pub mod storage;

pub mod tensor_new;

pub mod tensor_query;

pub mod tensor_resize;

pub mod tensor_views;

pub mod tensor_values;

pub mod dlpack;

pub mod npy;

pub mod flat;

pub mod flags;

pub mod pool;

pub mod addressing;

pub mod math;

pub mod reduce;

pub mod filter;

pub mod expr;

pub mod device;

mod arguments;
mod boundary;
mod last_error;
mod settings;
#[cfg(test)]
pub(crate) mod test_calls;
#[cfg(test)]
mod tests;

pub use boundary::ndpool_state;
pub use constants::{ndpool_dtype, ndpool_status};

pub use crate::storage::Storage as ndpool_storage;
pub use crate::tensor::Tensor as ndpool_tensor;
