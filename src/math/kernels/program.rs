//! Every step of a chain, on one block of its operands.

use std::marker::PhantomData;

use smallvec::SmallVec;

use super::between_steps::{LINE_BYTES, prefetch, round_to_half};
use super::{Kernel, Precision, Source};
use crate::element::{Dtype, Element};
use crate::error::Result;
use crate::math::Step;
use crate::simd::Isa;
use crate::tensor::Cursor;

/// A chain's steps, with their kernels chosen. It writes no slot of an input.
pub struct Program<T> {
    isa: Isa,
    calls: SmallVec<[Call<T>; 1]>,
    /// The output and the inputs, which have the first slots.
    operands: usize,
    slots: usize,
    /// The operands whose block after next is fetched while this one is computed, a few cache lines at each step.
    prefetched: SmallVec<[usize; 4]>,
    lines_a_step: usize,
}

/// A [`Step`] that is ready to run.
struct Call<T> {
    kernel: Kernel<T>,
    out: usize,
    x: usize,
    y: usize,
    scalar: Option<T>,
    /// The half that the results are rounded to, as an eager call rounds them by storing them.
    rounding: Option<Dtype>,
}

/// One thread's memory for a program: a buffer for each slot, which holds a block of values.
pub struct Slots<'a, T> {
    /// The buffers lie end to end from here.
    start: *mut T,
    /// The values in each buffer.
    length: usize,
    /// Where each slot is: in its buffer or, while a program runs, maybe in the operand itself.
    addresses: SmallVec<[*mut T; 8]>,
    /// How many of the first slots are operands. Each run sets those addresses anew, and no others.
    operands: usize,
    buffers: PhantomData<&'a mut [T]>,
}

// SAFETY: it is an exclusive borrow of the buffers, and an address in an operand is used only by the run that set it.
unsafe impl<T: Send> Send for Slots<'_, T> {}

impl<T: Precision + Element> Program<T> {
    /// `dtype` is that of the inputs, and `result` that of the output.
    #[inline]
    pub fn new(isa: Isa, steps: &[Step], inputs: usize, dtype: Dtype, result: Dtype) -> Result<Self> {
        let (mut calls, operands, mut slots) = (SmallVec::new(), 1 + inputs, 1 + inputs);
        calls.try_reserve_exact(steps.len())?;
        for &Step { function, out, x, y, scalar } in steps {
            assert!(out == 0 || out >= operands, "a step writes an input");
            // Storing the result in the same half rounds it anyway.
            let rounding = (dtype != T::DTYPE && (out != 0 || result != dtype)).then_some(dtype);
            let (kernel, scalar) = (T::kernel(function, isa), scalar.map(Element::convert));
            calls.push(Call { kernel, out, x, y, scalar, rounding });
            slots = slots.max(out + 1);
        }
        Ok(Program { isa, calls, operands, slots, prefetched: SmallVec::new(), lines_a_step: 0 })
    }

    #[inline]
    pub fn slots(&self) -> usize {
        self.slots
    }

    /// Has an operand fetched ahead of its use. Its blocks are slices of `length` values that follow one another.
    pub fn prefetch(&mut self, operand: usize, length: usize) -> Result<()> {
        self.prefetched.try_reserve(1)?;
        self.prefetched.push(operand);
        self.lines_a_step = (length * size_of::<T>()).div_ceil(LINE_BYTES * self.calls.len());
        Ok(())
    }

    /// Runs every step on the cursor's block. An operand whose blocks are slices of `T` is used where it lies. For any
    /// other, the slot's buffer stands in: the caller fills it beforehand, or empties it afterwards.
    #[inline]
    pub fn run(&self, slots: &mut Slots<T>, cursor: &mut Cursor) {
        let (count, addresses, mut located) = (cursor.block().count(), &mut *slots.addresses, 0);
        for (address, direct) in addresses[..slots.operands].iter_mut().zip(cursor.slice_addresses::<T>()) {
            *address = direct.map_or(slots.start.wrapping_add(located * slots.length), <*const T>::cast_mut);
            located += 1;
        }
        assert!(count <= slots.length && [located, slots.operands] == [self.operands; 2], "the slots do not suit");
        let (prefetched, mut fetched) = (&self.prefetched[..], 0);
        let lines = if prefetched.is_empty() { 0 } else { (count * size_of::<T>()).div_ceil(LINE_BYTES) };
        for call in &self.calls {
            if fetched < lines {
                let share = self.lines_a_step.min(lines - fetched);
                for &operand in prefetched {
                    prefetch(
                        addresses[operand].wrapping_add(2 * count).wrapping_byte_add(fetched * LINE_BYTES).cast(),
                        share,
                    );
                }
                fetched += share;
            }
            let (out, x) = (addresses[call.out], Source::Run(addresses[call.x]));
            let y = call.scalar.map_or(Source::Run(addresses[call.y]), Source::Scalar);
            // SAFETY: each slot has `count` values. `out` is a buffer, or the block of the output, which the cursor
            // has alone. Any other slot is apart from it or, for an input that is in place, the same.
            unsafe { call.kernel.call(out, x, y, count) };
            if let Some(half) = call.rounding {
                // SAFETY: as above, and no other slot is in use meanwhile.
                let values = unsafe { std::slice::from_raw_parts_mut(out, count) };
                round_to_half(self.isa, half, bytemuck::cast_slice_mut(values));
            }
        }
    }
}

impl<'a, T> Slots<'a, T> {
    /// Cuts `buffers` into `length` values for each slot of `program`.
    #[inline]
    pub fn new(program: &Program<T>, buffers: &'a mut [T], length: usize) -> Result<Self> {
        assert!(program.slots.saturating_mul(length) <= buffers.len(), "the slots do not fit");
        let (start, mut addresses) = (buffers.as_mut_ptr(), SmallVec::new());
        addresses.try_reserve_exact(program.slots)?;
        (0..program.slots).for_each(|slot| addresses.push(start.wrapping_add(slot * length)));
        Ok(Slots { start, length, addresses, operands: program.operands, buffers: PhantomData })
    }

    /// The buffer of the output or of an input.
    #[inline]
    pub fn buffer(&mut self, operand: usize) -> &mut [T] {
        assert!(operand < self.operands, "there is no such operand");
        // SAFETY: there is a buffer for each operand, and the slice borrows them all.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(operand * self.length), self.length) }
    }
}
