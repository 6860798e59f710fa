//! Each OpenCL device against the CPU. With none, these tests pass and `listed` says that they were skipped.

mod chains;
mod functions;
mod limits;
mod pooling;
mod reductions;

use crate::opencl::{Device, Limits, devices};

/// Runs `body` on a connection of its own to each device, whose limits `lower` may change.
pub(super) fn on_each(lower: impl Fn(Limits) -> Limits, body: impl Fn(&'static Device)) {
    for device in devices().unwrap() {
        body(Box::leak(Box::new(device.held_to(lower(*device.limits())))));
    }
}

/// `make test` shows this line, and `make test-all` fails if it names no device.
#[test]
fn listed() {
    let names: Vec<_> = devices().unwrap().iter().map(|device| device.name().to_string_lossy()).collect();
    assert!(names.iter().all(|name| !name.is_empty()));
    match names.is_empty() {
        true => println!("\nOpenCL devices skipped: no driver offers one"),
        false => println!("\nOpenCL devices tested: {}", names.join(", ")),
    }
}
