//! One element as a `double`, for callers that know no other type. No integer changes on the way.

use super::{Dtype, Element, with_element};
use crate::error::{Result, refuse};

impl Dtype {
    fn check_real(self) -> Result<()> {
        if self.is_complex() {
            refuse!(Dtype, "a double cannot carry an element of {self}: use tensor_get_element or tensor_set_element");
        }
        Ok(())
    }

    /// The element whose bytes are `element`.
    pub fn read_double(self, element: &[u8]) -> Result<f64> {
        self.check_real()?;
        let (value, integer): (f64, i64) = with_element!(self, T => {
            let element: T = bytemuck::pod_read_unaligned(element);
            (element.convert(), element.convert())
        });
        if self.is_integer() && value as i128 != integer.into() {
            refuse!(Range, "a double cannot carry the integer {integer} exactly: use tensor_get_element");
        }
        Ok(value)
    }

    /// Overwrites the bytes of `element`. A floating type rounds the value; an integer type must hold it exactly.
    pub fn write_double(self, element: &mut [u8], value: f64) -> Result<()> {
        self.check_real()?;
        with_element!(self, T => {
            let converted: T = value.convert();
            if self.is_integer() && (value.fract() != 0.0 || value as i128 != converted.convert::<i64>().into()) {
                refuse!(Range, "value {value} is not one that {self} holds exactly");
            }
            element.copy_from_slice(bytemuck::bytes_of(&converted));
        });
        Ok(())
    }
}
