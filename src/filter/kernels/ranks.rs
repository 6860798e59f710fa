//! Medians of large windows of any type.
//!
//! A tile's values are sorted once, which gives each a rank. A window is then a set of bits, one for each rank, and a step
//! changes only those of its first and last faces. A cursor stays near the median's bit.

use std::array::from_fn;

use super::{Rows, RowsMut, Sample, Selection};
use crate::layout::sort_few;
use crate::simd::{Isa, Lane, vectorised};

/// Of the workspace, for each pixel of one plane of the input. It has room for 64 pixels more.
pub const RANK_BYTES: usize = 29;

/// The words of so many are counted together, so that the cursor can pass them at once.
const GROUP: usize = 32;
/// In place of a rank, for a median that is NaN.
const NONE: u32 = u32::MAX;

/// `x` has all that the windows reach.
pub fn medians_by_rank<T: Sample>(
    isa: Isa,
    selection: &Selection,
    out: &mut RowsMut<T>,
    x: Rows<T>,
    workspace: &mut [u8],
) {
    let ([planes, depth, height, width, channels], [_, slices, rows, columns, _]) = (out.sizes(), x.sizes());
    let (pixels, workspace) = (slices * rows * columns, workspace.as_chunks_mut::<8>().0);
    let (keys, rest) = bytemuck::cast_slice_mut::<_, u64>(workspace).split_at_mut(pixels);
    let (order, rest) = rest.split_at_mut(pixels);
    let (middles, rest) = rest.split_at_mut(depth * height * width);
    let middles: &mut [[u32; 2]] = bytemuck::cast_slice_mut(middles);
    for (plane, channel) in (0..planes * channels).map(|image| (image / channels, image % channels)) {
        for (row, keys) in keys.chunks_exact_mut(columns).enumerate() {
            let values = x.row([plane, row / rows, row % rows])[channel..].iter().step_by(channels);
            keys.iter_mut().zip(values).for_each(|(key, value)| *key = value.key());
        }
        let numbers = sort(keys, order, T::Lane::IS_FLOAT);
        slide(isa, (selection, [depth, height, width]), (order, numbers), middles, rest);
        for (row, middles) in middles.chunks_exact(width).enumerate() {
            let results = out.row([plane, row / height, row % height])[channel..].iter_mut().step_by(channels);
            for (result, &ranks) in results.zip(middles) {
                let value = |rank: u32| T::from_key(keys[order[rank as usize] as usize]);
                *result = selection.median((ranks[0] != NONE).then(|| ranks.map(value)));
            }
        }
    }
}

/// Lists the positions of the keys, from the least key to the greatest. Returns how many are not those of NaNs.
///
/// Plain integers sort fastest, so a position takes the place of its key's low bits. Keys that then tie are sorted again.
#[inline(never)]
fn sort(keys: &[u64], order: &mut [u64], has_nans: bool) -> usize {
    let (bits, is_number) = (keys.len().next_power_of_two().ilog2(), |key: u64| key != u64::MAX || !has_nans);
    let (mut least, mut greatest) = (u64::MAX, 0);
    for &key in keys {
        (least, greatest) = (least.min(key), greatest.max(if is_number(key) { key } else { 0 }));
    }
    let (dropped, mask) = (bits.saturating_sub(greatest.wrapping_sub(least).leading_zeros()), (1 << bits) - 1);
    let (mut numbers, mut nans) = (0, keys.len());
    for (position, &key) in (0..).zip(keys) {
        if is_number(key) {
            order[numbers] = (key - least) >> dropped << bits | position;
            numbers += 1;
        } else {
            nans -= 1;
            order[nans] = position;
        }
    }
    order[..numbers].sort_unstable();
    if dropped > 0 {
        for ties in order[..numbers].chunk_by_mut(|a, b| a ^ b <= mask).filter(|ties| ties.len() > 1) {
            for entry in ties.iter_mut() {
                let low = (keys[(*entry & mask) as usize] - least) & ((1 << dropped) - 1);
                *entry = low << bits | *entry & mask;
            }
            ties.sort_unstable();
        }
    }
    order.iter_mut().for_each(|entry| *entry &= mask);
    numbers
}

