//! How many registers a formula works on at once.
//!
//! A formula is one long chain of dependent instructions. Running each step on several registers before the next
//! keeps the processor busy while it waits for the first.

use std::marker::PhantomData;

use crate::simd::{Float, Lanes, Simd};

/// An instruction set, a float type and a number of registers.
pub trait Batch: Copy {
    type Simd: Simd;
    type Lane: Float;
    /// One `X` for each register.
    type Each<X: Copy>: Copy + AsRef<[X]> + AsMut<[X]>;

    const REGISTER_LANES: usize = Self::Simd::BYTES / size_of::<Self::Lane>();
    const LANES: usize;
    const IS_DOUBLE: bool = size_of::<Self::Lane>() == 8;
    /// The number of each register's first lane.
    const STARTS: Self::Each<usize>;

    fn map<X: Copy, R: Copy>(x: Self::Each<X>, f: impl Fn(X) -> R) -> Self::Each<R>;
    fn zip<X: Copy, Y: Copy, R: Copy>(x: Self::Each<X>, y: Self::Each<Y>, f: impl Fn(X, Y) -> R) -> Self::Each<R>;
    fn zip3<X: Copy, Y: Copy>(
        x: Self::Each<X>,
        y: Self::Each<Y>,
        z: Self::Each<Y>,
        f: impl Fn(X, Y, Y) -> Y,
    ) -> Self::Each<Y>;
    fn reduce<X: Copy>(x: Self::Each<X>, f: impl Fn(X, X) -> X) -> X;
    /// Passes the first through `f` together with each of the others.
    fn pair_up<X: Copy>(x: &mut Self::Each<X>, f: impl Fn(X, X) -> [X; 2]);
}

#[derive(Clone, Copy)]
pub struct Registers<S, T, const COUNT: usize>(PhantomData<(S, T)>);

/// Spelled out, because a loop in every operation would cost the compiler minutes.
macro_rules! batches {
    ($($count:literal: 0 $($index:literal)*;)+) => {$(
        impl<S: Simd, T: Float> Batch for Registers<S, T, $count> {
            type Simd = S;
            type Lane = T;
            type Each<X: Copy> = [X; $count];

            const LANES: usize = $count * Self::REGISTER_LANES;
            const STARTS: [usize; $count] = [0, $($index * Self::REGISTER_LANES),*];

            #[inline(always)]
            fn map<X: Copy, R: Copy>(x: [X; $count], f: impl Fn(X) -> R) -> [R; $count] {
                [f(x[0]), $(f(x[$index])),*]
            }

            #[inline(always)]
            fn zip<X: Copy, Y: Copy, R: Copy>(x: [X; $count], y: [Y; $count], f: impl Fn(X, Y) -> R) -> [R; $count] {
                [f(x[0], y[0]), $(f(x[$index], y[$index])),*]
            }

            #[inline(always)]
            fn zip3<X: Copy, Y: Copy>(
                x: [X; $count],
                y: [Y; $count],
                z: [Y; $count],
                f: impl Fn(X, Y, Y) -> Y,
            ) -> [Y; $count] {
                [f(x[0], y[0], z[0]), $(f(x[$index], y[$index], z[$index])),*]
            }

            #[inline(always)]
            fn reduce<X: Copy>(x: [X; $count], _f: impl Fn(X, X) -> X) -> X {
                let all = x[0];
                $(let all = _f(all, x[$index]);)*
                all
            }

            #[inline(always)]
            fn pair_up<X: Copy>(_x: &mut [X; $count], _f: impl Fn(X, X) -> [X; 2]) {
                $([_x[0], _x[$index]] = _f(_x[0], _x[$index]);)*
            }
        }
    )+};
}

batches! { 1: 0; 2: 0 1; 4: 0 1 2 3; }
