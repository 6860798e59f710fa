//! A tile's planes, depth, height, width and channels, as rows whose pixels lie side by side.

use std::marker::PhantomData;
use std::slice;

use crate::element::Element;
use crate::simd::{Float, Isa, vectorised};
use crate::tensor::{View, ViewMut};
use crate::walk::Walk;

pub fn has_dense_rows(view: View) -> bool {
    let (sizes, strides) = (view.sizes(), view.strides());
    (sizes[4] == 1 || strides[4] == 1) && (sizes[3] == 1 || strides[3] == sizes[4])
}

#[derive(Clone, Copy)]
pub struct Rows<'a, T> {
    start: *const T,
    sizes: [usize; 5],
    strides: [usize; 3],
    lifetime: PhantomData<&'a [T]>,
}

impl<'a, T: Element> Rows<'a, T> {
    /// Panics unless the view has five axes, and [dense rows](has_dense_rows) of `T`s.
    pub fn new(view: View<'a>) -> Self {
        assert!(has_dense_rows(view) && view.count() > 0);
        let (sizes, strides) = (view.sizes().try_into().expect("a tile has five axes"), view.strides());
        Rows { start: view.typed_ptr(), sizes, strides: [strides[0], strides[1], strides[2]], lifetime: PhantomData }
    }

    #[inline(always)]
    pub fn sizes(&self) -> [usize; 5] {
        self.sizes
    }

    #[inline(always)]
    fn raw(&self, [plane, z, y]: [usize; 3]) -> (*const T, usize) {
        let ([planes, depth, height, width, channels], strides) = (self.sizes, self.strides);
        assert!(plane < planes && z < depth && y < height);
        (self.start.wrapping_add(plane * strides[0] + z * strides[1] + y * strides[2]), width * channels)
    }

    #[inline(always)]
    pub fn row(&self, at: [usize; 3]) -> &'a [T] {
        let (start, length) = self.raw(at);
        // SAFETY: those are elements of the view.
        unsafe { slice::from_raw_parts(start, length) }
    }
}

pub struct RowsMut<'a, T>(Rows<'a, T>);

impl<'a, T: Element> RowsMut<'a, T> {
    /// As [`Rows::new`].
    pub fn new(view: &'a mut ViewMut) -> Self {
        RowsMut(Rows::new(view.as_view()))
    }

    #[inline(always)]
    pub fn sizes(&self) -> [usize; 5] {
        self.0.sizes
    }

    #[inline(always)]
    pub fn row(&mut self, at: [usize; 3]) -> &mut [T] {
        let (start, length) = self.0.raw(at);
        // SAFETY: those are elements of the view, which is writable and ours alone.
        unsafe { slice::from_raw_parts_mut(start.cast_mut(), length) }
    }
}

/// The view has elements, which are `T`s.
pub fn has_nan<T: Float + Element>(isa: Isa, view: View) -> bool {
    /// It stops at the first stretch of so many that holds one.
    const STRETCH: usize = 512;
    let (walk, start) = (Walk::new([view.shape()]), view.typed_ptr::<T>());
    let [step] = walk.inner().strides;
    let is_nan = named_inlined!(|value: T| value.partial_cmp(&value).is_none());
    walk.runs(0..walk.count()).any(|([first], length)| {
        if step != 1 {
            // SAFETY: the walk stays within the view.
            return (0..length).any(|index| is_nan(unsafe { *start.add(first + index * step) }));
        }
        // SAFETY: as above.
        let mut stretches = unsafe { slice::from_raw_parts(start.add(first), length) }.chunks(STRETCH);
        stretches.any(|values| {
            vectorised(isa, inlined!(move || values.iter().fold(false, inlined!(|any, &value| any | is_nan(value)))))
        })
    })
}
