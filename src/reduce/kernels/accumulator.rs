//! A reducer bound to its input and output: all that a kernel's loop needs besides offsets.

use std::ops::{Add, Mul};

use super::access::Format;
use super::reducer::Values;
use super::{Access, Count, Division, First, Reducer, Whole, rounding};
use crate::element::Dtype;
use crate::reduce::{Epilogue, LaneRounding, Multipliers};
use crate::simd::{Lane, Mask, Simd, Vector, opaque, prefetch};

/// A vector of partial results. For a reducer that finds no index, the compiler drops all work on `index`.
#[derive(Clone, Copy)]
pub struct Partial<S: Simd, T: Lane> {
    pub value: Vector<S, T>,
    pub index: Vector<S, T::Bits>,
}

impl<S: Simd, T: Lane> Partial<S, T> {
    #[inline(always)]
    pub fn with_index_plus(self, amount: i64) -> Self {
        Partial { index: self.index + Vector::splat(self.index.simd, T::Bits::from_raw(amount)), ..self }
    }

    #[inline(always)]
    pub fn select(mask: Mask<S, T::Bits>, yes: Self, no: Self) -> Self {
        Partial { value: mask.select(yes.value, no.value), index: mask.select(yes.index, no.index) }
    }

    /// As [`Vector::permute`].
    #[inline(always)]
    pub fn permute(self, sources: Vector<S, u8>) -> Self {
        Partial { value: self.value.permute(sources), index: self.index.permute(sources) }
    }
}

/// A distance in elements, among some values and among their indices, whose strides may differ. It wraps, so it may
/// stand for a negative one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Offset {
    pub value: usize,
    pub index: usize,
}

impl Offset {
    /// For the start of a row. The compiler would else give each address in the row a counter in each loop around it,
    /// and setting those up takes longer than a short row.
    #[inline(always)]
    pub fn opaque(self) -> Offset {
        Offset { value: opaque(self.value), index: opaque(self.index) }
    }
}

impl Add for Offset {
    type Output = Offset;

    #[inline(always)]
    fn add(self, other: Offset) -> Offset {
        Offset { value: self.value.wrapping_add(other.value), index: self.index.wrapping_add(other.index) }
    }
}

/// So many elements further along an axis that is contiguous in both.
impl Add<usize> for Offset {
    type Output = Offset;

    #[inline(always)]
    fn add(self, elements: usize) -> Offset {
        self + Offset { value: elements, index: elements }
    }
}

impl Mul<usize> for Offset {
    type Output = Offset;

    #[inline(always)]
    fn mul(self, times: usize) -> Offset {
        Offset { value: self.value.wrapping_mul(times), index: self.index.wrapping_mul(times) }
    }
}

/// Where an accumulator's offsets count from. An address is unused if the reducer has no such operand.
#[derive(Clone, Copy)]
pub struct Memory {
    pub input: *const u8,
    pub input_indices: *const u8,
    pub output: *mut u8,
    pub output_indices: *mut u8,
    pub output_dtype: Dtype,
    /// Whether the indices that are written are uint8. If not, they are as wide as a lane.
    pub has_byte_indices: bool,
}

pub struct Accumulator<S: Simd, R: Reducer> {
    pub simd: S,
    memory: Memory,
    key_constants: [Vector<S, R::Lane>; 3],
    /// Whether the output is narrower than the lanes.
    narrows: bool,
    /// Of a sum.
    division: Division<S, R::Lane>,
    rounding: LaneRounding,
    pub divides: bool,
}

impl<S: Simd, R: Reducer> Clone for Accumulator<S, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Simd, R: Reducer> Copy for Accumulator<S, R> {}

pub type Partials<S, R> = Partial<S, <R as Reducer>::Lane>;
pub type Bits<R> = <<R as Reducer>::Lane as Lane>::Bits;

impl<S: Simd, R: Reducer> Accumulator<S, R> {
    pub const LANES: usize = Vector::<S, R::Lane>::LANES;

    /// `key_constants` are what [`Reducer::key_constants`] gives.
    #[inline(always)]
    pub fn new(simd: S, memory: Memory, key_constants: [i64; 3], epilogue: &Epilogue) -> Self {
        let division = Division::splat(simd, Count::with_reciprocal(epilogue.divisor, epilogue.reciprocal));
        let constant = named_inlined!(|number: usize| Vector::splat(simd, R::Lane::from_raw(key_constants[number])));
        Accumulator {
            simd,
            memory,
            key_constants: [constant(0), constant(1), constant(2)],
            narrows: memory.output_dtype.size() < R::Lane::BYTES,
            division,
            rounding: epilogue.rounding,
            divides: epilogue.divides,
        }
        .with_division(division)
    }

