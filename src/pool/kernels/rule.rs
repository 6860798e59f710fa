//! How the taps of a window combine. Every rule is associative, which is all that the loops assume.
//!
//! A code is an integer as wide as a value that says which tap a value came from. Codes lie in scratch, laid
//! out like their values and a fixed distance away. They add up over the passes, and may wrap.

use std::marker::PhantomData;

use super::Settings;
use super::port::Port;
use crate::simd::{Float, Lane, Mask, Simd, Vector};

pub trait Rule<S: Simd>: Copy {
    type State: Copy;
    const HAS_CODES: bool = false;

    fn new(simd: S, settings: Settings) -> Self;

    /// Reads a tap.
    ///
    /// # Safety
    /// `port` must be able to read at `from`, and at its mirror if the rule reads codes.
    #[inline(always)]
    unsafe fn load(&self, port: impl Port<S>, from: *const u8, _code: i64) -> Self::State {
        // SAFETY: by default a tap is a state as it stands.
        unsafe { self.reload(port, from) }
    }

    /// # Safety
    /// `port` must be able to write at `to`, and at its mirror if the rule writes codes.
    unsafe fn store(&self, port: impl Port<S>, state: Self::State, to: *mut u8);

    /// Reads back what [`Self::store`] wrote.
    ///
    /// # Safety
    /// `port` must be able to read those places.
    unsafe fn reload(&self, port: impl Port<S>, from: *const u8) -> Self::State;

    fn join(&self, earlier: Self::State, later: Self::State) -> Self::State;

    /// Turns a whole window's state into its result. `origin` is the code of the window's first tap.
    #[inline(always)]
    fn finish(&self, state: Self::State, _origin: i64) -> Self::State {
        state
    }

    /// Sees every value that is read.
    #[inline(always)]
    fn watch_taps(&mut self, _a: Self::State, _b: Self::State) {}

    /// Sees, for each window, its result or else all of its values.
    #[inline(always)]
    fn watch_candidate(&mut self, _state: Self::State) {}

    #[inline(always)]
    fn is_alarmed(&self) -> bool {
        false
    }

    /// A long scan keeps a bulk and a recent part, so that a sum does not drift. Exact rules use the recent alone.
    #[inline(always)]
    fn begin_scan(&self, first: Self::State) -> [Self::State; 2] {
        [first, first]
    }

    #[inline(always)]
    fn settle_scan(&self, scan: [Self::State; 2]) -> [Self::State; 2] {
        scan
    }

    #[inline(always)]
    fn scan_total(&self, [_, recent]: [Self::State; 2]) -> Self::State {
        recent
    }
}

/// Where a value's code lies. That may be another allocation than the value's, so scratch exposes its provenance.
#[inline(always)]
fn mirrored(value: *const u8, distance: usize) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(value.addr().wrapping_add(distance))
}

/// The memory methods of a rule whose state is one vector of values.
macro_rules! values_only {
    () => {
        type State = Vector<S, T>;

        #[inline(always)]
        unsafe fn reload(&self, port: impl Port<S>, from: *const u8) -> Vector<S, T> {
            // SAFETY: the caller says that the port can read there.
            unsafe { port.load(self.simd, from) }
        }

        #[inline(always)]
        unsafe fn store(&self, port: impl Port<S>, state: Vector<S, T>, to: *mut u8) {
            // SAFETY: the caller says that the port can write there.
            unsafe { port.store(state, to) }
        }
    };
}

/// The plain vector maximum or minimum, which may drop a NaN and, out of order, pick the wrong one of two zeros.
///
/// With `WATCH` it notes both on the side. Where zeros tie, the true winner is also first among the taps of its own
/// first pass, so a wrong sign needs a -0 among the results of that pass.
#[derive(Clone, Copy)]
pub struct Extreme<S: Simd, T: Lane, const MAX: bool, const WATCH: bool> {
    simd: S,
    nan: Mask<S, T::Bits>,
    /// As an integer, -0 is the lowest of all.
    lowest_bits: Vector<S, T::Bits>,
}

