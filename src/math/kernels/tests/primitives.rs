//! Each primitive of `Floats`, on every instruction set, against scalar arithmetic.

use std::array;

use fastrand::Rng;

use super::{is_same, mixed_value};
use crate::simd::{ColumnPair, Float, Isa, Kernel, Simd, Vector, dispatch};

/// The most lanes that a register has.
const LANES: usize = 16;

#[derive(Clone, Copy, Debug)]
enum Primitive {
    MulAdd,
    MulSub,
    SubMul,
    Sqrt,
    Floor,
    Exponent,
    Keep,
    ShiftLeft,
    ShiftRight,
    Abreast,
    LookUp,
}

struct Applied<T> {
    primitive: Primitive,
    operands: [[T; LANES]; 3],
}

impl<T: Float> Kernel for &Applied<T> {
    type Output = [T; LANES];

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> [T; LANES] {
        let mut out = self.operands[0];
        for first in (0..LANES).step_by(Vector::<S, T>::LANES) {
            let x = Vector::from_slice(simd, &self.operands[0][first..]);
            let y = Vector::from_slice(simd, &self.operands[1][first..]);
            let (a, b, c) = (x.register, y.register, Vector::from_slice(simd, &self.operands[2][first..]).register);
            let result = match self.primitive {
                Primitive::MulAdd => simd.mul_add::<T>(a, b, c),
                Primitive::MulSub => simd.mul_sub::<T>(a, b, c),
                Primitive::SubMul => simd.sub_mul::<T>(c, a, b),
                Primitive::Sqrt => simd.sqrt::<T>(a),
                Primitive::Floor => simd.floor::<T>(a),
                Primitive::Exponent => simd.exponent::<T>(a),
                Primitive::Keep => simd.keep::<T>(x.less(y).register, c),
                Primitive::ShiftLeft => simd.shift_left::<T>(a, 23),
                Primitive::ShiftRight => simd.shift_right::<T>(a, 5),
                Primitive::Abreast => simd.abreast::<T>(a, b)[1],
                Primitive::LookUp if T::BYTES == 4 => {
                    let table = ColumnPair::<f32>::new::<8>(column(1.0), column(100.0));
                    let [left, right] = simd.look_up_f32(&table, x.cast::<i32>().register);
                    (x.with::<f32>(left) - x.with(right)).cast::<T>().register
                }
                Primitive::LookUp => {
                    let table = ColumnPair::<f64>::new::<16>(column(1.0), column(100.0));
                    let [left, right] = simd.look_up_f64(&table, x.cast::<i64>().register);
                    (x.with::<f64>(left) - x.with(right)).cast::<T>().register
                }
            };
            x.with::<T>(result).to_slice(&mut out[first..]);
        }
        out
    }
}

/// Each row holds its own number, counted from 1, times `unit`.
fn column<T: Float, const ROWS: usize>(unit: f64) -> [T; ROWS] {
    array::from_fn(|row| T::from_f64(unit * (row + 1) as f64))
}

fn fused<T: Float>(a: T, b: T, c: T) -> T {
    let [a, b, c] = [a, b, c].map(T::to_f64);
    T::from_f64(if T::BYTES == 4 { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) })
}

/// Nothing, where the primitive promises nothing.
fn expected<T: Float>(primitive: Primitive, [a, b, c]: [T; 3]) -> Option<T> {
    let (value, bits) = (a.to_f64(), a.to_raw());
    let smallest_normal = if T::BYTES == 4 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    Some(match primitive {
        Primitive::MulAdd => fused(a, b, c),
        Primitive::MulSub => fused(a, b, -c),
        Primitive::SubMul => fused(-a, b, c),
        Primitive::Sqrt => T::from_f64(value.sqrt()),
        Primitive::Floor => T::from_f64(value.floor()),
        Primitive::Exponent if !(smallest_normal..f64::INFINITY).contains(&value) => return None,
        Primitive::Exponent => T::from_f64((value.to_bits() >> 52) as f64 - 1023.0),
        Primitive::Keep if a < b => c,
        Primitive::Keep => T::default(),
        Primitive::ShiftLeft => T::from_raw(bits << 23),
        Primitive::ShiftRight if T::BYTES == 4 => T::from_raw((bits as u32 >> 5).into()),
        Primitive::ShiftRight => T::from_raw((bits as u64 >> 5) as i64),
        Primitive::Abreast => b,
        Primitive::LookUp => T::from_f64(-99.0 * (bits.rem_euclid(2 * T::BYTES as i64) + 1) as f64),
    })
}

fn check<T: Float>(primitive: Primitive, registers: usize, mut draw: impl FnMut() -> [T; 3]) {
    for _ in 0..registers {
        let lanes: [[T; 3]; LANES] = array::from_fn(|_| draw());
        let applied = Applied { primitive, operands: array::from_fn(|operand| lanes.map(|lane| lane[operand])) };
        for isa in Isa::available() {
            for (operands, got) in lanes.into_iter().zip(dispatch(isa, &applied)) {
                let want = expected(primitive, operands);
                let holds = want.is_none_or(|want| is_same(got, want));
                assert!(holds, "{primitive:?} of {operands:?} on {}: {got:?}, not {want:?}", isa.name());
            }
        }
    }
}

#[test]
fn every_primitive_matches_scalar_arithmetic() {
    use Primitive::*;
    let mut rng = Rng::with_seed(1);
    for primitive in [MulAdd, MulSub, SubMul, Sqrt, Floor, Exponent, Keep, ShiftLeft, ShiftRight, Abreast, LookUp] {
        check::<f32>(primitive, 300, || array::from_fn(|_| mixed_value(&mut rng)));
        check::<f64>(primitive, 300, || array::from_fn(|_| mixed_value(&mut rng)));
    }
}

/// Operands whose exact result lies a hair from halfway between two floats, or cancels, or underflows.
fn hard_to_fuse<T: Float>(rng: &mut Rng, digits: i32, lowest: i32) -> [T; 3] {
    let epsilon = 2f64.powi(1 - digits);
    let power = |exponent: i32| 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
    let scale = if rng.bool() { 0 } else { lowest + rng.i32(-digits..2 * digits) };
    let (step, anything) = (epsilon * f64::from(rng.i32(1..4)), 1.0 + rng.f64());
    let [a, b, c] = match rng.u8(..3) {
        0 => [(1.0 + step) * power(-digits), 1.0 - step, anything],
        1 => [1.5, anything, (rng.f64() - 0.5) * power(-rng.i32(digits..3 * digits))],
        _ => [anything, anything, -anything * anything],
    };
    [a * power(scale / 2), b * power(scale - scale / 2), c * power(scale)].map(T::from_f64)
}

#[test]
fn a_fused_multiply_add_rounds_once() {
    let mut rng = Rng::with_seed(2);
    check::<f32>(Primitive::MulAdd, 2000, || hard_to_fuse(&mut rng, 24, -126));
    check::<f64>(Primitive::MulAdd, 2000, || hard_to_fuse(&mut rng, 53, -1022));
}
