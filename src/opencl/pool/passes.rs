//! Cuts a pooling into passes, so that no work-item has a long loop while others have nothing to do.
//!
//! Passes go from the last axis to the first, and each joins taps in order. So the first of equals still wins.

use crate::addressing::window::WindowAxis;
use crate::pool::Axis;

/// A window of up to this many taps is cheaper to read whole than axis by axis through memory.
const SMALL_WINDOW: usize = 27;
/// A window is not cut into parts with fewer taps than this.
const SMALL_PART: usize = 16;

pub struct Pass {
    pub axes: [Axis; 3],
    /// Along each axis, how many results a window gives: one for each run of its taps.
    pub parts: [usize; 3],
}

impl Pass {
    /// In one channel of one input. It saturates.
    pub fn outputs(&self) -> usize {
        (0..3).fold(1, |count, axis| count.saturating_mul(self.axes[axis].outputs() * self.parts[axis]))
    }
}

/// There is at least one pass. `planes` is the batch times the channels.
pub fn of(axes: &[Axis; 3], planes: usize, busy_items: usize) -> Vec<Pass> {
    let product = |size: fn(&Axis) -> usize, axes: &[Axis]| axes.iter().map(size).fold(1, usize::saturating_mul);
    let room = product(Axis::inputs, axes).max(product(Axis::outputs, axes));
    // Pools the axes from `first` up to `end`, when those behind are done and those in front are not.
    let over = |first: usize, end: usize| {
        let axes = [0, 1, 2].map(|axis| match axis {
            _ if axis < first => Axis::identity(axes[axis].inputs()),
            _ if axis < end => axes[axis],
            _ => Axis::identity(axes[axis].outputs()),
        });
        Pass { axes, parts: [1; 3] }
    };

    let (mut passes, mut end) = (Vec::new(), 3);
    for first in (0..3).rev() {
        let pass = over(first, end);
        if first > 0 {
            let is_small = product(Axis::most_taps, &axes[first - 1..end]) <= SMALL_WINDOW;
            let is_alone = [&axes[..first], &axes[first..end]].iter().any(|axes| axes.iter().all(Axis::is_identity));
            // Pads can make an axis grow, and the results in between must not outgrow both ends.
            if is_small || is_alone || pass.outputs() > room {
                continue;
            }
        }
        let outermost = (first..end).find(|&axis| !axes[axis].is_identity()).unwrap_or(first);
        let spare_items = busy_items / pass.outputs().saturating_mul(planes).max(1);
        push_in_parts(&mut passes, pass, outermost, spare_items);
        end = first;
    }
    passes
}

/// Shares each window among up to `most_parts` work-items along `axis`, and adds the passes that join their results.
fn push_in_parts(passes: &mut Vec<Pass>, mut pass: Pass, axis: usize, most_parts: usize) {
    loop {
        let parts = (pass.axes[axis].most_taps() / SMALL_PART).min(most_parts).max(1);
        let mut joining = pass.axes.map(|axis| Axis::identity(axis.outputs()));
        pass.parts[axis] = parts;
        passes.push(pass);
        if parts == 1 {
            return;
        }
        let (output, kernel) = (joining[axis].window.output, parts as i64);
        let window = WindowAxis { input: output * kernel, output, kernel, stride: kernel, dilation: 1, pad: 0 };
        joining[axis] = Axis::regular(window);
        pass = Pass { axes: joining, parts: [1; 3] };
    }
}
