//! Walks, their runs and their blocks, against a list of every element's offsets.

use std::collections::HashSet;

use fastrand::Rng;

use super::{Axis, Blocks, Shape, Strides, Walk, merge_axes};
use crate::layout::PerAxis;
use crate::tensor::testing::places;

/// An output and two inputs that broadcast to it, each with its axes in any order in memory, and maybe with gaps.
#[derive(Debug)]
struct Operands {
    sizes: [Vec<usize>; 3],
    strides: [Vec<usize>; 3],
}

impl Operands {
    fn random(rng: &mut Rng) -> Self {
        let rank = rng.usize(1..=4);
        let mut size = || if rng.u8(..3) == 0 { rng.usize(1..4) } else { rng.usize(1..=[900, 90, 16, 8][rank - 1]) };
        let whole: Vec<_> = (0..rank).map(|_| size()).collect();
        let sizes = [false, rng.bool(), true].map(|is_broadcast| match is_broadcast {
            true => whole[rng.usize(..rank)..].iter().map(|&size| if rng.bool() { size } else { 1 }).collect(),
            false => whole.clone(),
        });
        let strides = sizes.each_ref().map(|sizes| {
            let mut order: Vec<_> = (0..sizes.len()).rev().collect();
            if rng.bool() {
                rng.shuffle(&mut order);
            }
            let (mut strides, mut next) = (vec![0; sizes.len()], 1);
            for axis in order {
                strides[axis] = next + usize::from(rng.u8(..6) == 0);
                next = strides[axis] * sizes[axis];
            }
            strides
        });
        Operands { sizes, strides }
    }

    fn shapes(&self) -> [Shape<'_>; 3] {
        [0, 1, 2].map(|operand| Shape { sizes: &self.sizes[operand], strides: &self.strides[operand] })
    }

    /// Each element's offset in each operand, in row-major order.
    fn offsets(&self) -> Vec<[usize; 3]> {
        let whole = &self.sizes[0];
        let lists = self.shapes().map(|Shape { sizes, strides }| {
            let own = sizes.iter().zip(strides).map(|(&size, &stride)| if size == 1 { 0 } else { stride });
            places(0, whole, &std::iter::repeat_n(0, whole.len() - sizes.len()).chain(own).collect::<Vec<_>>())
        });
        zipped(&lists)
    }
}

fn zipped(lists: &[Vec<usize>; 3]) -> Vec<[usize; 3]> {
    (0..lists[0].len()).map(|index| lists.each_ref().map(|list| list[index])).collect()
}

/// The items in runs of `length`, in an order that does not depend on that of the runs.
fn sorted_rows(offsets: &[[usize; 3]], length: usize) -> Vec<&[[usize; 3]]> {
    let mut rows: Vec<_> = offsets.chunks(length).collect();
    rows.sort_unstable();
    rows
}

fn blocks_of<S: Strides>(walk: &Walk<S>, most: usize) -> Blocks {
    let mut blocks = Blocks::default();
    blocks.cut(walk, most).unwrap();
    blocks
}

#[test]
fn axes_merge_only_where_every_operand_carries_on() {
    let merged = |axes: &[(usize, [usize; 2])]| {
        let mut merged = PerAxis::new();
        merge_axes(axes.iter().map(|&(size, strides)| Axis { size, strides }), &mut merged);
        merged.iter().map(|axis| (axis.size, axis.strides)).collect::<Vec<_>>()
    };
    assert_eq!(merged(&[(4, [1, 2]), (1, [77, 0]), (3, [4, 8]), (2, [12, 24])]), [(24, [1, 2])]);
    assert_eq!(merged(&[(4, [1, 1]), (3, [4, 0]), (2, [12, 0])]), [(4, [1, 1]), (6, [4, 0])]);
    assert_eq!(merged(&[(4, [1, 1]), (3, [4, 5])]), [(4, [1, 1]), (3, [4, 5])]);
    assert_eq!(merged(&[(1, [3, 3])]), []);
}

#[test]
fn operands_that_are_transposed_alike_are_one_run() {
    let turned = Shape { sizes: &[3, 4, 5], strides: &[1, 15, 3] };
    assert_eq!(Walk::new([turned, turned, Shape::SCALAR]).axes(), [Axis { size: 60, strides: [1, 1, 0] }]);
}

#[test]
fn no_axes_or_an_empty_one_give_no_run() {
    for shape in [Shape { sizes: &[], strides: &[] }, Shape { sizes: &[2, 0, 3], strides: &[3, 3, 1] }] {
        let walk = Walk::new([shape]);
        assert_eq!((walk.count(), walk.runs(0..walk.count()).count()), (0, 0));
    }
}

#[test]
#[should_panic = "does not broadcast"]
fn an_operand_that_does_not_broadcast_is_never_walked() {
    Walk::of_many(&[Shape { sizes: &[1, 3], strides: &[3, 1] }, Shape { sizes: &[2, 3], strides: &[3, 1] }], 0);
}

