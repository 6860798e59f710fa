//! One worker's scratch.

use super::{Block, volume};
use crate::element::Dtype;
use crate::simd::{Isa, MAX_VECTOR_BYTES};

/// The scratch that a block takes. It saturates.
#[inline]
pub fn room_for(dtype: Dtype, sizes: [usize; 5]) -> usize {
    volume(sizes).saturating_mul(dtype.size()).saturating_add(MAX_VECTOR_BYTES - 1) & !(MAX_VECTOR_BYTES - 1)
}

/// A stack of blocks. Hand a callee a copy, and what it takes is free again when it returns.
#[derive(Clone, Copy)]
pub struct Workspace {
    pub isa: Isa,
    next: *mut u8,
    left: usize,
    mirror: usize,
}

impl Workspace {
    /// The bytes that [`Self::new`] needs to hand out `bytes`, and as many again for codes if `mirrored`.
    #[inline]
    pub(super) fn extent(bytes: usize, mirrored: bool) -> usize {
        // An odd count of half pages keeps values and their codes out of the same cache sets.
        let half = bytes.saturating_add(MAX_VECTOR_BYTES + 4095) & !4095 | 2048;
        half.saturating_mul(1 + usize::from(mirrored))
    }

    /// # Safety
    /// `start` is aligned to a vector, and the [`Self::extent`] there is initialised and this worker's alone.
    #[inline]
    pub(super) unsafe fn new(isa: Isa, start: *mut u8, bytes: usize, mirrored: bool) -> Workspace {
        start.expose_provenance();
        Workspace { isa, next: start, left: bytes, mirror: if mirrored { Self::extent(bytes, false) } else { 0 } }
    }

    /// For work that takes no scratch.
    pub fn empty(isa: Isa) -> Workspace {
        Workspace { isa, next: std::ptr::null_mut(), left: 0, mirror: 0 }
    }

    /// The bytes from a value to its code.
    #[inline]
    pub fn mirror(&self) -> usize {
        self.mirror
    }

    /// A dense block that holds anything.
    #[inline]
    pub fn block(&mut self, dtype: Dtype, sizes: [usize; 5]) -> Block {
        let (data, bytes) = (self.next, room_for(dtype, sizes));
        self.left = self.left.checked_sub(bytes).expect("a tile needs more scratch than was planned");
        self.next = data.wrapping_add(bytes);
        // SAFETY: the bytes are within the extent, which ends in a vector of slack.
        unsafe { Block::with_slack(data, dtype, sizes) }
    }

    #[inline]
    pub fn bytes(&mut self, bytes: usize) -> *mut u8 {
        self.block(Dtype::Uint8, [1, 1, 1, 1, bytes]).data()
    }

    /// The codes that go with a block of this scratch, of 4 or 8 bytes an element.
    pub fn codes_of(&self, values: &Block) -> Block {
        let start = self.next.addr() + self.left;
        assert!(self.mirror > 0 && (start.saturating_sub(self.mirror)..=start).contains(&values.data().addr()));
        // SAFETY: the second half of the extent mirrors the first, which holds `values`.
        unsafe { values.moved(self.mirror, values.dtype().code()) }
    }

    /// `source` itself if it is dense and of `dtype`, and else a copy that is.
    #[inline]
    pub fn dense(&mut self, source: &Block, dtype: Dtype) -> Block {
        if source.dtype() == dtype && source.is_dense_from(0) { *source } else { self.copy_of(source, dtype) }
    }

    /// A copy of `source` as `dtype`.
    #[inline]
    pub fn copy_of(&mut self, source: &Block, dtype: Dtype) -> Block {
        let copy = self.block(dtype, source.sizes());
        copy.copy_from(self.isa, source);
        copy
    }
}
