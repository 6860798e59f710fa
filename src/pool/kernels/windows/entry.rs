//! The way into a window kernel, as far as it needs no code for each reducer: it checks the views against the windows.

use std::any::Any;
use std::sync::OnceLock;

use crate::element::Dtype;
use crate::layout::contiguous_count;
use crate::pool::kernels::{Call, Settings, Verdict, Windows};
use crate::reduce::kernels::{Memory, Offset};
use crate::reduce::{Accumulation, Extremum, Reduction};
use crate::simd::Isa;
use crate::tensor;

/// How far along its own row a kernel prefetches: enough for memory to answer.
pub const BYTES_AHEAD: usize = 2 << 10;

/// The bytes of a reducer's input and of its lanes, the dtype of the indices which it reads, and whether it writes any.
pub type Types = ([usize; 2], Option<Dtype>, bool);

pub struct Entry<'a> {
    pub isa: Isa,
    pub layout: &'a Layout,
    pub memory: Memory,
    pub settings: &'a Settings,
    pub windows: &'a Windows,
    pub workspace: &'a mut [u8],
    pub memo: Option<&'a Memo>,
}

/// Runs `kernel`, unless there is nothing to reduce. Panics unless the views fit the windows and the `types`.
#[inline(never)]
pub fn enter(call: &mut Call, types: Types, kernel: fn(&mut Entry)) -> Verdict {
    let worked_out = &mut None;
    let layout = match call.memo {
        Some(memo) => memo.layout.get_or_init(|| Layout::of(call, types)),
        None => worked_out.insert(Layout::of(call, types)),
    };
    if layout.is_empty {
        fill_with_identity(call);
        return Verdict::Done;
    }
    let Call { isa, settings, windows, ref mut workspace, memo, inputs, ref mut outputs, .. } = *call;
    let memory = Memory {
        input: inputs[0].as_ptr(),
        input_indices: inputs[usize::from(types.1.is_some())].as_ptr(),
        output: outputs[0].as_mut_ptr(),
        output_indices: outputs[usize::from(types.2)].as_mut_ptr(),
        output_dtype: layout.accumulation.output,
        has_byte_indices: layout.has_byte_indices,
    };
    kernel(&mut Entry { isa, layout, memory, settings, windows, workspace, memo });
    // A table's padding is uninitialised, but scratch must stay initialised. To the compiler, this may write all of it.
    std::hint::black_box(workspace);
    Verdict::Done
}

/// What a step works out before it reads any element. For a small call that takes longer than the rest, so it is kept.
#[derive(Default)]
pub struct Memo {
    layout: OnceLock<Layout>,
    pub(super) tables: [Slot; 4],
}

pub type Slot = OnceLock<Box<dyn Any + Send + Sync>>;

#[cold]
#[inline(never)]
pub fn keep<T: Copy + Send + Sync + 'static>(slot: &Slot, table: &[T]) {
    /// A call with a larger table is too long to notice the time that it takes.
    const MOST_BYTES: usize = 8 << 10;

    let mut kept = Vec::new();
    if size_of_val(table) <= MOST_BYTES && kept.try_reserve_exact(table.len()).is_ok() {
        kept.extend_from_slice(table);
        keep_boxed(slot, Box::new(kept));
    }
}

#[inline(never)]
fn keep_boxed(slot: &Slot, table: Box<dyn Any + Send + Sync>) {
    slot.get_or_init(|| table);
}

/// The sizes and strides of a pass's buffers.
#[derive(Clone, Copy)]
pub struct Layout {
    pub planes: usize,
    pub channels: usize,
    /// The strides along planes, depth, height and width.
    pub input: [Offset; 4],
    pub output: [Offset; 4],
    /// Whether the pixels of a row lie side by side in every buffer.
    pub has_dense_rows: bool,
    /// Whether no buffer has any gaps.
    pub is_dense: bool,
    /// The elements of the input if it has no gaps, and else 0.
    pub dense_inputs: usize,
    /// Whether there are no inputs or no outputs.
    is_empty: bool,
    pub accumulation: Accumulation,
    pub extremum: Extremum,
    has_byte_indices: bool,
}

