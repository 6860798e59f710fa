//! Tensors through the C interface: random sequences of calls, and what calls allocate.

mod memory;
mod model;
mod sequences;
