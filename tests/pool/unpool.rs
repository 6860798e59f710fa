//! Scattering by indices: unpooling, and the backward pass from indices that no forward pass made.

use fastrand::Rng;

use crate::support::case::{Case, for_random_cases};
use crate::support::checks::{assert_exact, backward, on_any_threads};
use crate::support::exports::*;
use crate::support::generate::{self, Flavour, LARGE, SMALL, Scale, one_of};
use crate::support::reference::{self, Pick};
use crate::support::stored::{Arrangement, Stored};
use crate::support::value::{COMPLEXES, Dtype, INTEGERS, REALS};

/// Any real tap of each window for uint8 indices; for int64, any element that the convention can name.
fn arbitrary_picks(case: &Case, dtype: Dtype, rng: &mut Rng) -> Vec<Option<Pick>> {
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

fn check_unpool(count: usize, scale: Scale) {
    let draw = |rng: &mut Rng| {
        let dtype = generate::dtype(rng, &[&REALS, &COMPLEXES, &INTEGERS]);
        let case = generate::case(rng, Op::Max, dtype, scale);
        Case { results: if case.results == Arrangement::Unsized { Arrangement::Dense } else { case.results }, ..case }
    };
    for_random_cases(count, draw, |case, rng| {
        let (pooled, sizes) = (case.source(&case.output_sizes(), case.flavour, rng), case.input_sizes());
        let dtype = one_of(rng, case.index_dtypes());
        let picks = arbitrary_picks(case, dtype, rng);
        let indices = case.saved(dtype, &reference::indices(case, dtype, &picks), rng);

        // The last in the row-major order of the tensor, as declared, wins.
        let places = pooled.sizes.offsets(&pooled.sizes.strides(&pooled.sizes.axes, |span| span));
        let mut writes: Vec<_> = places.into_iter().zip(picks).zip(pooled.values()).collect();
        writes.sort_by_key(|((place, _), _)| *place);
        let mut expected = vec![0; sizes.count()];
        for ((_, pick), value) in writes {
            pick.inspect(|pick| expected[pick.element] = value);
        }

        let call = |state: &State, rng: &mut Rng| {
            let output = Stored::blank(case.dtype, &sizes, case.results, rng);
            state.unpool(output.handle, pooled.handle, indices.handle, &case.window).unwrap();
            vec![output.result()]
        };
        assert_exact(&format!("from {dtype:?} indices"), case.dtype, &sizes, &on_any_threads(call, rng)[0], &expected);
    });
}

#[test]
fn unpooling_writes_each_value_at_its_index_and_zero_elsewhere() {
    check_unpool(400, SMALL);
    check_unpool(5, LARGE);
}

#[test]
fn the_backward_pass_follows_the_indices_and_not_the_input() {
    let draw = |rng: &mut Rng| {
        let (op, dtype) = (one_of(rng, &[Op::Max, Op::Min]), one_of(rng, &[Dtype::F32, Dtype::F64, Dtype::C32]));
        let scale = if rng.u8(..60) == 0 { LARGE } else { SMALL };
        generate::case(rng, op, dtype, scale)
    };
    for_random_cases(300, draw, |case, rng| {
        // Small whole numbers add up exactly in any order.
        let (x, dy) = (case.input(rng), case.source(&case.output_sizes(), Flavour::Ties, rng));
        let dtype = one_of(rng, case.index_dtypes());
        let picks = arbitrary_picks(case, dtype, rng);
        let mut expected = vec![[0.0; 2]; x.sizes.count()];
        for (pick, dy) in picks.iter().zip(dy.values()).filter_map(|(pick, dy)| pick.zip(Some(dy))) {
            (0..2).for_each(|part| expected[pick.element][part] += case.dtype.parts(dy)[part]);
        }
        let indices = case.saved(dtype, &reference::indices(case, dtype, &picks), rng);
        let dx = backward(case, &x, &dy, indices.handle, rng);
        let wrong = dx.iter().zip(&expected).position(|(&got, &expected)| case.dtype.parts(got) != expected);
        assert_eq!(wrong, None, "the first wrong element, from {dtype:?} indices");
    });
}
