//! Runs a case through the library and holds the results against the reference.

use fastrand::Rng;

use super::case::{Case, Context};
use super::exports::*;
use super::generate::one_of;
use super::reference::{self, Pick, Sum, component};
use super::stored::{Arrangement, Sizes, Stored};
use super::value::{Bits, Dtype};

/// Fails at the first element that `is_right` rejects, and says where it is.
fn assert_each(what: &str, sizes: &Sizes, is_right: impl Fn(usize) -> bool, describe: impl Fn(usize) -> String) {
    let wrong: Vec<usize> = (0..sizes.count()).filter(|&element| !is_right(element)).collect();
    if let Some(&first) = wrong.first() {
        let strides = Sizes::plain(&sizes.canonical).strides(&Vec::from_iter(0..sizes.canonical.len()), |span| span);
        let place: Vec<usize> = sizes.canonical.iter().zip(strides).map(|(size, step)| first / step % size).collect();
        let (count, all) = (wrong.len(), &sizes.canonical);
        panic!("{what}: {count} wrong in {all:?} (batch, channel, axes), first at {place:?}: {}", describe(first));
    }
}

/// The same bits, but any NaN may stand for another.
pub fn assert_exact(what: &str, dtype: Dtype, sizes: &Sizes, got: &[Bits], expected: &[Bits]) {
    let is_right = |at: usize| got[at] == expected[at] || dtype.rank(got[at]).or(dtype.rank(expected[at])).is_none();
    assert_each(what, sizes, is_right, |at| format!("{}, not {}", dtype.show(got[at]), dtype.show(expected[at])));
}

