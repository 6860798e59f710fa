//! The flat functions, against the reference and against the general ones.

use std::ffi::c_int;

use fastrand::Rng;

use crate::support::case::{Case, Context, for_random_cases};
use crate::support::checks::{assert_exact, assert_gradient, assert_output, backward, forward};
use crate::support::exports::*;
use crate::support::flat_exports::{Flat, SAME, VALID, ndpool_flat_output_size};
use crate::support::generate::{self, Flavour, LARGE, SMALL, one_of};
use crate::support::reference::{self, steps};
use crate::support::stored::{Arrangement, Sizes, Stored};
use crate::support::value::{COMPLEXES, Dtype};

impl Flat {
    fn is_backward(self) -> bool {
        use Flat::*;
        matches!(self, MaxSpatialBackward | AvgSpatialBackward | MaxCuboidBackward | AvgCuboidBackward)
    }

    /// Whether it takes the front pads themselves, and not SAME or VALID.
    fn takes_pads(self) -> bool {
        matches!(self, Flat::Argmax | Flat::MaxSpatialBackward | Flat::AvgSpatialBackward)
    }
}

/// A case that `function` can express. Its end pads give the outputs that the caller chose, so they may be negative.
fn flat_case(rng: &mut Rng, function: Flat, op: Op, rank: usize) -> Case {
    let (dtype, scale) =
        (generate::dtype(rng, &[&[Dtype::F64], &COMPLEXES]), if rng.u8(..80) == 0 { LARGE } else { SMALL });
    let drawn = std::iter::repeat_with(|| generate::case(rng, op, dtype, scale));
    let mut case = { drawn }.find(|case| case.lengths.len() == rank && case.window.mode != ADAPTIVE).unwrap();
    let (outputs, same) = (case.output_lengths(), case.window.mode != EXPLICIT || rng.u8(..3) == 0);
    let mut window = Window { rank: rank as i32, flags: WHOLE_TENSOR * u32::from(op == Op::Max), ..Window::default() };
    for (axis, &length) in case.lengths.iter().enumerate() {
        let [kernel, stride, dilation] = steps(&case.window, axis);
        let dilation = if matches!(function, Flat::MaxSpatial | Flat::AvgSpatial) { dilation } else { 1 };
        let output = if rng.u8(..8) == 0 { rng.usize(1..=outputs[axis] + 1) } else { outputs[axis] } as i64;
        let total = (output - 1) * stride + dilation * (kernel - 1) + 1 - length as i64;
        let front =
            if same { total.max(0) / 2 } else { case.window.pad_begin[axis] * i64::from(function.takes_pads()) };
        [window.kernel[axis], window.stride[axis], window.dilation[axis]] = [kernel, stride, dilation];
        [window.pad_begin[axis], window.pad_end[axis]] = [front, total - front];
    }
    (case.window, case.batched) = (window, true);
    case
}

fn ints(function: Flat, case: &Case, rng: &mut Rng) -> Vec<c_int> {
    let (rank, window) = (case.lengths.len(), &case.window);
    let reversed = |axes: [i64; 3]| axes[..rank].iter().rev().copied().collect::<Vec<i64>>();
    let mut ints = case.input_sizes().declared();
    ints.extend(&window.kernel[..rank]);
    ints.extend(case.output_lengths().iter().map(|&length| length as i64));
    ints.extend(if rank == 3 && function.is_backward() { window.stride.to_vec() } else { reversed(window.stride) });
    if function.takes_pads() {
        // A negative pad counts as none.
        ints.extend(reversed(window.pad_begin).iter().map(|&pad| if pad == 0 { rng.i64(-2..=0) } else { pad }));
    } else {
        ints.push(if window.pad_begin == [0; 3] { VALID } else { SAME }.into());
        ints.extend(if rank == 2 { reversed(window.dilation) } else { Vec::new() });
    }
    ints.into_iter().map(|int| int as c_int).collect()
}

/// Sometimes the same dense memory as a vector, which the flat functions take too.
fn as_passed(array: &Stored, arrangement: Arrangement, rng: &mut Rng) -> Option<Stored> {
    let memory = array.memory.clone().filter(|_| arrangement == Arrangement::Dense && rng.bool())?;
    Some(Stored::over(memory, 0, array.dtype, &Sizes::plain(&[array.sizes.count()]), &[1]))
}

