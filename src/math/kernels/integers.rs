//! The functions of integers, in their own width. Each is a plain loop over a batch, which the compiler vectorises.

use std::marker::PhantomData;

use super::{Batches, Kernel, Source};
use crate::element::{Dtype, Element};
use crate::math::Function;
use crate::simd::{self, Isa, MAX_VECTOR_BYTES, Simd};

#[inline(never)]
pub fn kernel(function: Function, lanes: Dtype, isa: Isa) -> Kernel {
    match lanes {
        Dtype::Int8 => isa.select(Choice::<i8>(function, PhantomData)),
        Dtype::Uint8 => isa.select(Choice::<u8>(function, PhantomData)),
        Dtype::Int16 => isa.select(Choice::<i16>(function, PhantomData)),
        Dtype::Uint16 => isa.select(Choice::<u16>(function, PhantomData)),
        Dtype::Int32 => isa.select(Choice::<i32>(function, PhantomData)),
        Dtype::Int64 => isa.select(Choice::<i64>(function, PhantomData)),
        _ => unreachable!("{lanes} has no kernels"),
    }
}

/// Its arithmetic saturates.
trait Integer: Element + Ord + From<bool> {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
}

macro_rules! integers {
    ($($type:ty: $wide:ty),+) => {$(
        impl Integer for $type {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.saturating_add(other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.saturating_sub(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                (<$wide>::from(self) * <$wide>::from(other)).max(Self::MIN.into()).min(Self::MAX.into()) as Self
            }
        }
    )+};
}

integers!(i8: i16, u8: u16, i16: i32, u16: u32, i32: i64, i64: i128);

trait Formula {
    fn apply<T: Integer>(x: T, y: T, z: T) -> T;
}

struct Choice<T>(Function, PhantomData<T>);

impl<T: Integer> simd::Kernel for Choice<T> {
    type Output = Kernel;

    fn run<S: Simd>(self, _: S) -> Kernel {
        macro_rules! formulas {
            ($($variant:ident($x:pat, $y:pat, $z:pat) => $result:expr,)+) => {
                match self.0 {
                    $(Function::$variant => {
                        struct $variant;

                        impl Formula for $variant {
                            #[inline(always)]
                            fn apply<T: Integer>($x: T, $y: T, $z: T) -> T {
                                $result
                            }
                        }

                        whole_batches::<S, T, $variant>
                    })+
                    function => unreachable!("{function:?} takes no integers"),
                }
            };
        }
        let whole_batches = formulas! {
            Abs(x, _, _) => x.max(T::default().minus(x)),
            Neg(x, _, _) => T::default().minus(x),
            Add(x, y, _) => x.plus(y),
            Sub(x, y, _) => x.minus(y),
            Mul(x, y, _) => x.times(y),
            Min2(x, y, _) => x.min(y),
            Max2(x, y, _) => x.max(y),
            Lt(x, y, _) => (x < y).into(),
            Le(x, y, _) => (x <= y).into(),
            Gt(x, y, _) => (x > y).into(),
            Ge(x, y, _) => (x >= y).into(),
            Eq(x, y, _) => (x == y).into(),
            Ne(x, y, _) => (x != y).into(),
            Where(x, y, mask) => if mask == T::default() { y } else { x },
            Clamp(x, low, high) => x.max(low).min(high),
        };
        Kernel { any_length: any_length::<T>, whole_batches }
    }
}

/// One vector's worth on the widest instruction set.
type Batch = [u64; MAX_VECTOR_BYTES / 8];

/// # Safety
/// As for [`Kernel::call`], for each of the batches, and the processor has the instruction set.
unsafe fn whole_batches<S: Simd, T: Integer, F: Formula>(batches: &Batches) {
    let Batches { mut out, inputs: [(mut x, x_step), (mut y, y_step), (mut z, z_step)], count } = *batches;
    // SAFETY: the caller vouches for each batch.
    unsafe {
        S::assume().enter(inlined!(move || for _ in 0..count {
            // All are read before any is written, so the compiler need not ask whether they overlap.
            let mut results = Batch::default();
            for (lane, result) in bytemuck::cast_slice_mut::<_, T>(&mut results).iter_mut().enumerate() {
                *result = F::apply(*x.cast::<T>().add(lane), *y.cast::<T>().add(lane), *z.cast::<T>().add(lane));
            }
            out.cast::<Batch>().write_unaligned(results);
            (out, x, y, z) = (out.add(size_of::<Batch>()), x.add(x_step), y.add(y_step), z.add(z_step));
        }))
    }
}

/// # Safety
/// As for [`Kernel::call`], and `run` works on batches of `T`.
#[inline(never)]
unsafe fn any_length<T: Integer>(run: unsafe fn(&Batches), out: *mut u8, sources: &[Source; 3], count: usize) {
    let (bytes, mut rooms) = (count * size_of::<T>(), [Batch::default(); 4]);
    let (left, rooms) = (bytes % size_of::<Batch>(), rooms.as_mut_ptr());
    // SAFETY: `run` gets the whole batches of each run, and then our own, to and from which the bytes `left` are copied.
    unsafe {
        let mut inputs = [0, 1, 2].map(|operand| match sources[operand] {
            Source::Run(values) => (values, size_of::<Batch>()),
            Source::Scalar(scalar) => {
                let bits = 8 * size_of::<T>() as u32;
                let lane = u64::MAX >> (64 - bits);
                (*rooms.add(operand)).fill((scalar.0 as u64 & lane) * (u64::MAX / lane));
                (rooms.add(operand).cast_const().cast(), 0)
            }
        });
        run(&Batches { out, inputs, count: bytes / size_of::<Batch>() });
        if left > 0 {
            for (operand, input) in inputs.iter_mut().enumerate().filter(|(_, input)| input.1 > 0) {
                rooms.add(operand).cast::<u8>().copy_from_nonoverlapping(input.0.add(bytes - left), left);
                *input = (rooms.add(operand).cast(), 0);
            }
            run(&Batches { out: rooms.add(3).cast(), inputs, count: 1 });
            out.add(bytes - left).copy_from_nonoverlapping(rooms.add(3).cast(), left);
        }
    }
}
