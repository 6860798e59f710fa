//! The pointer tables and patches through their exports, against the definition of a position.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use fastrand::Rng;
use ndpool::ffi::addressing::*;
use ndpool::ffi::state::ndpool_last_error;

const UNTOUCHED: u8 = 0xEE;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Function {
    Pointers,
    KernelPointers,
    Patch,
    KernelPatch,
}

use Function::*;

/// Each pair is rows, then columns.
#[derive(Clone, Copy, Debug)]
struct Call {
    function: Function,
    size: usize,
    output: [u32; 2],
    kernel: [u32; 2],
    stride: [u32; 2],
    ld: [usize; 2],
    pad: [u32; 2],
    valid: [u32; 2],
}

impl Call {
    /// The buffers are the table, the patch, the source and the pad.
    fn run(self, [table, patch, source, pad]: [*mut c_void; 4]) -> Result<(), String> {
        let Call { size, output: [oh, ow], kernel: [kh, kw], stride: [sh, sw], ld: [row, col], .. } = self;
        let ([top, left], [h, w]) = (self.pad, self.valid);
        // SAFETY: the tests give buffers of the documented sizes, or arguments that are refused.
        unsafe {
            let (to, rows) = (table.cast(), table.cast());
            let status = match self.function {
                Pointers => fill_pointer_array(size, to, oh, ow, source, row, col, pad, top, h, left, w),
                Patch => fill_nchw_patch_array(size, rows, patch, oh, ow, source, row, col, pad, top, h, left, w),
                KernelPointers => fill_pointer_array_generic_kernel(
                    size, to, oh, ow, kh, kw, sh, sw, source, row, col, pad, top, h, left, w,
                ),
                KernelPatch => fill_patch_array_generic_kernel(
                    size, rows, patch, oh, ow, kh, kw, sh, sw, source, row, col, pad, top, h, left, w,
                ),
            };
            let message = || CStr::from_ptr(ndpool_last_error(null_mut())).to_string_lossy().into_owned();
            if status == 0 { Ok(()) } else { Err(message()) }
        }
    }

    /// For each tap of each output row, its row and each output's column among the valid ones, if they are valid.
    fn runs(self) -> Vec<(Option<usize>, Vec<Option<usize>>)> {
        let valid = |axis: usize, output: u32, tap: u32| {
            let index = (output * self.stride[axis] + tap).checked_sub(self.pad[axis]);
            index.filter(|&index| index < self.valid[axis]).map(|index| index as usize)
        };
        let mut runs = Vec::new();
        for (ki, kj) in (0..self.kernel[0]).flat_map(|ki| (0..self.kernel[1]).map(move |kj| (ki, kj))) {
            let columns: Vec<_> = (0..self.output[1]).map(|oj| valid(1, oj, kj)).collect();
            runs.extend((0..self.output[0]).map(|oi| (valid(0, oi, ki), columns.clone())));
        }
        runs
    }

    fn offset(self, row: usize, column: usize) -> usize {
        (row * self.ld[0] + column * self.ld[1]) * self.size
    }
}

fn random_call(function: Function, rng: &mut Rng) -> Call {
    let most = if matches!(function, Pointers | Patch) { 1 } else { 4 };
    let mut pair = |low: u32, high: u32| [(); 2].map(|()| rng.u32(low..=high));
    let (output, kernel, stride) = (pair(0, 20), pair(1, most), pair(1, most));
    let mut count = |most: u32| match rng.u8(..12) {
        0 => u32::MAX,
        1..5 => 0,
        _ => rng.u32(..=most),
    };
    let (pad, valid) = ([count(6), count(6)], [count(40), count(60).max(count(60))]);
    let ld = [rng.usize(..300), rng.choice([1, 1, 1, 0, 2, 5]).unwrap()];
    Call { function, size: 1 << rng.u8(..5), output, kernel, stride, ld, pad, valid }
}

fn pointer<T>(buffer: &mut [T]) -> *mut c_void {
    buffer.as_mut_ptr().cast()
}

#[test]
fn pointer_tables_hold_each_position_or_the_pad() {
    let (rng, mut source, mut pad) = (&mut Rng::with_seed(1), [0u8], [0u8]);
    let (source, pad) = (pointer(&mut source), pointer(&mut pad));
    for function in [Pointers, KernelPointers].repeat(2000) {
        let call = Call { size: rng.usize(1..20), ..random_call(function, rng) };
        let mut expected = Vec::new();
        for (row, columns) in call.runs() {
            let address = |column| row.zip(column).map_or(pad, |(i, j)| source.wrapping_byte_add(call.offset(i, j)));
            expected.extend(columns.into_iter().map(address));
        }
        expected.push(null_mut());
        let mut table = vec![null_mut(); expected.len()];
        call.run([pointer(&mut table), null_mut(), source, pad]).unwrap();
        assert_eq!(table, expected, "{call:?}");
    }
}

