//! What an instruction set must provide. Kernels use these through [`Vector`](super::Vector), which documents each.

use super::{Float, Lane};

pub const MAX_VECTOR_BYTES: usize = 64;

#[allow(clippy::missing_safety_doc, reason = "the contracts stand on the methods of Vector that wrap these")]
pub trait Lanes: Copy + Send + Sync + 'static {
    /// The width of a register.
    const BYTES: usize;
    type Register<T: Lane>: Copy;
    /// One truth value for each lane as wide as `B`.
    type Mask<B: Lane>: Copy;

    /// # Safety
    /// The processor must have this instruction set.
    unsafe fn assume() -> Self;
    /// Runs `body`, an `#[inline(always)]` closure, in a function compiled for this instruction set.
    fn enter<R>(self, body: impl FnOnce() -> R) -> R;

    fn splat<T: Lane>(self, value: T) -> Self::Register<T>;
    unsafe fn load_first<T: Lane>(self, from: *const T, count: usize) -> Self::Register<T>;
    unsafe fn store_first<T: Lane>(self, to: *mut T, count: usize, a: Self::Register<T>);
    unsafe fn load_blocks<T: Lane>(self, from: *const T, step: usize) -> Self::Register<T>;
    unsafe fn load_f16(self, from: *const u16) -> Self::Register<f32>;
    unsafe fn store_f16(self, to: *mut u16, a: Self::Register<f32>);
    unsafe fn load_bf16(self, from: *const u16) -> Self::Register<f32>;
    /// Writes the upper 16 bits of each lane, side by side.
    unsafe fn store_upper_halves(self, to: *mut u16, a: Self::Register<i32>);

    fn and<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;
    fn or<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;
    fn xor<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;

    fn add<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;
    fn sub<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;
    fn mul<T: Float>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;
    fn div<T: Float>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;
    fn round_even<T: Float>(self, a: Self::Register<T>) -> Self::Register<T>;
    fn max<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;
    fn min<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Register<T>;

    fn less<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Mask<T::Bits>;
    fn less_equal<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Mask<T::Bits>;
    fn equal<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Mask<T::Bits>;
    fn unordered<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> Self::Mask<T::Bits>;
    fn mask_and<B: Lane>(self, a: Self::Mask<B>, b: Self::Mask<B>) -> Self::Mask<B>;
    fn mask_or<B: Lane>(self, a: Self::Mask<B>, b: Self::Mask<B>) -> Self::Mask<B>;
    fn mask_not<B: Lane>(self, a: Self::Mask<B>) -> Self::Mask<B>;
    fn mask_any<B: Lane>(self, a: Self::Mask<B>) -> bool;
    fn select<T: Lane>(
        self,
        mask: Self::Mask<T::Bits>,
        yes: Self::Register<T>,
        no: Self::Register<T>,
    ) -> Self::Register<T>;

    fn permute<T: Lane>(self, a: Self::Register<T>, sources: Self::Register<u8>) -> Self::Register<T>;
    fn zip_blocks<T: Lane>(self, a: Self::Register<T>, b: Self::Register<T>) -> [Self::Register<T>; 2];
    fn unzip<T: Float>(self, a: Self::Register<T>, b: Self::Register<T>) -> [Self::Register<T>; 2];

    #[inline(always)]
    fn order_unzipped<T: Float>(self, a: Self::Register<T>) -> Self::Register<T> {
        a
    }
}
