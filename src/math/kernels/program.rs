//! Every step of a chain, on one block of its operands.

use std::marker::PhantomData;

use smallvec::SmallVec;

use super::between_steps::{prefetch, round_to_half};
use super::runs::scalar_at;
use super::{Kernel, Source};
use crate::element::Dtype;
use crate::error::Result;
use crate::math::{Operand, Step};
use crate::simd::Isa;
use crate::sys::LINE_BYTES;
use crate::tensor::{Cursor, Zip};

/// How far ahead of a block its operands are fetched.
const BYTES_AHEAD: usize = 6 << 10;

/// A chain's steps, with their kernels chosen. It writes no slot of an input.
pub struct Program {
    isa: Isa,
    /// The type that the kernels compute in.
    lanes: Dtype,
    calls: SmallVec<[Call; 1]>,
    /// The output and the inputs, which have the first slots.
    operands: usize,
    slots: usize,
    /// The operands that are fetched while a block is computed, a few cache lines at each step, and how many bytes ahead.
    prefetched: SmallVec<[(usize, usize); 4]>,
    lines_a_step: usize,
}

/// A [`Step`] that is ready to run.
struct Call {
    kernel: Kernel,
    out: usize,
    operands: [Operand; 3],
    /// The half that the results are rounded to, as an eager call rounds them by storing them.
    rounding: Option<Dtype>,
}

/// One thread's memory for a program: a buffer for each slot, which holds a block of values.
pub struct Slots<'a> {
    /// The buffers lie end to end from here.
    start: *mut u8,
    /// The bytes in each buffer.
    length: usize,
    /// Where each slot is: in its buffer or, while a program runs, maybe in the operand itself.
    locations: SmallVec<[Location; 8]>,
    /// How many of the first slots are operands. Each run sets those locations anew, and no others.
    operands: usize,
    buffers: PhantomData<&'a mut [u8]>,
}

#[derive(Clone, Copy)]
struct Location {
    address: *mut u8,
    /// Whether one value there stands for the whole block.
    is_scalar: bool,
}

// SAFETY: it is an exclusive borrow of the buffers, and an address in an operand is used only by the run that set it.
unsafe impl Send for Slots<'_> {}

impl Program {
    /// `dtype` is that of the inputs, and `result` that of the output.
    #[inline]
    pub fn new(isa: Isa, steps: &[Step], inputs: usize, dtype: Dtype, result: Dtype) -> Result<Self> {
        let (mut calls, operands, mut slots) = (SmallVec::new(), 1 + inputs, 1 + inputs);
        calls.try_reserve_exact(steps.len())?;
        let lanes = dtype.widened_half();
        for &Step { function, out, operands: sources } in steps {
            assert!(out == 0 || out >= operands, "a step writes an input");
            // Storing the result in the same half rounds it anyway.
            let rounding = (dtype != lanes && (out != 0 || result != dtype)).then_some(dtype);
            calls.push(Call { kernel: Kernel::of(function, lanes, isa), out, operands: sources, rounding });
            slots = slots.max(out + 1);
        }
        Ok(Program { isa, lanes, calls, operands, slots, prefetched: SmallVec::new(), lines_a_step: 0 })
    }

    #[inline]
    pub fn slots(&self) -> usize {
        self.slots
    }

    /// Has an operand fetched ahead of its use. Its blocks are slices.
    pub fn prefetch(&mut self, zip: &Zip, operand: usize) -> Result<()> {
        let (blocks, size) = (zip.blocks(), self.lanes.size());
        self.prefetched.try_reserve(1)?;
        self.prefetched.push((operand, blocks.distance(operand, BYTES_AHEAD / size).wrapping_mul(size)));
        self.lines_a_step = (blocks.capacity() * size).div_ceil(LINE_BYTES * self.calls.len());
        Ok(())
    }

    /// Runs every step on the cursor's block. An operand whose blocks are slices or scalars of the lanes is used where it
    /// lies. For any other, the slot's buffer stands in: the caller fills it beforehand, or empties it afterwards.
    #[inline]
    pub fn run(&self, slots: &mut Slots, cursor: &mut Cursor) {
        let (count, locations, mut located) = (cursor.block().count(), &mut *slots.locations, 0);
        for (location, direct) in locations[..slots.operands].iter_mut().zip(cursor.addresses(self.lanes)) {
            let (address, is_scalar) = direct.unwrap_or((slots.start.wrapping_add(located * slots.length), false));
            *location = Location { address, is_scalar };
            located += 1;
        }
        let bytes = count * self.lanes.size();
        assert!(bytes <= slots.length && [located, slots.operands] == [self.operands; 2], "the slots do not suit");
        let (prefetched, mut fetched) = (&self.prefetched[..], 0);
        let lines = if prefetched.is_empty() { 0 } else { bytes.div_ceil(LINE_BYTES) };
        for call in &self.calls {
            if fetched < lines {
                let share = self.lines_a_step.min(lines - fetched);
                for &(operand, ahead) in prefetched {
                    prefetch(locations[operand].address.wrapping_add(ahead).wrapping_add(fetched * LINE_BYTES), share);
                }
                fetched += share;
            }
            let source = |number: usize| match call.operands[number] {
                Operand::Slot(slot) => match locations[slot] {
                    // SAFETY: the block has that value.
                    Location { address, is_scalar: true } => unsafe { scalar_at(address, self.lanes.size()) },
                    Location { address, .. } => Source::Run(address),
                },
                Operand::Scalar(scalar) => Source::Scalar(scalar),
            };
            let (out, sources) = (locations[call.out].address, [source(0), source(1), source(2)]);
            // SAFETY: each run has `count` values. `out` is a buffer, or the block of the output, which the cursor
            // has alone. Any other slot is apart from it or, for an input that is in place, the same.
            unsafe { call.kernel.call(out, &sources, count) };
            if let Some(half) = call.rounding {
                // SAFETY: as above, and no other slot is in use meanwhile.
                let values = unsafe { std::slice::from_raw_parts_mut(out, bytes) };
                round_to_half(self.isa, half, bytemuck::cast_slice_mut(values));
            }
        }
    }
}

impl<'a> Slots<'a> {
    /// Cuts `buffers` into `length` bytes for each slot of `program`. They start on a cache line.
    #[inline]
    pub fn new(program: &Program, buffers: &'a mut [u8], length: usize) -> Result<Self> {
        assert!(program.slots.saturating_mul(length) <= buffers.len(), "the slots do not fit");
        assert!((buffers.as_ptr().addr() | length).is_multiple_of(LINE_BYTES), "the slots are not aligned");
        let (start, mut locations) = (buffers.as_mut_ptr(), SmallVec::new());
        locations.try_reserve_exact(program.slots)?;
        for slot in 0..program.slots {
            locations.push(Location { address: start.wrapping_add(slot * length), is_scalar: false });
        }
        Ok(Slots { start, length, locations, operands: program.operands, buffers: PhantomData })
    }

    /// The buffer of the output or of an input.
    #[inline]
    pub fn buffer(&mut self, operand: usize) -> &mut [u8] {
        assert!(operand < self.operands, "there is no such operand");
        // SAFETY: there is a buffer for each operand, and the slice borrows them all.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(operand * self.length), self.length) }
    }
}
