//! Global pooling of one large image, which has too few outputs to share among threads, as two poolings that can be.

use crate::addressing::window::WindowAxis;
use crate::error::Result;
use crate::pool::memory::volume;
use crate::pool::raw::View;
use crate::pool::shape::{Axis, Divisor, Geometry};
use crate::storage::Scratch;

const BANDS: i64 = 16;
const LEAST_INPUT_BYTES: usize = 1 << 20;
/// With more output than this, the tiles can split the batch or the channels instead.
const MOST_OUTPUT_BYTES: usize = 64;

/// The first pooled axis is cut into bands, so their results are in row-major order.
pub struct Bands {
    /// From the input to each band's result, a plain sum if it is an average's.
    pub each: Geometry,
    /// From those to the output.
    pub together: Geometry,
    scratch: Scratch,
    count: [usize; 1],
}

impl Bands {
    /// `None` unless the shape is of this kind. That depends on nothing else, so neither do the bits of a sum.
    #[inline]
    pub fn of(geometry: &Geometry, element_bytes: usize) -> Result<Option<Bands>> {
        let bytes = |sizes| volume(sizes).saturating_mul(element_bytes);
        let is_global =
            |axis: &Axis| axis.outputs() == 1 && axis.is_unclipped() && axis.window.kernel == axis.window.input;
        if bytes(geometry.input_sizes()) < LEAST_INPUT_BYTES
            || bytes(geometry.output_sizes()) > MOST_OUTPUT_BYTES
            || !geometry.axes.iter().all(is_global)
        {
            return Ok(None);
        }
        let first =
            geometry.axes.iter().position(|axis| axis.inputs() > 1).expect("the input is larger than the output");
        let input = geometry.axes[first].window.input;
        let kernel = (input - 1) / BANDS + 1;
        let bands = (input - 1) / kernel + 1;

        let (mut each, mut together) = (geometry.clone(), geometry.clone());
        each.axes[first] =
            Axis::regular(WindowAxis { input, output: bands, kernel, stride: kernel, dilation: 1, pad: 0 });
        each.divisor = Divisor::Fixed(1);
        together.axes = [Axis::identity(1); 3];
        together.axes[first] = Axis::adaptive(bands, 1);
        if geometry.divisor == Divisor::Count {
            together.divisor = Divisor::Fixed(geometry.plane() as i64);
        }
        let count = volume(each.output_sizes());
        Ok(Some(Bands { each, together, scratch: Scratch::take(count * element_bytes)?, count: [count] }))
    }

    /// The bands' results, which have the dtype of `input`.
    pub fn results<'a>(&'a self, input: &View) -> View<'a> {
        View { data: self.scratch.as_ptr(), dtype: input.dtype, sizes: &self.count, strides: &[1] }
    }
}