/// Each value is one within its error of the expected one, rounded to `dtype`. `expected` gives value and error.
pub fn assert_near(what: &str, dtype: Dtype, sizes: &Sizes, got: &[f64], expected: impl Fn(usize) -> (f64, f64)) {
    let rounded = |value: f64| dtype.part().real(dtype.part().of_real(value));
    // Terms too small for a normal float32 lose their last bits.
    let floor = if dtype.part() == Dtype::F64 { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
    let is_right = |at: usize| match expected(at) {
        (value, _) if value.is_nan() => got[at].is_nan(),
        (value, _) if value.is_infinite() => got[at] == value,
        (value, error) => (rounded(value - error - floor)..=rounded(value + error + floor)).contains(&got[at]),
    };
    assert_each(what, sizes, is_right, |at| format!("{:?}, not (value, error) {:?}", got[at], expected(at)));
}

/// Holds each part of `got` against the sums that `sums` gives for it, to `epsilons` of their terms' magnitudes.
fn assert_sums(what: &str, dtype: Dtype, sizes: &Sizes, got: &[Bits], epsilons: f64, sums: impl Fn(usize) -> Vec<Sum>) {
    for part in 0..=usize::from(dtype.is_complex()) {
        let sums = sums(part);
        let expected = |at: usize| (sums[at].value(), epsilons * dtype.sum_epsilon() * sums[at].magnitude);
        assert_near(what, dtype, sizes, &component(dtype, got, part), expected);
    }
}

/// The `ε`s of error that an Lp norm may have. The root multiplies the error of the sum by `1 / p`.
fn lp_epsilons(p: f64) -> f64 {
    32.0 / p.min(1.0)
}

/// The results of `call` on one thread, after checking that two and three give the same bits.
pub fn on_any_threads(mut call: impl FnMut(&State, &mut Rng) -> Vec<Vec<Bits>>, rng: &mut Rng) -> Vec<Vec<Bits>> {
    let [one, others @ ..] = [1, 2, 3].map(|threads| call(&State::new(threads), &mut rng.clone()));
    for (threads, other) in (2..).zip(others) {
        let differing = one.iter().flatten().zip(other.iter().flatten()).position(|(a, b)| a != b);
        assert_eq!(differing, None, "the first element that differs between 1 and {threads} threads");
    }
    one
}

/// The output and, if `index_dtype` is given, the indices.
pub fn forward(case: &Case, x: &Stored, index_dtype: Option<Dtype>, rng: &mut Rng) -> Vec<Vec<Bits>> {
    let sizes = case.output_sizes();
    let call = |state: &State, rng: &mut Rng| {
        let y = Stored::blank(case.output_dtype(), &sizes, case.results, rng);
        let indices = index_dtype.map(|dtype| Stored::blank(dtype, &sizes, case.indices, rng));
        case.forward(state, y.handle, indices.as_ref().map_or(NULL, |i| i.handle), x.handle).unwrap();
        [Some(y), indices].iter().flatten().map(Stored::result).collect()
    };
    on_any_threads(call, rng)
}

pub fn backward(case: &Case, x: &Stored, dy: &Stored, indices: Handle, rng: &mut Rng) -> Vec<Bits> {
    let call = |state: &State, rng: &mut Rng| {
        let dx = Stored::blank(case.dtype, &x.sizes, case.results, rng);
        state.backward(case.op, [dx.handle, dy.handle, x.handle, indices], &case.window).unwrap();
        vec![dx.result()]
    };
    on_any_threads(call, rng).remove(0)
}

/// Holds the output of an average or a norm, or of a maximum or minimum without indices, against the reference.
pub fn assert_output(case: &Case, x: &[Bits], y: &[Bits]) {
    let (dtype, sizes) = (case.dtype, &case.output_sizes());
    match case.op {
        Op::Avg if dtype.is_integer() => {
            let (allowed, got) = (reference::integer_averages(case, x), |at: usize| case.output_dtype().integer(y[at]));
            let describe = |at: usize| format!("{}, not in {:?}", got(at), allowed[at]);
            assert_each("output", sizes, |at| allowed[at].contains(&got(at)), describe);
        }
        Op::Avg => {
            assert_sums("output", dtype, sizes, y, 16.0, |part| reference::averages(case, &component(dtype, x, part)));
        }
        Op::Lp(p) => {
            let norms = reference::norms(case, p, &component(dtype, x, 0));
            let expected = |at: usize| (norms[at], norms[at] * lp_epsilons(p) * dtype.sum_epsilon());
            assert_near("output", dtype, sizes, &component(dtype, y, 0), expected);
        }
        _ => assert_exact("output", dtype, sizes, y, &reference::picked_values(case, x, &reference::picks(case, x))),
    }
}

pub fn assert_gradient(case: &Case, x: &[Bits], dy: &[Bits], dx: &[Bits]) {
    // The power `p - 1` multiplies the norm's error by as much.
    let epsilons =
        if let Op::Lp(p) = case.op { lp_epsilons(p) * (if p.is_finite() { p } else { 0.0 } + 1.0) } else { 16.0 };
    let sums = |part| reference::gradient(case, x, &component(case.dtype, dy, part));
    assert_sums("grad_input", case.dtype, &case.input_sizes(), dx, epsilons, sums);
}

/// The forward pass, without indices and with each kind.
pub fn check_forward(case: &Case, x: &Stored, rng: &mut Rng) {
    let (values, before, sizes) = (x.values(), x.bytes(), case.output_sizes());
    let y = forward(case, x, None, rng).remove(0);
    assert_output(case, &values, &y);
    let picks = if case.op.selects() { reference::picks(case, &values) } else { Vec::new() };
    for &dtype in case.index_dtypes() {
        let _context = Context(&("indices", dtype));
        let got = forward(case, x, Some(dtype), rng);
        assert_exact("indices", dtype, &sizes, &got[1], &reference::indices(case, dtype, &picks));
        assert_exact("output with indices", case.dtype, &sizes, &got[0], &y);
    }
    assert!(x.bytes() == before, "the input changed");
}

/// [`check_forward`] with NaN skipped, on a floating or complex type.
pub fn check_skipping_nan(case: &Case, rng: &mut Rng) {
    let case = &Case { window: Window { flags: case.window.flags | SKIP_NAN, ..case.window }, ..case.clone() };
    let (x, dtype, sizes) = (&case.input(rng), case.dtype, &case.output_sizes());
    let (values, windows) = (x.values(), reference::windows(case));
    let is_nan = |value: Bits| dtype.rank(value).is_none();
    let numbers = reference::outputs(case, &windows).map(|(plane, taps)| {
        let all = taps.real.iter().map(|tap| Pick { number: tap.number, element: plane + tap.offset });
        (all.filter(|pick| !is_nan(values[pick.element])).collect::<Vec<_>>(), taps)
    });
    let numbers: Vec<_> = numbers.collect();
    if case.op == Op::Avg {
        let average = |part: usize, (numbers, taps): &(Vec<Pick>, &reference::Taps)| {
            let nans = taps.real.len() - numbers.len();
            let divisor = reference::divisor(&case.window, taps) - if case.window.divisor == 0 { nans } else { 0 };
            let terms = numbers.iter().map(|pick| dtype.parts(values[pick.element])[part] / divisor as f64);
            Sum::of(terms.chain((nans > 0 && numbers.is_empty()).then_some(f64::NAN)))
        };
        let averages = |part| numbers.iter().map(|window| average(part, window)).collect();
        return assert_sums("output", dtype, sizes, &forward(case, x, None, rng)[0], 16.0, averages);
    }
    let merit =
        |pick: &&Pick| dtype.rank(values[pick.element]).map(|rank| if case.op == Op::Max { rank } else { -rank });
    let picks: Vec<_> = numbers.iter().map(|(numbers, _)| numbers.iter().rev().max_by_key(merit).copied()).collect();
    let (mut expected, nan) = (reference::picked_values(case, &values, &picks), dtype.of_real(f64::NAN));
    for (value, _) in
        expected.iter_mut().zip(&numbers).filter(|(_, (numbers, taps))| numbers.is_empty() && !taps.real.is_empty())
    {
        *value = nan;
    }
    for index_dtype in case.index_dtypes().iter().copied().map(Some).chain([None]) {
        let got = forward(case, x, index_dtype, rng);
        let output: Vec<_> = got[0].iter().map(|&value| if is_nan(value) { nan } else { value }).collect();
        assert_exact("output", dtype, sizes, &output, &expected);
        if let Some(dtype) = index_dtype {
            assert_exact("indices", dtype, sizes, &got[1], &reference::indices(case, dtype, &picks));
        }
    }
}

/// The backward pass, without saved indices and with each kind.
pub fn check_backward(case: &Case, x: &Stored, dy: &Stored, rng: &mut Rng) {
    let (values, gradients) = (x.values(), dy.values());
    let dx = backward(case, x, dy, NULL, rng);
    assert_gradient(case, &values, &gradients, &dx);
    let picks = if case.op.selects() { reference::picks(case, &values) } else { Vec::new() };
    for &dtype in case.index_dtypes() {
        let _context = Context(&("saved indices", dtype));
        let saved = case.saved(dtype, &reference::indices(case, dtype, &picks), rng);
        let from_saved = backward(case, x, dy, saved.handle, rng);
        if from_saved != dx {
            assert_gradient(case, &values, &gradients, &from_saved);
        }
    }
}

/// Any real tap of each window for uint8 indices; for int64, any element that the convention can name.
pub fn arbitrary_picks(case: &Case, dtype: Dtype, rng: &mut Rng) -> Vec<Option<Pick>> {
    let windows = reference::windows(case);
    let pick = |(plane, taps): (usize, &reference::Taps)| match dtype {
        _ if rng.u8(..10) == 0 => None,
        Dtype::U8 => rng.choice(&taps.real).map(|tap| Pick { number: tap.number, element: plane + tap.offset }),
        _ if case.window.flags & WHOLE_TENSOR != 0 => {
            Some(Pick { number: 0, element: rng.usize(..case.batch * case.channels * case.plane()) })
        }
        _ => Some(Pick { number: 0, element: plane + rng.usize(..case.plane()) }),
    };
    reference::outputs(case, &windows).map(pick).collect()
}

/// Unpooling and its gradient, from any valid indices.
pub fn check_unpooling(case: &Case, rng: &mut Rng) {
    let (pooled, unpooled) = (case.source(&case.output_sizes(), case.flavour, rng), case.input(rng));
    let dtype = one_of(rng, case.index_dtypes());
    let picks = arbitrary_picks(case, dtype, rng);
    let (indices, what) =
        (case.saved(dtype, &reference::indices(case, dtype, &picks), rng), format!("from {dtype:?} indices"));

    // The last in the row-major order of the tensor, as declared, wins.
    let places = pooled.sizes.offsets(&pooled.sizes.strides(&pooled.sizes.axes, |span| span));
    let mut writes: Vec<_> = places.into_iter().zip(picks).enumerate().collect();
    writes.sort_by_key(|(_, (place, _))| *place);
    let mut writers = vec![None; unpooled.sizes.count()];
    for (writer, (_, pick)) in writes {
        pick.inspect(|pick| writers[pick.element] = Some(writer));
    }

    let (values, sizes) = (pooled.values(), &unpooled.sizes);
    let call = |state: &State, rng: &mut Rng| {
        let arrangement = if case.results == Arrangement::Unsized { Arrangement::Dense } else { case.results };
        let output = Stored::blank(case.dtype, sizes, arrangement, rng);
        state.unpool(output.handle, pooled.handle, indices.handle, &case.window).unwrap();
        vec![output.result()]
    };
    let expected: Vec<_> = writers.iter().map(|writer| writer.map_or(0, |writer| values[writer])).collect();
    assert_exact(&what, case.dtype, sizes, &on_any_threads(call, rng)[0], &expected);
    if case.dtype.is_integer() {
        return;
    }

    // Only the value that was written last gets a gradient.
    let mut expected = vec![0; values.len()];
    for (writer, gradient) in writers.into_iter().zip(unpooled.values()) {
        writer.inspect(|&writer| expected[writer] = gradient);
    }
    let call = |state: &State, rng: &mut Rng| {
        let grad_input = Stored::blank(case.dtype, &pooled.sizes, case.results, rng);
        state.unpool_backward(grad_input.handle, unpooled.handle, indices.handle, &case.window).unwrap();
        vec![grad_input.result()]
    };
    assert_exact(&format!("the gradient {what}"), case.dtype, &pooled.sizes, &on_any_threads(call, rng)[0], &expected);
}
