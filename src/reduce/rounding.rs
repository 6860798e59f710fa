//! How the mean of some integers becomes an integer, and which lanes can compute that exactly.

use std::cmp::Ordering;

use crate::element::Dtype;

/// The nearest integer to a quotient. The divisor is positive.
pub fn rounded_quotient(sum: i128, divisor: i128, halves_away: bool) -> i128 {
    let below = sum.div_euclid(divisor);
    let excess = sum - below * divisor;
    match excess.cmp(&(divisor - excess)) {
        Ordering::Less => below,
        Ordering::Equal if halves_away => below + i128::from(below >= 0),
        Ordering::Equal => below + (below & 1),
        Ordering::Greater => below + 1,
    }
}

/// The mean of integers that are each less `input_zero` is multiplied by `scale`, rounded, and has `output_zero` added.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantization {
    pub scale: f64,
    pub input_zero: i32,
    pub output_zero: i32,
}

impl Quantization {
    pub const NONE: Quantization = Quantization { scale: 1.0, input_zero: 0, output_zero: 0 };

    /// Under the least scale every mean rounds to 0. An infinite one would make a mean of 0 NaN.
    pub fn new(scale: f64, input_zero: i32, output_zero: i32) -> Self {
        Quantization { scale: scale.clamp(1e-16, f64::MAX), input_zero, output_zero }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rounding {
    pub quantization: Quantization,
    /// Whether halves go away from zero, and not to even.
    pub halves_away: bool,
}

impl Rounding {
    pub const PLAIN: Rounding = Rounding { quantization: Quantization::NONE, halves_away: false };
}

/// The greatest magnitudes that a mean can meet.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// Of a sum, with the input's zero point or without.
    pub sum: f64,
    pub divisor: f64,
    /// Whether every window has that divisor.
    pub is_constant: bool,
    /// Of their quotient.
    pub mean: f64,
    /// Whether that is a value of the output's type.
    pub is_true_mean: bool,
}

/// The constants with which `kernels::rounding` rounds in integer lanes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LaneRounding {
    pub rounding: Rounding,
    /// What each reciprocal is multiplied by.
    pub gain: f32,
    /// Adding this to an estimate of a mean drops its error, so that a half is exactly one.
    pub snap: f32,
    /// Of the output's type.
    pub limits: [i32; 2],
    /// Whether it needs zero points or saturation, or in 32-bit lanes the remainder.
    pub is_general: bool,
    /// A quicker way to the same means, if there is one.
    pub multipliers: Option<Multipliers>,
}

/// A mean of bytes over an odd count, by two products of which only the upper 16 bits are kept. They are exact for
/// a dividend under 2^15.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Multipliers {
    /// It makes a sum positive, and its quotient the nearest.
    pub bias: u16,
    pub factors: [u16; 2],
    /// What is then added to the quotient.
    pub least: i16,
}

impl Multipliers {
    fn new(divisor: u32, least: i16) -> Option<Self> {
        (divisor % 2 == 1 && (3..128).contains(&divisor)).then(|| Multipliers {
            bias: (u32::from(least.unsigned_abs()) * divisor + divisor / 2) as u16,
            factors: [(1_u32 << (16 + divisor.ilog2())).div_ceil(divisor) as u16, 1 << (16 - divisor.ilog2())],
            least,
        })
    }
}

impl LaneRounding {
    /// Adding this to a float32 leaves the nearest integer in its low bits.
    pub const UNIT_SNAP: f32 = (3 << 22) as f32;
    pub const NONE: LaneRounding = LaneRounding {
        rounding: Rounding::PLAIN,
        gain: 1.0,
        snap: Self::UNIT_SNAP,
        limits: [0; 2],
        is_general: false,
        multipliers: None,
    };

    /// The greatest sum, or divisor, for lanes of this type. In int32, twice a remainder must fit too.
    pub fn most(lanes: Dtype) -> f64 {
        if lanes == Dtype::Int16 { i16::MAX.into() } else { 1e9 }
    }

    /// `None` unless these `lanes`, int16 or int32, give exact results.
    pub fn new(rounding: Rounding, lanes: Dtype, output: Dtype, bounds: Bounds) -> Option<Self> {
        let (Quantization { scale, output_zero, .. }, most) = (rounding.quantization, Self::most(lanes));
        // A reciprocal has gone through four roundings, so an estimate is within `power / 2^22` of the mean. That error,
        // and what is done about it below, must stay under the `1 / (2 divisor)` from a half to any other mean.
        let power = (bounds.mean.ceil() as u64).checked_next_power_of_two()? as f64;
        // A constant one has gone through only one. If it is odd there are no halves, and if a power of two no error.
        let is_harmless =
            bounds.divisor % 2.0 == 1.0 || (bounds.divisor as u64).is_power_of_two() && !rounding.halves_away;
        let needs_no_care =
            scale != 1.0 || bounds.is_constant && is_harmless && power * bounds.divisor < f64::from(1 << 23);
        let is_estimate_enough = needs_no_care || power * bounds.divisor <= f64::from(3 << 18);
        let greatest = bounds.sum.max(bounds.divisor).max(bounds.mean * scale + f64::from(output_zero.abs() + 1));
        if greatest > most || lanes == Dtype::Int16 && !is_estimate_enough {
            return None;
        }
        let is_general = !(is_estimate_enough && bounds.is_true_mean && rounding.quantization == Quantization::NONE);
        let (gain, snap) = match rounding.halves_away {
            _ if needs_no_care || lanes == Dtype::Int32 && is_general => (scale as f32, Self::UNIT_SNAP),
            // A gain that is greater than the error carries each half outwards.
            true => (1.0 + 3.0 * f32::EPSILON, Self::UNIT_SNAP),
            // The last place of this is twice the error.
            false => (1.0, 6.0 * power as f32),
        };
        let limits = output.limits().map(|limit| limit as i32);
        let is_of_bytes = lanes == Dtype::Int16 && output.size() == 1 && !is_general && bounds.is_constant;
        let multipliers = Multipliers::new(bounds.divisor as u32, limits[0] as i16).filter(|_| is_of_bytes);
        Some(LaneRounding { rounding, gain, snap, limits, is_general, multipliers })
    }
}

#[test]
fn multipliers_give_the_nearest_mean_of_every_sum() {
    for (divisor, least) in (3..128).step_by(2).flat_map(|divisor| [(divisor, 0), (divisor, -128)]) {
        let Multipliers { bias, factors, .. } = Multipliers::new(divisor as u32, least as i16).unwrap();
        for sum in least * divisor..=(least + 255) * divisor {
            let quotient = factors.iter().fold(sum + i128::from(bias), |value, &by| (value * i128::from(by)) >> 16);
            assert_eq!(quotient + least, rounded_quotient(sum, divisor, false), "{sum} / {divisor}");
        }
    }
}
