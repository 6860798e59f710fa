//! A nest of loops over a source and a target, merged into as few and as long ones as their strides allow.

use super::Link;
use crate::pool::kernels::{Fold, FoldKernel, Loop};
use crate::pool::memory::{Block, CHANNELS, Workspace};

const DEPTH: usize = 5;

/// Invariant: at each position of the loops, `length` bytes of the target are writable, and as many of the source
/// are readable at each offset that the nest is run with.
#[derive(Clone, Copy)]
pub struct Nest {
    pub source: *const u8,
    pub target: *mut u8,
    /// The outermost first. Unused ones, in front, run once.
    pub loops: [Loop; DEPTH],
    pub length: usize,
    pub readable_end: usize,
}

impl Nest {
    /// `length` bytes, once.
    #[inline]
    pub fn line(source: *const u8, target: *mut u8, length: usize, readable_end: usize) -> Nest {
        Nest { source, target, loops: [Loop::ONCE; DEPTH], length, readable_end }
    }

    /// Each pixel of `target` with the same pixel of `source`.
    #[inline]
    pub fn between(source: &Block, target: &Block) -> Nest {
        let sizes = target.sizes();
        assert!(source.is_dense_from(CHANNELS) && target.is_dense_from(CHANNELS));
        assert!(source.sizes()[0] == sizes[0] && source.pixel_bytes() == target.pixel_bytes());
        let mut nest = Nest::line(source.data(), target.data(), target.pixel_bytes(), source.readable_end());
        for (axis, steps) in nest.loops[1..].iter_mut().enumerate() {
            *steps = Loop { count: sizes[axis], source: source.step(axis), target: target.step(axis) };
        }
        nest
    }

    /// The loop of one of the three pooled axes, in a nest from [`Self::between`].
    #[inline]
    pub fn along(&mut self, pooled: usize) -> &mut Loop {
        &mut self.loops[pooled + 2]
    }

    #[inline]
    pub fn advanced(mut self, source: usize, target: usize) -> Nest {
        (self.source, self.target) = (self.source.wrapping_add(source), self.target.wrapping_add(target));
        self
    }

    /// With one more loop, inside the others.
    pub fn around(mut self, innermost: Loop) -> Nest {
        assert_eq!(self.loops[0].count, 1);
        self.loops.rotate_left(1);
        self.loops[DEPTH - 1] = innermost;
        self
    }

    /// The bytes written.
    pub fn volume(&self) -> usize {
        self.loops.iter().map(|steps| steps.count).product::<usize>() * self.length
    }

    /// The same work in two parts.
    pub fn halves(&self) -> [Nest; 2] {
        let (mut front, mut back) = (*self, *self);
        let Some(level) = self.loops.iter().position(|steps| steps.count > 1) else {
            front.length = (self.length / 2).next_multiple_of(64);
            back.length -= front.length;
            return [front, back.advanced(front.length, front.length)];
        };
        let (steps, half) = (self.loops[level], self.loops[level].count / 2);
        (front.loops[level].count, back.loops[level].count) = (half, steps.count - half);
        [front, back.advanced(half * steps.source, half * steps.target)]
    }

    #[inline]
    pub fn merged(&self) -> Nest {
        let mut nest = Nest { loops: [Loop::ONCE; DEPTH], ..*self };
        let mut outermost = DEPTH;
        for steps in self.loops.iter().rev().filter(|steps| steps.count != 1) {
            let inner = nest.loops.get(outermost).copied().unwrap_or(Loop { count: nest.length, source: 1, target: 1 });
            if steps.source != inner.count * inner.source || steps.target != inner.count * inner.target {
                outermost -= 1;
                nest.loops[outermost] = *steps;
            } else if outermost == DEPTH {
                nest.length *= steps.count;
            } else {
                nest.loops[outermost].count *= steps.count;
            }
        }
        nest
    }

    /// Calls `kernel` with the source, the target and the three inner loops at each position of the outer ones.
    #[inline]
    pub fn in_threes(&self, mut kernel: impl FnMut(*const u8, *mut u8, [Loop; 3]) -> bool) -> bool {
        let [outer, inner, loops @ ..] = self.loops;
        let mut alarmed = false;
        for first in 0..outer.count {
            for second in 0..inner.count {
                let source = self.source.wrapping_add(first * outer.source + second * inner.source);
                alarmed |=
                    kernel(source, self.target.wrapping_add(first * outer.target + second * inner.target), loops);
            }
        }
        alarmed
    }

    /// Combines the taps at `offsets`, the farthest of which is last. Returns the alarm.
    #[inline]
    pub(super) fn fold(&self, workspace: &Workspace, link: Link, offsets: &[usize], codes: &[i64]) -> bool {
        let (nest, (kernels, _)) = (self.merged(), link.kernels(workspace));
        let kernel = match offsets.len() {
            taps if nest.length < workspace.isa.vector_bytes() => kernels.packed[taps % 4],
            9 => kernels.wide_nine,
            taps => kernels.wide[taps % 4],
        };
        nest.call(workspace, link, kernel, (offsets, codes), 0)
    }

    /// Runs one of the link's kernels, which suits this nest and these taps, or writes the calls down.
    #[inline]
    pub(super) fn call(
        &self,
        workspace: &Workspace,
        link: Link,
        kernel: FoldKernel,
        (offsets, codes): (&[usize], &[i64]),
        output_step: usize,
    ) -> bool {
        let (length, (_, settings)) = (self.length, link.kernels(workspace));
        let last_roomy_source =
            self.readable_end.saturating_sub(offsets[offsets.len() - 1] + workspace.isa.vector_bytes());
        self.in_threes(|source, target, loops| {
            let call = Fold { source, target, offsets, codes, loops, length, last_roomy_source, output_step, settings };
            match link.script {
                Some(script) => script.borrow_mut().push(kernel, &call),
                // SAFETY: the kernel is of the workspace's instruction set, and the invariant is what it needs.
                None => return unsafe { kernel(&call) },
            }
            false
        })
    }
}