/// The ranks that a window holds.
struct RankSet<'a> {
    words: &'a mut [u64],
    group_counts: &'a mut [u32],
    /// A word, and how many of the ranks lie in the words before it.
    cursor: usize,
    below: usize,
    /// The ranks from this on are NaNs.
    numbers: usize,
    nans: usize,
}

impl RankSet<'_> {
    /// Adds a rank that is absent with a `change` of 1, or removes one that is present with -1.
    #[inline(always)]
    fn toggle(&mut self, rank: u32, change: isize) {
        let word = rank as usize / 64;
        self.words[word] ^= 1 << (rank % 64);
        self.group_counts[word / GROUP] = self.group_counts[word / GROUP].wrapping_add_signed(change as i32);
        self.below = self.below.wrapping_add_signed(change * isize::from(word < self.cursor));
        self.nans = self.nans.wrapping_add_signed(change * isize::from(rank as usize >= self.numbers));
    }

    /// The rank that has `lesser` others below it, twice, or with the next one if it `wants_next`.
    #[inline(always)]
    fn select(&mut self, lesser: usize, wants_next: bool) -> [u32; 2] {
        let low = self.seek(lesser);
        let above = self.words[self.cursor] >> (low % 64) >> u32::from(wants_next);
        [low, if above != 0 { low + u32::from(wants_next) + above.trailing_zeros() } else { self.seek(lesser + 1) }]
    }

    /// Moves the cursor to that rank.
    #[inline(always)]
    fn seek(&mut self, lesser: usize) -> u32 {
        while self.below > lesser {
            let earlier = self.cursor - 1;
            match self.group_counts[earlier / GROUP] as usize {
                count if self.cursor.is_multiple_of(GROUP) && self.below - count > lesser => {
                    (self.cursor, self.below) = (self.cursor - GROUP, self.below - count);
                }
                _ => (self.cursor, self.below) = (earlier, self.below - self.words[earlier].count_ones() as usize),
            }
        }
        loop {
            let (word, left) = (self.words[self.cursor], lesser - self.below);
            if left < word.count_ones() as usize {
                return 64 * self.cursor as u32 + nth_bit(word, left as u32);
            }
            let (step, count) = match self.group_counts[self.cursor / GROUP] as usize {
                count if self.cursor.is_multiple_of(GROUP) && count <= left => (GROUP, count),
                _ => (1, word.count_ones() as usize),
            };
            (self.cursor, self.below) = (self.cursor + step, self.below + count);
        }
    }
}

