//! Operands as the kernels need them: of the lane type, with each pixel's channels side by side.

use super::{Block, CHANNELS, Frame, Region, WIDTH, Workspace, room_for};
use crate::element::Dtype;
use crate::simd::Isa;

impl Dtype {
    /// Float32 for the halves, which no kernel reads, and any other type as it is.
    #[inline]
    pub(in crate::pool) fn widened_half(self) -> Dtype {
        if matches!(self, Dtype::Float16 | Dtype::Bfloat16) { Dtype::Float32 } else { self }
    }

    /// The type of a complex number's parts, and any other type as it is.
    #[inline]
    pub(in crate::pool) fn real(self) -> Dtype {
        match self {
            Dtype::Complex32 => Dtype::Float32,
            Dtype::Complex64 => Dtype::Float64,
            real => real,
        }
    }

    /// The type of the codes that go with lanes of this one.
    pub(in crate::pool) fn code(self) -> Dtype {
        if self.size() == 4 { Dtype::Int32 } else { Dtype::Int64 }
    }

    /// The sizes of a block when each part of an element is a channel.
    #[inline]
    pub(in crate::pool) fn real_sizes(self, mut sizes: [usize; 5]) -> [usize; 5] {
        sizes[CHANNELS] <<= u32::from(self.is_complex());
        sizes
    }
}

/// An operand, and whether its tiles pass through scratch.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    block: &'a Block,
    frame: Frame,
    dtype: Dtype,
    pub is_staged: bool,
}

impl<'a> Operand<'a> {
    /// An operand that the kernels write as `dtype`, or read element by element.
    #[inline]
    pub fn new(isa: Isa, frame: Frame, block: &'a Block, dtype: Dtype) -> Self {
        let (sizes, strides) = (block.sizes(), block.strides());
        let suits = match frame {
            Frame::Interleaved if block.pixel_bytes() >= isa.vector_bytes() => block.is_dense_from(CHANNELS),
            Frame::Interleaved => block.is_dense_from(WIDTH),
            Frame::Planar | Frame::PlanarByItem => sizes[WIDTH] == 1 || strides[WIDTH] == 1,
        };
        Operand { block, frame, dtype, is_staged: block.dtype() != dtype || !suits }
    }

    /// An operand that the kernels read as `dtype`. For narrow pixels they load past a row's end, so it needs no gaps.
    #[inline]
    pub fn source(isa: Isa, frame: Frame, block: &'a Block, dtype: Dtype) -> Self {
        let is_narrow = frame != Frame::Interleaved || block.pixel_bytes() < isa.vector_bytes();
        Self::new(isa, frame, block, dtype).staged_if(is_narrow && block.readable_end() == 0)
    }

    #[inline]
    pub fn staged_if(mut self, condition: bool) -> Self {
        self.is_staged |= condition;
        self
    }

    /// The bytes of a tile of these sizes where it lies.
    #[inline]
    pub fn bytes(&self, sizes: [usize; 5]) -> usize {
        room_for(self.block.dtype(), sizes)
    }

    /// The scratch that a tile of these sizes takes.
    #[inline]
    pub fn scratch(&self, sizes: [usize; 5]) -> usize {
        if self.is_staged { room_for(self.dtype, sizes) } else { 0 }
    }

    /// A tile where it lies.
    #[inline]
    pub fn part(&self, item: usize, region: &Region) -> Block {
        self.frame.part(self.block, item, region)
    }

    #[inline]
    pub fn read(&self, workspace: &mut Workspace, item: usize, region: &Region) -> Block {
        let part = self.part(item, region);
        if self.is_staged { workspace.copy_of(&part, self.dtype) } else { part }
    }

    /// Has `body` fill a tile.
    #[inline]
    pub fn write(&self, mut workspace: Workspace, item: usize, region: &Region, body: impl FnOnce(Workspace, &Block)) {
        let part = self.part(item, region);
        let target = if self.is_staged { workspace.block(self.dtype, region.sizes) } else { part };
        body(workspace, &target);
        part.copy_from(workspace.isa, &target);
    }
}
