//! What the shared library holds.

use std::collections::BTreeSet;
use std::process::Command;

use crate::header::declared_functions;
use crate::tools::{run, shared_library};

fn symbols(options: &[&str]) -> BTreeSet<String> {
    let listing = run(Command::new("nm").args(["--defined-only", "--demangle"]).args(options).arg(shared_library()));
    listing.lines().filter_map(|line| line.splitn(3, ' ').nth(2)).map(String::from).collect()
}

#[test]
fn the_exports_are_exactly_the_headers_functions() {
    let (exported, declared) = (symbols(&["--dynamic"]), declared_functions());
    let in_one_only: Vec<_> = exported.symmetric_difference(&declared).collect();
    assert!(exported.contains("tensor_new") && in_one_only.is_empty(), "{in_one_only:?}");
}

/// An intrinsic with a symbol of its own was called from code that is not compiled for its instruction set.
#[test]
#[cfg_attr(debug_assertions, ignore = "only the release build is inlined")]
fn every_intrinsic_is_inlined() {
    let all = symbols(&[]);
    assert!(all.iter().any(|name| name.starts_with("ndpool::")), "the library has no local symbols to look at");
    // The standard library's own detection of features calls `_xgetbv`, once.
    let called: Vec<_> = all.iter().filter(|name| name.contains("core_arch") && !name.contains("_xgetbv")).collect();
    assert!(called.is_empty(), "a missing #[inline(always)] left calls to {called:#?}");
}

/// A loop in such a wrapper is compiled for the oldest processors, and is correct but slow.
#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
#[cfg_attr(debug_assertions, ignore = "only the release build is inlined")]
fn no_kernel_leaves_its_instruction_set_through_a_closure() {
    let options = ["--disassemble", "--demangle", "--no-show-raw-insn"];
    let listing = run(Command::new("objdump").args(options).arg(shared_library()));
    let is_kernel = |function: &&str| function.lines().next().is_some_and(|name| name.contains("with_avx"));
    let kernels: Vec<_> = listing.split("\n\n").filter(is_kernel).collect();
    let calls: Vec<_> =
        kernels.iter().flat_map(|code| code.lines()).filter(|line| line.contains("<core::ops::function::Fn")).collect();
    assert!(!kernels.is_empty() && calls.is_empty(), "{calls:#?}");
}
