//! What the tests are made of. Arrays are held in one order, `[batch][channel][pooled axes]`, and laid out as a case
//! asks only when the library is called.

pub mod case;
pub mod checks;
pub mod exports;
pub mod flat_exports;
pub mod generate;
pub mod memory;
pub mod reference;
pub mod signal;
pub mod stored;
pub mod value;
