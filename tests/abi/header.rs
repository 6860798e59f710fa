//! The committed header is the generated one, is documented, and compiles.

use std::collections::BTreeSet;

use crate::tools::{c_compiler, in_project, read, run};

pub fn header() -> String {
    read(in_project("include/ndpool.h"))
}

/// The function that a line of the header declares.
pub fn declared(line: &str) -> Option<&str> {
    let is_function = line.ends_with(");") && !line.starts_with("//") && !line.starts_with("typedef");
    is_function.then(|| line.split('(').next()?.rsplit([' ', '*']).next())?
}

pub fn declared_functions() -> BTreeSet<String> {
    header().lines().filter_map(declared).map(String::from).collect()
}

#[test]
fn has_not_drifted() {
    assert!(header() == read(concat!(env!("OUT_DIR"), "/ndpool.h")), "include/ndpool.h is stale: run `make header`");
}

#[test]
fn each_function_has_a_comment() {
    let header = header();
    let after_no_comment = header.lines().zip(header.lines().skip(1)).filter(|(above, _)| !above.starts_with("//"));
    let bare: Vec<_> = after_no_comment.filter_map(|(_, line)| declared(line)).collect();
    assert!(bare.is_empty(), "{bare:?}");
}

#[test]
fn compiles_cleanly_as_c99() {
    run(c_compiler().args(["-std=c99", "-pedantic", "-fsyntax-only", "-xc"]).arg(in_project("include/ndpool.h")));
}

#[test]
#[ignore = "needs a C++ compiler: `make test-all` runs it"]
fn compiles_cleanly_as_cpp17() {
    run(c_compiler().args(["-std=c++17", "-pedantic", "-fsyntax-only", "-xc++"]).arg(in_project("include/ndpool.h")));
}
