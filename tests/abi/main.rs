//! The built library as C sees it: its header, its symbols, and the C tests.

mod baseline;
mod c_tests;
mod exports;
mod header;
#[path = "../support/isa.rs"]
mod isa;
mod signatures;
mod symbols;
mod tools;

/// `make test` shows this line, so that nobody takes a set that did not run for one that passed.
#[test]
fn instruction_sets() {
    let (run, missing) = isa::present_and_missing();
    println!("\ninstruction sets tested: {}; not on this processor: {}", run.join(", "), missing.join(", "));
    assert!(run.contains(&isa::in_use()));
}
