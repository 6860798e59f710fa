//! Reading and writing a tensor's values: one element, or all of them.

use super::copy::{copy_in_order, with_scalar};
use super::{InPlace, Input, Output, Tensor, View, borrow, copy_in_parallel};
use crate::error::{Result, refuse};
use crate::layout::Layout;
use crate::parallel::Execution;
use crate::storage::{Allocation, Storage, byte_size};

impl Tensor {
    /// The address of the element at `index`, to read.
    pub fn element(&self, index: &[i64]) -> Result<*mut u8> {
        self.view("tensor")?;
        Ok(self.base().wrapping_add(self.layout().locate(index)? * self.dtype.size()))
    }

    /// The address of the element at `index`, to write.
    pub fn element_to_write(&self, index: &[i64]) -> Result<*mut u8> {
        self.check_writable("tensor")?;
        self.element(index)
    }

    /// A contiguous copy on a new storage.
    pub fn duplicate(&self, execution: Execution) -> Result<Tensor> {
        let from = self.view("src")?;
        let layout = Layout::contiguous(0, from.sizes)?;
        // SAFETY: the copy below writes every element.
        let block = unsafe { Allocation::uninitialized(byte_size(self.dtype, layout.count())?)? };
        // SAFETY: `from` lies within its storage, and the new block holds exactly the layout.
        unsafe { copy_in_parallel(execution, self.view_of(block.data(), &layout), from) };
        Ok(Tensor::of(self.dtype, Some(Storage::owning(self.dtype, block)), layout))
    }

    /// Sets every element to `value`, converted as a copy would.
    ///
    /// # Safety
    /// No other thread uses the elements.
    pub unsafe fn fill(&self, execution: Execution, name: &str, value: f64) -> Result<()> {
        // SAFETY: the output has its sizes, so its handle stays as it is, and the scalar overlaps nothing.
        unsafe {
            borrow(execution, [Output { name, tensor: self, sizes: self.sizes() }], [], InPlace::Never, |[to], []| {
                with_scalar(to.dtype, value, |scalar| copy_in_parallel(execution, to, scalar));
                Ok(())
            })
        }
    }

    /// Copies the elements of `src`, which has as many, in row-major order.
    ///
    /// # Safety
    /// No other thread uses these elements, or writes those of `src`.
    pub unsafe fn copy_from(&self, execution: Execution, src: &Tensor) -> Result<()> {
        let (own, other) = (self.layout(), src.layout());
        if own.count() != other.count() {
            refuse!(Shape, "dst is {own} and src is {other}, but they must have as many elements as each other");
        }
        if src.dtype.is_complex() && !self.dtype.is_complex() {
            refuse!(Dtype, "src is {} and dst is {}, which would lose the imaginary parts", src.dtype, self.dtype);
        }
        let in_place = if self.dtype == src.dtype { InPlace::IfIdentical } else { InPlace::Never };
        let output = Output { name: "dst", tensor: self, sizes: own.sizes() };
        // SAFETY: the output has its sizes, so its handle stays as it is; `borrow` gives views that are apart or equal.
        unsafe {
            borrow(execution, [output], [Input { name: "src", tensor: src }], in_place, |[to], [from]| {
                if to.is_identical_to(&from) || own.count() == 0 {
                } else if own.has_sizes(from.sizes) {
                    copy_in_parallel(execution, to, from);
                } else if let Some(strides) = own.strides_as(from.sizes) {
                    copy_in_parallel(execution, View { sizes: from.sizes, strides: &strides, ..to }, from);
                } else if let Some(strides) = Layout::strided(0, from.sizes, from.strides)?.strides_as(to.sizes) {
                    copy_in_parallel(execution, to, View { sizes: to.sizes, strides: &strides, ..from });
                } else {
                    copy_in_order(execution.isa, to, from);
                }
                Ok(())
            })
        }
    }
}
