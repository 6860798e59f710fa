//! What calls allocate, and which pages they touch.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

use ndpool::ffi::constants::*;
use ndpool::ffi::{math::*, storage::*, tensor_new::*, tensor_values::*, tensor_views::*};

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
        let [src, dst] = [NDPOOL_FLOAT32, NDPOOL_INT16].map(|dtype| tensor_new_with_size2d(state, dtype, 9, 9));
        assert_eq!(allocations(|| tensor_release(tensor_new_narrow(state, src, 1, 2, 3))), 1);
        assert_eq!(allocations(|| tensor_release(tensor_new_permute(state, src, 2, [1, 0].as_ptr()))), 1);
        assert_eq!(allocations(|| assert_eq!(tensor_transpose(state, src, src, 0, 1), 0)), 0);
        assert_eq!(allocations(|| assert_eq!(tensor_copy(state, dst, src) + tensor_copy(state, src, dst), 0)), 0);
        [src, dst].into_iter().for_each(|tensor| tensor_release(tensor));
    }
}

#[test]
fn an_eager_call_allocates_nothing_once_it_has_its_buffers() {
    let state = null_mut();
    // SAFETY: the handles are live, and this thread's.
    unsafe {
        for dtype in [NDPOOL_FLOAT32, NDPOOL_FLOAT16] {
            let [out, x, row] = [20, 20, 1].map(|rows| tensor_new_with_size2d(state, dtype, rows, 9));
            assert_eq!(allocations(|| assert_eq!(tensor_add(state, out, x, row) + tensor_exp(state, out, out), 0)), 0);
            [out, x, row].into_iter().for_each(|tensor| tensor_release(tensor));
        }
    }
}

#[test]
fn growing_by_small_steps_seldom_moves() {
    // SAFETY: the handle is live, and this thread's.
    let grow = || unsafe {
        let storage = storage_new(null_mut(), NDPOOL_INT32);
        (1..100_000).for_each(|size| assert_eq!(storage_resize(null_mut(), storage, size), NDPOOL_OK));
        storage_release(storage);
    };
    assert!(allocations(grow) < 40);
}

#[test]
#[cfg(target_os = "linux")]
fn a_new_storage_touches_no_page() {
    const BYTES: usize = 16 << 20;
    // An allocator that has seen such a block freed would hand out the next one from its heap, and clear it.
    for _ in 0..3 {
        // SAFETY: a state may be NULL.
        let storage = unsafe { storage_new_with_size(null_mut(), NDPOOL_UINT8, BYTES as i64) };
        // SAFETY: the handle is live.
        let data = unsafe { storage_data(null_mut(), storage) };
        let resident = || {
            let mut pages = vec![0_u8; BYTES / 4096];
            // SAFETY: the range is mapped, and `pages` has an entry for each of its pages.
            assert_eq!(unsafe { libc::mincore(data, BYTES, pages.as_mut_ptr()) }, 0);
            pages.iter().filter(|&page| page & 1 != 0).count()
        };
        assert_eq!(resident(), 0);
        // SAFETY: this is the storage's first element.
        unsafe { data.cast::<u8>().write_volatile(1) };
        assert!(resident() > 0);
        // SAFETY: the handle is not used again.
        unsafe { storage_release(storage) };
    }
}
