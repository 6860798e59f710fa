//! Which block each lane has, and its loads and stores.

use std::marker::PhantomData;

use super::{Doubles, MOST_LANES};
use crate::simd::{Simd, Vector, prefetch};
use crate::tensor::{View, ViewMut};

/// In the input or in the output.
#[derive(Clone, Copy)]
struct Places {
    start: *mut f64,
    /// Of each lane's block. Spare lanes repeat the last.
    offsets: [usize; MOST_LANES],
    /// Of the whole view.
    origin: *mut f64,
    strides: [usize; 3],
}

#[derive(Clone, Copy)]
pub struct Lanes<'a, S> {
    pub simd: S,
    pub window: usize,
    /// The outputs of each lane.
    pub block: usize,
    pub reads_moments: bool,
    from: Places,
    to: Places,
    /// Where the next lanes' inputs and outputs start, from these, and how far apart to ask for them.
    ahead: [[usize; 2]; 2],
    /// Along the outer, the sliding and the inner axis: the outputs, how many the lanes cover, and where they start next.
    sizes: [usize; 3],
    extents: [usize; 3],
    next: [usize; 3],
    lifetime: PhantomData<&'a mut f64>,
}

impl<'a, S: Simd> Lanes<'a, S> {
    /// The lanes go along whichever fills them best: lines, blocks or columns. They have no blocks until they advance.
    #[inline(never)]
    pub fn new(simd: S, mut to: ViewMut<'a>, from: View<'a>) -> Self {
        let (&[outer, outputs, inner, ..], lanes) = (to.sizes(), Doubles::<S>::LANES) else {
            panic!("it has three axes")
        };
        for view in [to.as_view(), from] {
            assert!(
                [view.sizes()[0], view.sizes()[2]] == [outer, inner] && view.sizes()[1] >= outputs && view.count() > 0
            );
            assert!(view.sizes().len() == 3 || view.sizes()[3..] == [4] && view.strides()[3] == 1);
        }
        let (sizes, window) = ([outer, outputs, inner], from.sizes()[1] - outputs + 1);
        let mut extents = [1, window.min(outputs), 1];
        let cost = |axis: usize| {
            let together = lanes.min(sizes[axis] / extents[axis]) * extents[axis];
            sizes[axis].div_ceil(together) as f64 / sizes[axis].div_ceil(extents[axis]) as f64
        };
        // Neighbouring columns share cache lines, which is worth a few spare lanes.
        let along = [2, 1, 0]
            .into_iter()
            .find(|&axis| (0..3).all(|other| cost(axis) < 1.3 * cost(other)))
            .expect("one is least");
        let (block, length, count) = (extents[1], extents[along], lanes.min(sizes[along] / extents[along]));
        extents[along] *= count;
        let (starts, strides) =
            ([from.typed_ptr::<f64>().cast_mut(), to.typed_mut_ptr()], [from.strides(), to.strides()]);
        let [source, target] = [0, 1].map(|side| Places {
            start: starts[side],
            offsets: std::array::from_fn(|lane| lane.min(count - 1) * length * strides[side][along]),
            origin: starts[side],
            strides: [strides[side][0], strides[side][1], strides[side][2]],
        });
        let ahead = [(source, window), (target, 0)].map(|(Places { strides: [_, step, _], .. }, done)| match along {
            2 => [2 * MOST_LANES + done * step, step],
            _ => [(extents[1] + done) * step, count * step],
        });
        let (reads_moments, next, lifetime) = (from.sizes().len() == 4, [0; 3], PhantomData);
        Lanes { simd, window, block, reads_moments, from: source, to: target, ahead, sizes, extents, next, lifetime }
    }

    /// Takes the next blocks, unless all are done. The last along each axis back up, and repeat some outputs.
    #[inline(always)]
    pub fn advance(&mut self) -> bool {
        let Lanes { sizes, extents, next, .. } = *self;
        let start = named_inlined!(|places: &Places| {
            let along =
                named_inlined!(|axis: usize| next[axis].min(sizes[axis] - extents[axis]) * places.strides[axis]);
            places.origin.wrapping_add(along(0) + along(1) + along(2))
        });
        (self.from.start, self.to.start) = (start(&self.from), start(&self.to));
        self.next = match next {
            [line, first, column] if column + extents[2] < sizes[2] => [line, first, column + extents[2]],
            [line, first, _] if first + extents[1] < sizes[1] => [line, first + extents[1], 0],
            [line, ..] => [line + extents[0], 0, 0],
        };
        next[0] < sizes[0]
    }

    /// # Safety
    /// Each lane's `place`, and its `part`, lie within the view.
    #[inline(always)]
    unsafe fn gather(&self, places: &Places, place: usize, part: usize) -> Doubles<S> {
        let (mut values, at) = ([0.0; MOST_LANES], places.start.wrapping_add(place * places.strides[1] + part));
        for (value, &offset) in values.iter_mut().zip(&places.offsets[..Doubles::<S>::LANES]) {
            // SAFETY: the caller says so.
            *value = unsafe { *at.add(offset) };
        }
        Vector::from_slice(self.simd, &values)
    }

    /// # Safety
    /// The `tap` is one of the block's windows', and the `part` is 0 unless the inputs are moments.
    #[inline(always)]
    pub unsafe fn input(&self, tap: usize, part: usize) -> Doubles<S> {
        // SAFETY: the blocks are within the view.
        unsafe { self.gather(&self.from, tap, part) }
    }

    /// # Safety
    /// The `output` is one of the block's.
    #[inline(always)]
    pub unsafe fn written(&self, output: usize) -> Doubles<S> {
        // SAFETY: the blocks are within the view.
        unsafe { self.gather(&self.to, output, 0) }
    }

    /// # Safety
    /// The `output` is one of the block's, and the `part` is 0 unless the outputs are moments.
    #[inline(always)]
    pub unsafe fn write(&self, output: usize, part: usize, values: &[f64]) {
        let at = self.to.start.wrapping_add(output * self.to.strides[1] + part);
        for (&value, &offset) in values[..Doubles::<S>::LANES].iter().zip(&self.to.offsets) {
            // SAFETY: the blocks are within the view, which is ours alone.
            unsafe { *at.add(offset) = value };
        }
    }

    /// Asks for one `output`'s share of the memory that comes next. The processor cannot foresee loads that go backwards
    /// through several blocks at once.
    #[inline(always)]
    pub fn prefetch(&self, output: usize) {
        for (places, [first, step]) in [&self.from, &self.to].into_iter().zip(self.ahead) {
            prefetch(places.start.wrapping_add(first + output * step).cast());
        }
    }
}
