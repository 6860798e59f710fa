//! Divides an output and scratch among threads.

use crate::layout::PerAxis;
use crate::parallel;
use crate::storage::ALIGNMENT;
use crate::tensor::ViewMut;

/// Calls `body(task, part, scratch)` for each of the `tasks`, with an equal share of `scratch` for each of the `workers`.
///
/// # Safety
/// `place` gives the first indices and the sizes of a task's part of `out`. No two parts overlap.
pub unsafe fn for_each_part(
    mut out: ViewMut,
    (workers, tasks): (usize, usize),
    scratch: &mut [u8],
    place: &(dyn Fn(usize) -> [PerAxis; 2] + Sync),
    body: &(dyn Fn(usize, ViewMut, &mut [u8]) + Sync),
) {
    struct Addresses([*mut u8; 2]);
    // SAFETY: the tasks below use the addresses for disjoint memory.
    unsafe impl Sync for Addresses {}

    let (addresses, share) = (&Addresses([out.as_mut_ptr(), scratch.as_mut_ptr()]), scratch.len() / workers);
    let (whole, share) = (out.as_view(), share - share % ALIGNMENT);
    parallel::run(workers, tasks, &|worker, task| {
        let ([first, sizes], [output, scratch]) = (place(task), addresses.0);
        let part = whole.part(&first, &sizes);
        // SAFETY: the part is within `out` and is this task's alone, and no two tasks at once have the same worker.
        unsafe {
            let part =
                ViewMut::from_raw_parts(output.with_addr(part.as_ptr().addr()), part.dtype(), &sizes, part.strides());
            body(task, part, std::slice::from_raw_parts_mut(scratch.add(worker * share), share));
        }
    });
}
