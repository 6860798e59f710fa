//! The built library as C sees it: its header, its symbols, and the C tests.

mod baseline;
mod c_tests;
mod exports;
mod header;
mod signatures;
mod symbols;
mod tools;

use ndpool::simd::Isa;

/// `make test` shows this line, so that nobody takes a set that did not run for one that passed.
#[test]
fn instruction_sets() {
    let run: Vec<_> = Isa::available().map(Isa::name).collect();
    let missing: Vec<_> = Isa::missing().collect();
    println!("\ninstruction sets tested: {}; not on this processor: {}", run.join(", "), missing.join(", "));
    assert!(run.contains(&Isa::detect().name()));
}
