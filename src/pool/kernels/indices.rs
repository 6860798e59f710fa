//! Turns one kind of index into another.
//!
//! A window kernel gives a winner relative to its window. A caller's int64 *offset* counts from the start of a plane or
//! of the tensor. A scatter needs a *place*, which counts the elements of one plane of its tile.

use std::ops::Range;

use super::elements::{elements, elements_mut, for_each_part, sizes_of};
use super::{Call, Kernel, Verdict, Windows};
use crate::element::{Dtype, Element};
use crate::layout::sort_few;
use crate::pool::shape::NO_TAP;
use crate::simd::{Isa, Lane, vectorised};

impl Windows {
    /// The offset of the tile's first plane, and the strides of the planes and the channels.
    pub(super) fn plane_numbering(&self) -> [usize; 3] {
        [self.first_number, self.numbering[0], self.numbering[4]]
    }

    /// For [`for_each_part`]: where each window's first tap lies, under these strides of the pooled axes and the
    /// others.
    #[inline(always)]
    pub(super) fn terms<T: Lane>(
        &self,
        pooled: [usize; 3],
        [first, plane, channel]: [usize; 3],
    ) -> (impl Fn(usize, usize) -> T, impl Fn(usize, usize) -> Option<T>) {
        let term = named_inlined!(move |axis: usize, index: usize| T::from_raw(match axis {
            0 => first.wrapping_add(index.wrapping_mul(plane)),
            4 => index.wrapping_mul(channel),
            _ => (self.forward[axis - 1].origin(index) as usize).wrapping_mul(pooled[axis - 1]),
        } as i64));
        (term, move |axis, index| {
            (axis % 4 == 0 || self.forward[axis - 1].is_regular()).then(|| term(axis, index).minus(term(axis, 0)))
        })
    }
}

/// The pixel that an offset names, given the offset of its plane's first. That is exact division by multiplication:
/// an offset that is not one of the plane's gives a number past any plane's end.
#[inline(always)]
pub(super) fn pixel_finder(unit: usize) -> impl Fn(i64, i64) -> u64 {
    let (twos, odd) = (unit.trailing_zeros(), (unit >> unit.trailing_zeros()) as u64);
    // Each of Newton's steps doubles the bits in which this is the inverse.
    let inverse = (0..5).fold(odd, |inverse, _| inverse.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(inverse))));
    named_inlined!(move |offset: i64, first: i64| (offset.wrapping_sub(first) as u64)
        .wrapping_mul(inverse)
        .rotate_right(twos))
}

/// From winners to offsets.
pub static OFFSETS: Kernel = Kernel::fixed("offsets", |Call { isa, windows, outputs, inputs, .. }| {
    let (sizes, offsets) = (sizes_of(inputs[0]), elements_mut::<i64>(&mut outputs[0]));
    let ([_, pooled @ .., _], mut others) = (windows.numbering, windows.plane_numbering());
    others[0] += windows.first_inputs.iter().zip(pooled).map(|(first, stride)| first * stride).sum::<usize>();
    // A 32-bit winner may have wrapped, but its offset fits.
    #[inline(always)]
    fn add<P: Element + Lane>(
        sizes: [usize; 5],
        terms: (impl Fn(usize, usize) -> P, impl Fn(usize, usize) -> Option<P>),
        offsets: &mut [i64],
        winners: &[P],
    ) {
        for_each_part(
            sizes,
            (P::default(), P::plus),
            terms,
            inlined!(|part, origins, base| {
                for ((offset, origin), &winner) in offsets[part.clone()].iter_mut().zip(origins).zip(&winners[part]) {
                    *offset = origin.plus(base).plus(winner).to_raw();
                }
            }),
        )
    }
    vectorised(
        isa,
        inlined!(move || match inputs[0].dtype() {
            Dtype::Int32 => add::<i32>(sizes, windows.terms(pooled, others), offsets, elements(inputs[0])),
            _ => add::<i64>(sizes, windows.terms(pooled, others), offsets, elements(inputs[0])),
        }),
    );
    Verdict::Done
});

/// From winners to places. A winner is a uint8 tap's number, or else a distance in pixels.
pub static LOCATE: Kernel = Kernel::fixed("locate", |call| {
    if call.outputs[0].dtype() == Dtype::Int32 {
        locate::<i32>(call)
    } else {
        locate::<i64>(call)
    }
    Verdict::Done
});

/// Only a tile of billions of elements has 64-bit places, which is too rare to pay for more code.
#[inline(always)]
fn vectorised_for<P>(isa: Isa, body: impl FnOnce()) {
    if const { size_of::<P>() == 4 } { vectorised(isa, body) } else { body() }
}

#[inline(always)]
fn locate<P: Element + Lane>(Call { isa, settings, windows, outputs, inputs, .. }: Call) {
    let (sizes, places) = (sizes_of(inputs[0]), elements_mut::<P>(&mut outputs[0]));
    let (strides, channels) = (settings.pixel_strides.map(|stride| stride * sizes[4]), sizes[4] as i64);
    let steps = (inputs[0].dtype() == Dtype::Uint8).then(|| tap_steps(windows, strides));
    vectorised_for::<P>(
        isa,
        inlined!(move || for_each_part(
            sizes,
            (P::default(), P::plus),
            windows.terms(strides, [0, 0, 1]),
            inlined!(|part, origins, base| {
                let places = places[part.clone()].iter_mut().zip(origins);
                match steps {
                    Some([(_, first), second, (_, 0)]) => {
                        by_taps(places, base, &elements(inputs[0])[part], first, [second])
                    }
                    Some([(_, first), later @ ..]) => by_taps(places, base, &elements(inputs[0])[part], first, later),
                    None => {
                        for ((place, origin), &winner) in places.zip(&elements::<P>(inputs[0])[part]) {
                            *place = origin.plus(base).plus(P::from_raw(winner.to_raw().wrapping_mul(channels)));
                        }
                    }
                }
            })
        )),
    );
}

