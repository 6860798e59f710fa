//! Stride 2 on narrow pixels: two vectors of neighbouring pixels, and the vectors of their even and their odd ones.

use crate::reduce::kernels::Partial;
use crate::simd::{Lane, Simd, Vector};

/// The most lanes of a type whose pixels can have several channels.
const LANES: usize = 32;

/// Each vector holds as many whole pixels as fit.
#[derive(Clone, Copy)]
pub struct Pairing<S: Simd, T: Lane> {
    unzipping: [Vector<S, T::Bits>; 2],
    zipping: [Vector<S, T::Bits>; 2],
    advancing: Vector<S, T::Bits>,
}

/// Whether pixels can be paired in vectors of so many lanes, each of so many bytes.
pub fn can_pair(channels: usize, lanes: usize, lane_bytes: usize) -> bool {
    // Only the widest vectors have a permutation that takes any lanes of two.
    2 * channels <= lanes && (channels == 1 || lane_bytes >= 2 && lanes * lane_bytes == 64)
}

impl<S: Simd, T: Lane> Pairing<S, T> {
    pub const PERMUTES: bool = S::PERMUTES_PAIRS && T::BYTES >= 2;

    /// For each count of channels, the lanes of a pair that its even pixels, its odd ones, the halves of a zip, and
    /// [`Self::advanced`] take.
    const SOURCES: [[[u8; LANES]; 5]; LANES] = {
        let (mut tables, lanes, mut entry) = ([[[0; LANES]; 5]; LANES], Vector::<S, T>::LANES, LANES * 2);
        while entry < LANES * LANES * 2 {
            let (channels, half, lane) = (entry / (2 * LANES), entry / LANES % 2, entry % LANES);
            let (fitting, pixel, channel) = (lanes / channels, lane / channels, lane % channels);
            if pixel < fitting && lanes <= LANES {
                let (unzipped, zipped) = (2 * pixel + half, pixel + half * fitting);
                tables[channels][half][lane] =
                    (unzipped / fitting * lanes + unzipped % fitting * channels + channel) as u8;
                tables[channels][2 + half][lane] = (zipped % 2 * lanes + zipped / 2 * channels + channel) as u8;
                tables[channels][4][lane] = (lane + if pixel + 1 < fitting { channels } else { lanes }) as u8;
            }
            entry += 1;
        }
        tables
    };

    /// Its methods give nonsense unless the pixels [can be paired](can_pair).
    #[inline(always)]
    pub fn new(simd: S, channels: usize) -> Self {
        if const { !Self::PERMUTES } {
            let unused = [Vector::splat(simd, T::Bits::default()); 2];
            return Pairing { unzipping: unused, zipping: unused, advancing: unused[0] };
        }
        let tables = &const { &Self::SOURCES }[channels % LANES];
        // SAFETY: each table has a byte for each lane.
        let sources = named_inlined!(
            |table: usize| unsafe { Vector::load_narrow::<T>(simd, tables[table].as_ptr()) }.widen::<_, false>()
        );
        Pairing { unzipping: [sources(0), sources(1)], zipping: [sources(2), sources(3)], advancing: sources(4) }
    }

    /// The even pixels and the odd ones, in an order that [`Self::in_order`] mends.
    #[inline(always)]
    pub fn unzip<U: Lane<Bits = T::Bits>>(&self, first: Vector<S, U>, second: Vector<S, U>) -> [Vector<S, U>; 2] {
        if const { Self::PERMUTES } {
            [first.permute_pair(second, self.unzipping[0]), first.permute_pair(second, self.unzipping[1])]
        } else {
            first.unzip(second)
        }
    }

    #[inline(always)]
    pub fn unzip_partials(&self, first: Partial<S, T>, second: Partial<S, T>) -> [Partial<S, T>; 2] {
        let (values, indices) = (self.unzip(first.value, second.value), self.unzip(first.index, second.index));
        [Partial { value: values[0], index: indices[0] }, Partial { value: values[1], index: indices[1] }]
    }

    /// All pixels of `first` but its first, and then the last of `second`. Only if it [`Self::PERMUTES`].
    #[inline(always)]
    pub fn advanced(&self, first: Partial<S, T>, second: Partial<S, T>) -> Partial<S, T> {
        Partial {
            value: first.value.permute_pair(second.value, self.advancing),
            index: first.index.permute_pair(second.index, self.advancing),
        }
    }

    #[inline(always)]
    pub fn in_order(&self, unzipped: Partial<S, T>) -> Partial<S, T> {
        Partial { value: unzipped.value.order_unzipped(), index: unzipped.index.order_unzipped() }
    }

    /// Takes pixels from `even` and from `odd` in turn.
    #[inline(always)]
    pub fn zip(&self, even: Vector<S, T>, odd: Vector<S, T>) -> [Vector<S, T>; 2] {
        if const { Self::PERMUTES } {
            [even.permute_pair(odd, self.zipping[0]), even.permute_pair(odd, self.zipping[1])]
        } else {
            even.order_unzipped().zip_blocks(odd.order_unzipped())
        }
    }
}