impl<S: Simd, T: Lane, const MAX: bool, const WATCH: bool> Rule<S> for Extreme<S, T, MAX, WATCH> {
    values_only!();

    #[inline(always)]
    fn new(simd: S, _: Settings) -> Self {
        Self { simd, nan: Mask::none(simd), lowest_bits: Vector::splat(simd, T::Bits::default()) }
    }

    #[inline(always)]
    fn join(&self, earlier: Vector<S, T>, later: Vector<S, T>) -> Vector<S, T> {
        if const { MAX } { later.max(earlier) } else { later.min(earlier) }
    }

    #[inline(always)]
    fn watch_taps(&mut self, a: Vector<S, T>, b: Vector<S, T>) {
        if const { WATCH } {
            self.nan = self.nan | a.unordered(b);
        }
    }

    #[inline(always)]
    fn watch_candidate(&mut self, state: Vector<S, T>) {
        // Halves of 32 bits, since few instruction sets have a 64-bit minimum. The upper half tells.
        if const { WATCH } {
            self.lowest_bits = self.lowest_bits.cast::<i32>().min(state.cast()).cast();
        }
    }

    #[inline(always)]
    fn is_alarmed(&self) -> bool {
        let upper_half = Vector::splat(self.simd, T::Bits::from_raw(-1 << (8 * T::BYTES).saturating_sub(32)));
        WATCH && (self.nan | (self.lowest_bits & upper_half).equal(Vector::splat(self.simd, T::Bits::LOWEST))).any()
    }
}

/// The exact maximum or minimum with its code: the first NaN, or else the first of equals.
///
/// `CODED` says that the values read have codes from an earlier pass.
#[derive(Clone, Copy)]
pub struct Winner<S: Simd, T: Lane, const MAX: bool, const CODED: bool> {
    zero: Vector<S, T>,
    settings: Settings,
}

impl<S: Simd, T: Lane, const MAX: bool, const CODED: bool> Rule<S> for Winner<S, T, MAX, CODED> {
    type State = (Vector<S, T>, Vector<S, T::Bits>);
    const HAS_CODES: bool = true;

    #[inline(always)]
    fn new(simd: S, settings: Settings) -> Self {
        Self { zero: Vector::splat(simd, T::default()), settings }
    }

    #[inline(always)]
    unsafe fn load(&self, port: impl Port<S>, from: *const u8, code: i64) -> Self::State {
        let code = Vector::splat(self.zero.simd, T::Bits::from_raw(code));
        if const { CODED } {
            let (simd, codes) = (self.zero.simd, mirrored(from, self.settings.source_mirror));
            // SAFETY: the caller says that the port can read both places.
            return unsafe { (port.load(simd, from), port.load(simd, codes) + code) };
        }
        // SAFETY: the caller says that the port can read there.
        (unsafe { port.load(self.zero.simd, from) }, code)
    }

    #[inline(always)]
    unsafe fn store(&self, port: impl Port<S>, (value, code): Self::State, to: *mut u8) {
        // SAFETY: the caller says that the port can write both places.
        unsafe {
            port.store(value, to);
            port.store(code, mirrored(to, self.settings.target_mirror));
        }
    }

    #[inline(always)]
    unsafe fn reload(&self, port: impl Port<S>, from: *const u8) -> Self::State {
        // SAFETY: the caller says that the port can use both places.
        unsafe {
            (port.load(self.zero.simd, from), port.load(self.zero.simd, mirrored(from, self.settings.target_mirror)))
        }
    }

    #[inline(always)]
    fn join(&self, earlier: Self::State, later: Self::State) -> Self::State {
        let holds = if const { MAX } { later.0.less_equal(earlier.0) } else { earlier.0.less_equal(later.0) };
        let stays = holds | earlier.0.unordered(earlier.0);
        (stays.select(earlier.0, later.0), stays.select(earlier.1, later.1))
    }