    #[inline(always)]
    fn narrows(&self) -> bool {
        R::NARROWS && (!R::KEEPS_LANES || self.narrows)
    }

    /// The same, with no code for a narrower output. Panics if it has one.
    #[inline(always)]
    pub fn keeping_lanes(self) -> Self {
        assert!(!self.narrows());
        Accumulator { narrows: false, divides: R::Lane::IS_FLOAT && self.divides, ..self }
    }

    #[inline(always)]
    pub fn with_division(self, mut division: Division<S, R::Lane>) -> Self {
        if const { R::IS_SUM && !R::Lane::IS_FLOAT } {
            let gain = Vector::splat(self.simd, rounding::gain::<R::Lane>(&self.rounding)).cast();
            division.reciprocals = [division.reciprocals[0] * gain, division.reciprocals[1] * gain];
        }
        Accumulator { division, ..self }
    }

    /// The same, for a divisor that is this one's times that of `other`.
    #[inline(always)]
    pub fn dividing_also(self, other: Division<S, R::Lane>) -> Self {
        if const { R::IS_SUM } { Accumulator { division: self.division.times(other), ..self } } else { self }
    }

    /// Applies the epilogue. A caller that has branched on `self.divides` passes that as a constant.
    #[inline(always)]
    pub fn scaled(&self, result: Partials<S, R>, divides: bool) -> Partials<S, R> {
        // A sum of integers stays as it is until it is narrowed.
        if const { !R::Lane::IS_FLOAT } && !divides && !self.narrows() {
            return result;
        }
        Partial { value: R::scaled(result.value, self.division, &self.rounding, divides), ..result }
    }

    /// What [`Self::scaled`] does, if 16-bit products can do it.
    #[inline(always)]
    pub fn by_products(&self) -> Option<impl Fn(Values<S, R>) -> Values<S, R> + Copy + use<S, R>> {
        let Multipliers { bias, factors, least } =
            self.rounding.multipliers.filter(|_| R::IS_SUM && R::Lane::BYTES == 2)?;
        let splat = named_inlined!(|value: u16| Vector::splat(self.simd, value as i16));
        let [bias, first, second, least] = [splat(bias), splat(factors[0]), splat(factors[1]), splat(least as u16)];
        Some(named_inlined!(move |sums: Vector<S, R::Lane>| {
            ((sums.cast::<i16>() + bias).mul_high_unsigned(first).mul_high_unsigned(second) + least).cast()
        }))
    }

    #[inline(always)]
    pub fn identity(&self) -> Partials<S, R> {
        Partial { value: Vector::splat(self.simd, R::IDENTITY), index: self.index(R::IDENTITY_INDEX) }
    }

    #[inline(always)]
    pub fn index(&self, index: i64) -> Vector<S, Bits<R>> {
        Vector::splat(self.simd, Bits::<R>::from_raw(index))
    }

    /// The input's values, with the indices that come with them or else 0. A lane that a mask leaves out is the
    /// identity.
    ///
    /// # Safety
    /// `access` can read the input at `at`, and its indices if it has any.
    #[inline(always)]
    pub unsafe fn read(&self, access: impl Access<S, Bits<R>>, at: Offset) -> Partials<S, R> {
        let (input_indices, identity) = (self.memory.input_indices, self.identity());
        // SAFETY: the caller says that these lanes are readable.
        unsafe {
            let fill = R::from_keys(identity.value, self.key_constants);
            let value = R::to_keys(R::Input::load(access, self.input_at(at), fill), self.key_constants);
            let index = match const { R::INPUT_INDICES } {
                None => self.index(0),
                Some(Dtype::Uint8) => {
                    access.load_narrow(self.simd, input_indices.wrapping_add(at.index)).widen::<_, false>()
                }
                Some(_) => access.load(input_indices.cast::<Bits<R>>().wrapping_add(at.index), identity.index),
            };
            Partial { value, index }
        }
    }

    #[inline(always)]
    pub fn input_at(&self, at: Offset) -> *const R::Input {
        self.memory.input.cast::<R::Input>().wrapping_add(at.value)
    }

    /// Asks for the input so many bytes `ahead` of `at`. The processor's own prefetcher loses track of short rows, and
    /// of loads that go back and forth between rows.
    #[inline(always)]
    pub fn prefetch_input(&self, at: Offset, ahead: usize) {
        prefetch(self.input_at(at).cast::<u8>().wrapping_add(ahead));
    }

