//! Every refusal names its cause and changes nothing.

use std::rc::Rc;

use crate::support::case::Context;
use crate::support::exports::*;
use crate::support::flat_exports::{Flat, VALID, ndpool_flat_output_size};
use crate::support::memory::Fenced;
use crate::support::stored::{Sizes, Stored};
use crate::support::value::Dtype::{self, *};

const INPUT: [usize; 4] = [2, 4, 6, 3];
const OUTPUT: [usize; 4] = [2, 2, 3, 3];
const OPS: [Op; 4] = [Op::Max, Op::Min, Op::Avg, Op::Lp(2.0)];
const PLAIN: Coding = Coding { scale: 1.0, zero: 0 };

fn halving() -> Window {
    Window { rank: 2, kernel: [2, 2, 0], ..Window::default() }
}

fn filled(dtype: Dtype, sizes: &[usize], value: f64) -> Stored {
    let sizes = Sizes::plain(sizes);
    Stored::dense(dtype, &sizes).holding(&vec![dtype.of_real(value); sizes.count()])
}

/// A tensor that owns its memory and has the wrong sizes for any result, so that a resize would show.
fn resizable(dtype: Dtype) -> Stored {
    let sizes = Sizes::plain(&[1, 5]);
    let tensor = Stored { handle: tensor_new(NULL, dtype as i32), dtype, sizes, memory: None };
    let identity = Window { rank: 1, kernel: [1, 0, 0], ..Window::default() };
    State::new(1).forward(Op::Max, tensor.handle, NULL, filled(dtype, &[1, 5], 7.0).handle, &identity).unwrap();
    tensor
}

/// `call` fails with a message that starts with its function's name and holds each of `words`.
#[track_caller]
fn assert_refused(words: &[&str], unchanged: &[&Stored], call: impl FnOnce(&State) -> Outcome) {
    let contents = || unchanged.iter().map(|tensor| tensor.values()).collect::<Vec<_>>();
    let before = contents();
    let message = call(&State::new(2)).expect_err(&format!("nothing was refused for {words:?}"));
    let (function, cause) = message.split_once(": ").unwrap();
    assert!(function.contains("pool") && words.iter().all(|word| cause.contains(word)), "{words:?} in {message:?}");
    assert!(contents() == before, "an argument changed in {message:?}");
}

#[test]
fn a_bad_window_is_refused_by_every_function() {
    const MAX: i64 = i64::MAX;
    let (good, adaptive) = (halving(), Window { rank: 2, mode: ADAPTIVE, ..Window::default() });
    let (x, dy, saved) = (filled(F32, &INPUT, 1.0), filled(F32, &OUTPUT, 1.0), filled(U8, &OUTPUT, 0.0));
    let (result, indices) = (resizable(F32), resizable(I64));
    let (bytes, quantized) = (filled(U8, &INPUT, 1.0), resizable(I8));
    for (window, words) in [
        (Window { rank: 0, ..good }, &["rank", "0"][..]),
        (Window { rank: 4, ..good }, &["rank", "4"]),
        (Window { rank: -1, ..good }, &["rank", "-1"]),
        (Window { rank: 1, kernel: [2, 0, 0], ..good }, &["[2 x 4 x 6 x 3]", "rank 1"]),
        (Window { layout: 2, ..good }, &["layout", "2"]),
        (Window { mode: 4, ..good }, &["mode", "4"]),
        (Window { mode: -1, ..good }, &["mode", "-1"]),
        (Window { flags: 32, ..good }, &["flags"]),
        (Window { reserved: [0, 0, 0, 1], ..good }, &["reserved"]),
        (Window { kernel: [2, 0, 0], ..good }, &["kernel[1]", "0"]),
        (Window { kernel: [-2, 2, 0], ..good }, &["kernel[0]", "-2"]),
        (Window { kernel: [5, 2, 0], ..good }, &["kernel[0]", "5", "4"]),
        (Window { stride: [1, -1, 0], ..good }, &["stride[1]", "-1"]),
        (Window { dilation: [-3, 0, 0], ..good }, &["dilation[0]", "-3"]),
        (Window { dilation: [1, 6, 0], ..good }, &["kernel[1]", "7"]),
        (Window { pad_begin: [-1, 0, 0], ..good }, &["pad_begin[0]", "-1"]),
        (Window { pad_end: [0, i64::MIN, 0], ..good }, &["pad_end[1]"]),
        (Window { pad_begin: [MAX, 0, 0], ..good }, &["pad_begin[0]"]),
        (Window { pad_begin: [MAX / 2, 0, 0], pad_end: [MAX / 2, 0, 0], ..good }, &["pad_end[0]"]),
        (Window { kernel: [MAX, 2, 0], dilation: [2, 0, 0], ..good }, &["kernel[0]", "dilation"]),
        (Window { kernel: [MAX, 2, 0], stride: [1, 1, 0], mode: SAME_UPPER, ..good }, &["kernel[0]"]),
        (Window { pad_end: [1 << 40, 1 << 40, 0], ..good }, &[]),
        (Window { divisor: -1, ..good }, &["divisor", "-1"]),
        (Window { output: [2, 0, 0], ..adaptive }, &["output[1]", "0"]),
        (Window { output: [-1, 1, 0], ..adaptive }, &["output[0]", "-1"]),
        (Window { output: [MAX, MAX, 0], ..adaptive }, &[]),
    ] {
        let _context = Context(&window);
        for op in OPS {
            assert_refused(words, &[&result, &indices], |s| {
                s.forward(op, result.handle, indices.handle, x.handle, &window)
            });
            assert_refused(words, &[&result], |s| s.backward(op, [result.handle, dy.handle, x.handle, NULL], &window));
        }
        assert_refused(words, &[&quantized], |s| s.quantized(quantized.handle, bytes.handle, &window, PLAIN, PLAIN));
        let mut sizes = [-1; 5];
        assert_refused(words, &[], |s| outcome(s.0, tensor_pool_sizes(s.0, Some(&mut sizes), x.handle, Some(&window))));
        assert_eq!(sizes, [-1; 5]);
        // Only tap numbers make unpooling look at the kernel.
        assert_refused(words, &[&x], |s| s.unpool(x.handle, dy.handle, saved.handle, &window));
    }
}

