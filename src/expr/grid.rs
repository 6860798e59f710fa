//! The axes that any number of broadcast operands share.

use super::listed;
use crate::error::Result;
use crate::layout::PerAxis;
use crate::walk::Shape as View;

/// As few axes as the strides allow, and at least one. The first operand's finest axis comes first.
pub struct Grid {
    pub sizes: PerAxis,
    /// For each operand, in elements.
    pub strides: Vec<PerAxis>,
}

impl Grid {
    /// The first view has elements, and the others broadcast to it.
    pub fn of(views: &[View]) -> Result<Grid> {
        let whole = views[0];
        let stride = |view: &View, axis: usize| {
            let own = (axis + view.sizes.len()).checked_sub(whole.sizes.len());
            own.filter(|&own| view.sizes[own] != 1).map_or(0, |own| view.strides[own])
        };
        let mut axes: PerAxis<(usize, usize)> = whole.sizes.iter().copied().enumerate().collect();
        axes.retain(|(_, size)| *size > 1);
        axes.sort_unstable_by_key(|&(axis, _)| whole.strides[axis]);
        axes.dedup_by(|&mut (outer, outer_size), (inner, size)| {
            let joins = views.iter().all(|view| stride(view, outer) == stride(view, *inner) * *size);
            *size *= if joins { outer_size } else { 1 };
            joins
        });
        if axes.is_empty() {
            axes.push((0, 1));
        }
        let strides = listed(views.iter().map(|view| axes.iter().map(|&(axis, _)| stride(view, axis)).collect()))?;
        Ok(Grid { sizes: axes.iter().map(|&(_, size)| size).collect(), strides })
    }
}
