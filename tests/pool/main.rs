//! Pooling through the exported C functions, held against a plain reference.
//!
//! `NDPOOL_TEST_SCALE` multiplies the number of random cases, and `NDPOOL_TEST_SEED` is the seed of the first.

mod allocation;
mod backward;
mod bad_input;
mod edge_values;
mod flat;
mod forward;
mod huge_windows;
mod integers;
#[path = "../support/isa.rs"]
mod isa;
mod overlap;
mod support;
mod unpool;

use std::env;
use std::process::Command;

/// The instruction set is chosen once in a process, so each of the others needs a run of its own.
#[test]
fn the_other_instruction_sets_pass_too() {
    if env::var_os("NDPOOL_ISA").is_some() {
        return;
    }
    let (present, missing) = isa::present_and_missing();
    for isa in present.into_iter().filter(|&isa| isa != isa::in_use()) {
        let run = Command::new(env::current_exe().unwrap()).env("NDPOOL_ISA", isa).output().unwrap();
        assert!(
            run.status.success(),
            "with NDPOOL_ISA={}: {}\n{}",
            isa,
            run.status,
            String::from_utf8_lossy(&run.stdout)
        );
    }
    println!("not on this processor: {missing:?}");
}