#[test]
fn patch_rows_hold_each_value_and_lie_where_they_should() {
    let rng = &mut Rng::with_seed(2);
    let mut source: Vec<u8> = (0..1 << 19).map(|_| rng.u8(..128)).collect();
    for function in [Patch, KernelPatch].repeat(2000) {
        let call @ Call { size, output: [rows, cols], kernel, .. } = random_call(function, rng);
        // SAFETY: these take no pointers.
        let [row_bytes, patch_bytes] = unsafe {
            let patch_bytes = match function {
                Patch => ndpool_nchw_patch_bytes(size, rows, cols),
                _ => ndpool_generic_kernel_patch_bytes(size, rows, cols, kernel[0], kernel[1]),
            };
            [ndpool_patch_row_bytes(size, cols) as usize, patch_bytes as usize]
        };
        assert_eq!(row_bytes, (cols as usize * size).next_multiple_of(16));
        let runs = call.runs();
        let mut pad: Vec<u8> = (0..row_bytes).map(|byte| 200 + (byte % size) as u8).collect();
        let (mut table, mut patch) = (vec![null::<u8>(); runs.len() + 1], vec![UNTOUCHED; patch_bytes + 16]);
        call.run([pointer(&mut table), pointer(&mut patch), pointer(&mut source), pointer(&mut pad)]).unwrap();
        assert_eq!((table.pop(), &patch[patch_bytes..]), (Some(null()), &[UNTOUCHED; 16][..]), "{call:?}");

        let whole_row_is_valid = call.pad[1] == 0 && call.valid[1] as usize * size >= row_bytes;
        for (start, (row, columns)) in table.into_iter().zip(runs).filter(|_| cols > 0) {
            let Some(row) = row else {
                assert_eq!(start, pad.as_ptr(), "{call:?}");
                continue;
            };
            if function == Patch && call.ld[1] == 1 && whole_row_is_valid {
                assert_eq!(start, &raw const source[call.offset(row, 0)], "{call:?}");
                continue;
            }
            let value = |column: Option<usize>| column.map_or(&pad[..size], |j| &source[call.offset(row, j)..][..size]);
            let mut expected: Vec<u8> = columns.into_iter().flat_map(value).copied().collect();
            expected.extend(&pad[expected.len()..]);
            assert_eq!(patch[start.addr() - patch.as_ptr().addr()..][..row_bytes], expected, "{call:?}");
        }
    }
}

#[test]
fn bad_input_is_refused_by_name_and_nothing_is_written() {
    const MAX: u32 = u32::MAX;
    let (output, ones) = ([2, 3], [1, 1]);
    for function in [Pointers, KernelPointers, Patch, KernelPatch] {
        let good = Call { function, size: 4, output, kernel: ones, stride: ones, ld: [8, 1], pad: ones, valid: [2, 2] };
        let (has_kernel, has_patch) =
            (matches!(function, KernelPointers | KernelPatch), matches!(function, Patch | KernelPatch));
        let far = Call { pad: [0, 0], ld: [usize::MAX / 4, 1], ..good };
        // Whether it applies, the call, the buffer that is NULL, and what the message names.
        for (applies, call, missing, named) in [
            (true, good, Some(0), "dest"),
            (has_patch, good, Some(1), "dest_patch is NULL"),
            (true, good, Some(2), "_ptr is NULL"),
            (true, good, Some(3), "pad_"),
            (true, Call { size: 0, ..good }, None, "element_size is 0"),
            (has_patch, Call { size: 3, ..good }, None, "element_size is 3"),
            (has_patch, Call { size: 32, ..good }, None, "element_size is 32"),
            (true, far, None, "ld_row"),
            (true, Call { output: [MAX, MAX], ..good }, None, "exceed any address"),
            (has_kernel, Call { kernel: [1, 0], ..good }, None, "kernel_cols is 0"),
            (has_kernel, Call { stride: [0, 1], ..good }, None, "stride_rows is 0"),
            (has_kernel, Call { kernel: [MAX, MAX], ..good }, None, "exceed any address"),
            (has_kernel, Call { output: [MAX, 1], stride: [MAX, 1], ..good }, None, "stride_rows"),
        ] {
            let mut memory = [[u64::from_ne_bytes([UNTOUCHED; 8]); 16]; 4];
            let before = memory;
            let mut buffers = memory.each_mut().map(|buffer| pointer(buffer));
            missing.inspect(|&index| buffers[index] = null_mut());
            if applies {
                let message = call.run(buffers).expect_err(named);
                assert!(message.starts_with("fill_") && message.contains(named), "{message} for {call:?}");
                assert_eq!(memory, before, "{call:?}");
            }
        }
    }
    // SAFETY: these take no pointers.
    let sizes = unsafe { [ndpool_patch_row_bytes(5, 1), ndpool_generic_kernel_patch_bytes(4, MAX, MAX, MAX, MAX)] };
    assert_eq!(sizes, [-1, -1]);
}

#[test]
fn a_pointer_that_is_not_used_may_be_null() {
    let (mut table, mut source, ones) = ([null::<u8>(); 8], [0u32; 16], [1, 1]);
    for function in [Pointers, Patch] {
        let call = Call {
            function,
            size: 4,
            output: [2, 4],
            kernel: ones,
            stride: ones,
            ld: [8, 1],
            pad: [0, 0],
            valid: [2, 4],
        };
        call.run([pointer(&mut table), null_mut(), pointer(&mut source), null_mut()]).unwrap();
        assert_eq!(table[0], source.as_ptr().cast());
        Call { valid: [0, 4], ..call }
            .run([pointer(&mut table), null_mut(), null_mut(), pointer(&mut source[4..])])
            .unwrap();
        assert_eq!(table[0], source[4..].as_ptr().cast());
        Call { output: [0, 4], ..call }.run([null_mut(); 4]).unwrap();
    }
}
