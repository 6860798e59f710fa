//! The answers on overlap and on gaps, against a list of every element.

use std::collections::HashSet;

use fastrand::Rng;

use crate::layout::{Footprint, Layout, overlaps_itself};
use crate::tensor::testing::places;

fn random_axes(rng: &mut Rng) -> (Vec<usize>, Vec<usize>) {
    (0..rng.usize(1..=4)).map(|_| (rng.usize(1..=5), rng.usize(0..=40))).unzip()
}

#[test]
fn a_view_overlaps_itself_exactly_when_a_place_repeats() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..20_000 {
        let (sizes, strides) = random_axes(&mut rng);
        let places = places(0, &sizes, &strides);
        let repeats = places.iter().collect::<HashSet<_>>().len() < places.len();
        assert_eq!(overlaps_itself(&sizes, &strides), repeats, "{sizes:?} by {strides:?}");
    }
}

#[test]
fn two_views_overlap_exactly_when_they_share_a_byte() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..10_000 {
        let axes = [random_axes(&mut rng), random_axes(&mut rng)];
        let [first, second] = [&axes[0], &axes[1]].map(|(sizes, strides)| Footprint {
            address: rng.usize(0..200),
            element_size: 1 << rng.usize(0..4),
            sizes,
            strides,
        });
        let bytes = |view: Footprint| -> HashSet<usize> {
            let starts =
                places(0, view.sizes, view.strides).into_iter().map(|place| view.address + place * view.element_size);
            starts.flat_map(|start| start..start + view.element_size).collect()
        };
        assert_eq!(first.overlaps(&second), !bytes(first).is_disjoint(&bytes(second)), "{axes:?}");
    }
}

#[test]
fn huge_interleaved_views_are_settled_without_a_walk() {
    let (sizes, strides) = (&[1 << 28, 1 << 28], &[1 << 29, 2]);
    let even = Footprint { address: 0, element_size: 4, sizes, strides };
    assert!(!even.overlaps(&Footprint { address: 4, ..even }));
    assert!(even.overlaps(&Footprint { address: 8, ..even }));
    assert!(!overlaps_itself(&[1 << 40, 2], &[2, 3]));
}

#[test]
fn gaps_are_the_unused_elements_between_the_first_and_the_last() {
    let (mut rng, mut answers) = (Rng::with_seed(9), [0; 2]);
    for _ in 0..5000 {
        let (sizes, strides): (Vec<_>, Vec<_>) =
            (0..rng.usize(1..=3)).map(|_| (rng.usize(..5), rng.usize(..7))).unzip();
        let (layout, used) = (Layout::strided(2, &sizes, &strides).unwrap(), places(0, &sizes, &strides));
        assert_eq!(layout.has_gaps(), (0..layout.span()).any(|place| !used.contains(&place)), "{sizes:?} {strides:?}");
        answers[usize::from(layout.has_gaps())] += 1;
    }
    assert!(answers.iter().all(|&count| count > 1000), "{answers:?}");
}
