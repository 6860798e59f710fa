//! Rows with their pads written out, so that a pass over narrow pixels has no edges.

use super::Plan;
use crate::element::Dtype;
use crate::pool::kernels::{Extremum, Reduction};
use crate::pool::memory::{Block, WIDTH, Workspace};
use crate::pool::shape::Axis;

impl Plan {
    /// A block whose rows are as wide as the windows reach, with neutral values on the pads, and its real part.
    pub(super) fn padded_block(
        &self,
        workspace: &mut Workspace,
        mut sizes: [usize; 5],
        width: &Axis,
    ) -> (Block, Block) {
        let real = std::mem::replace(&mut sizes[WIDTH], width.reach(width.outputs()));
        let padded = workspace.block(self.lane, sizes);
        let interior = padded.narrow(WIDTH, width.window.pad as usize, real);
        if real < sizes[WIDTH] {
            fill_margins(&padded, &interior, self.neutral());
        }
        (padded, interior)
    }

    /// Sixteen bytes of the value that changes no result.
    fn neutral(&self) -> u128 {
        let Reduction::Extreme(extremum) = self.reducer.reduction else { return 0 };
        let (bits, is_max) = (8 * self.lane.size(), extremum == Extremum::Max);
        let sign = 1_u128 << (bits - 1);
        let lane = match self.lane {
            Dtype::Float32 => u128::from(f32::INFINITY.to_bits()) | if is_max { sign } else { 0 },
            Dtype::Float64 => u128::from(f64::INFINITY.to_bits()) | if is_max { sign } else { 0 },
            Dtype::Uint8 => 255 * u128::from(!is_max),
            _ => sign - u128::from(!is_max),
        };
        (0..128).step_by(bits).fold(0, |pattern, shift| pattern | lane << shift)
    }
}

/// Writes `pattern` between the rows of `interior`, which is written later and may be spilled on now.
fn fill_margins(padded: &Block, interior: &Block, pattern: u128) {
    let [planes, depth, height, width, _] = padded.sizes();
    let (row, real) = (width * padded.pixel_bytes(), interior.sizes()[WIDTH] * padded.pixel_bytes());
    let (front, total) = (interior.data().addr() - padded.data().addr(), planes * depth * height * row);
    let fill = |mut at: usize, end: usize| {
        while at < end {
            // SAFETY: `padded` is the newest block of the scratch, so 15 bytes past its end are free or slack.
            unsafe { padded.data().add(at).cast::<u128>().write_unaligned(pattern) };
            at += 16;
        }
    };
    fill(0, front);
    let mut next_row = front + row;
    while next_row < total {
        fill(next_row - (row - real), next_row);
        next_row += row;
    }
    fill(next_row - (row - real), total);
}
