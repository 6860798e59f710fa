//! The primitives that only the elementwise functions need. Every instruction set gives the same bits for them.

use super::{Float, Lane, Lanes};

/// Two columns of a small table: 8 rows of float32, or 16 of float64.
///
/// It is kept by column for the instruction sets that permute registers, and by row for those that load.
#[repr(C, align(64))]
pub struct ColumnPair<T> {
    pub(super) columns: [[T; 16]; 2],
    pub(super) rows: [[T; 2]; 16],
}

impl<T: Copy> ColumnPair<T> {
    pub const fn new<const ROWS: usize>(left: [T; ROWS], right: [T; ROWS]) -> Self {
        assert!(ROWS == 2 * size_of::<T>());
        let mut pair = Self { columns: [[left[0]; 16]; 2], rows: [[left[0]; 2]; 16] };
        let mut row = 0;
        while row < 16 {
            pair.rows[row] = [left[row % ROWS], right[row % ROWS]];
            [pair.columns[0][row], pair.columns[1][row]] = pair.rows[row];
            row += 1;
        }
        pair
    }
}

type Register<S, T> = <S as Lanes>::Register<T>;

pub trait Floats: Lanes {
    /// Whether independent registers are worth interleaving, to hide the latency of a long formula.
    const INTERLEAVES: bool = true;
    /// Whether a division takes longer than four other operations.
    const DIVIDES_SLOWLY: bool = false;

    /// Changes nothing, but makes the compiler compute both before it uses either. For x86 it would otherwise undo
    /// the interleaving, which slows a long polynomial by up to a quarter.
    #[inline(always)]
    fn abreast<T: Lane>(self, a: Register<Self, T>, b: Register<Self, T>) -> [Register<Self, T>; 2] {
        [a, b]
    }

    /// `a * b + c`, rounded once.
    fn mul_add<T: Float>(self, a: Register<Self, T>, b: Register<Self, T>, c: Register<Self, T>) -> Register<Self, T>;
    /// `a * b - c`, rounded once.
    fn mul_sub<T: Float>(self, a: Register<Self, T>, b: Register<Self, T>, c: Register<Self, T>) -> Register<Self, T>;
    /// `c - a * b`, rounded once.
    fn sub_mul<T: Float>(self, c: Register<Self, T>, a: Register<Self, T>, b: Register<Self, T>) -> Register<Self, T>;
    fn sqrt<T: Float>(self, a: Register<Self, T>) -> Register<Self, T>;
    fn floor<T: Float>(self, a: Register<Self, T>) -> Register<Self, T>;

    /// The binary exponent of a positive normal number, as a float.
    #[inline(always)]
    fn exponent<T: Float>(self, a: Register<Self, T>) -> Register<Self, T> {
        // The field becomes the low bits of a power of two whose last place is 1.
        let (fraction_bits, bias) = if T::BYTES == 4 { (23, 127.0) } else { (52, 1023.0) };
        let carrier = (1u64 << fraction_bits) as f64;
        let biased = self.or::<T>(self.shift_right::<T>(a, fraction_bits), self.splat(T::from_f64(carrier)));
        self.sub::<T>(biased, self.splat(T::from_f64(carrier + bias)))
    }

    /// `a` where the mask holds, and 0 elsewhere.
    #[inline(always)]
    fn keep<T: Float>(self, mask: Self::Mask<T::Bits>, a: Register<Self, T>) -> Register<Self, T> {
        self.select::<T>(mask, a, self.splat(T::default()))
    }

    /// Shifts the bits of each 32-bit or 64-bit lane, by less than its width.
    fn shift_left<T: Lane>(self, a: Register<Self, T>, count: u32) -> Register<Self, T>;
    /// Zeros come in.
    fn shift_right<T: Lane>(self, a: Register<Self, T>, count: u32) -> Register<Self, T>;

    /// Both columns, each lane from the row that its lowest 3 bits name.
    fn look_up_f32(self, table: &ColumnPair<f32>, rows: Register<Self, i32>) -> [Register<Self, f32>; 2];
    /// Both columns, each lane from the row that its lowest 4 bits name.
    fn look_up_f64(self, table: &ColumnPair<f64>, rows: Register<Self, i64>) -> [Register<Self, f64>; 2];
}
