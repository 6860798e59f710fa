//! Changes each term by its output's parameters.

use super::{Form, Matrix};
use crate::element::Dtype;
use crate::math::exp_of;
use crate::reduce::kernels::{Access, First, Whole};
use crate::simd::{self, Float, Isa, Simd, Vector, prefetch};

/// The parameters are `a`, `b` and `c`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Map {
    /// `x - a - b`.
    Subtract,
    /// `exp(x - a)`.
    Exponential,
    /// `x * a`.
    Multiply,
    /// `x / a`.
    Divide,
    /// `a` in place of NaN.
    Fill,
    /// `(x - a - b) * c * weight + bias`, with a weight and a bias for each term.
    Standardise,
}

struct Call<'a> {
    to: &'a Matrix,
    from: &'a Matrix,
    parameters: [*const u8; 3],
    weights: [*const u8; 2],
}

#[derive(Clone, Copy)]
pub struct MapKernel(unsafe fn(&Call));

impl MapKernel {
    /// The `lanes` are float32 or float64.
    pub fn of(map: Map, form: Form, lanes: Dtype, isa: Isa) -> MapKernel {
        struct Choice(Map, Form, Dtype);

        impl simd::Kernel for Choice {
            type Output = MapKernel;

            fn run<S: Simd>(self, _: S) -> MapKernel {
                let Choice(map, form, lanes) = self;
                macro_rules! kernels {
                    ($($map:ident),+) => {
                        match (map, lanes) {$(
                            (Map::$map, Dtype::Float32) => kernel::<S, f32, { Map::$map as u8 }>(form),
                            (Map::$map, _) => kernel::<S, f64, { Map::$map as u8 }>(form),
                        )+}
                    };
                }
                kernels!(Subtract, Exponential, Multiply, Divide, Fill, Standardise)
            }
        }

        isa.select(Choice(map, form, lanes))
    }

    /// # Safety
    /// The matrices have equal sizes, and are valid in the kernel's form and lanes. They are the same or apart. Each of
    /// the `parameters` has a lane for each output, rounded up to whole vectors. The weight and the bias, if the map uses
    /// them, have one for each term.
    #[inline]
    pub unsafe fn call(self, to: &Matrix, from: &Matrix, parameters: [*const u8; 3], weights: [*const u8; 2]) {
        // SAFETY: the contracts are the same, and an `Isa` names only a set that the processor has.
        unsafe { self.0(&Call { to, from, parameters, weights }) }
    }
}

fn kernel<S: Simd, T: Float, const MAP: u8>(form: Form) -> MapKernel {
    // SAFETY: these are called only as `MapKernel::call` allows.
    MapKernel(unsafe {
        match form {
            Form::Rows => |call| S::assume().enter(inlined!(|| run::<S, T, MAP>(S::assume(), Form::Rows, call))),
            Form::Columns | Form::Interleaved => {
                |call| S::assume().enter(inlined!(|| run::<S, T, MAP>(S::assume(), Form::Columns, call)))
            }
        }
    })
}

/// # Safety
/// As for [`MapKernel::call`].
#[inline(always)]
unsafe fn run<S: Simd, T: Float, const MAP: u8>(simd: S, form: Form, call: &Call) {
    let (&Call { to: &to, from: &from, parameters, weights }, lanes) = (call, Vector::<S, T>::LANES);
    let ((runs, length), zero) = (from.runs(form), Vector::splat(simd, T::ZERO));
    let (standardises, ahead) = (MAP == Map::Standardise as u8, [from.ahead, to.ahead]);
    for run in 0..runs {
        // SAFETY: each access stays within the run, and the arrays along it are no shorter.
        unsafe {
            let (to, from) = (to.data.cast::<T>().add(run * to.stride), from.data.cast::<T>().add(run * from.stride));
            let repeated = named_inlined!(|is_used: bool, array: *const u8| match is_used {
                true => Vector::splat(simd, array.cast::<T>().add(run).read()),
                false => zero,
            });
            let is_row = form == Form::Rows;
            let [a, b, c] =
                [repeated(is_row, parameters[0]), repeated(is_row, parameters[1]), repeated(is_row, parameters[2])];
            let [weight, bias] =
                [repeated(standardises && !is_row, weights[0]), repeated(standardises && !is_row, weights[1])];
            macro_rules! visit {
                ($access:expr, $first:expr, $vectors:literal) => {{
                    let (access, first) = ($access, $first);
                    let load = named_inlined!(
                        |array: *const u8, at: usize| access.load(array.cast::<T>().add(first + at), zero)
                    );
                    let parameter = named_inlined!(|own, number: usize, at| if is_row {
                        own
                    } else {
                        load(parameters[number], at)
                    });
                    let by_term =
                        named_inlined!(|own, number: usize| if is_row { load(weights[number], 0) } else { own });
                    let store = named_inlined!(|at: usize, result| {
                        if at * T::BYTES % 64 == 0 {
                            prefetch(from.add(first + at).cast::<u8>().wrapping_add(ahead[0]));
                            prefetch(to.add(first + at).cast::<u8>().wrapping_add(ahead[1]));
                        }
                        access.store(result, to.add(first + at))
                    });
                    if const { MAP == Map::Exponential as u8 } {
                        exp_of::<S, T, $vectors>(
                            simd,
                            inlined!(|at| load(from.cast(), at) - parameter(a, 0, at)),
                            store,
                        );
                    } else {
                        let (x, a) = (load(from.cast(), 0), parameter(a, 0, 0));
                        store(
                            0,
                            match MAP {
                                _ if MAP == Map::Subtract as u8 => x - a - parameter(b, 1, 0),
                                _ if MAP == Map::Multiply as u8 => x * a,
                                _ if MAP == Map::Divide as u8 => x / a,
                                _ if MAP == Map::Fill as u8 => x.equal(x).select(x, a),
                                _ => {
                                    (x - a - parameter(b, 1, 0)) * parameter(c, 2, 0) * by_term(weight, 0)
                                        + by_term(bias, 1)
                                }
                            },
                        );
                    }
                }};
            }
            // A long run starts with a part of a vector too, so that no store straddles cache lines.
            let (mut at, mut part) =
                (0, if length >= 16 * lanes { to.addr().wrapping_neg() % S::BYTES / T::BYTES } else { 0 });
            while at < length {
                if part > 0 {
                    visit!(First(part), at, 1);
                    at += part;
                }
                while const { MAP == Map::Exponential as u8 && S::INTERLEAVES } && at + 4 * lanes <= length {
                    visit!(Whole, at, 4);
                    at += 4 * lanes;
                }
                while at + lanes <= length {
                    visit!(Whole, at, 1);
                    at = simd::opaque(at + lanes);
                }
                part = length - at;
            }
        }
    }
}
