//! The 2 x 2 average of a picture of bytes. One instruction widens two neighbours and adds them.
//!
//! Each 16-byte block of a vector takes as many pairs of whole pixels as fit, and puts each channel beside its partner.

use super::entry::Layout;
use super::{Pass, PassShape, Workspace};
use crate::element::Dtype;
use crate::pool::kernels::{Estimate, Kernel, TileNeed};
use crate::reduce::kernels::{Access, Bits, First, Offset, Partial, Reducer, Whole};
use crate::simd::{Lane, MAX_VECTOR_BYTES, Simd, Vector};

pub static HALVING: Kernel = window_kernel!("halving", estimate, run, if <S, R> {
    S::INTERLEAVES && R::IS_SUM && R::WIDENS && R::Lane::BYTES == 2
});

/// The lanes in a block.
const BLOCK: usize = 8;

/// The results that a block gives.
const fn filled(channels: usize) -> usize {
    BLOCK / channels * channels
}

/// For each count of channels, the byte of its block that each byte takes. Then for each 32-bit lane, the bytes of the one
/// that it takes so that the blocks' results lie end to end.
const SOURCES: [[[u8; MAX_VECTOR_BYTES]; 2]; BLOCK] = {
    let (mut tables, mut entry) = ([[[0; MAX_VECTOR_BYTES]; 2]; BLOCK], 0);
    while entry < BLOCK * MAX_VECTOR_BYTES {
        let (channels, byte) = (entry / MAX_VECTOR_BYTES + 1, entry % MAX_VECTOR_BYTES);
        let (lane, bytes) = (byte / 2 % BLOCK, 2 * filled(channels));
        tables[channels - 1][0][byte] = (((lane / channels * 2 + byte % 2) * channels + lane % channels) % 16) as u8;
        tables[channels - 1][1][byte] = (byte / bytes * 16 + byte % bytes) as u8;
        entry += 1;
    }
    tables
};

fn estimate(shape: &PassShape) -> Option<Estimate> {
    let [depth, height, width] = shape.axes;
    let is_plain =
        [height, width].iter().all(|axis| axis.is_unclipped() && (axis.window.kernel, axis.window.dilation) == (2, 1));
    let fills_words = shape.channels <= BLOCK && filled(shape.channels).is_multiple_of(2);
    let suits = is_plain && depth.is_identity() && width.window.stride == 2 && shape.has_dense_rows;
    (suits && fills_words && !shape.divides_by_counts).then(|| {
        let (step, lanes) = (filled(shape.channels) * shape.lanes / BLOCK, width.outputs() * shape.channels);
        let row = if step == shape.lanes && lanes >= step { 2.0 } else { 25.0 };
        let cycles = shape.rows() * (row + 2.5 * lanes.div_ceil(step) as f64);
        Estimate { cycles, workspace: Workspace::NONE, tiles: TileNeed::Any }
    })
}

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer>(pass: Pass<S, R>) {
    // SAFETY: the contracts are the same.
    unsafe {
        if pass.accumulation.input == Dtype::Int8 { halve::<S, R, true>(pass) } else { halve::<S, R, false>(pass) }
    }
}

/// # Safety
/// As for [`run`].
#[inline(always)]
unsafe fn halve<S: Simd, R: Reducer, const SIGNED: bool>(pass: Pass<S, R>) {
    assert!(pass.has_dense_rows);
    let (accumulator, [depth, height, width]) = (&pass.accumulator, &pass.windows.axes);
    let (simd, lanes, filled) = (accumulator.simd, Pass::<S, R>::LANES, filled(pass.channels));
    let tables = &const { &SOURCES }[pass.channels - 1];
    let (partners, joined) = (Vector::from_slice(simd, &tables[0]), Vector::from_slice(simd, &tables[1]));
    let halving =
        Halving::<S, R, SIGNED> { pass: &pass, partners, joined: joined & Vector::splat(simd, S::BYTES as u8 - 1) };
    let (step, end, below) = (filled * lanes / BLOCK, width.outputs() * pass.channels, pass.input[2].value);
    let ahead = Layout::bytes_ahead::<u8>(&pass.input, 2);
    for plane in 0..pass.planes {
        for z in 0..depth.outputs() {
            for y in 0..height.outputs() {
                let corner = pass.input[2] * height.origin(y) as usize + pass.input[3] * width.origin(0) as usize;
                let input = pass.input[0] * plane + pass.input[1] * z + corner;
                let (row, output) = (
                    accumulator.input_at(input).cast::<u8>(),
                    pass.output[0] * plane + pass.output[1] * z + pass.output[2] * y,
                );
                let prefetch = named_inlined!(|lane: usize| if pass.prefetches {
                    unrolled!(down in 0..2 => accumulator.prefetch_input(input + (down * below + 2 * lane), ahead));
                });
                let mut lane = 0;
                // SAFETY: the loads for a vector of results take at most two vectors' worth of lanes, and both rows have
                // twice the output's. Lanes past a step are written again by the next.
                unsafe {
                    if filled == BLOCK && end >= lanes {
                        while lane < end {
                            let first = lane.min(end - lanes);
                            let load = named_inlined!(|down| Vector::load(simd, row.add(down * below + 2 * first)));
                            prefetch(first);
                            halving.write::<false>(Whole, [load(0), load(1)], output + first);
                            lane += lanes;
                        }
                    }
                    while lane + lanes <= end {
                        let load = named_inlined!(|down| Vector::load_blocks(
                            simd,
                            row.add(down * below + 2 * lane),
                            2 * filled
                        ));
                        prefetch(lane);
                        halving.write::<true>(Whole, [load(0), load(1)], output + lane);
                        lane += step;
                    }
                    while lane < end {
                        let count = step.min(end - lane);
                        let load = named_inlined!(|down| {
                            let rest = Vector::load_first(simd, row.add(down * below + 2 * lane), 2 * count);
                            Vector::load_blocks(simd, (&raw const rest.register).cast::<u8>(), 2 * filled)
                        });
                        halving.write::<true>(First(count), [load(0), load(1)], output + lane);
                        lane += step;
                    }
                }
            }
        }
    }
}

struct Halving<'a, S: Simd, R: Reducer, const SIGNED: bool> {
    pass: &'a Pass<'a, S, R>,
    /// The two permutations of [`SOURCES`].
    partners: Vector<S, u8>,
    joined: Vector<S, u8>,
}

impl<S: Simd, R: Reducer, const SIGNED: bool> Halving<'_, S, R, SIGNED> {
    /// Takes the blocks of a window's two rows. They need `JOINING` unless their results fill them.
    ///
    /// # Safety
    /// `access` can write the output at `at`.
    #[inline(always)]
    unsafe fn write<const JOINING: bool>(&self, access: impl Access<S, Bits<R>>, rows: [Vector<S, u8>; 2], at: Offset) {
        let pairs = named_inlined!(|row: usize| rows[row].permute_blocks(self.partners).add_pairs::<SIGNED>());
        let (accumulator, sums) = (&self.pass.accumulator, (pairs(0) + pairs(1)).cast::<i32>());
        let value = if JOINING { sums.permute(self.joined) } else { sums }.cast();
        // SAFETY: the caller says so.
        unsafe { accumulator.finish(access, Partial { value, ..accumulator.identity() }, at) }
    }
}