#[test]
fn only_forward_averages_and_their_sizes_take_the_rounding_flag() {
    let (window, words) = (&Window { flags: ROUND_HALF_AWAY, ..halving() }, &["NDPOOL_ROUND_HALF_AWAY"]);
    let (x, dy, indices) = (filled(F32, &INPUT, 1.0), filled(F32, &OUTPUT, 2.0), filled(I64, &OUTPUT, 0.0));
    let result = resizable(F32);
    for op in OPS {
        if op != Op::Avg {
            assert_refused(words, &[&result], |s| s.forward(op, result.handle, NULL, x.handle, window));
        }
        assert_refused(words, &[&result], |s| s.backward(op, [result.handle, dy.handle, x.handle, NULL], window));
    }
    assert_refused(words, &[&x], |s| s.unpool(x.handle, dy.handle, indices.handle, window));
    assert_refused(words, &[&result], |s| s.unpool_backward(result.handle, x.handle, indices.handle, window));
    let mut sizes = [-1; 5];
    outcome(NULL, tensor_pool_sizes(NULL, Some(&mut sizes), x.handle, Some(window))).unwrap();
    assert_eq!(sizes, [2, 2, 3, 3, -1]);
}

#[test]
fn a_bad_quantization_is_refused() {
    let refuses = |words: &[&str], [input, output]: [Dtype; 2], from: Coding, to: Coding| {
        let x = filled(input, &INPUT, 1.0);
        for y in [resizable(output), filled(output, &OUTPUT, 2.0)] {
            assert_refused(words, &[&x, &y], |s| s.quantized(y.handle, x.handle, &halving(), from, to));
        }
    };
    for scale in [0.0, -0.0, -0.5, f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let bad = Coding { scale, zero: 0 };
        refuses(&[&format!("input_scale is {scale:?}"), "positive and finite"], [U8, I8], bad, PLAIN);
        refuses(&[&format!("output_scale is {scale:?}"), "positive and finite"], [U8, I8], PLAIN, bad);
    }
    // The other tensor's type would hold some of these.
    for (dtype, other, range, zeros) in
        [(U8, I8, "0 to 255", [-1, 256, i32::MIN]), (I8, U8, "-128 to 127", [-129, 128, i32::MAX])]
    {
        for zero in zeros {
            let bad = Coding { scale: 1.0, zero };
            refuses(&[&format!("input_zero is {zero}"), range], [dtype, other], bad, PLAIN);
            refuses(&[&format!("output_zero is {zero}"), range], [other, dtype], PLAIN, bad);
        }
    }
    for (dtype, name) in [(F32, "float32"), (I16, "int16"), (U16, "uint16"), (I32, "int32"), (C32, "complex32")] {
        refuses(&[&format!("input is {name}"), "int8 or uint8"], [dtype, U8], PLAIN, PLAIN);
        refuses(&[&format!("output is {name}"), "int8 or uint8"], [I8, dtype], PLAIN, PLAIN);
    }
    let (x, y) = (filled(U8, &INPUT, 1.0), resizable(U8));
    assert_refused(&["output", "NULL"], &[&x], |s| s.quantized(NULL, x.handle, &halving(), PLAIN, PLAIN));
    assert_refused(&["input", "NULL"], &[&y], |s| s.quantized(y.handle, NULL, &halving(), PLAIN, PLAIN));
    assert_refused(&["window", "NULL"], &[&y], |s| {
        outcome(s.0, tensor_avg_pool_quantized(s.0, y.handle, x.handle, None, 1.0, 0, 1.0, 0))
    });
}

