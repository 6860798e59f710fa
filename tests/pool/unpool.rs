//! Scattering by indices: unpooling, and the backward pass from indices that no forward pass made.

use fastrand::Rng;

use crate::support::case::for_random_cases;
use crate::support::checks::{arbitrary_picks, backward, check_unpooling};
use crate::support::exports::*;
use crate::support::generate::{self, Flavour, LARGE, SMALL, one_of};
use crate::support::reference;
use crate::support::value::{COMPLEXES, Dtype, INTEGERS, REALS};

#[test]
fn unpooling_writes_each_value_at_its_index_and_its_gradient_reads_it_there() {
    for (count, scale) in [(400, SMALL), (5, LARGE)] {
        let draw = |rng: &mut Rng| {
            let dtype = generate::dtype(rng, &[&REALS, &COMPLEXES, &INTEGERS]);
            generate::case(rng, Op::Max, dtype, scale)
        };
        for_random_cases(count, draw, check_unpooling);
    }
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
