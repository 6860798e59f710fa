//! Checks the ints of Owl's flat functions, none of which is trusted.

use super::{Axis, Geometry};
use crate::addressing::window::WindowAxis;
use crate::error::{Result, refuse};
use crate::layout::Sizes;

const SAME: i32 = 0;
const VALID: i32 = 1;
/// The axes, as the names of the arguments have them.
const NAMES: [&str; 3] = ["col", "row", "dpt"];

/// How the front pad of an axis is given.
#[derive(Clone, Copy, PartialEq)]
pub enum FlatPadding {
    /// SAME or VALID.
    Mode(i32),
    Front(i32),
}

#[derive(Clone, Copy, PartialEq)]
pub struct FlatAxis {
    pub input: i32,
    pub kernel: i32,
    pub output: i32,
    pub stride: i32,
    pub dilation: i32,
    pub padding: FlatPadding,
}

pub struct FlatWindow<'a> {
    pub batches: i32,
    pub channels: i32,
    /// Columns, rows and perhaps depths.
    pub axes: &'a [FlatAxis],
}

/// Refuses an int under `$least`, and names it by a format string.
macro_rules! at_least {
    ($least:literal, $value:expr, $($name:tt)+) => {
        match $value {
            value @ $least.. => i64::from(value),
            value => refuse!(Argument, "{} is {value}, but must be at least {}", format_args!($($name)+), $least),
        }
    };
}

fn is_same(padding: i32) -> Result<bool> {
    if padding != SAME && padding != VALID {
        refuse!(Argument, "padding is {padding}, but must be NDPOOL_SAME ({SAME}) or NDPOOL_VALID ({VALID})");
    }
    Ok(padding == SAME)
}

/// The outputs that SAME or VALID padding gives an axis.
pub fn flat_output_size(input: i32, kernel: i32, stride: i32, dilation: i32, padding: i32) -> Result<i64> {
    let (input, stride) = (at_least!(1, input, "input"), at_least!(1, stride, "stride"));
    let extent = (at_least!(1, kernel, "kernel") - 1) * at_least!(1, dilation, "dilation") + 1;
    let needed = if is_same(padding)? { 1 } else { extent };
    if needed > input {
        refuse!(Shape, "kernel spans {extent}, which does not fit an input of {input} with VALID padding");
    }
    Ok((input - needed) / stride + 1)
}

impl FlatWindow<'_> {
    #[inline]
    pub fn check(&self) -> Result<Geometry> {
        let (batch, channels) = (at_least!(0, self.batches, "batches"), at_least!(0, self.channels, "channels"));
        let mut geometry = Geometry::new(Some(batch as usize), channels as usize, self.axes.len(), false);
        for (index, axis) in self.axes.iter().enumerate() {
            let window = axis.check(NAMES[index])?;
            check_occupied(NAMES[index], &window, [0, window.output - 1])?;
            geometry.push(index + 1, Axis::regular(window));
        }
        geometry.index_order.whole_tensor = true;
        for (name, sizes) in [("input", geometry.input_sizes()), ("output", geometry.output_sizes())] {
            if sizes.iter().try_fold(1_i64, |count, &size| count.checked_mul(size.max(1) as i64)).is_none() {
                let sizes = geometry.for_caller(sizes);
                refuse!(Overflow, "the {name} sizes {} overflow int64", Sizes(&sizes));
            }
        }
        Ok(geometry)
    }

    /// A dilation longer than the input can carry a window between the first and the last right over it.
    ///
    /// The search is skipped if it is longer than `elements`, a handle's count: that call is empty, or is refused
    /// anyway.
    #[inline]
    pub fn check_dilations(&self, elements: usize) -> Result<()> {
        for (axis, name) in self.axes.iter().zip(NAMES).filter(|(axis, _)| axis.dilation > axis.input) {
            let window = axis.check(name)?;
            // An input has only so many places for a tap, and once one comes again they all do.
            let suspects = window.output.min(window.input + 1);
            if suspects as usize <= elements + 1 {
                check_occupied(name, &window, 0..suspects)?;
            }
        }
        Ok(())
    }
}

impl FlatAxis {
    #[inline]
    fn check(&self, name: &str) -> Result<WindowAxis> {
        let mut window = WindowAxis {
            input: at_least!(1, self.input, "input_{name}s"),
            output: at_least!(1, self.output, "output_{name}s"),
            kernel: at_least!(1, self.kernel, "kernel_{name}s"),
            stride: at_least!(1, self.stride, "{name}_stride"),
            dilation: at_least!(1, self.dilation, "{name}_in_stride"),
            pad: 0,
        };
        window.pad = match self.padding {
            FlatPadding::Front(pad) => i64::from(pad.max(0)),
            FlatPadding::Mode(mode) if is_same(mode)? => {
                ((window.output - 1) * window.stride + window.extent() - window.input).max(0) / 2
            }
            FlatPadding::Mode(_) => 0,
        };
        Ok(window)
    }
}

/// Refuses the first of these `outputs` whose window has no tap on the input.
#[inline]
fn check_occupied(name: &str, window: &WindowAxis, outputs: impl IntoIterator<Item = i64>) -> Result<()> {
    if let Some(output) = outputs.into_iter().find(|&output| window.real_taps(output).is_empty()) {
        let (start, WindowAxis { input, output: count, .. }) = (window.position(output, 0), window);
        refuse!(
            Shape,
            "window {output} of output_{name}s {count} starts at {start} and misses all of input_{name}s {input}"
        );
    }
    Ok(())
}
