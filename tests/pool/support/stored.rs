//! Arrays in memory, behind a tensor handle.

use std::ptr::null;
use std::rc::Rc;

use fastrand::Rng;

use super::exports::*;
use super::memory::Fenced;
use super::value::{Bits, Dtype};

/// How the axes of an array lie in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrangement {
    Dense,
    /// Dense in the layout that the window does not declare.
    OtherLayout,
    /// Dense, with the axes in any order.
    Permuted,
    /// A part of a larger dense array.
    Cropped,
    /// Axes in any order, and gaps after any of them, even between elements.
    Scattered,
    /// An input whose slices along one axis are all the same memory.
    Expanded,
    /// An output with no axes, for the library to size.
    Unsized,
}

/// The sizes of an array, and the order in which the library is told of them.
#[derive(Clone, Debug)]
pub struct Sizes {
    /// Batch, channels, then the pooled axes.
    pub canonical: Vec<usize>,
    /// For each axis of the tensor, which of those it is. A batch of one may be left out.
    pub axes: Vec<usize>,
}

impl Sizes {
    pub fn new(canonical: &[usize], layout: i32, batched: bool) -> Sizes {
        let mut axes: Vec<usize> = (0..canonical.len()).collect();
        if layout == CHANNELS_LAST {
            axes[1..].rotate_left(1);
        }
        Sizes { canonical: canonical.to_vec(), axes: axes[usize::from(!batched)..].to_vec() }
    }

    /// Axes that are declared as they are given.
    pub fn plain(sizes: &[usize]) -> Sizes {
        Sizes { canonical: sizes.to_vec(), axes: (0..sizes.len()).collect() }
    }

    pub fn count(&self) -> usize {
        self.canonical.iter().product()
    }

    pub fn declared(&self) -> Vec<i64> {
        self.axes.iter().map(|&axis| self.canonical[axis] as i64).collect()
    }

    /// The canonical strides of an array whose axes lie in `order`, outermost first. `pitch` may lengthen each stride.
    pub fn strides(&self, order: &[usize], mut pitch: impl FnMut(usize) -> usize) -> Vec<usize> {
        let (mut strides, mut span) = (vec![0; self.canonical.len()], 1);
        for &axis in order.iter().rev() {
            strides[axis] = pitch(span);
            span = strides[axis] * self.canonical[axis].max(1);
        }
        strides
    }

    /// Where each element lies, in the canonical order.
    pub fn offsets(&self, strides: &[usize]) -> Vec<usize> {
        self.canonical.iter().zip(strides).fold(vec![0], |outer, (&size, &stride)| {
            let mut offsets = Vec::with_capacity(outer.len() * size);
            outer.iter().for_each(|start| offsets.extend((0..size).map(|index| start + index * stride)));
            offsets
        })
    }

    fn arranged(&self, arrangement: Arrangement, rng: &mut Rng) -> Vec<usize> {
        let mut order = self.axes.clone();
        match arrangement {
            Arrangement::OtherLayout => {
                let layout = if order.last() == Some(&1) { CHANNELS_FIRST } else { CHANNELS_LAST };
                order = Sizes::new(&self.canonical, layout, true).axes;
            }
            Arrangement::Permuted | Arrangement::Scattered => rng.shuffle(&mut order),
            Arrangement::Expanded => drop(order.remove(rng.usize(..order.len()))),
            _ => {}
        }
        self.strides(&order, |span| match arrangement {
            Arrangement::Cropped if span > 1 && rng.bool() => span + rng.usize(1..20.min(span + 1)),
            Arrangement::Scattered if rng.bool() => span + rng.usize(1..3),
            _ => span,
        })
    }
}

pub struct Stored {
    pub handle: Handle,
    pub dtype: Dtype,
    pub sizes: Sizes,
    /// `None` where the library owns it.
    pub memory: Option<Rc<Fenced>>,
}

