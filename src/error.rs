//! Faults, and the status that each kind has in C.

use std::any::Any;
use std::cell::Cell;
use std::collections::TryReserveError;
use std::ffi::CStr;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// What went wrong. The numbers are part of the C interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Status {
    Ok = 0,
    Null = 1,
    Argument = 2,
    Dtype = 3,
    Shape = 4,
    Range = 5,
    Overflow = 6,
    Overlap = 7,
    ReadOnly = 8,
    Memory = 9,
    Device = 10,
    Internal = 11,
    FixedStorage = 12,
    File = 13,
}

impl Status {
    const DESCRIPTIONS: [(Status, &'static CStr); 14] = [
        (Status::Ok, c"no error"),
        (Status::Null, c"a required pointer is NULL"),
        (Status::Argument, c"an argument is not valid"),
        (Status::Dtype, c"the dtype is wrong or not supported"),
        (Status::Shape, c"the sizes or strides do not fit"),
        (Status::Range, c"an axis, index or value is out of range"),
        (Status::Overflow, c"a size does not fit 64 bits"),
        (Status::Overlap, c"an output overlaps itself or another output"),
        (Status::ReadOnly, c"an output is read-only"),
        (Status::Memory, c"out of memory"),
        (Status::Device, c"the device failed or cannot do this"),
        (Status::Internal, c"a fault in ndpool itself"),
        (Status::FixedStorage, c"borrowed or exported memory cannot grow"),
        (Status::File, c"the system could not read or write a file"),
    ];

    /// A few words on the status that has the number `code`.
    pub fn describe(code: i32) -> &'static CStr {
        let known = Self::DESCRIPTIONS.iter().find(|(status, _)| *status as i32 == code);
        known.map_or(c"unknown status", |(_, description)| description)
    }
}

/// A refusal. It is one pointer wide, so that a `Result` travels in registers.
#[derive(Debug)]
pub struct Error(Box<(Status, String)>);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The message names the argument, what it got and what it needs. The C boundary adds the function.
    #[cold]
    #[inline(never)]
    pub fn new(status: Status, message: fmt::Arguments) -> Self {
        Error(Box::new((status, message.to_string())))
    }

    /// The same fault, put down to the argument called `name`.
    #[cold]
    pub fn about(self, name: &str) -> Self {
        Error::new(self.status(), format_args!("{name}: {self}"))
    }

    pub fn status(&self) -> Status {
        self.0.0
    }

    pub fn message(&self) -> &str {
        &self.0.1
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.message())
    }
}

impl std::error::Error for Error {}

impl From<TryReserveError> for Error {
    fn from(cause: TryReserveError) -> Self {
        Error::new(Status::Memory, format_args!("{cause}"))
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Error::new(Status::File, format_args!("{cause}"))
    }
}

impl From<smallvec::CollectionAllocErr> for Error {
    fn from(cause: smallvec::CollectionAllocErr) -> Self {
        Error::new(Status::Memory, format_args!("{cause}"))
    }
}

/// An [`Error`] of the named [`Status`], with a formatted message: `fault!(Range, "axis {axis} ...")`.
#[macro_export]
macro_rules! fault {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::Status::$kind, format_args!($($message)+))
    };
}

/// Returns a [`fault!`] from the enclosing function.
#[macro_export]
macro_rules! refuse {
    ($($fault:tt)+) => {
        return Err($crate::fault!($($fault)+))
    };
}

pub use {fault, refuse};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Not a `Once`: a fork could leave that locked for ever.
static HOOKED: AtomicBool = AtomicBool::new(false);

#[cold]
fn silence_caught_panics() {
    // A thread that is unwinding may not change the hook.
    if std::thread::panicking() || HOOKED.swap(true, Relaxed) {
        return;
    }
    // A Rust host may share this hook with us, and its own panics still go to its own.
    let host_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !CATCHING.get() {
            host_hook(info);
        }
    }));
}

/// Runs `body`, and turns a panic in it into an internal fault, with nothing printed.
#[inline(always)]
pub fn catch<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    if !HOOKED.load(Relaxed) {
        silence_caught_panics();
    }
    let outer = CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(body));
    CATCHING.set(outer);
    outcome.unwrap_or_else(|payload| Err(panicked(payload)))
}

#[cold]
fn panicked(payload: Box<dyn Any + Send>) -> Error {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    fault!(Internal, "{}", text.unwrap_or("a panic with no message"))
}
