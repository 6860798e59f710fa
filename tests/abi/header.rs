//! The committed header is the generated one, is documented, and compiles.

use std::collections::BTreeSet;

use ndpool::element::Dtype;
use ndpool::error::Status;
use ndpool::ffi::constants::*;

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

#[test]
fn constants_are_the_numbers_that_the_library_uses() {
    let header = header();
    let defines = |name: String, number: i32| header.contains(&format!("#define NDPOOL_{name} {number}\n"));
    for dtype in Dtype::ALL {
        assert!(defines(dtype.to_string().to_uppercase(), dtype as i32), "{dtype}");
    }
    let statuses = [
        (NDPOOL_OK, Status::Ok),
        (NDPOOL_ERROR_NULL, Status::Null),
        (NDPOOL_ERROR_ARGUMENT, Status::Argument),
        (NDPOOL_ERROR_DTYPE, Status::Dtype),
        (NDPOOL_ERROR_SHAPE, Status::Shape),
        (NDPOOL_ERROR_RANGE, Status::Range),
        (NDPOOL_ERROR_OVERFLOW, Status::Overflow),
        (NDPOOL_ERROR_OVERLAP, Status::Overlap),
        (NDPOOL_ERROR_READ_ONLY, Status::ReadOnly),
        (NDPOOL_ERROR_MEMORY, Status::Memory),
        (NDPOOL_ERROR_DEVICE, Status::Device),
        (NDPOOL_ERROR_INTERNAL, Status::Internal),
        (NDPOOL_ERROR_FIXED_STORAGE, Status::FixedStorage),
    ];
    for (constant, status) in statuses {
        assert_eq!(constant, status as i32, "{status:?}");
        assert_ne!(Status::describe(constant), Status::describe(-1), "{status:?}");
    }
    assert_eq!(NDPOOL_MAX_AXES as usize, ndpool::layout::MAX_AXES);
    assert_eq!(NDPOOL_TENSOR_REFCOUNTED, ndpool::tensor::REFCOUNTED);
}
