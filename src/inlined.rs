//! Closures for kernels.

/// A closure that is sure to be compiled into its caller, and so with the caller's instruction set.
macro_rules! inlined {
    ($($closure:tt)+) => { #[inline(always)] $($closure)+ };
}

/// The same, for a closure that is not an argument of a call: only there may a closure have an attribute.
/// Do not pass it on as an `FnOnce`: the compiler then wraps it in a function that it may leave out of line.
macro_rules! named_inlined {
    ($($closure:tt)+) => { std::convert::identity(inlined!($($closure)+)) };
}
