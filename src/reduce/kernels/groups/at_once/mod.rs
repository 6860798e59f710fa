//! Short cuts for groups of one block, whose totals then stay in lanes. They leave rare values to the passes that they
//! stand for.

mod normalise;
mod search;
mod statistics;
