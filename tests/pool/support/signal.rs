//! Pooling a short list of values, for the tests that state their answers.

use fastrand::Rng;

use super::case::Case;
use super::checks::{backward, forward};
use super::exports::*;
use super::stored::Stored;
use super::value::{Bits, Dtype};

pub fn kernel(taps: i64) -> Window {
    Window { kernel: [taps, 0, 0], ..Window::default() }
}

pub fn sliding(taps: i64, stride: i64, [begin, end]: [i64; 2]) -> Window {
    Window { stride: [stride, 0, 0], pad_begin: [begin, 0, 0], pad_end: [end, 0, 0], ..kernel(taps) }
}

/// The same signal in one channel and in many, in both layouts, so that each kind of kernel sees it.
fn in_every_layout(case: Case, mut run: impl FnMut(&Case) -> Vec<Vec<Bits>>) -> Vec<Vec<Bits>> {
    let single = run(&case);
    for (layout, channels) in [(CHANNELS_LAST, 3), (CHANNELS_LAST, 67), (CHANNELS_FIRST, 19)] {
        let wide = run(&Case { channels, window: Window { layout, ..case.window }, ..case.clone() });
        for (wide, single) in wide.iter().zip(&single) {
            let dtype = case.dtype;
            let same = |(a, b): (&Bits, &Bits)| a == b || dtype.rank(*a).or(dtype.rank(*b)).is_none();
            assert!(
                wide.iter().zip(single.iter().cycle()).all(same),
                "{channels} channels in layout {layout}: {case:?}"
            );
        }
    }
    single
}

fn repeated(case: &Case, lengths: &[usize], values: &[Bits]) -> Stored {
    Stored::dense(case.dtype, &case.sizes(lengths)).holding(&values.repeat(case.channels))
}

/// The output and, for a maximum or minimum, the int64 indices.
pub fn pool(op: Op, dtype: Dtype, window: Window, values: &[Bits]) -> (Vec<Bits>, Vec<i64>) {
    let run = |case: &Case| {
        let (x, rng) = (repeated(case, &case.lengths, values), &mut Rng::with_seed(0));
        let mut results = forward(case, &x, None, rng);
        results.extend(if op.selects() { forward(case, &x, Some(Dtype::I64), rng) } else { Vec::new() });
        results
    };
    match &in_every_layout(Case::new(op, dtype, 1, &[values.len()], window), run)[..] {
        [plain, with_indices, indices] => {
            let shown = |values: &[Bits]| values.iter().map(|&value| dtype.show(value)).collect::<Vec<_>>();
            assert_eq!(shown(plain), shown(with_indices), "without indices and with them");
            (plain.clone(), indices.iter().map(|&index| index as i64).collect())
        }
        results => (results[0].clone(), Vec::new()),
    }
}

pub fn pool_reals(op: Op, dtype: Dtype, window: Window, values: &[f64]) -> (Vec<f64>, Vec<i64>) {
    let (output, indices) = pool(op, dtype, window, &dtype.of_reals(values));
    (output.into_iter().map(|bits| dtype.real(bits)).collect(), indices)
}

pub fn gradient(op: Op, dtype: Dtype, window: Window, values: &[f64], dy: &[f64]) -> Vec<f64> {
    let run = |case: &Case| vec![dtype.of_reals(&gradient_of(case, values, dy))];
    in_every_layout(Case::new(op, dtype, 1, &[values.len()], window), run)[0].iter().map(|&b| dtype.real(b)).collect()
}

/// In one layout, for a gradient whose last bits depend on that.
pub fn gradient_of(case: &Case, values: &[f64], dy: &[f64]) -> Vec<f64> {
    let [x, dy] = [values, dy].map(|reals| repeated(case, &[reals.len()], &case.dtype.of_reals(reals)));
    backward(case, &x, &dy, NULL, &mut Rng::with_seed(0)).into_iter().map(|bits| case.dtype.real(bits)).collect()
}