#[test]
fn null_is_refused() {
    let [x, y, indices] = [filled(F32, &INPUT, 1.0), filled(F32, &OUTPUT, 2.0), filled(I64, &OUTPUT, 0.0)];
    let (all, dx, window) = (&[&x, &y], resizable(F32), &halving());
    for op in OPS {
        assert_refused(&["output", "NULL"], all, |s| s.forward(op, NULL, NULL, x.handle, window));
        assert_refused(&["input", "NULL"], all, |s| s.forward(op, y.handle, NULL, NULL, window));
        for (missing, name) in ["grad_input", "grad_output", "input"].into_iter().enumerate() {
            let mut tensors = [dx.handle, y.handle, x.handle, NULL];
            tensors[missing] = NULL;
            assert_refused(&[name, "NULL"], &[&dx], |s| s.backward(op, tensors, window));
        }
    }
    assert_refused(&["window", "NULL"], all, |s| outcome(s.0, tensor_avg_pool(s.0, y.handle, x.handle, None)));
    assert_refused(&["sizes", "NULL"], all, |s| outcome(s.0, tensor_pool_sizes(s.0, None, x.handle, Some(window))));
    assert_refused(&["output", "NULL"], all, |s| s.unpool(NULL, y.handle, indices.handle, window));
    assert_refused(&["input", "NULL"], all, |s| s.unpool(x.handle, NULL, indices.handle, window));
    assert_refused(&["indices", "NULL"], all, |s| s.unpool(x.handle, y.handle, NULL, window));
}

#[test]
fn a_wrong_dtype_is_refused() {
    let window = &halving();
    for (op, [from, to], words) in [
        (Op::Max, [F32, F64], ["float32", "float64"]),
        (Op::Avg, [U8, F32], ["uint8", "float32"]),
        (Op::Lp(2.0), [I32, I32], ["input", "int32"]),
        (Op::Lp(2.0), [C32, C32], ["input", "complex32"]),
    ] {
        let (x, y) = (filled(from, &INPUT, 1.0), resizable(to));
        assert_refused(&words, &[&y], |s| s.forward(op, y.handle, NULL, x.handle, window));
    }
    for (op, [of_x, of_dy, of_dx], word) in [
        (Op::Max, [I32; 3], "int32"),
        (Op::Avg, [U8; 3], "uint8"),
        (Op::Lp(2.0), [C64; 3], "complex64"),
        (Op::Max, [F32, F64, F32], "grad_output"),
        (Op::Avg, [F32, F32, F16], "grad_input"),
    ] {
        let (x, dy, dx) = (filled(of_x, &INPUT, 1.0), filled(of_dy, &OUTPUT, 1.0), resizable(of_dx));
        assert_refused(&[word], &[&dx], |s| s.backward(op, [dx.handle, dy.handle, x.handle, NULL], window));
    }
    let (x, y, indices) = (filled(F32, &INPUT, 1.0), filled(F32, &OUTPUT, 2.0), filled(I32, &OUTPUT, 0.0));
    let (words, all) = (&["indices", "int32"], &[&x, &y, &indices]);
    assert_refused(words, all, |s| s.forward(Op::Max, y.handle, indices.handle, x.handle, window));
    assert_refused(words, all, |s| s.backward(Op::Max, [x.handle, y.handle, x.handle, indices.handle], window));
    assert_refused(words, all, |s| s.unpool(x.handle, y.handle, indices.handle, window));
}

