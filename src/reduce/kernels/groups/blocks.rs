//! A group's part of each operand: where it lies, and its copies to and from a thread's buffers.

use super::{Group, Input, Job, Kept, Region, Team, lock, stacks, totals};
use crate::element::Dtype;
use crate::layout::{PerAxis, sort_few};
use crate::reduce::axes::plan::{Access, EXTRA, OUT, X};
use crate::reduce::kernels::matrix::{Form, Matrix, STRIP_BYTES};
use crate::simd::MAX_VECTOR_BYTES;
use crate::tensor::{View, ViewMut, copy, fill};
use crate::walk::{Block, Shape};

/// One thread's. No two share a cache line.
#[repr(align(64))]
pub struct Buffers<'a> {
    /// A block of `x` as it was computed.
    pub source: &'a mut [u8],
    /// The group and the block that it is.
    computed: Option<[usize; 2]>,
    /// A block of `x` as a dense matrix of lanes.
    staged: &'a mut [u8],
    /// The group and the block whose matrix is in one of those two, and what [`Job::stage`] gave.
    held: Option<([usize; 2], Option<[usize; 2]>)>,
    weights: [&'a mut [u8]; 2],
    /// The block whose weights they are.
    held_weights: Option<usize>,
    /// A block on its way through the steps of a pass.
    pub work: &'a mut [u8],
    /// A vector for each row whose exponentials are summed.
    pub row_sums: &'a mut [u8],
    /// For the fold of a stack, or for a strip of columns.
    pub columns: &'a mut [u8],
    /// A kernel's totals for a block, and the same widened.
    pub partials: [&'a mut [u8]; 2],
    pub totals: &'a mut [f64],
}

impl<'a> Buffers<'a> {
    pub fn sizes(job: &Job) -> [usize; 10] {
        let (plan, size) = (&job.plan, job.lanes.size());
        let (elements, width) = (plan.groups.capacity() * plan.blocks.capacity(), job.plan.width);
        let only = |is_used: bool, elements: usize| if is_used { elements.saturating_mul(size) } else { 0 };
        let has_steps = plan.has_steps();
        let weights = only(has_steps && job.is_elementwise, plan.blocks.capacity());
        let (source, staged) = (only(!matches!(job.x, Input::Stored(_)), elements), only(!plan.is_matrix(X), elements));
        [
            source,
            staged,
            weights,
            weights,
            only(has_steps, elements),
            if plan.form == Form::Rows && plan.access == Access::Mapped { width * MAX_VECTOR_BYTES } else { 0 },
            match plan.stack_strides {
                Some(_) => stacks::BUFFER_BYTES,
                None if plan.form == Form::Columns && job.is_elementwise && job.lanes == Dtype::Float32 => {
                    plan.blocks.capacity() * STRIP_BYTES
                }
                None => 0,
            },
            width * size,
            width * size,
            totals::bytes(width),
        ]
    }

    pub fn new(
        [source, staged, weight, bias, work, row_sums, columns, partial, second, totals]: [&'a mut [u8]; 10],
    ) -> Self {
        let (weights, partials, totals) = ([weight, bias], [partial, second], bytemuck::cast_slice_mut(totals));
        Buffers {
            source,
            computed: None,
            staged,
            held: None,
            weights,
            held_weights: None,
            work,
            row_sums,
            columns,
            partials,
            totals,
        }
    }
}

/// Row-major, with no gaps.
fn dense_strides(sizes: &[usize]) -> PerAxis {
    let (mut strides, mut inner) = (PerAxis::from_slice(sizes), 1);
    strides.iter_mut().rev().for_each(|stride| inner *= std::mem::replace(stride, inner));
    strides
}

/// One block of one group.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub kept: &'a Kept<'a>,
    pub reduced: &'a Block,
    pub number: usize,
}

impl Job<'_> {
    #[inline]
    pub fn offset(&self, operand: usize, place: Place) -> usize {
        place.kept.offsets[operand]
            + if place.number == 0 { 0 } else { place.reduced.offset(self.plan.blocks.strides(operand)) }
    }

    /// One list for the axes of a block, in the order of its matrix.
    fn joined(&self, kept: &[usize], reduced: &[usize]) -> PerAxis {
        let outer = match self.plan.form {
            Form::Rows => kept.len(),
            _ if self.plan.batch_strides.is_some() => kept.len() - 1,
            _ => 0,
        };
        let mut list = PerAxis::from_slice(&kept[..outer]);
        list.extend_from_slice(reduced);
        list.extend_from_slice(&kept[outer..]);
        list
    }

    fn strides(&self, operand: usize) -> PerAxis {
        self.joined(self.plan.groups.strides(operand), self.plan.blocks.strides(operand))
    }

    pub fn address(view: View, offset: usize) -> *mut u8 {
        view.as_ptr().wrapping_add(offset * view.dtype().size()).cast_mut()
    }

    /// A block with no gaps, at `data`.
    #[inline(always)]
    pub fn packed(&self, place: Place, data: *mut u8) -> Matrix {
        let (outputs, batch) = match (self.plan.batch_strides, place.kept.sizes) {
            (Some(_), &[.., batch, outputs]) => (outputs, batch),
            _ => (place.kept.count, 1),
        };
        let matrix = Matrix::new(data, outputs, place.reduced.count(), 0);
        Matrix { stride: matrix.runs(self.plan.form).1, batch, batch_stride: outputs * matrix.terms, ..matrix }
    }

    /// An operand's block where it lies. Panics unless the plan says that it is a matrix.
    #[inline(always)]
    pub fn matrix_of(&self, operand: usize, place: Place) -> Matrix {
        let (view, stride) = self.views[operand].zip(self.plan.matrix_strides[operand]).expect("it is a matrix");
        let data = Self::address(view, self.offset(operand, place));
        let batch_stride = self.plan.batch_strides.map_or(0, |strides| strides[operand]);
        Matrix { stride, batch_stride, ..self.packed(place, data) }
    }

    /// A block of `x` as a matrix of lanes. It is readable until the next call with these buffers.
    #[inline(always)]
    pub fn read(&self, buffers: &mut Buffers, place: Place) -> Matrix {
        if self.plan.is_matrix(X) && self.views[X].is_some() {
            return self.matrix_of(X, place);
        }
        let strides = match buffers.held {
            Some((numbers, strides)) if numbers == [place.kept.number, place.number] => strides,
            _ => self.stage(buffers, place),
        };
        buffers.held = Some(([place.kept.number, place.number], strides));
        let buffer = if self.plan.is_matrix(X) { &mut buffers.source } else { &mut buffers.staged };
        let packed = self.packed(place, buffer.as_mut_ptr());
        strides.map_or(packed, |[stride, batch_stride]| Matrix { stride, batch_stride, ..packed })
    }

    /// Makes a block of a computed `x` the source, unless it is that already, and gives its strides there.
    #[inline(never)]
    pub fn compute(&self, buffers: &mut Buffers, place: Place) -> PerAxis {
        let Input::Computed(_, _, producer) = self.x else { panic!("x is stored") };
        let (sizes, strides) = (self.joined(place.kept.sizes, place.reduced.sizes()), self.strides(X));
        // It is computed in the order of memory, in which its operands are likely to lie too.
        let (mut order, mut packed) = ((0..sizes.len()).collect::<PerAxis>(), sizes.clone());
        sort_few(&mut order, |&axis| strides[axis]);
        order.iter().fold(1, |inner, &axis| inner * std::mem::replace(&mut packed[axis], inner));
        let numbers = [place.kept.number, place.number];
        let region = Region {
            offset: self.offset(X, place),
            shape: Shape { sizes: &sizes, strides: &strides },
            packed: &packed,
        };
        if buffers.computed.replace(numbers) != Some(numbers)
            && let Err(error) = producer(&region, buffers.source)
        {
            *lock(&self.failure) = Some(error);
        }
        packed
    }

    /// Puts a block of `x` into a buffer. Gives the stride and the batch stride of its matrix, unless that is packed.
    #[inline(never)]
    fn stage(&self, buffers: &mut Buffers, place: Place) -> Option<[usize; 2]> {
        let (plan, offset) = (&self.plan, self.offset(X, place));
        let (sizes, strides) = (self.joined(place.kept.sizes, place.reduced.sizes()), self.strides(X));
        // SAFETY: the plan was made from the strides of these views, so the block lies within each.
        let block =
            |view: View| unsafe { View::from_raw_parts(Self::address(view, offset), view.dtype(), &sizes, &strides) };
        let dense = dense_strides(&sizes);
        let packed;
        let from = match self.x {
            Input::Computed(dtype, ..) => {
                packed = self.compute(buffers, place);
                if plan.is_matrix(X) {
                    let (kept, reduced) = (place.kept.sizes.len(), place.reduced.sizes().len());
                    return Some(match (plan.form, plan.batch_strides) {
                        (Form::Rows, _) => [packed[kept - 1], 0],
                        (_, None) => [packed[reduced - 1], 0],
                        _ => [packed[kept + reduced - 2], packed[kept - 2]],
                    });
                }
                View::from_bytes(buffers.source, dtype, &sizes, &packed)
            }
            _ => block(self.views[X].expect("x is stored")),
        };
        copy(plan.isa, ViewMut::from_bytes(buffers.staged, self.lanes, &sizes, &dense), from);
        if let Input::Paired(_, other) = self.x {
            copy(plan.isa, ViewMut::from_bytes(buffers.source, self.lanes, &sizes, &dense), block(other));
            let spread = if self.lanes == Dtype::Float32 { spread_nans::<f32> } else { spread_nans::<f64> };
            spread(buffers.staged, buffers.source);
        }
        None
    }

    /// The weights and the biases of a block, as lanes. They are readable until the next call with these buffers.
    pub fn weights(&self, buffers: &mut Buffers, place: Place) -> [*const u8; 2] {
        assert!(self.is_elementwise && !self.has_indices, "there are no weights");
        let is_held = buffers.held_weights.replace(place.number) == Some(place.number);
        [0, 1].map(|number| {
            let (operand, blocks, buffer) = (EXTRA[number], &self.plan.blocks, &mut *buffers.weights[number]);
            let from = self.views[operand].map(|view| (Self::address(view, self.offset(operand, place)), view.dtype()));
            if let Some((data, _)) = from.filter(|&(_, dtype)| dtype == self.lanes && blocks.is_contiguous(operand)) {
                return data.cast_const();
            }
            if !is_held {
                let (sizes, strides) = (place.reduced.sizes(), dense_strides(place.reduced.sizes()));
                let to = ViewMut::from_bytes(buffer, self.lanes, sizes, &strides);
                match from {
                    // SAFETY: the block lies within the operand.
                    Some((data, dtype)) => copy(self.plan.isa, to, unsafe {
                        View::from_raw_parts(data, dtype, sizes, blocks.strides(operand))
                    }),
                    None => fill(self.plan.isa, to, [1.0, -0.0][number]),
                }
            }
            buffer.as_ptr()
        })
    }

    /// Copies a dense matrix of lanes to its block of `out`.
    pub fn write_block(&self, place: Place, lanes: &[u8]) {
        let (sizes, out) =
            (self.joined(place.kept.sizes, place.reduced.sizes()), self.views[OUT].filter(|_| self.is_elementwise));
        let (out, strides) = (out.expect("out has an element for each term"), self.strides(OUT));
        // SAFETY: the block lies within `out`, and no other thread has it.
        let to = unsafe {
            ViewMut::from_raw_parts(Self::address(out, self.offset(OUT, place)), out.dtype(), &sizes, &strides)
        };
        copy(self.plan.isa, to, View::from_bytes(lanes, self.lanes, &sizes, &dense_strides(&sizes)));
    }

    /// A group's elements of an output, if each is one result and they lie side by side.
    ///
    /// # Safety
    /// The operand is written, and nothing else refers to those elements while the bytes are in use.
    pub unsafe fn dense_results<'b>(&self, operand: usize, kept: &Kept) -> Option<(Dtype, &'b mut [u8])> {
        let (axes, mut inner) = (kept.sizes.iter().zip(self.plan.groups.strides(operand)), 1);
        let is_dense = axes.rev().all(|(&size, &stride)| {
            let next = inner * size;
            std::mem::replace(&mut inner, next) == stride || size == 1
        });
        let out = self.views[operand].filter(|out| is_dense && out.sizes()[self.axis] == 1)?;
        let (data, bytes) = (Self::address(out, kept.offsets[operand]), kept.count * out.dtype().size());
        // SAFETY: the caller says so.
        Some((out.dtype(), unsafe { std::slice::from_raw_parts_mut(data, bytes) }))
    }

    /// Copies a group's `results` to an output. Each has as many as that has along the last reduced axis.
    pub fn write(&self, operand: usize, kept: &Kept, results: &[u8], dtype: Dtype) {
        let Some(out) = self.views[operand].filter(|_| operand == OUT || self.has_indices) else { return };
        let data = Self::address(out, kept.offsets[operand]);
        // SAFETY: no other thread has the group's elements of an output.
        if let Some((_, bytes)) = unsafe { self.dense_results(operand, kept) } {
            if dtype == out.dtype() {
                return bytes.copy_from_slice(&results[..bytes.len()]);
            }
            let count = &[kept.count];
            let to = ViewMut::from_bytes(bytes, out.dtype(), count, &[1]);
            return copy(self.plan.isa, to, View::from_bytes(results, dtype, count, &[1]));
        }
        let (mut sizes, mut strides) =
            (PerAxis::from_slice(kept.sizes), PerAxis::from_slice(self.plan.groups.strides(operand)));

        if out.sizes()[self.axis] != 1 {
            sizes.push(out.sizes()[self.axis]);
            strides.push(out.strides()[self.axis]);
        }
        // SAFETY: these are the group's elements of an output, which no other thread has.
        let to = unsafe { ViewMut::from_raw_parts(data, out.dtype(), &sizes, &strides) };
        copy(self.plan.isa, to, View::from_bytes(results, dtype, &sizes, &dense_strides(&sizes)));
    }
}

