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
mod overlap;
mod support;
mod unpool;

use std::env;
use std::process::Command;

use ndpool::simd::Isa;

/// The instruction set is chosen once in a process, so each of the others needs a run of its own.
#[test]
fn the_other_instruction_sets_pass_too() {
    if env::var_os("NDPOOL_ISA").is_some() {
        return;
    }
    for isa in Isa::available().filter(|&isa| isa != Isa::detect()) {
        let run = Command::new(env::current_exe().unwrap()).env("NDPOOL_ISA", isa.name()).output().unwrap();
        assert!(
            run.status.success(),
            "with NDPOOL_ISA={}: {}\n{}",
            isa.name(),
            run.status,
            String::from_utf8_lossy(&run.stdout)
        );
    }
    println!("not on this processor: {:?}", Isa::missing().collect::<Vec<_>>());
}
