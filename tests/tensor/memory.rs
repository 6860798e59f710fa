//! What calls allocate, and which pages they touch.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

use ndpool::element::Dtype;
use ndpool::ffi::{tensor_new::*, tensor_values::*, tensor_views::*};
use ndpool::storage::{Scratch, Storage};

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the contracts are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the contracts are the same.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// The allocations on this thread in a second run of `body`.
fn allocations(mut body: impl FnMut()) -> usize {
    body();
    let before = ALLOCATIONS.get();
    body();
    ALLOCATIONS.get() - before
}

#[test]
fn a_view_costs_one_allocation_and_a_copy_none() {
    let state = null_mut();
    // SAFETY: the handles are live, and this thread's.
    unsafe {
        let [src, dst] = [Dtype::Float32, Dtype::Int16].map(|dtype| tensor_new_with_size2d(state, dtype as i32, 9, 9));
        assert_eq!(allocations(|| tensor_release(tensor_new_narrow(state, src, 1, 2, 3))), 1);
        assert_eq!(allocations(|| tensor_release(tensor_new_permute(state, src, 2, [1, 0].as_ptr()))), 1);
        assert_eq!(allocations(|| assert_eq!(tensor_transpose(state, src, src, 0, 1), 0)), 0);
        assert_eq!(allocations(|| assert_eq!(tensor_copy(state, dst, src) + tensor_copy(state, src, dst), 0)), 0);
        [src, dst].into_iter().for_each(|tensor| tensor_release(tensor));
    }
}

#[test]
fn nested_scratch_is_distinct_and_is_reused() {
    let nested = || {
        let [first, second, third] = [5000, 10, 5000].map(|bytes| Scratch::take(bytes).unwrap());
        let addresses = [first, second, third].each_ref().map(|scratch| scratch.as_ptr::<u8>().addr());
        assert!(addresses.iter().all(|address| address % 64 == 0) && addresses[0].abs_diff(addresses[2]) >= 5000);
    };
    assert_eq!(allocations(nested), 0);
    assert!(Scratch::take(usize::MAX).is_err());
}

#[test]
fn growing_by_small_steps_seldom_moves() {
    let grow = || {
        let storage = Storage::zeroed(Dtype::Int32, 0).unwrap();
        // SAFETY: nothing else has the storage.
        (1..100_000).for_each(|size| unsafe { storage.resize(size) }.unwrap());
    };
    assert!(allocations(grow) < 40);
}

#[test]
#[cfg(target_os = "linux")]
fn a_new_storage_touches_no_page() {
    const BYTES: usize = 16 << 20;
    // An allocator that has seen such a block freed would hand out the next one from its heap, and clear it.
    for _ in 0..3 {
        let storage = Storage::zeroed(Dtype::Uint8, BYTES).unwrap();
        let resident = || {
            let mut pages = vec![0_u8; BYTES / 4096];
            // SAFETY: the range is mapped, and `pages` has an entry for each of its pages.
            assert_eq!(unsafe { libc::mincore(storage.data().cast(), BYTES, pages.as_mut_ptr()) }, 0);
            pages.iter().filter(|&page| page & 1 != 0).count()
        };
        assert_eq!(resident(), 0);
        // SAFETY: this is the storage's first element.
        unsafe { storage.data().write_volatile(1) };
        assert!(resident() > 0);
    }
}
