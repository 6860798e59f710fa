//! Finding one of a tensor's elements, and checking a copy of them all.

use super::Tensor;
use crate::error::{Result, refuse};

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

    /// Refuses a `src` whose elements cannot be copied into these.
    #[inline]
    pub fn check_copy_from(&self, src: &Tensor) -> Result<()> {
        let (own, other) = (self.layout(), src.layout());
        if own.count() != other.count() {
            refuse!(Shape, "dst is {own} and src is {other}, but they must have as many elements as each other");
        }
        if src.dtype.is_complex() && !self.dtype.is_complex() {
            refuse!(Dtype, "src is {} and dst is {}, which would lose the imaginary parts", src.dtype, self.dtype);
        }
        Ok(())
    }
}
