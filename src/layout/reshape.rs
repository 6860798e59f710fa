//! Layouts with new sizes: resizing, reshaping and broadcasting.

use std::cmp::Reverse;

use super::{Layout, PerAxis, Sizes, contiguous_count};
use crate::error::{Result, refuse};

/// The sizes that both lists stretch to, lined up from the last axis as NumPy does.
///
/// No axes means no elements here, so such a list goes only with another like it.
pub fn broadcast(first: &[usize], second: &[usize]) -> Result<PerAxis> {
    let (long, short) = if first.len() >= second.len() { (first, second) } else { (second, first) };
    let mut sizes = PerAxis::from_slice(long);
    let mut fits = long.is_empty() == short.is_empty();
    for (size, &other) in sizes.iter_mut().rev().zip(short.iter().rev()) {
        if *size == 1 {
            *size = other;
        }
        fits &= other == *size || other == 1;
    }
    if !fits {
        refuse!(Shape, "sizes {} and {} do not broadcast", Sizes(first), Sizes(second));
    }
    Ok(sizes)
}

/// The strides under which `sizes` visit the elements of a view in the same order, if there are any.
pub fn reshaped_strides(old_sizes: &[usize], old_strides: &[usize], sizes: &[usize]) -> Option<PerAxis> {
    let count =
        |sizes: &[usize]| sizes.iter().fold(usize::from(!sizes.is_empty()), |all, &size| all.saturating_mul(size));
    if count(old_sizes) != count(sizes) {
        return None;
    }
    if contiguous_count(old_sizes, old_strides).is_some() {
        return Layout::contiguous(0, sizes).ok().map(|layout| layout.strides().into());
    }
    let mut strides = PerAxis::from_elem(0, sizes.len());
    let mut old_axes = old_sizes.iter().zip(old_strides).rev().filter(|&(&size, _)| size != 1);
    // The evenly spaced elements that no new axis has taken yet: how many, and how far apart.
    let (mut left, mut step) = (1_usize, 1_usize);
    for (stride, &size) in strides.iter_mut().zip(sizes).rev() {
        while !left.is_multiple_of(size) {
            let (&old_size, &old_stride) = old_axes.next()?;
            if left == 1 {
                step = old_stride;
            } else if old_stride != left * step {
                return None;
            }
            left *= old_size;
        }
        *stride = step;
        left /= size;
        step = step.saturating_mul(size).min(super::LIMIT);
    }
    Some(strides)
}

impl Layout {
    /// TH's rule: a negative size ends the list, a negative or missing stride is computed, and a request that the
    /// present sizes and strides already meet keeps them.
    pub fn resized(&self, offset: usize, sizes: &[i64], strides: &[i64]) -> Result<Layout> {
        let sizes: PerAxis = sizes.iter().map_while(|&size| usize::try_from(size).ok()).collect();
        let wanted = |axis: usize| strides.get(axis).and_then(|&stride| usize::try_from(stride).ok());
        let is_met = |axis| wanted(axis).is_none_or(|stride| stride == self.strides[axis]);
        if self.has_sizes(&sizes) && (0..self.rank).all(is_met) {
            return Layout::strided(offset, &sizes, self.strides());
        }
        Layout::new(offset, &sizes, wanted)
    }

    /// The same elements in the same order under `sizes`, of which one may be -1.
    pub fn view(&self, sizes: &[i64]) -> Result<Layout> {
        let asked = Sizes(sizes);
        let unknown = sizes.iter().position(|&size| size == -1);
        if sizes.iter().filter(|&&size| size < 0).count() > usize::from(unknown.is_some()) {
            refuse!(Argument, "sizes {asked} may hold one -1 and no other negative size");
        }
        let mut resolved: PerAxis = sizes.iter().map(|size| size.unsigned_abs() as usize).collect();
        let mut count = Layout::contiguous(0, &resolved)?.count;
        if let Some(axis) = unknown {
            if count == 0 {
                refuse!(Shape, "the -1 in sizes {asked} could be anything, beside a size of 0");
            }
            resolved[axis] = self.count / count;
            count *= resolved[axis];
        }
        if count != self.count {
            refuse!(Shape, "sizes {asked} do not hold the {} elements of {self}", self.count);
        }
        match reshaped_strides(self.sizes(), self.strides(), &resolved) {
            Some(strides) => Layout::strided(self.offset, &resolved, &strides),
            None => refuse!(Shape, "{self} with strides {:?} needs a copy to become {asked}", self.strides()),
        }
    }

    /// The same elements under `sizes`, if those differ from these only in axes of size 1.
    pub fn with_unit_axes_of(&self, sizes: &[usize]) -> Option<Layout> {
        let (own, others) = (self.sizes().iter(), sizes.iter());
        if !own.filter(|&&size| size != 1).eq(others.filter(|&&size| size != 1)) {
            return None;
        }
        Layout::strided(self.offset, sizes, &reshaped_strides(self.sizes(), self.strides(), sizes)?).ok()
    }

    /// Repeats axes of size 1, and adds axes in front, to reach `sizes`. A size of -1 keeps that axis as it is.
    pub fn expand(&self, sizes: &[i64]) -> Result<Layout> {
        let asked = Sizes(sizes);
        if self.rank == 0 {
            refuse!(Shape, "src has no axes, so it has no element to repeat");
        }
        let Some(added) = sizes.len().checked_sub(self.rank) else {
            refuse!(Shape, "sizes {asked} have fewer axes than {self}");
        };
        let (mut new_sizes, mut strides) = (PerAxis::new(), PerAxis::new());
        for (place, &wanted) in sizes.iter().enumerate() {
            let old = place.checked_sub(added).map(|axis| (self.sizes[axis], Some(self.strides[axis])));
            let (size, stride) = match (old, usize::try_from(wanted)) {
                (Some(old), _) if wanted == -1 || wanted == old.0 as i64 => old,
                (None, Ok(1)) => (1, None),
                (None | Some((1, _)), Ok(size)) => (size, Some(0)),
                _ => refuse!(Shape, "{self} cannot expand to {asked}: see the size {wanted} at axis {place}"),
            };
            new_sizes.push(size);
            strides.push(stride);
        }
        Layout::new(self.offset, &new_sizes, |axis| strides[axis])
    }

    /// The same sizes and the same order in memory, from offset 0 and with no gaps. Repeated axes stay repeated.
    pub fn packed(&self) -> Result<Layout> {
        let mut order: PerAxis = (0..self.rank).filter(|&axis| self.strides[axis] != 0).collect();
        super::sort_few(&mut order, |&axis| (self.strides[axis], Reverse(axis)));
        let (mut strides, mut next) = (PerAxis::from_elem(0, self.rank), 1);
        for axis in order {
            strides[axis] = next;
            next *= self.sizes[axis].max(1);
        }
        Layout::strided(0, self.sizes(), &strides)
    }
}
