//! A pass that scans along one axis.

use super::nest::Nest;
use super::{Link, Windows};
use crate::addressing::window::{WindowAxis, steps_within};
use crate::pool::kernels::{Loop, Slide};
use crate::pool::memory::{Block, Workspace};

pub(super) fn pass(
    workspace: Workspace,
    link: Link,
    windows: &Windows,
    pooled: usize,
    source: &Block,
    target: &Block,
) -> bool {
    let mut nest = Nest::between(source, target);
    let steps = std::mem::replace(nest.along(pooled), Loop::ONCE);
    let (window, (stride, families)) = (windows.axes[pooled].window, windows.axes[pooled].families());
    // Dilated windows fall into families, each of which sees every so many inputs with no dilation.
    (0..families.min(window.output)).fold(false, |alarmed, first_output| {
        let origin = window.position(first_output, 0);
        let first_input = origin.rem_euclid(window.dilation);
        let family = WindowAxis {
            input: steps_within(first_input, window.dilation, i64::MAX, window.input).end,
            output: steps_within(first_output, families, i64::MAX, window.output).end,
            kernel: window.kernel,
            stride,
            dilation: 1,
            pad: -origin.div_euclid(window.dilation),
        };
        let nest = nest.advanced(
            steps.source.wrapping_mul(first_input as usize),
            steps.target.wrapping_mul(first_output as usize),
        );
        let family_steps =
            (steps.source.wrapping_mul(window.dilation as usize), steps.target.wrapping_mul(families as usize));
        alarmed | scan(&workspace, link, &nest, &family, family_steps, windows.code_steps[pooled])
    })
}

/// Slides an undilated `window` at each position of `nest`, over inputs and outputs so many bytes apart.
pub(super) fn scan(
    workspace: &Workspace,
    link: Link,
    nest: &Nest,
    window: &WindowAxis,
    (source_step, target_step): (usize, usize),
    code_step: i64,
) -> bool {
    let first_occupied =
        steps_within(0, window.stride, window.output, window.pad.saturating_sub(window.kernel - 1)).end;
    let past_occupied = steps_within(0, window.stride, window.output, window.input + window.pad).end;
    if window.input == 0 || first_occupied >= past_occupied {
        return false;
    }
    let nest = nest.merged().advanced(0, target_step.wrapping_mul(first_occupied as usize));
    let along = Loop { count: (past_occupied - first_occupied) as usize, source: source_step, target: target_step };
    let (kernels, settings) = link.kernels(workspace);
    let WindowAxis { input: inputs, kernel, stride, .. } = *window;
    let (first, length) = (window.position(first_occupied, 0), nest.length);
    nest.in_threes(|source, target, loops| {
        let call = Slide { source, target, along, inputs, first, kernel, stride, code_step, loops, length, settings };
        // SAFETY: the kernel is of the workspace's instruction set, the nest holds these inputs and outputs, and the
        // empty windows are left out.
        unsafe { (kernels.slide)(&call) }
    })
}