    #[inline(always)]
    pub fn prefetch_output(&self, at: Offset, ahead: usize) {
        // Only long windows have an output of a quarter of the width, and they do not wait for it.
        let bytes = if self.narrows() { R::Lane::BYTES / 2 } else { R::Lane::BYTES };
        prefetch(self.memory.output.wrapping_add(at.value.wrapping_mul(bytes)).wrapping_add(ahead));
    }

    /// Where the output at `at` lies, and the bytes in an element.
    #[inline(always)]
    pub fn output_place(&self, at: Offset) -> (*const u8, usize) {
        let bytes = self.memory.output_dtype.size();
        (self.memory.output.wrapping_add(at.value.wrapping_mul(bytes)), bytes)
    }

    /// Reads a whole vector if there is `room` for one, and else so many lanes.
    ///
    /// # Safety
    /// As for [`Self::read`].
    #[inline(always)]
    pub unsafe fn read_within(&self, room: usize, at: Offset) -> Partials<S, R> {
        // SAFETY: the contracts are the same.
        unsafe { if room >= Self::LANES { self.read(Whole, at) } else { self.read(First(room), at) } }
    }

    /// What [`Self::read`] gave, as the term whose place in the window is `index`.
    #[inline(always)]
    pub fn term(&self, read: Partials<S, R>, index: Vector<S, Bits<R>>) -> Partials<S, R> {
        if const { R::MATCHES } {
            Partial { value: read.index.equal(index).select(read.value, self.identity().value), index }
        } else {
            Partial { value: read.value, index: read.index + index }
        }
    }

    /// Merges what [`Self::read`] gave into `earlier`, as [`Self::term`].
    #[inline(always)]
    pub fn merge_term(
        &self,
        earlier: Partials<S, R>,
        read: Partials<S, R>,
        index: Vector<S, Bits<R>>,
    ) -> Partials<S, R> {
        if const { R::MATCHES && S::NARROWEST_MASKED_LANE == 1 } {
            // With mask registers, this is one addition under a mask.
            return Partial::select(read.index.equal(index), R::merge(earlier, read), earlier);
        }
        R::merge(earlier, self.term(read, index))
    }

    /// Reads a term.
    ///
    /// # Safety
    /// As for [`Self::read`].
    #[inline(always)]
    pub unsafe fn load(&self, access: impl Access<S, Bits<R>>, at: Offset, index: i64) -> Partials<S, R> {
        // SAFETY: the contracts are the same.
        self.term(unsafe { self.read(access, at) }, self.index(index))
    }

    /// Applies the epilogue, and writes the result.
    ///
    /// # Safety
    /// `access` can write the output at `at`, and its indices if the reducer finds any.
    #[inline(always)]
    pub unsafe fn finish(&self, access: impl Access<S, Bits<R>>, result: Partials<S, R>, at: Offset) {
        // SAFETY: the contracts are the same.
        unsafe { self.store(access, self.scaled(result, self.divides), at) }
    }

    /// Finishes a whole vector if there is `room` for one, and else so many lanes.
    ///
    /// # Safety
    /// As for [`Self::finish`].
    #[inline(always)]
    pub unsafe fn finish_within(&self, room: usize, result: Partials<S, R>, at: Offset) {
        // SAFETY: the contracts are the same.
        unsafe { self.store_within(room, self.scaled(result, self.divides), at) }
    }

    /// As [`Self::finish_within`], with no epilogue.
    ///
    /// # Safety
    /// As for [`Self::finish`].
    #[inline(always)]
    pub unsafe fn store_within(&self, room: usize, partial: Partials<S, R>, at: Offset) {
        // SAFETY: the contracts are the same.
        unsafe {
            if room >= Self::LANES { self.store(Whole, partial, at) } else { self.store(First(room), partial, at) }
        }
    }

    /// Writes values and their indices, with no epilogue.
    ///
    /// # Safety
    /// As for [`Self::finish`].
    #[inline(always)]
    pub unsafe fn store(&self, access: impl Access<S, Bits<R>>, partial: Partials<S, R>, at: Offset) {
        let Memory { output, output_dtype, output_indices, has_byte_indices, .. } = self.memory;
        // SAFETY: the caller says that these lanes are writable.
        unsafe {
            if const { R::NARROWS } && self.narrows() {
                return R::store_narrow(access, partial.value, output_dtype, (output, at.value));
            }
            let values = R::from_keys(partial.value, self.key_constants);
            access.store(values, output.cast::<R::Lane>().wrapping_add(at.value));
            if const { R::FINDS_INDEX } {
                match has_byte_indices {
                    true => access.store_narrow(partial.index.narrow::<u8>(), output_indices.wrapping_add(at.index)),
                    false => access.store(partial.index, output_indices.cast::<Bits<R>>().wrapping_add(at.index)),
                }
            }
        }
    }