fn check(function: Flat, op: Op, rank: usize) {
    let draw = |rng: &mut Rng| flat_case(rng, function, op, rank);
    for_random_cases(120, draw, |case, rng| {
        let (x, dy) = (case.input(rng), case.source(&case.output_sizes(), Flavour::Spread, rng));
        // The order of a sum may follow the strides, so the general function gets the same ones.
        let same_strides = &mut rng.clone();
        let result =
            Stored::blank(case.dtype, if function.is_backward() { &x.sizes } else { &dy.sizes }, case.results, rng);
        let argmax = Stored::blank(Dtype::I64, &dy.sizes, case.indices, rng);
        let (source, gradient, written) = ((&x, case.sources), (&dy, case.sources), (&result, case.results));
        let operands = match (function.is_backward(), op) {
            (true, Op::Max) => vec![source, gradient, written],
            (true, _) => vec![written, gradient],
            _ if function == Flat::Argmax => vec![source, written, (&argmax, case.indices)],
            _ => vec![source, written],
        };
        let vectors: Vec<_> = operands.iter().map(|&(array, arrangement)| as_passed(array, arrangement, rng)).collect();
        let handles: Vec<_> =
            vectors.iter().zip(&operands).map(|(v, (array, _))| v.as_ref().unwrap_or(array).handle).collect();
        let ints = ints(function, case, rng);
        let _context = Context(&(function, &ints));

        let before = result.bytes();
        let outcome = function.call(case.dtype, &handles, &ints);
        if reference::windows(case).iter().any(|taps| taps.real.is_empty()) {
            outcome.expect_err("a window lies wholly outside the input");
            return assert!(result.bytes() == before, "a refused call wrote its output");
        }
        outcome.unwrap();

        let (values, got) = (x.values(), result.result());
        if function.is_backward() {
            assert_gradient(case, &values, &dy.values(), &got);
        } else {
            assert_output(case, &values, &got);
        }
        if function == Flat::Argmax {
            let expected = reference::indices(case, Dtype::I64, &reference::picks(case, &values));
            assert_exact("argmax", Dtype::I64, &argmax.sizes, &argmax.result(), &expected);
        }

        let general = Case {
            window: Window { pad_end: case.window.pad_end.map(|pad| pad.max(0)), ..case.window },
            ..case.clone()
        };
        if general.output_lengths() == case.output_lengths() {
            let expected = match function.is_backward() {
                true => backward(&general, &x, &dy, NULL, same_strides),
                false => forward(&general, &x, None, same_strides).remove(0),
            };
            assert_exact("against the general function", case.dtype, &result.sizes, &got, &expected);
        }
    });
}

#[test]
fn spatial_forward() {
    check(Flat::MaxSpatial, Op::Max, 2);
    check(Flat::AvgSpatial, Op::Avg, 2);
    check(Flat::Argmax, Op::Max, 2);
}

#[test]
fn spatial_backward() {
    check(Flat::MaxSpatialBackward, Op::Max, 2);
    check(Flat::AvgSpatialBackward, Op::Avg, 2);
}

#[test]
fn cuboid_forward() {
    check(Flat::MaxCuboid, Op::Max, 3);
    check(Flat::AvgCuboid, Op::Avg, 3);
}

#[test]
fn cuboid_backward() {
    check(Flat::MaxCuboidBackward, Op::Max, 3);
    check(Flat::AvgCuboidBackward, Op::Avg, 3);
}

#[test]
fn the_size_helper_agrees_with_the_general_windows() {
    let mut rng = Rng::with_seed(0);
    for _ in 0..2000 {
        let [input, kernel, stride, dilation] = [40, 9, 5, 3].map(|most| rng.i32(1..=most));
        let (padding, mode) = one_of(&mut rng, &[(SAME, SAME_UPPER), (VALID, EXPLICIT)]);
        let [kernels, strides, dilations] = [kernel, stride, dilation].map(|int| [int.into(), 0, 0]);
        let window = Window { mode, kernel: kernels, stride: strides, dilation: dilations, ..Window::default() };
        let count = reference::axis_geometry(&window, 0, input as usize).2 as i64;
        let got = ndpool_flat_output_size(input, kernel, stride, dilation, padding);
        assert_eq!(got, if count == 0 { -1 } else { count }, "{input} with {window:?}");
    }
}
