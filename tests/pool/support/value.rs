//! Elements of any dtype as their bits, so that one reference serves them all.

use half::{bf16, f16};

/// An element's bytes, as a little-endian number.
pub type Bits = u128;

/// In the order of `ndpool_dtype`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dtype {
    F32,
    F64,
    C32,
    C64,
    I64,
    I32,
    I16,
    I8,
    U8,
    F16,
    Bf16,
    U16,
}

use Dtype::*;

pub const REALS: [Dtype; 4] = [F32, F64, F16, Bf16];
pub const COMPLEXES: [Dtype; 2] = [C32, C64];
pub const INTEGERS: [Dtype; 6] = [I64, I32, I16, U16, I8, U8];
/// The types of a quantised tensor.
pub const BYTES: [Dtype; 2] = [I8, U8];

impl Dtype {
    pub fn bytes(self) -> usize {
        match self {
            I8 | U8 => 1,
            I16 | U16 | F16 | Bf16 => 2,
            F32 | I32 => 4,
            F64 | C32 | I64 => 8,
            C64 => 16,
        }
    }

    pub fn is_integer(self) -> bool {
        INTEGERS.contains(&self)
    }

    pub fn is_complex(self) -> bool {
        COMPLEXES.contains(&self)
    }

    /// The type of a complex number's parts; any other type itself.
    pub fn part(self) -> Dtype {
        match self {
            C32 => F32,
            C64 => F64,
            other => other,
        }
    }

    /// The ε of the type that sums are kept in.
    pub fn sum_epsilon(self) -> f64 {
        if self.part() == F64 { f64::EPSILON } else { f32::EPSILON.into() }
    }

    /// The lowest and the highest value of an integer type.
    pub fn limits(self) -> (i128, i128) {
        let half = 1 << (8 * self.bytes() - 1);
        if matches!(self, U8 | U16) { (0, 2 * half - 1) } else { (-half, half - 1) }
    }

    pub fn integer(self, bits: Bits) -> i128 {
        let unused = 128 - 8 * self.bytes();
        if matches!(self, U8 | U16) { bits as i128 } else { (bits << unused) as i128 >> unused }
    }

    /// Saturates.
    pub fn of_integer(self, value: i128) -> Bits {
        let (lowest, highest) = self.limits();
        value.clamp(lowest, highest) as Bits & ((1 << (8 * self.bytes())) - 1)
    }

    /// The real and the imaginary part.
    pub fn parts(self, bits: Bits) -> [f64; 2] {
        let real = match self.part() {
            F32 => f32::from_bits(bits as u32).into(),
            F64 => f64::from_bits(bits as u64),
            F16 => f16::from_bits(bits as u16).to_f64(),
            Bf16 => bf16::from_bits(bits as u16).to_f64(),
            _ => self.integer(bits) as f64,
        };
        [real, if self.is_complex() { self.part().real(bits >> (4 * self.bytes())) } else { 0.0 }]
    }

    pub fn real(self, bits: Bits) -> f64 {
        self.parts(bits)[0]
    }

    /// The nearest value. A real type ignores the imaginary part.
    pub fn of_parts(self, [real, imaginary]: [f64; 2]) -> Bits {
        match self {
            F32 => (real as f32).to_bits().into(),
            F64 => real.to_bits().into(),
            F16 => f16::from_f32(real as f32).to_bits().into(),
            Bf16 => bf16::from_f32(real as f32).to_bits().into(),
            C32 | C64 => self.part().of_real(real) | self.part().of_real(imaginary) << (4 * self.bytes()),
            _ => self.of_integer(real as i128),
        }
    }

    pub fn of_real(self, real: f64) -> Bits {
        self.of_parts([real, 0.0])
    }

    pub fn of_reals(self, reals: &[f64]) -> Vec<Bits> {
        reals.iter().map(|&real| self.of_real(real)).collect()
    }

    /// The value's place in the order of the maximum, or `None` for NaN.
    pub fn rank(self, bits: Bits) -> Option<i128> {
        // Sign and magnitude to two's complement, which also makes the two zeros one.
        let ordered = |x: f64| i128::from(x.abs().to_bits()) * if x < 0.0 { -1 } else { 1 };
        let [real, imaginary] = self.parts(bits);
        if real.is_nan() || imaginary.is_nan() {
            None
        } else if self.is_integer() {
            Some(self.integer(bits))
        } else if self.is_complex() {
            Some((ordered(half_modulus(real, imaginary)) << 64) + ordered(imaginary.atan2(real)))
        } else {
            Some(ordered(real))
        }
    }

    pub fn show(self, bits: Bits) -> String {
        match self.parts(bits) {
            _ if self.is_integer() => self.integer(bits).to_string(),
            parts if self.is_complex() => format!("{parts:?}"),
            [real, _] => format!("{real:?}"),
        }
    }
}

/// Halved, so that it is finite for finite parts. Equal moduli of short numbers come out equal, which `hypot` does not
/// promise.
fn half_modulus(real: f64, imaginary: f64) -> f64 {
    let scale = match real.abs().max(imaginary.abs()) {
        1e100.. => 2f64.powi(600),
        ..1e-100 => 2f64.powi(-600),
        _ => 1.0,
    };
    ((real / scale).powi(2) + (imaginary / scale).powi(2)).sqrt() * (scale / 2.0)
}