#[test]
fn ranges_of_runs_visit_each_element_once_and_keep_rows_in_order() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..500 {
        let operands = Operands::random(rng);
        let row_rank = rng.usize(..=operands.sizes[0].len());
        let (walk, row) =
            (Walk::keeping_rows(operands.shapes(), row_rank), operands.sizes[0].iter().rev().take(row_rank).product());
        let (middle, strides) = (rng.usize(..=walk.count()), walk.inner().strides);
        let along = |(first, length): ([usize; 3], usize)| {
            (0..length).map(move |index| [0, 1, 2].map(|operand| first[operand] + index * strides[operand]))
        };
        let visited: Vec<_> = walk.runs(0..middle).chain(walk.runs(middle..walk.count())).flat_map(along).collect();
        assert!(sorted_rows(&visited, row) == sorted_rows(&operands.offsets(), row), "{operands:?}, {row_rank}");
    }
}

#[test]
fn slabs_hold_each_element_once_in_whole_rows() {
    let (rng, mut counts) = (&mut Rng::with_seed(3), HashSet::new());
    for _ in 0..1000 {
        let operands = Operands::random(rng);
        let (row_rank, most) = (rng.usize(..=operands.sizes[0].len()), rng.usize(1..5));
        let row: usize = operands.sizes[0].iter().rev().take(row_rank).product();
        let case = format!("{operands:?}, rows of {row_rank} axes, at most {most}");
        let whole = Walk::keeping_rows(operands.shapes(), row_rank);
        let (slabs, mut visited) = (whole.slabs(most), Vec::new());
        assert!(slabs.count() <= most, "{case}");
        counts.insert(slabs.count());
        for (start, walk) in (0..slabs.count()).map(|number| slabs.slab(number)) {
            assert!(walk.count().is_multiple_of(row), "{case}");
            let strides = walk.inner().strides;
            for (first, length) in walk.runs(0..walk.count()) {
                let at = |index| [0, 1, 2].map(|operand| start[operand] + first[operand] + index * strides[operand]);
                visited.extend((0..length).map(at));
            }
        }
        assert!(sorted_rows(&visited, row) == sorted_rows(&operands.offsets(), row), "{case}");
    }
    assert_eq!(counts.len(), 4);
}

#[test]
fn blocks_hold_each_element_once_in_whole_rows_and_within_their_limit() {
    let (rng, mut seen) = (&mut Rng::with_seed(2), HashSet::new());
    for _ in 0..1500 {
        let operands = Operands::random(rng);
        let row_rank = if rng.bool() { 0 } else { rng.usize(..=operands.sizes[0].len()) };
        let row: usize = operands.sizes[0].iter().rev().take(row_rank).product();
        let most = rng.usize(1..600);
        let case = format!("{operands:?}, rows of {row_rank} axes, at most {most}");
        let blocks = blocks_of(&Walk::of_many(&operands.shapes(), row_rank), most);
        assert!(blocks.capacity() <= most.max(row), "{case}");

        let (mut visited, mut stepped) = (Vec::new(), blocks.block(0));
        for number in 0..blocks.count() {
            let block = blocks.block(number);
            assert!(block.count() <= blocks.capacity() && block.count().is_multiple_of(row), "{case}");
            let lists = [0, 1, 2].map(|operand| {
                let (strides, first) = (blocks.strides(operand), block.offset(blocks.strides(operand)));
                assert_eq!((stepped.offset(strides), stepped.sizes()), (first, block.sizes()), "{case}");
                assert_eq!(blocks.offsets(&block).nth(operand), Some(first), "{case}");
                let list = places(first, block.sizes(), strides);
                assert!(
                    !blocks.is_contiguous(operand) || list.iter().copied().eq(first..first + stepped.count()),
                    "{case}"
                );
                seen.insert((blocks.count() > 1, row > 1, blocks.is_contiguous(operand)));
                list
            });
            visited.extend(zipped(&lists));
            assert_eq!(blocks.advance(&mut stepped), stepped.sizes() != block.sizes(), "{case}");
        }
        assert!(sorted_rows(&visited, row) == sorted_rows(&operands.offsets(), row), "{case}");
    }
    assert_eq!(seen.len(), 8);
}

#[test]
fn a_block_of_a_transposed_operand_is_about_square() {
    let [plain, turned] = [&[1024, 1], &[1, 1024]].map(|strides| Shape { sizes: &[1024, 1024], strides });
    assert_eq!(blocks_of(&Walk::new([plain, turned]), 2048).block(0).sizes(), [32, 64]);
    assert_eq!(blocks_of(&Walk::new([plain, plain]), 2048).block(0).sizes(), [2048]);
}

#[test]
fn a_block_of_short_rows_is_whole_vectors_if_that_wastes_little() {
    let walk = Walk::new([Shape { sizes: &[4096, 100], strides: &[100, 1] }, Shape { sizes: &[100], strides: &[1] }]);
    assert_eq!(blocks_of(&walk, 2048).block(0).sizes(), [16, 100]);
    assert_eq!(blocks_of(&walk, 768).block(0).sizes(), [6, 100]);
}

#[test]
fn a_distance_ahead_steps_over_the_gaps_between_runs() {
    let distance = |length: usize, stride: usize| {
        let (sizes, strides) = ([50, length], [stride, 1]);
        blocks_of(&Walk::new([Shape { sizes: &sizes, strides: &strides }]), 768).distance(0, 1536)
    };
    assert_eq!([distance(500, 4096), distance(2048, 4096)], [4 * 4096, 4096]);
    assert_eq!([distance(500, 500), distance(1 << 20, 1 << 21)], [1536; 2]);
}