    /// Reads back what [`Self::store`] wrote. That loses nothing if the index fits its type.
    ///
    /// # Safety
    /// As for [`Self::finish`], and the output is as wide as the lanes.
    #[inline(always)]
    pub unsafe fn reload(&self, access: impl Access<S, Bits<R>>, at: Offset) -> Partials<S, R> {
        let (Memory { output, output_indices, has_byte_indices, .. }, identity) = (self.memory, self.identity());
        // SAFETY: the caller says that these lanes are valid.
        unsafe {
            let value = access.load(output.cast::<R::Lane>().wrapping_add(at.value), identity.value);
            let index = if const { !R::FINDS_INDEX } {
                identity.index
            } else if has_byte_indices {
                access.load_narrow(self.simd, output_indices.wrapping_add(at.index)).widen::<_, false>()
            } else {
                access.load(output_indices.cast::<Bits<R>>().wrapping_add(at.index), identity.index)
            };
            Partial { value: if const { R::IS_SUM } { value } else { R::to_keys(value, self.key_constants) }, index }
        }
    }
}

/// A partial result over any number of terms. A float sum is kept in two parts, so that its error does not grow with them.
pub struct Running<S: Simd, R: Reducer> {
    settled: Vector<S, R::Lane>,
    /// New terms are merged into this.
    pub recent: Partials<S, R>,
}

impl<S: Simd, R: Reducer> Clone for Running<S, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Simd, R: Reducer> Copy for Running<S, R> {}

impl<S: Simd, R: Reducer> Running<S, R> {
    /// The most terms between two calls of [`Self::settle`], and so the most roundings that a sum gathers.
    pub const TERMS_A_SETTLING: usize = 8;

    #[inline(always)]
    pub fn new(first: Partials<S, R>) -> Self {
        Running { settled: Vector::splat(first.value.simd, R::IDENTITY), recent: first }
    }

    /// For a sum that goes on from a `total`.
    #[inline(always)]
    pub fn after(total: Vector<S, R::Lane>, first: Partials<S, R>) -> Self {
        Running { settled: total, recent: first }
    }

    /// [`Self::settle`], for a sum whose settled and recent parts lie in memory.
    ///
    /// # Safety
    /// A vector at each is ours.
    #[inline(always)]
    pub unsafe fn settle_in_memory(simd: S, [settled, recent]: [*mut R::Lane; 2]) {
        // SAFETY: the caller says so.
        unsafe {
            let first = Partial { value: Vector::load(simd, recent), index: Vector::splat(simd, Default::default()) };
            let mut running = Self::after(Vector::load(simd, settled), first);
            running.settle();
            running.settled.store(settled);
            running.recent.value.store(recent);
        }
    }

    /// A reducer that finds no index spares the memory in which a running result waits a load and a store.
    #[inline(always)]
    pub fn merge(&mut self, later: Partials<S, R>) {
        let merged = R::merge(self.recent, later);
        if const { R::FINDS_INDEX } { self.recent = merged } else { self.recent.value = merged.value }
    }

    /// Kahan's step: what the settled part cannot absorb stays in the recent one.
    #[inline(always)]
    pub fn settle(&mut self) {
        if const { R::IS_SUM && R::Lane::IS_FLOAT } {
            let total = self.settled + self.recent.value;
            let (left_over, zero) =
                (self.recent.value - (total - self.settled), Vector::splat(total.simd, R::IDENTITY));
            // Beside an infinite total, what is left over is not finite, and must not turn the total into NaN.
            let is_finite = total.max(zero - total).less(Vector::splat(total.simd, R::Lane::HIGHEST));
            (self.settled, self.recent.value) = (total, is_finite.select(left_over, zero));
        }
    }

    #[inline(always)]
    pub fn total(&self) -> Partials<S, R> {
        if const { R::IS_SUM && R::Lane::IS_FLOAT } {
            Partial { value: self.settled + self.recent.value, ..self.recent }
        } else {
            self.recent
        }
    }
}
