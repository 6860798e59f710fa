//! Lets an instruction set keep one register type, and still call intrinsics that are typed by lane.

/// The same bits as another type of the same size.
///
/// # Safety
/// Every bit pattern of `A` must be a valid `B`, as it is between vector registers.
#[inline(always)]
pub unsafe fn recast<A: Copy, B: Copy>(value: A) -> B {
    const { assert!(size_of::<A>() == size_of::<B>()) };
    // SAFETY: the sizes are equal, and the caller vouches for the bits.
    unsafe { std::mem::transmute_copy(&value) }
}

/// Calls a register-only intrinsic, recasting its arguments and its result. `as u64` widens a bit mask instead.
///
/// Use it only in a method of the token whose instruction set has the intrinsic.
macro_rules! on_registers {
    ($function:expr, ($($argument:expr),*) $(as $mask:ty)?) => {{
        // SAFETY: the token proves the instruction set, no memory is touched, and any bits are a valid register.
        unsafe { on_registers!(@result $function($($crate::simd::intrinsic::recast($argument)),*) $(, $mask)?) }
    }};
    (@result $value:expr) => { $crate::simd::intrinsic::recast($value) };
    (@result $value:expr, $mask:ty) => { <$mask>::from($value) };
}

/// Chooses among intrinsics by a constant of the lane type. The other arms are never compiled into a kernel.
macro_rules! by_lane {
    ($constant:expr, $arguments:tt as u64, $($lane:pat => $function:expr),+ $(,)?) => {
        match $constant {
            $($lane => on_registers!($function, $arguments as u64),)+
            #[allow(unreachable_patterns)]
            _ => unreachable!("no such instruction for this lane type"),
        }
    };
    ($constant:expr, $arguments:tt, $($lane:pat => $function:expr),+ $(,)?) => {
        match $constant {
            $($lane => on_registers!($function, $arguments),)+
            #[allow(unreachable_patterns)]
            _ => unreachable!("no such instruction for this lane type"),
        }
    };
}