#[test]
fn a_norm_needs_a_positive_p() {
    let (x, dy, result) = (filled(F32, &INPUT, 1.0), filled(F32, &OUTPUT, 1.0), resizable(F32));
    for op in [0.0, -1.0, f64::NAN, f64::NEG_INFINITY].map(Op::Lp) {
        assert_refused(&["p is"], &[&result], |s| s.forward(op, result.handle, NULL, x.handle, &halving()));
        assert_refused(&["p is"], &[&result], |s| {
            s.backward(op, [result.handle, dy.handle, x.handle, NULL], &halving())
        });
    }
}

#[test]
fn a_gradient_or_indices_of_the_wrong_sizes_are_refused() {
    let (x, dx, window) = (filled(F32, &INPUT, 1.0), resizable(F32), &halving());
    let (dy, wrong_dy, wrong_indices) =
        (filled(F32, &OUTPUT, 1.0), filled(F32, &[2, 3, 2, 3], 1.0), filled(I64, &[36], 0.0));
    for op in OPS {
        let words = &["grad_output", "[2 x 3 x 2 x 3]", "[2 x 2 x 3 x 3]"];
        assert_refused(words, &[&dx], |s| s.backward(op, [dx.handle, wrong_dy.handle, x.handle, NULL], window));
    }
    let tensors = [dx.handle, dy.handle, x.handle, wrong_indices.handle];
    assert_refused(&["indices", "[36]"], &[&dx], |s| s.backward(Op::Max, tensors, window));
    assert_refused(&["indices", "[36]"], &[&x], |s| s.unpool(x.handle, dy.handle, wrong_indices.handle, window));
}

#[test]
fn one_index_out_of_range_is_refused_before_anything_is_written() {
    let padded = Window { kernel: [3, 3, 0], stride: [2, 2, 0], pad_end: [1, 1, 0], ..halving() };
    let (x, dy, dx) = (filled(F32, &INPUT, 1.0), filled(F32, &OUTPUT, 2.0), resizable(F32));
    for (dtype, window, index) in [
        (I64, halving(), 24),
        (I64, halving(), -2),
        (I64, halving(), 1 << 32),
        (I64, halving(), i64::MIN),
        (I64, Window { flags: WHOLE_TENSOR, ..halving() }, 144),
        (U8, halving(), 4),
        (U8, halving(), 254),
        // Taps of the last window that lie on the pads.
        (U8, padded, 2),
        (U8, padded, 6),
    ] {
        let mut values = vec![0; 36];
        values[35] = dtype.of_integer(index.into());
        let indices = filled(dtype, &OUTPUT, 0.0).holding(&values);
        let words = &["indices", &index.to_string()];
        for result in [&dx, &filled(F32, &INPUT, 3.0)] {
            assert_refused(words, &[result], |s| {
                s.backward(Op::Max, [result.handle, dy.handle, x.handle, indices.handle], &window)
            });
        }
        assert_refused(words, &[&x], |s| s.unpool(x.handle, dy.handle, indices.handle, &window));
        assert_refused(words, &[&dy], |s| s.unpool_backward(dy.handle, x.handle, indices.handle, &window));
    }
}

#[test]
fn tap_numbers_need_a_sliding_window_of_at_most_255_taps() {
    let (x, y, indices) = (filled(F32, &INPUT, 1.0), resizable(F32), resizable(U8));
    let adaptive = Window { rank: 2, mode: ADAPTIVE, output: [2, 3, 0], ..Window::default() };
    for window in [adaptive, Window { kernel: [16, 16, 0], mode: SAME_UPPER, ..halving() }] {
        assert_refused(&["uint8"], &[&y, &indices], |s| {
            s.forward(Op::Max, y.handle, indices.handle, x.handle, &window)
        });
    }
}

