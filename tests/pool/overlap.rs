//! An output that overlaps an input gets the result as if the inputs had been read first.

use std::rc::Rc;

use fastrand::Rng;

use crate::support::case::{Case, for_random_cases};
use crate::support::checks::{assert_exact, assert_gradient, assert_output};
use crate::support::exports::*;
use crate::support::generate::{self, Flavour, LARGE, SMALL, one_of};
use crate::support::memory::Fenced;
use crate::support::reference;
use crate::support::stored::{Arrangement, Sizes, Stored};
use crate::support::value::{Dtype, INTEGERS, REALS};

fn draw(rng: &mut Rng) -> Case {
    let (op, dtype) = (one_of(rng, &[Op::Max, Op::Min, Op::Avg, Op::Lp(2.0)]), generate::dtype(rng, &[&REALS]));
    let scale = if rng.u8(..50) == 0 { LARGE } else { SMALL };
    Case { flavour: Flavour::Spread, ..generate::case(rng, op, dtype, scale) }
}

/// Dense arrays in one piece of memory, each at its start or a little further on.
fn sharing<const N: usize>(arrays: [(Dtype, &Sizes); N], rng: &mut Rng) -> [Stored; N] {
    let longest = arrays.iter().map(|(dtype, sizes)| (sizes.count() + 40) * dtype.bytes()).max().unwrap();
    let memory = Rc::new(Fenced::new(longest, true));
    arrays.map(|(dtype, sizes)| {
        let first = if rng.bool() { 0 } else { rng.usize(..40.min(sizes.count())) };
        Stored::over(memory.clone(), first, dtype, sizes, &sizes.strides(&sizes.axes, |span| span))
    })
}

#[test]
fn the_output_may_share_the_memory_of_the_input() {
    for_random_cases(150, draw, |case, rng| {
        let values = case.flavour.values(case.dtype, case.input_sizes().count(), rng);
        let [x, y] = sharing([(case.dtype, &case.input_sizes()), (case.dtype, &case.output_sizes())], rng);
        let x = x.holding(&values);
        State::new(rng.i32(1..4)).forward(case.op, y.handle, NULL, x.handle, &case.window).unwrap();
        assert_output(case, &values, &y.values());
    });
}

#[test]
fn an_integer_average_may_share_the_memory_of_its_input() {
    let draw = |rng: &mut Rng| {
        let dtype = one_of(rng, &INTEGERS);
        generate::case(rng, Op::Avg, dtype, SMALL)
    };
    for_random_cases(150, draw, |case, rng| {
        let values = case.flavour.values(case.dtype, case.input_sizes().count(), rng);
        let [x, y] = sharing([(case.dtype, &case.input_sizes()), (case.output_dtype(), &case.output_sizes())], rng);
        let x = x.holding(&values);
        case.forward(&State::new(rng.i32(1..4)), y.handle, NULL, x.handle).unwrap();
        assert_output(case, &values, &y.values());
    });
}

#[test]
fn the_indices_may_share_the_memory_of_the_input() {
    let draw = |rng: &mut Rng| generate::case(rng, Op::Max, Dtype::F32, SMALL);
    for_random_cases(60, draw, |case, rng| {
        let values = case.flavour.values(case.dtype, case.input_sizes().count(), rng);
        let (dtype, sizes) = (one_of(rng, case.index_dtypes()), case.output_sizes());
        let [x, indices] = sharing([(case.dtype, &case.input_sizes()), (dtype, &sizes)], rng);
        let (x, y) = (x.holding(&values), Stored::dense(case.dtype, &sizes));
        State::new(2).forward(case.op, y.handle, indices.handle, x.handle, &case.window).unwrap();
        assert_output(case, &values, &y.values());
        let expected = reference::indices(case, dtype, &reference::picks(case, &values));
        assert_exact("indices", dtype, &sizes, &indices.values(), &expected);
    });
}

#[test]
fn the_output_may_be_the_handle_of_the_input() {
    for_random_cases(100, draw, |case, rng| {
        // A call of its own gives a tensor that owns its memory, and so can grow.
        let (source, mut x) =
            (case.input(rng), Stored::blank(case.dtype, &case.input_sizes(), Arrangement::Unsized, rng));
        let mut identity = Window { rank: case.window.rank, layout: case.window.layout, ..Window::default() };
        identity.kernel[..case.lengths.len()].fill(1);
        let state = State::new(rng.i32(1..4));
        state.forward(Op::Max, x.handle, NULL, source.handle, &identity).unwrap();

        state.forward(case.op, x.handle, NULL, x.handle, &case.window).unwrap();
        x.sizes = case.output_sizes();
        assert_output(case, &source.values(), &x.values());
    });
}

#[test]
fn the_gradient_may_share_the_memory_of_the_input_or_of_the_other_gradient() {
    for_random_cases(200, draw, |case, rng| {
        let (input, output) = (case.input_sizes(), case.output_sizes());
        let [values, gradients] = [&input, &output].map(|sizes| case.flavour.values(case.dtype, sizes.count(), rng));
        let [dx, mut x, mut dy] = sharing([&input, &input, &output].map(|sizes| (case.dtype, sizes)), rng);
        if rng.bool() {
            x = Stored::dense(case.dtype, &input);
        } else {
            dy = Stored::dense(case.dtype, &output);
        }
        let (x, dy) = (x.holding(&values), dy.holding(&gradients));
        State::new(rng.i32(1..4)).backward(case.op, [dx.handle, dy.handle, x.handle, NULL], &case.window).unwrap();
        assert_gradient(case, &values, &gradients, &dx.values());
    });
}