/// The place of the set bit that has `lesser` others below it.
#[inline(always)]
fn nth_bit(word: u64, lesser: u32) -> u32 {
    const ONES: u64 = u64::MAX / 255;
    /// For each byte, the places of its set bits.
    static PLACES: [[u8; 8]; 256] = {
        let (mut places, mut at) = ([[0; 8]; 256], 0_usize);
        while at < 256 * 8 {
            let (byte, bit) = (at / 8, at % 8);
            if byte >> bit & 1 == 1 {
                places[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u8;
            }
            at += 1;
        }
        places
    };
    // Each byte of `totals` counts the set bits of that byte of the word and of those below it.
    let pairs = word - (word >> 1 & (0x55 * ONES));
    let nibbles = (pairs & (0x33 * ONES)) + (pairs >> 2 & (0x33 * ONES));
    let totals = ((nibbles + (nibbles >> 4)) & (0x0f * ONES)).wrapping_mul(ONES);
    let shift = 8 * (((u64::from(lesser | 0x80) * ONES) - totals) & (0x80 * ONES)).count_ones();
    let left = lesser - (totals << 8 >> shift & 0xff) as u32;
    shift + u32::from(PLACES[(word >> shift & 0xff) as usize][left as usize % 8])
}

/// One axis of the window's path.
#[derive(Clone, Copy)]
struct Axis {
    number: usize,
    outputs: usize,
    window: usize,
    input_stride: usize,
    output_stride: usize,
}

/// Finds the ranks of each window's middle values. The window snakes through the tile, mostly along its longest side.
#[inline(never)]
fn slide(
    isa: Isa,
    (selection, outputs): (&Selection, [usize; 3]),
    (order, numbers): (&[u64], usize),
    middles: &mut [[u32; 2]],
    workspace: &mut [u64],
) {
    let (words, rest) = workspace.split_at_mut(order.len().div_ceil(64));
    let (group_counts, ranks) = bytemuck::cast_slice_mut::<_, u32>(rest).split_at_mut(words.len().div_ceil(GROUP));
    words.fill(0);
    group_counts.fill(0);
    (0..).zip(order).for_each(|(rank, &position)| ranks[position as usize] = rank);
    let window = selection.window;
    let mut axes: [Axis; 3] = from_fn(|number| Axis {
        number,
        outputs: outputs[number],
        window: window[number],
        input_stride: (number + 1..3).map(|inner| outputs[inner] + window[inner] - 1).product(),
        output_stride: outputs[number + 1..].iter().product(),
    });
    sort_few(&mut axes, |axis| axis.window);
    let mut set = RankSet { words, group_counts, cursor: 0, below: 0, numbers, nans: 0 };
    let [outer, middle, inner] = axes;
    let ranks = &*ranks;
    // The two other axes span a face.
    let toggle_face = named_inlined!(move |set: &mut RankSet, [a, b]: [Axis; 2], corner: usize, change: isize| {
        for start in (0..a.window).map(inlined!(|tap| corner + tap * a.input_stride)) {
            (0..b.window).for_each(inlined!(|tap| set.toggle(ranks[start + tap * b.input_stride], change)));
        }
    });
    let step = named_inlined!(move |set: &mut RankSet, [axis, a, b]: [Axis; 3], first: usize, change: isize| {
        toggle_face(set, [a, b], first, -change);
        toggle_face(set, [a, b], first + axis.window * axis.input_stride, change);
    });
    (0..inner.window).for_each(|tap| toggle_face(&mut set, [outer, middle], tap * inner.input_stride, 1));
    let place = |axis: Axis, number: usize, turn: usize| {
        if turn.is_multiple_of(2) { number } else { axis.outputs - 1 - number }
    };
    let mut corner = 0;
    for line in 0..outer.outputs * middle.outputs {
        let (z, y) = (line / middle.outputs, place(middle, line % middle.outputs, line / middle.outputs));
        let (origin, real) = (
            z * outer.input_stride + y * middle.input_stride,
            selection.real_taps(outer.number, z) * selection.real_taps(middle.number, y),
        );
        if line > 0 {
            let start = origin + place(inner, 0, line) * inner.input_stride;
            let axes = if line.is_multiple_of(middle.outputs) { axes } else { [middle, outer, inner] };
            step(&mut set, axes, corner.min(start), if start > corner { 1 } else { -1 });
        }
        let (middles, selection) =
            (&mut middles[z * outer.output_stride + y * middle.output_stride..], selection.clone());
        set = vectorised(
            isa,
            inlined!(move || {
                let (mut set, change, mut x) =
                    (set, if line.is_multiple_of(2) { 1 } else { -1 }, place(inner, 0, line));
                let (real_part, is_series) = (selection.real[inner.number].clone(), middle.window == 1);
                for left in (0..inner.outputs).rev() {
                    let real = real * ((x + inner.window).min(real_part.end) - x.max(real_part.start));
                    middles[x * inner.output_stride] = match selection.ranks(real, set.nans) {
                        Some([low, high]) => set.select(low, high > low),
                        None => [NONE; 2],
                    };
                    let next = x.wrapping_add_signed(change);
                    let first = origin + x.min(next) * inner.input_stride;
                    if left > 0 && is_series {
                        set.toggle(ranks[first], -change);
                        set.toggle(ranks[first + inner.window * inner.input_stride], change);
                    } else if left > 0 {
                        step(&mut set, [inner, outer, middle], first, change);
                    }
                    x = next;
                }
                set
            }),
        );
        corner = origin + place(inner, inner.outputs - 1, line) * inner.input_stride;
    }
}
