//! What each thread remembers of its last few forward calls, since checking and planning a tiny one take several
//! times as long as its arithmetic. A repeated call has the same results either way.

use std::cell::RefCell;

use super::forward;
use super::kernels::{Extremum, Reduction};
use super::memory::{Block, Frame, Operand, Region};
use super::reduce::{Plan, Script, Windows};
use super::shape::{CallerSizes, Divisor, FlatAxis, Geometry, Window};
use crate::element::Dtype;
use crate::error::Result;
use crate::layout::PerAxis;
use crate::parallel::Execution;
use crate::pool::raw::View;
use crate::simd::Isa;
use crate::sys::watch_overflow;

const REMEMBERED: usize = 8;

thread_local! {
    /// The latest first.
    #[allow(clippy::vec_box, reason = "entries are large, and change places")]
    static RECENT: RefCell<Vec<Box<Recent>>> = const { RefCell::new(Vec::new()) };
}

/// The arguments that a geometry was made from.
pub enum Request {
    General(Window, CallerSizes),
    /// The batches, the channels and the axes.
    Flat((i32, i32, [Option<FlatAxis>; 3])),
}

pub struct Recent {
    request: Request,
    pub geometry: Geometry,
    pub input_sizes: CallerSizes,
    pub output_sizes: CallerSizes,
    /// The last operands, and whether `script` holds the calls for them.
    operands: Option<(Operands, bool)>,
    script: RefCell<Script>,
}

/// All that a script depends on besides the geometry.
struct Operands {
    kind: (Isa, Reduction, Dtype),
    /// The sizes and strides of the output, then of the input.
    lists: [PerAxis; 4],
}

/// Runs `body` with the entry whose request `matches`, or else with a new one from `check`.
#[inline(always)]
pub fn with_recent(
    matches: impl Fn(&Request) -> bool,
    check: impl FnOnce() -> Result<(Request, Geometry)>,
    body: impl FnOnce(&mut Recent) -> Result<()>,
) -> Result<()> {
    // The list is taken out while in use: a deleter may call the library again, and the thread may be ending.
    let mut entries = RECENT.try_with(RefCell::take).unwrap_or_default();
    let found = match entries.iter().position(|entry| matches(&entry.request)) {
        Some(place) => Ok(place),
        None => check().map(|(request, geometry)| replace_oldest(&mut entries, request, geometry)),
    };
    let result = found.and_then(|place| {
        if place > 0 {
            entries[..=place].rotate_right(1);
        }
        body(&mut entries[0])
    });
    _ = RECENT.try_with(|recent| recent.replace(entries));
    result
}

#[allow(clippy::vec_box, reason = "entries are large, and change places")]
fn replace_oldest(entries: &mut Vec<Box<Recent>>, request: Request, geometry: Geometry) -> usize {
    let [input_sizes, output_sizes] =
        [geometry.input_sizes(), geometry.output_sizes()].map(|sizes| geometry.for_caller(sizes));
    let entry = |script| Recent { request, geometry, input_sizes, output_sizes, operands: None, script };
    match entries.get_mut(REMEMBERED - 1) {
        Some(oldest) => **oldest = entry(oldest.script.take().into()),
        None => entries.push(Box::new(entry(RefCell::default()))),
    }
    entries.len() - 1
}

impl Recent {
    /// [`forward::extreme`] with no indices, or [`forward::average`] if there is no `extremum`.
    ///
    /// # Safety
    /// As for those.
    #[inline]
    pub unsafe fn pool(
        &mut self,
        execution: Execution,
        extremum: Option<Extremum>,
        output: View,
        input: View,
    ) -> Result<()> {
        let kind = (execution.isa, extremum.map_or(Reduction::Sum, Reduction::Extreme), input.dtype);
        let lists = [output.sizes, output.strides, input.sizes, input.strides];
        let is_same = |last: &Operands| {
            last.kind == kind && last.lists.iter().zip(lists).all(|(last, list)| last.iter().eq(list))
        };
        let is_scripted = match &self.operands {
            Some((last, is_scripted)) if is_same(last) => *is_scripted,
            _ => {
                // SAFETY: the caller vouches for the views.
                let is_scripted = unsafe { self.write_script(kind, output, input) };
                self.operands.insert((Operands { kind, lists: lists.map(PerAxis::from_slice) }, is_scripted)).1
            }
        };
        // SAFETY: the script is for operands like these, and the caller vouches for the views.
        unsafe {
            let mut replay = || self.script.get_mut().replay(input.data, output.data);
            // A NaN, a -0 or an overflow takes the full path.
            if is_scripted && !if extremum.is_some() { replay() } else { watch_overflow(replay).1 } {
                return Ok(());
            }
            match extremum {
                Some(extremum) => forward::extreme(execution, &self.geometry, extremum, output, None, input),
                None => forward::average(execution, &self.geometry, output, input),
            }
        }
    }

    /// Writes the script if the call is small and needs nothing but the kernels.
    ///
    /// # Safety
    /// As for [`Self::pool`].
    #[inline(never)]
    unsafe fn write_script(&self, (isa, reduction, lane): (Isa, Reduction, Dtype), output: View, input: View) -> bool {
        let (axes, is_sum) = (&self.geometry.axes, reduction == Reduction::Sum);
        let is_lane = matches!(lane, Dtype::Float32 | Dtype::Float64) || lane.is_integer() && !is_sum;
        if !is_lane || input.count() == 0 || axes.iter().any(|axis| axis.may_have_empty_windows()) {
            return false;
        }
        // SAFETY: the caller vouches for the views.
        let (output, input) = unsafe { (Block::output(&self.geometry, output), Block::input(&self.geometry, input)) };
        let frame = Frame::of(&input, &[output.strides()]);
        let [(items, inputs), (_, outputs)] = [input.sizes(), output.sizes()].map(|sizes| frame.split(sizes));
        let divisor = if is_sum { self.geometry.divisor } else { Divisor::Fixed(1) };
        let plan = Plan::for_call(isa, reduction, lane, outputs, axes, divisor);
        let is_staged = [&input, &output].iter().any(|block| Operand::new(isa, frame, block, lane).is_staged);
        if !plan.is_small || items > 1 || is_staged || input.readable_end() == 0 {
            return false;
        }
        let whole = |block: &Block, sizes| frame.part(block, 0, &Region { start: [0; 5], sizes });
        let windows = Windows { divisor, ..Windows::new(axes) };
        plan.write_script(isa, &windows, &whole(&input, inputs), &whole(&output, outputs), &self.script);
        true
    }
}
