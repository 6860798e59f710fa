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

    /// `a * b + c`, rounded once.
    fn mul_add<T: Float>(self, a: Register<Self, T>, b: Register<Self, T>, c: Register<Self, T>) -> Register<Self, T>;
    /// `a * b - c`, rounded once.
    fn mul_sub<T: Float>(self, a: Register<Self, T>, b: Register<Self, T>, c: Register<Self, T>) -> Register<Self, T>;
    /// `c - a * b`, rounded once.
    fn sub_mul<T: Float>(self, c: Register<Self, T>, a: Register<Self, T>, b: Register<Self, T>) -> Register<Self, T>;
    fn sqrt<T: Float>(self, a: Register<Self, T>) -> Register<Self, T>;
    fn floor<T: Float>(self, a: Register<Self, T>) -> Register<Self, T>;

    /// Shifts the bits of each 32-bit or 64-bit lane, by less than its width.
    fn shift_left<T: Lane>(self, a: Register<Self, T>, count: u32) -> Register<Self, T>;
    /// Zeros come in.
    fn shift_right<T: Lane>(self, a: Register<Self, T>, count: u32) -> Register<Self, T>;

    /// Both columns, each lane from the row that its lowest 3 bits name.
    fn look_up_f32(self, table: &ColumnPair<f32>, rows: Register<Self, i32>) -> [Register<Self, f32>; 2];
    /// Both columns, each lane from the row that its lowest 4 bits name.
    fn look_up_f64(self, table: &ColumnPair<f64>, rows: Register<Self, i64>) -> [Register<Self, f64>; 2];
}
