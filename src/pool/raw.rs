//! Views with no invariant, for passes that keep one of their own.

#![allow(clippy::missing_safety_doc, reason = "each function needs what the typed view of its argument promises")]

use std::array::from_fn;

use super::{Extremum, Geometry, forward};
use crate::element::Dtype;
use crate::error::Result;
use crate::parallel::Execution;
use crate::simd::Isa;
use crate::tensor::{self, InPlace, Input, Output, ViewMut};
use crate::walk::Shape;

/// Elements in memory that someone else keeps alive. Strides count elements. With no axes there are no elements.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    pub data: *mut u8,
    pub dtype: Dtype,
    pub sizes: &'a [usize],
    pub strides: &'a [usize],
}

// SAFETY: a view is only an address; each use of it is `unsafe`, and argues for itself.
unsafe impl Send for View<'_> {}
// SAFETY: as above.
unsafe impl Sync for View<'_> {}

impl<'a> From<tensor::View<'a>> for View<'a> {
    #[inline]
    fn from(view: tensor::View<'a>) -> Self {
        View { data: view.as_ptr().cast_mut(), dtype: view.dtype(), sizes: view.sizes(), strides: view.strides() }
    }
}

impl<'a> View<'a> {
    #[inline]
    pub fn of(view: &ViewMut<'a>) -> Self {
        View { data: view.as_ptr().cast_mut(), dtype: view.dtype(), sizes: view.sizes(), strides: view.strides() }
    }

    #[inline]
    pub fn count(&self) -> usize {
        if self.sizes.is_empty() { 0 } else { self.sizes.iter().product() }
    }

    #[inline]
    pub fn shape(&self) -> Shape<'a> {
        Shape { sizes: self.sizes, strides: self.strides }
    }

    #[inline]
    pub unsafe fn read(self) -> tensor::View<'a> {
        // SAFETY: the contracts are the same.
        unsafe { tensor::View::from_raw_parts(self.data, self.dtype, self.sizes, self.strides) }
    }

    #[inline]
    pub unsafe fn write(self) -> ViewMut<'a> {
        // SAFETY: the contracts are the same.
        unsafe { ViewMut::from_raw_parts(self.data, self.dtype, self.sizes, self.strides) }
    }
}

pub unsafe fn copy(isa: Isa, to: View, from: View) {
    // SAFETY: the contracts are the same.
    unsafe { tensor::copy(isa, to.write(), from.read()) }
}

#[inline(always)]
pub unsafe fn borrow<const O: usize, const I: usize>(
    execution: Execution,
    outputs: [Output; O],
    inputs: [Input; I],
    _: InPlace,
    body: impl FnOnce([View; O], [View; I]) -> Result<()>,
) -> Result<()> {
    // SAFETY: the contracts are the same.
    unsafe {
        tensor::borrow(execution, outputs, inputs, |outputs, inputs| {
            body(from_fn(|index| View::of(&outputs[index])), from_fn(|index| inputs[index].into()))
        })
    }
}

fn check_sizes(geometry: &Geometry, output: &ViewMut, input: tensor::View) {
    assert!(*output.sizes() == *geometry.for_caller(geometry.output_sizes()));
    assert!(*input.sizes() == *geometry.for_caller(geometry.input_sizes()) && input.dtype() == output.dtype());
}

pub fn average(execution: Execution, geometry: &Geometry, output: ViewMut, input: tensor::View) -> Result<()> {
    check_sizes(geometry, &output, input);
    // SAFETY: the views have the geometry's sizes.
    unsafe { forward::average(execution, geometry, View::of(&output), input.into()) }
}

pub fn extreme(
    execution: Execution,
    geometry: &Geometry,
    extremum: Extremum,
    output: ViewMut,
    input: tensor::View,
) -> Result<()> {
    check_sizes(geometry, &output, input);
    // SAFETY: the views have the geometry's sizes.
    unsafe { forward::extreme(execution, geometry, extremum, View::of(&output), None, input.into()) }
}