#[test]
fn an_output_that_cannot_hold_the_result_is_refused() {
    let (x, window) = (filled(F32, &INPUT, 1.0), &halving());
    let (small, y) = (filled(F32, &[5], 2.0), resizable(F32));
    assert_refused(&["output"], &[&small], |s| s.forward(Op::Avg, small.handle, NULL, x.handle, window));
    let indices = filled(I64, &[5], 2.0);
    assert_refused(&["indices"], &[&y, &indices], |s| s.forward(Op::Max, y.handle, indices.handle, x.handle, window));

    let expanded = Stored::over(Rc::new(Fenced::new(4 * 18, true)), 0, F32, &Sizes::plain(&OUTPUT), &[0, 9, 3, 1]);
    assert_refused(&["output", "overlap"], &[&expanded], |s| {
        s.forward(Op::Avg, expanded.handle, NULL, x.handle, window)
    });
    let (x, both) = (filled(I64, &INPUT, 1.0), filled(I64, &OUTPUT, 2.0));
    assert_refused(&["overlap"], &[&both], |s| s.forward(Op::Max, both.handle, both.handle, x.handle, window));

    let (x, vast) = (filled(F32, &INPUT, 1.0), Window { pad_end: [1 << 55, 0, 0], ..halving() });
    assert_refused(&["allocate"], &[&y], |s| s.forward(Op::Avg, y.handle, NULL, x.handle, &vast));
}

#[test]
fn no_int_of_a_flat_function_is_trusted() {
    let (x, y) = (filled(F32, &INPUT, 1.0), filled(F32, &OUTPUT, 2.0));
    let good = [2, 4, 6, 3, 2, 2, 2, 3, 2, 2, VALID, 1, 1];
    let names = "batches input_cols input_rows channels kernel_cols kernel_rows output_cols output_rows row_stride \
                 col_stride padding row_in_stride col_in_stride";
    let refuses = |words: &[&str], tensors: [Handle; 2], ints: [i32; 13]| {
        for function in [Flat::MaxSpatial, Flat::AvgSpatial] {
            assert_refused(words, &[&x, &y], |_| function.call(F32, &tensors, &ints));
        }
    };
    let with =
        |changes: &[usize], value: i32| std::array::from_fn(|at| if changes.contains(&at) { value } else { good[at] });
    let both = [x.handle, y.handle];
    for (at, name) in names.split_whitespace().enumerate() {
        refuses(&[name, "-1"], both, with(&[at], -1));
        refuses(&[name], both, with(&[at], i32::MIN));
    }
    for at in [0, 1, 2, 3, 6, 7] {
        refuses(&[], both, with(&[at], good[at] + 1));
        refuses(&[], both, with(&[at], 0));
    }
    for at in [4, 5, 8, 9, 11, 12] {
        refuses(&["is 0"], both, with(&[at], 0));
    }
    refuses(&["output_rows", "misses"], both, with(&[8], 3));
    refuses(&["overflow"], both, with(&[0, 1, 2, 3], i32::MAX));
    refuses(&["input", "NULL"], [NULL, y.handle], good);
    refuses(&["output", "NULL"], [x.handle, NULL], good);
    refuses(&["input", "float64"], [filled(F64, &INPUT, 1.0).handle, y.handle], good);
    refuses(&["output", "[35]"], [x.handle, filled(F32, &[35], 1.0).handle], good);
    let every_other = Stored::over(Rc::new(Fenced::new(4 * 288, true)), 0, F32, &Sizes::plain(&[144]), &[2]);
    refuses(&["input", "[144]"], [every_other.handle, y.handle], good);

    let (tap_numbers, ints) = (filled(U8, &OUTPUT, 0.0), [&good[..10], &[0, 0]].concat());
    assert_refused(&["argmax", "uint8"], &[&y], |_| {
        Flat::Argmax.call(F32, &[x.handle, y.handle, tap_numbers.handle], &ints)
    });
    assert_refused(&["argmax", "NULL"], &[&y], |_| Flat::Argmax.call(F32, &[x.handle, y.handle, NULL], &ints));
    assert_refused(&["grad_output"], &[&x], |_| Flat::AvgSpatialBackward.call(F32, &[x.handle, x.handle], &ints));
    for [input, kernel, stride, dilation, padding] in
        [[0, 1, 1, 1, 0], [4, 2, 0, 1, 0], [4, 2, 1, -1, 0], [4, 2, 1, 1, 2]]
    {
        assert_eq!(ndpool_flat_output_size(input, kernel, stride, dilation, padding), -1);
    }
}
