//! What lies beyond the ends of an axis.

/// The examples give what is left of `a b c d`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Border {
    /// Nothing: a window holds fewer values.
    Shrink,
    /// A fill.
    Constant,
    /// `a a a`
    Nearest,
    /// `c b a`
    Reflect,
    /// `d c b`
    Mirror,
    /// `b c d`
    Wrap,
}

/// Neighbouring positions that take evenly spaced elements.
#[derive(Clone, Copy)]
pub struct Run {
    /// The element that the first takes, or `None` if all take the fill.
    pub source: Option<usize>,
    /// -1, 0 or 1.
    pub step: isize,
    pub length: usize,
}

impl Border {
    /// The longest run from a `position` on an axis of this `size`. Only one that ends in a fill may be empty.
    #[inline]
    pub(super) fn run_at(self, size: usize, position: isize) -> Run {
        let size = size as isize;
        let run =
            |source: isize, step, length: isize| Run { source: Some(source as usize), step, length: length as usize };
        if (0..size).contains(&position) {
            return run(position, 1, size - position);
        }
        let outside = if position < 0 { -position } else { isize::MAX };
        let (period, last) = match self {
            Border::Shrink | Border::Constant => return Run { source: None, ..run(0, 0, outside) },
            _ if self == Border::Nearest || size == 1 => return run(position.clamp(0, size - 1), 0, outside),
            Border::Reflect => (2 * size, 2 * size - 1),
            Border::Mirror => (2 * size - 2, 2 * size - 2),
            _ => (size, 0),
        };
        let phase = position.rem_euclid(period);
        if phase < size { run(phase, 1, size - phase) } else { run(last - phase, -1, period - phase) }
    }
}