impl Stored {
    /// An array whose every byte, gaps included, is a filler that shows in any result that reads it.
    pub fn blank(dtype: Dtype, sizes: &Sizes, arrangement: Arrangement, rng: &mut Rng) -> Stored {
        if arrangement == Arrangement::Unsized {
            return Stored { handle: tensor_new(NULL, dtype as i32), dtype, sizes: sizes.clone(), memory: None };
        }
        let strides = sizes.arranged(arrangement, rng);
        let last: usize = sizes.canonical.iter().zip(&strides).map(|(size, step)| size.saturating_sub(1) * step).sum();
        let memory = Fenced::new((last + 1) * dtype.bytes(), rng.u8(..4) == 0);
        memory.fill(filler(dtype));
        Stored::over(Rc::new(memory), 0, dtype, sizes, &strides)
    }

    /// A view of `memory` from element `first` on, which must hold it.
    pub fn over(memory: Rc<Fenced>, first: usize, dtype: Dtype, sizes: &Sizes, strides: &[usize]) -> Stored {
        let strides: Vec<i64> = sizes.axes.iter().map(|&axis| strides[axis] as i64).collect();
        let (data, declared) = (memory.start().wrapping_add(first * dtype.bytes()), sizes.declared());
        let axes = declared.len() as i32;
        // SAFETY: the memory outlives the handle, and both lists have `axes` entries.
        let handle = unsafe {
            tensor_new_with_data(NULL, dtype as i32, data, axes, declared.as_ptr(), strides.as_ptr(), null(), null())
        };
        Stored { handle, dtype, sizes: sizes.clone(), memory: Some(memory) }
    }

    pub fn holding(self, values: &[Bits]) -> Stored {
        let (data, bytes) = (tensor_data(NULL, self.handle), self.dtype.bytes());
        assert_eq!(values.len(), self.sizes.count());
        for (offset, value) in self.offsets().into_iter().zip(values) {
            // SAFETY: an element of the tensor.
            unsafe { data.add(offset * bytes).copy_from_nonoverlapping(value.to_le_bytes().as_ptr(), bytes) };
        }
        self
    }

    pub fn dense(dtype: Dtype, sizes: &Sizes) -> Stored {
        Stored::blank(dtype, sizes, Arrangement::Dense, &mut Rng::with_seed(0))
    }

    /// Also checks that the tensor has the sizes that it should.
    fn offsets(&self) -> Vec<usize> {
        let axes = 0..tensor_n_dimension(NULL, self.handle);
        let sizes: Vec<i64> = axes.clone().map(|axis| tensor_size(NULL, self.handle, axis)).collect();
        assert_eq!(sizes, self.sizes.declared(), "the tensor's sizes");
        let mut strides = vec![0; self.sizes.canonical.len()];
        for (axis, &canonical) in axes.zip(&self.sizes.axes) {
            strides[canonical] = tensor_stride(NULL, self.handle, axis) as usize;
        }
        self.sizes.offsets(&strides)
    }

    pub fn values(&self) -> Vec<Bits> {
        let (data, bytes) = (tensor_data(NULL, self.handle), self.dtype.bytes());
        let read = |offset: usize| {
            let mut value = [0; 16];
            // SAFETY: an element of the tensor.
            unsafe { value.as_mut_ptr().copy_from_nonoverlapping(data.add(offset * bytes), bytes) };
            Bits::from_le_bytes(value)
        };
        self.offsets().into_iter().map(read).collect()
    }

    /// The values of an output, after checking that its gaps were left alone.
    pub fn result(&self) -> Vec<Bits> {
        let (bytes, filler) = (self.dtype.bytes(), filler(self.dtype));
        let mut memory = self.bytes();
        if memory.len() > self.sizes.count() * bytes {
            self.offsets().into_iter().for_each(|offset| memory[offset * bytes..][..bytes].fill(filler));
            assert_eq!(memory.iter().position(|&byte| byte != filler), None, "a byte in a gap was written");
        }
        self.values()
    }

    /// All the memory that the test owns, gaps included.
    pub fn bytes(&self) -> Vec<u8> {
        self.memory.as_ref().map_or(Vec::new(), |memory| memory.to_vec())
    }
}

/// NaN in every floating type, and a large number in every integer type.
fn filler(dtype: Dtype) -> u8 {
    if dtype.is_integer() { 0x7E } else { 0xFF }
}

impl Drop for Stored {
    fn drop(&mut self) {
        // SAFETY: this holds the handle's one reference.
        unsafe { tensor_release(self.handle) }
    }
}