/// Sets each place from its window's origin and its tap's number, by the `first` and the `later` of [`tap_steps`].
#[inline(always)]
fn by_taps<'a, P: Lane, const LATER: usize>(
    places: impl Iterator<Item = (&'a mut P, &'a P)>,
    base: P,
    taps: &[u8],
    first: i64,
    later: [(Divider, i64); LATER],
) {
    for ((place, origin), &tap) in places.zip(taps) {
        let mut distance = P::from_raw(i64::from(tap).wrapping_mul(first));
        for (divider, step) in later {
            distance = distance.plus(P::from_raw(i64::from(divider.quotient(tap.into())).wrapping_mul(step)));
        }
        // A choice would let the compiler mask the load of the origin, which is slow on AVX2.
        *place = P::from_raw(origin.plus(base).plus(distance).to_raw() | -i64::from(tap == NO_TAP));
    }
}

/// A tap lies from the first by the sum of these distances, each times the quotient of its number by that divisor.
/// The first divisor is 1.
fn tap_steps(windows: &Windows, strides: [usize; 3]) -> [(Divider, i64); 3] {
    let (mut axes, mut covered) = ([0, 1, 2], 0_i64);
    sort_few(&mut axes, |&axis| (windows.forward[axis].window.kernel == 1, windows.index_steps[axis]));
    axes.map(|axis| {
        let window = &windows.forward[axis].window;
        if window.kernel == 1 {
            return (Divider::new(1), 0);
        }
        // A step along this axis also takes back a whole kernel's length along the one before.
        let distance = window.dilation.wrapping_mul(strides[axis] as i64);
        (
            Divider::new(windows.index_steps[axis]),
            distance.wrapping_sub(std::mem::replace(&mut covered, distance.wrapping_mul(window.kernel))),
        )
    })
}

/// Divides a byte by a byte with one 16-bit multiplication, which vectorises (Robison, 2005).
#[derive(Clone, Copy)]
pub(super) struct Divider {
    divisor: u16,
    factor: u16,
    addend: u16,
    shift: u16,
}

impl Divider {
    pub(super) fn new(divisor: i64) -> Divider {
        let (divisor, bits) = (divisor as u16, divisor.ilog2() as u16);
        // The reciprocal is rounded up if that is near enough. If not, it is rounded down, and the byte counts one
        // more.
        let (power, below) = (1 << (8 + bits), ((1 << (8 + bits)) - 1) / divisor);
        let (factor, addend) = if (below + 1) * divisor - power <= 1 << bits { (below + 1, 0) } else { (below, below) };
        Divider { divisor, factor, addend, shift: 8 + bits }
    }

    #[inline(always)]
    pub(super) fn quotient(self, byte: u16) -> u16 {
        (byte * self.factor + self.addend) >> (self.shift % 16)
    }

    #[inline(always)]
    pub(super) fn remainder(self, byte: u16) -> u16 {
        byte - self.quotient(byte) * self.divisor
    }
}

/// From offsets, each -1 or within its own plane, to places.
pub static LOCATE_OFFSETS: Kernel = Kernel::fixed("locate-offsets", |call| {
    if call.outputs[0].dtype() == Dtype::Int32 {
        locate_offsets::<i32>(call)
    } else {
        locate_offsets::<i64>(call)
    }
    Verdict::Done
});

#[inline(always)]
fn locate_offsets<P: Element + Lane>(Call { isa, settings, windows, outputs, inputs, .. }: Call) {
    let (sizes, offsets, places) =
        (sizes_of(inputs[0]), elements::<i64>(inputs[0]), elements_mut::<P>(&mut outputs[0]));
    let (pixel, channels) = (pixel_finder(settings.index_unit), sizes[4] as i64);
    let in_pixels = named_inlined!(|part: Range<usize>, firsts: &[i64], base: i64| {
        for ((place, first), &offset) in places[part.clone()].iter_mut().zip(firsts).zip(&offsets[part]) {
            // With its channel added, the place of -1 is still negative.
            *place =
                P::from_raw((pixel(offset, first.wrapping_add(base)) as i64 | offset >> 63).wrapping_mul(channels));
        }
    });
    vectorised_for::<P>(
        isa,
        inlined!(move || for_each_part(
            sizes,
            (0, i64::wrapping_add),
            windows.terms([0; 3], windows.plane_numbering()),
            in_pixels
        )),
    );
    let add_channels = named_inlined!(|part: Range<usize>, channels: &[P], base: P| {
        for (place, channel) in places[part].iter_mut().zip(channels) {
            *place = place.plus(channel.plus(base));
        }
    });
    if channels > 1 {
        vectorised_for::<P>(
            isa,
            inlined!(move || for_each_part(
                sizes,
                (P::default(), P::plus),
                windows.terms([0; 3], [0, 0, 1]),
                add_channels
            )),
        );
    }
}

#[test]
fn a_divider_is_exact_for_all_bytes() {
    for (divisor, byte) in (1..=255).flat_map(|divisor| (0..=255).map(move |byte| (divisor, byte))) {
        assert_eq!(Divider::new(divisor.into()).quotient(byte), byte / divisor, "{byte} / {divisor}");
    }
}
