//! Whether channels lie within a pixel or make planes of their own. Memory order decides, not the declared layout.

use super::{Block, CHANNELS, PLANES, Region};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Frame {
    /// The batch gives the planes.
    Interleaved,
    /// Each channel of the whole batch is a plane.
    Planar,
    /// Each channel is a plane, and the batch is taken one item at a time.
    PlanarByItem,
}

impl Frame {
    /// The frame that suits `leader`, and that operands with the `others` strides fit too.
    #[inline]
    pub fn of(leader: &Block, others: &[[usize; 5]]) -> Frame {
        let (sizes, strides) = (leader.sizes(), leader.strides());
        let is_finer = |axis: usize| sizes[axis] > 1 && (1..strides[CHANNELS]).contains(&strides[axis]);
        let merges = |strides: &[usize; 5]| strides[PLANES] == strides[CHANNELS].wrapping_mul(sizes[CHANNELS]);
        if sizes[CHANNELS] == 1 || !(1..CHANNELS).any(is_finer) {
            Frame::Interleaved
        } else if sizes[PLANES] == 1 || merges(&strides) && others.iter().all(merges) {
            Frame::Planar
        } else {
            Frame::PlanarByItem
        }
    }

    /// The number of items, and the sizes of each.
    #[inline]
    pub fn split(self, [batch, depth, height, width, channels]: [usize; 5]) -> (usize, [usize; 5]) {
        match self {
            Frame::Interleaved => (1, [batch, depth, height, width, channels]),
            Frame::Planar => (1, [batch * channels, depth, height, width, 1]),
            Frame::PlanarByItem => (batch, [channels, depth, height, width, 1]),
        }
    }

    /// The number of an item's first element, and its strides, under a numbering of the whole operand.
    pub fn numbering(self, [batch, depth, height, width, channels]: [usize; 5], item: usize) -> (usize, [usize; 5]) {
        match self {
            Frame::Interleaved => (0, [batch, depth, height, width, channels]),
            Frame::Planar | Frame::PlanarByItem => (item * batch, [channels, depth, height, width, 0]),
        }
    }

    /// A region of one item of an operand.
    #[inline]
    pub fn part(self, operand: &Block, item: usize, region: &Region) -> Block {
        match self {
            Frame::Interleaved => operand.part(region),
            Frame::Planar => operand.channels_as_planes().part(region),
            Frame::PlanarByItem => operand.narrow(PLANES, item, 1).channels_as_planes().part(region),
        }
    }
}