impl Layout {
    /// How far ahead to prefetch, for a kernel that goes down so many `rows` of `strides` at a time: the same place in
    /// its next rows, but far enough for memory to answer.
    #[inline]
    pub fn bytes_ahead<T>(strides: &[Offset; 4], rows: usize) -> usize {
        strides[2].value.wrapping_mul(rows).wrapping_mul(size_of::<T>()).max(2 * BYTES_AHEAD)
    }

    /// The distance from one real tap to the next along `axis`, and what that adds to an index.
    #[inline(always)]
    pub fn tap_step(&self, windows: &Windows, axis: usize) -> (Offset, i64) {
        let (inputs, taps) = windows.axes[axis].tap_steps();
        (self.input[axis + 1] * inputs, windows.index_steps[axis].wrapping_mul(taps))
    }

    /// Panics unless the views fit the windows, and have the reducer's types.
    #[inline(never)]
    fn of(call: &Call, (bytes, input_indices, finds_index): Types) -> Layout {
        let ([depth, height, width], inputs, outputs) = (&call.windows.axes, call.inputs, &*call.outputs);
        let views = [
            inputs[0],
            inputs[usize::from(input_indices.is_some())],
            outputs[0].as_view(),
            outputs[usize::from(finds_index)].as_view(),
        ];
        let &[planes, _, _, _, channels] = views[0].sizes() else { panic!("a buffer has five axes") };
        let sizes = [
            [planes, depth.inputs(), height.inputs(), width.inputs(), channels],
            [planes, depth.outputs(), height.outputs(), width.outputs(), channels],
        ];
        let (mut has_dense_rows, is_empty) = (true, sizes.as_flattened().contains(&0));
        for (number, view) in views.iter().enumerate() {
            let (strides, wanted) = (view.strides(), &sizes[number / 2]);
            assert!(view.sizes().iter().eq(wanted) && (strides[4] == 1 || channels == 1 || is_empty));
            has_dense_rows &= strides[3] == channels || wanted[3] == 1;
        }
        let has_byte_indices = views[3].dtype() == Dtype::Uint8;
        // The kernel was instantiated for these types.
        let accumulation @ Accumulation { input, accumulator, output, .. } =
            call.settings.accumulation.expect("a pass has an accumulation");
        assert!([views[0].dtype(), views[2].dtype()] == [input, output] && [input.size(), accumulator.size()] == bytes);
        assert!(input_indices.is_none_or(|dtype| dtype == views[1].dtype()));
        assert!(!finds_index || has_byte_indices || views[3].dtype() == accumulator.index_type());
        let [input, output] = [0, 2].map(|first| {
            std::array::from_fn(|axis| match axis {
                // A row of one pixel may have any stride.
                3 if has_dense_rows => Offset::default() + channels,
                _ => Offset { value: views[first].strides()[axis], index: views[first + 1].strides()[axis] },
            })
        });
        let counts = views.map(|view| contiguous_count(view.sizes(), view.strides()));
        Layout {
            is_empty,
            is_dense: counts.iter().all(Option::is_some),
            dense_inputs: counts[1].and(counts[0]).unwrap_or(0),
            accumulation,
            extremum: extremum_of(call).unwrap_or(Extremum::Max),
            planes,
            channels,
            input,
            output,
            has_dense_rows,
            has_byte_indices,
        }
    }
}

fn extremum_of(call: &Call) -> Option<Extremum> {
    match call.settings.accumulation?.reduction {
        Reduction::Extreme(extremum, _) | Reduction::Arg(extremum, _) => Some(extremum),
        _ => None,
    }
}

#[cold]
fn fill_with_identity(call: &mut Call) {
    let zero = call.settings.epilogue.rounding.rounding.quantization.output_zero.into();
    let identities = [extremum_of(call).map_or(zero, Extremum::of_nothing), f64::NEG_INFINITY];
    for (output, identity) in call.outputs.iter_mut().zip(identities) {
        tensor::fill(call.isa, output.reborrow(), identity);
    }
}
