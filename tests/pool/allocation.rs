//! What a call allocates, from the heap or by mapping pages.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::{c_int, c_long, c_void};
use std::ptr::null_mut;
use std::thread;

use fastrand::Rng;
use ndpool::ffi::constants::NDPOOL_UINT8;
use ndpool::ffi::storage::{storage_new_with_size, storage_release};

use crate::support::case::{Case, for_random_cases};
use crate::support::exports::*;
use crate::support::generate::{self, Flavour, SMALL, one_of};
use crate::support::stored::{Arrangement, Stored};
use crate::support::value::{COMPLEXES, Dtype, INTEGERS, REALS};

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The library maps large allocations itself. This definition takes the C library's place in the test program, whose
/// `malloc` does not call it, so nothing is counted twice.
#[unsafe(no_mangle)]
unsafe extern "C" fn mmap(
    at: *mut c_void,
    bytes: usize,
    access: c_int,
    kind: c_int,
    file: c_int,
    offset: i64,
) -> c_long {
    // The tests' own fenced buffers start out with no access.
    ALLOCATED.set(ALLOCATED.get() + if access == libc::PROT_NONE { 0 } else { bytes });
    // SAFETY: the caller's promise, for the same system call.
    unsafe {
        libc::syscall(libc::SYS_mmap, at, bytes, c_long::from(access), c_long::from(kind), c_long::from(file), offset)
    }
}

pub fn bytes_allocated_by(work: impl FnOnce()) -> usize {
    let before = ALLOCATED.get();
    work();
    ALLOCATED.get() - before
}

/// The bytes that a forward and a backward pass allocate on this thread, the first time and the second.
fn first_and_second(case: &Case, rng: &mut Rng) -> [usize; 2] {
    let (state, x) = (State::new(1), case.input(rng));
    let [y, dx] =
        [case.output_sizes(), case.input_sizes()].map(|sizes| Stored::blank(case.dtype, &sizes, case.results, rng));
    let dtype = rng.choice(case.index_dtypes()).filter(|_| rng.bool());
    let indices = dtype.map(|&dtype| Stored::blank(dtype, &y.sizes, case.indices, rng));
    let indices = indices.as_ref().map_or(NULL, |indices| indices.handle);
    [(); 2].map(|()| {
        bytes_allocated_by(|| {
            state.forward(case.op, y.handle, indices, x.handle, &case.window).unwrap();
            state.backward(case.op, [dx.handle, y.handle, x.handle, indices], &case.window).unwrap();
        })
    })
}

#[test]
fn memory_is_counted_once_whether_it_is_mapped_or_not() {
    for bytes in [1 << 20, 32 << 20] {
        // SAFETY: NULL is a valid state, and the new storage is released once.
        let counted = bytes_allocated_by(|| unsafe {
            storage_release(storage_new_with_size(null_mut(), NDPOOL_UINT8, bytes as i64));
        });
        assert!((bytes..bytes + bytes / 2).contains(&counted), "{counted} bytes counted of {bytes}");
    }
}

#[test]
fn a_repeated_call_allocates_nothing() {
    let draw = |rng: &mut Rng| {
        let op = one_of(rng, &[Op::Max, Op::Max, Op::Avg, Op::Avg, Op::Lp(2.0)]);
        let dtype = generate::dtype(rng, if op == Op::Lp(2.0) { &[&REALS] } else { &[&REALS, &COMPLEXES] });
        generate::case(rng, op, dtype, SMALL)
    };
    for_random_cases(400, draw, |case, rng| assert_eq!(first_and_second(case, rng)[1], 0, "bytes allocated"));
}

#[test]
fn a_repeated_integer_average_allocates_nothing() {
    let draw = |rng: &mut Rng| {
        let dtype = one_of(rng, &INTEGERS);
        generate::case(rng, Op::Avg, dtype, SMALL)
    };
    for_random_cases(150, draw, |case, rng| {
        let (state, x) = (State::new(1), case.input(rng));
        let y = Stored::blank(case.output_dtype(), &case.output_sizes(), case.results, rng);
        let call = || bytes_allocated_by(|| case.forward(&state, y.handle, NULL, x.handle).unwrap());
        assert_eq!([call(), call()][1], 0, "bytes allocated");
    });
}

#[test]
fn scratch_is_a_small_part_of_a_large_input() {
    let window =
        Window { kernel: [5, 5, 0], stride: [1, 1, 0], pad_begin: [2, 2, 0], pad_end: [2, 2, 0], ..Window::default() };
    for (op, layout, results) in [
        (Op::Max, CHANNELS_LAST, Arrangement::Dense),
        (Op::Avg, CHANNELS_LAST, Arrangement::Cropped),
        (Op::Max, CHANNELS_FIRST, Arrangement::Dense),
        // A view of memory in the other layout is pooled where it lies.
        (Op::Avg, CHANNELS_FIRST, Arrangement::OtherLayout),
    ] {
        let image = Case::new(op, Dtype::F32, 16, &[100, 100], Window { layout, ..window });
        let case = Case { batch: 4, flavour: Flavour::Ramp, sources: results, results, indices: results, ..image };
        // A new thread has no scratch yet.
        let [first, _] =
            thread::scope(|scope| scope.spawn(|| first_and_second(&case, &mut Rng::with_seed(0))).join().unwrap());
        let input_bytes = 4 * case.input_sizes().count();
        assert!(first < input_bytes / 2, "{first} bytes allocated for an input of {input_bytes}: {case:?}");
    }
}