    #[inline(always)]
    fn finish(&self, (value, code): Self::State, origin: i64) -> Self::State {
        (value, code - Vector::splat(value.simd, T::Bits::from_raw(origin)))
    }
}

/// The sum, multiplied or divided by [`Settings::scale`].
#[derive(Clone, Copy)]
pub struct Sum<S: Simd, T: Float, const DIVIDE: bool, const SHRINKS: bool> {
    simd: S,
    scale: Vector<S, T>,
}

pub type Scaled<S, T> = Sum<S, T, false, false>;
pub type Divided<S, T> = Sum<S, T, true, false>;
/// It multiplies each value by [`SHRINK`] as it reads it.
pub type Shrunk<S, T> = Sum<S, T, false, true>;

/// No memory holds so many values that their sum overflows after this.
pub const SHRINK: f64 = 1.0 / (1_u64 << 48) as f64;

impl<S: Simd, T: Float, const DIVIDE: bool, const SHRINKS: bool> Rule<S> for Sum<S, T, DIVIDE, SHRINKS> {
    values_only!();

    #[inline(always)]
    unsafe fn load(&self, port: impl Port<S>, from: *const u8, _code: i64) -> Vector<S, T> {
        // SAFETY: the caller says that the port can read there.
        let value = unsafe { self.reload(port, from) };
        if const { SHRINKS } { value * Vector::splat(self.simd, T::from_f64(SHRINK)) } else { value }
    }

    #[inline(always)]
    fn new(simd: S, settings: Settings) -> Self {
        Self { simd, scale: Vector::splat(simd, T::from_f64(settings.scale)) }
    }

    #[inline(always)]
    fn join(&self, earlier: Vector<S, T>, later: Vector<S, T>) -> Vector<S, T> {
        earlier + later
    }

    #[inline(always)]
    fn finish(&self, sum: Vector<S, T>, _: i64) -> Vector<S, T> {
        if const { DIVIDE } { sum / self.scale } else { sum * self.scale }
    }

    #[inline(always)]
    fn begin_scan(&self, first: Vector<S, T>) -> [Vector<S, T>; 2] {
        [Vector::splat(self.simd, T::default()), first]
    }

    /// Kahan's step: what the bulk could not absorb stays in the recent part.
    #[inline(always)]
    fn settle_scan(&self, [bulk, recent]: [Vector<S, T>; 2]) -> [Vector<S, T>; 2] {
        let total = bulk + recent;
        let left_over = recent - (total - bulk);
        let is_finite = left_over.abs().less(Vector::splat(self.simd, T::HIGHEST));
        [total, is_finite.select(left_over, Vector::splat(self.simd, T::default()))]
    }

    #[inline(always)]
    fn scan_total(&self, [bulk, recent]: [Vector<S, T>; 2]) -> Vector<S, T> {
        bulk + recent
    }
}

/// The sum of the gradients whose saved code names this tap.
#[derive(Clone, Copy)]
pub struct Routed<S: Simd, T: Float> {
    simd: S,
    mirror: usize,
    lane: PhantomData<T>,
}

impl<S: Simd, T: Float> Rule<S> for Routed<S, T> {
    values_only!();
    const HAS_CODES: bool = true;

    #[inline(always)]
    fn new(simd: S, settings: Settings) -> Self {
        Self { simd, mirror: settings.source_mirror, lane: PhantomData }
    }

    #[inline(always)]
    unsafe fn load(&self, port: impl Port<S>, from: *const u8, code: i64) -> Vector<S, T> {
        let simd = self.simd;
        // SAFETY: the caller says that the port can read both places.
        let (gradient, saved) = unsafe { (port.load(simd, from), port.load(simd, mirrored(from, self.mirror))) };
        Vector::splat(simd, T::Bits::from_raw(code)).equal(saved).select(gradient, Vector::splat(simd, T::default()))
    }

    #[inline(always)]
    fn join(&self, earlier: Vector<S, T>, later: Vector<S, T>) -> Vector<S, T> {
        earlier + later
    }
}
