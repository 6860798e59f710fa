//! Another Rust library, which brings its own copy of Rust's runtime into the program.

/// Unwinds through its own frames, and returns `value` from the panic.
#[unsafe(no_mangle)]
pub extern "C" fn neighbour_echo(value: i32) -> i32 {
    let panic = std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(value))).unwrap_err();
    *panic.downcast().unwrap()
}
