//! Changes each term by its output's parameters.

use std::mem::MaybeUninit;

use super::running_sum::{RunningSums, across};
use super::{Form, Matrix, prefetch_vectors};
use crate::element::Dtype;
use crate::math::exps_of_negatives;
use crate::reduce::kernels::{Access, First, Whole};
use crate::simd::{self, Float, Isa, MAX_VECTOR_BYTES, Mask, Simd, Vector, rolled};

const CYCLE_BYTES: usize = 1 << 10;

/// Whether a map takes so many `outputs`, of lanes of that `size`, as one run along which their parameters repeat.
#[inline(always)]
pub fn are_columns_one_run(outputs: usize, stride: usize, size: usize) -> bool {
    stride == outputs && outputs <= CYCLE_BYTES / size
}

/// The parameters are `a`, `b` and `c`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Map {
    /// `x - a - b`.
    Subtract,
    /// `exp(x - a)`, where no `x` is above `a`.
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
    sums: Option<Sums>,
}

/// For exponentials of rows, which may be summed as they are made.
#[derive(Clone, Copy)]
pub struct Sums {
    /// One for each row, whose lanes add up to its sum.
    pub vectors: *mut u8,
    pub are_terms_stored: bool,
    /// Whether the first lane gets the whole sum, which is rounded less than a fold of many lanes would be.
    pub are_lanes_merged: bool,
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
    /// them, have one for each term. Any `sums` are writable.
    #[inline]
    pub unsafe fn call(
        self,
        to: &Matrix,
        from: &Matrix,
        parameters: [*const u8; 3],
        weights: [*const u8; 2],
        sums: Option<Sums>,
    ) {
        // SAFETY: the contracts are the same, and an `Isa` names only a set that the processor has.
        unsafe { self.0(&Call { to, from, parameters, weights, sums }) }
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

/// Copies the parameters of so many `outputs`, and then repeats them for one more vector.
///
/// # Safety
/// Whole vectors of them are readable, and `to` has room for two vectors more.
#[inline(always)]
unsafe fn repeat<S: Simd, T: Float>(simd: S, to: *mut T, from: *const T, outputs: usize) {
    let lanes = Vector::<S, T>::LANES;
    // SAFETY: the contracts are the same.
    unsafe {
        for at in rolled(outputs.div_ceil(lanes)).map(|vector| vector * lanes) {
            Vector::load(simd, from.add(at)).store(to.add(at));
        }
        let (first, mut at) = (Vector::load(simd, from), outputs);
        while at < outputs + lanes {
            first.store(to.add(at));
            at = simd::opaque(at + outputs);
        }
    }
}

/// # Safety
/// As for [`MapKernel::call`].
#[inline(always)]
unsafe fn run<S: Simd, T: Float, const MAP: u8>(simd: S, form: Form, call: &Call) {
    let (&Call { to: &to, from: &from, .. }, lanes) = (call, Vector::<S, T>::LANES);
    let (is_row, outputs, ahead) = (form == Form::Rows, from.outputs, [from.ahead, to.ahead]);
    let cycles = S::INTERLEAVES
        && !is_row
        && MAP != Map::Standardise as u8
        && to.stride == from.stride
        && are_columns_one_run(outputs, from.stride, T::BYTES);
    let (runs, length) = if cycles { (1, from.terms * outputs) } else { from.runs(form) };
    let (period, advance) = if cycles { (outputs, lanes % outputs) } else { (usize::MAX, lanes) };
    let mut repeated = [[MaybeUninit::<u64>::uninit(); (CYCLE_BYTES + 2 * MAX_VECTOR_BYTES) / 8]; 2];
    for number in rolled(if is_row { 1 } else { from.batch }) {
        let own = named_inlined!(|array: usize| call.parameters[array].cast::<T>().wrapping_add(number * outputs));
        let mut parameters = [own(0), own(1), own(2)];
        // SAFETY: each run lies within its matrix, and the arrays along it are no shorter.
        unsafe {
            for array in 0..if cycles && !outputs.is_multiple_of(lanes) {
                1 + usize::from(MAP == Map::Subtract as u8)
            } else {
                0
            } {
                let room = repeated[array].as_mut_ptr().cast();
                repeat(simd, room, parameters[array], outputs);
                parameters[array] = room;
            }
            for run in rolled(runs) {
                let start = named_inlined!(|matrix: Matrix| {
                    matrix.data.cast::<T>().add(number * matrix.batch_stride + run * matrix.stride)
                });
                let own =
                    Run { to: start(to), from: start(from), length, ahead, parameters, period, advance, number: run };
                own.map::<S, MAP>(simd, is_row, call);
            }
        }
    }
}

/// Whether a `map` takes four vectors at a time. That hides the latency of an exponential, and the loop of the other common
/// ones.
const fn is_unrolled<S: Simd, T: Float>(map: u8) -> bool {
    let is_common = T::BYTES == 4 && map != Map::Divide as u8 && map != Map::Fill as u8;
    S::INTERLEAVES && (map == Map::Exponential as u8 || is_common)
}

/// Adjacent elements.
struct Run<T> {
    to: *mut T,
    from: *const T,
    length: usize,
    ahead: [usize; 2],
    number: usize,
    parameters: [*const T; 3],
    /// Along columns, each vector's parameters are `advance` after those of the one before, less any whole `period`.
    period: usize,
    advance: usize,
}

impl<T: Float> Run<T> {
    /// # Safety
    /// As for [`MapKernel::call`], and it is a run of the call's matrices.
    #[inline(always)]
    unsafe fn map<S: Simd, const MAP: u8>(self, simd: S, is_row: bool, call: &Call) {
        let Run { to, from, length, ahead, number, parameters, period, advance } = self;
        let (lanes, zero) = (Vector::<S, T>::LANES, Vector::splat(simd, T::ZERO));
        let (is_exponential, standardises) = (MAP == Map::Exponential as u8, MAP == Map::Standardise as u8);
        let (weights, sums) = (call.weights, call.sums.filter(|_| is_row && is_exponential));
        let (stores, mut phase) = (sums.is_none_or(|sums| sums.are_terms_stored), 0);
        // SAFETY: each access stays within the run, and the arrays along it are no shorter.
        unsafe {
            let own = named_inlined!(|is_used: bool, array: *const T| match is_used {
                true => Vector::splat(simd, array.add(number).read()),
                false => zero,
            });
            let [a, b, c] = [own(is_row, parameters[0]), own(is_row, parameters[1]), own(is_row, parameters[2])];
            let [weight, bias] =
                [own(standardises && !is_row, weights[0].cast()), own(standardises && !is_row, weights[1].cast())];
            // All but the exponential itself.
            macro_rules! mapped {
                ($access:expr, $at:expr) => {{
                    let (access, at) = ($access, $at);
                    let load = named_inlined!(|address: *const T| access.load(address, zero));
                    let by_output = named_inlined!(|own, array: usize| if is_row {
                        own
                    } else {
                        load(parameters[array].add(phase))
                    });
                    let by_term = named_inlined!(|own, array: usize| {
                        if is_row { load(weights[array].cast::<T>().add(at)) } else { own }
                    });
                    let (x, a) = (load(from.add(at)), by_output(a, 0));
                    let result = match MAP {
                        _ if is_exponential => x - a,
                        _ if MAP == Map::Subtract as u8 => x - a - by_output(b, 1),
                        _ if MAP == Map::Multiply as u8 => x * a,
                        _ if MAP == Map::Divide as u8 => x / a,
                        _ if MAP == Map::Fill as u8 => x.equal(x).select(x, a),
                        _ => (x - a - by_output(b, 1)) * by_output(c, 2) * by_term(weight, 0) + by_term(bias, 1),
                    };
                    if Access::<S, T::Bits>::count(access).is_none() {
                        phase += advance;
                        phase = phase.min(phase.wrapping_sub(period));
                    }
                    result
                }};
            }
            let prefetch = named_inlined!(|at: usize, vectors: usize| {
                prefetch_vectors::<S, T>(from.add(at), ahead[0], vectors);
                prefetch_vectors::<S, T>(to.add(at), ahead[1], vectors);
            });
            let mut sum = RunningSums::of_exponentials(simd, if S::INTERLEAVES { 2 } else { 1 });
            let mut add = named_inlined!(|terms: Vector<S, T>, is_single: bool| match is_row {
                true if is_single && const { is_unrolled::<S, T>(MAP) } => sum.add_last([terms]),
                true => sum.add([terms]),
                false => {}
            });
            // A long run starts with a part of a vector, so that no store straddles cache lines. The bits of a sum must
            // not depend on an address.
            let aligns = length >= 16 * lanes && period == usize::MAX && sums.is_none();
            let (mut at, mut part) = (0, if aligns { to.addr().wrapping_neg() % S::BYTES / T::BYTES } else { 0 });
            while at < length {
                if part > 0 {
                    let mut result = mapped!(First(part), at);
                    if is_exponential {
                        [result] = exps_of_negatives([result]);
                        add(Mask::between(simd, 0, part).select(result, zero), true);
                    }
                    prefetch(at, 1);
                    if stores {
                        result.store_first(to.add(at), part);
                    }
                    // Only a run whose parameters do not repeat goes on after a part, so this needs no period.
                    (at, phase) = (at + part, phase + part);
                }
                while const { is_unrolled::<S, T>(MAP) } && at + 4 * lanes <= length {
                    let mut results = [
                        mapped!(Whole, at),
                        mapped!(Whole, at + lanes),
                        mapped!(Whole, at + 2 * lanes),
                        mapped!(Whole, at + 3 * lanes),
                    ];
                    if is_exponential {
                        results = exps_of_negatives(results);
                        add((results[0] + results[1]) + (results[2] + results[3]), false);
                    }
                    prefetch(at, 4);
                    if stores {
                        let [a, b, c, d] = results;
                        a.store(to.add(at));
                        b.store(to.add(at + lanes));
                        c.store(to.add(at + 2 * lanes));
                        d.store(to.add(at + 3 * lanes));
                    }
                    at = simd::opaque(at + 4 * lanes);
                }
                while at + lanes <= length {
                    let mut result = mapped!(Whole, at);
                    if is_exponential {
                        [result] = exps_of_negatives([result]);
                        add(result, true);
                    }
                    prefetch(at, 1);
                    if stores {
                        result.store(to.add(at));
                    }
                    at = simd::opaque(at + lanes);
                }
                part = length - at;
            }
            if let Some(Sums { vectors, are_lanes_merged, .. }) = sums {
                let mut total = sum.total(0);
                if const { S::INTERLEAVES } && are_lanes_merged {
                    let merged = sum.total_across(across(total, inlined!(|a, b| a + b)));
                    total = Mask::between(simd, 0, 1).select(merged, zero);
                }
                total.store(vectors.cast::<T>().add(number * lanes));
            }
        }
    }
}