fn spread_nans<T: bytemuck::Pod + PartialOrd>(values: &mut [u8], others: &[u8]) {
    for (value, other) in bytemuck::cast_slice_mut::<_, T>(values).iter_mut().zip(bytemuck::cast_slice::<_, T>(others))
    {
        *value = if other.partial_cmp(other).is_none() { *other } else { *value };
    }
}

impl Group<'_, '_> {
    /// Calls `body` on the number and the lanes of each output's terms. Panics unless the plan has whole rows.
    pub fn for_each_row(&mut self, body: &mut dyn FnMut(usize, &[u8])) {
        let (job, size) = (self.job, self.job.lanes.size());
        let (false, Team::Alone(buffers)) = (job.plan.has_steps(), &mut self.team) else {
            panic!("the rows are not whole")
        };
        let matrix = job.read(buffers, Place { kept: self.kept, reduced: job.first_block, number: 0 });
        for row in 0..matrix.outputs {
            // SAFETY: it is a row of the matrix, which nothing writes meanwhile.
            body(row, unsafe {
                std::slice::from_raw_parts(matrix.data.add(row * matrix.stride * size), matrix.terms * size)
            });
        }
    }

    /// Writes some lanes for each output to `out`, and as many int64s to the indices, if there are any.
    pub fn write_rows(&mut self, values: &[u8], indices: &[i64]) {
        self.job.write(OUT, self.kept, values, self.job.lanes);
        self.job.write(EXTRA[0], self.kept, bytemuck::cast_slice(indices), Dtype::Int64);
    }
}
