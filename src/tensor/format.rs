//! A tensor as text: its values in nested, aligned rows, then its dtype and sizes.

use std::fmt::{Display, LowerExp};

use half::{bf16, f16};

use super::{Tensor, View};
use crate::element::{Dtype, Element, with_element};
use crate::error::Result;
use crate::layout::{MAX_AXES, PerAxis};

/// With more elements than this, each axis shows only its ends.
const MOST_IN_FULL: usize = 1000;
const AT_EACH_END: usize = 3;
/// The ends of six axes. Past it, the outer axes show one from each end, or 16 axes would give 6^16 values.
const MOST_SHOWN: usize = (2 * AT_EACH_END).pow(6);
const LINE_WIDTH: usize = 100;

impl Tensor {
    pub fn format(&self) -> Result<String> {
        let (view, mut text) = (self.view("tensor")?, String::new());
        if self.layout().count() == 0 {
            text.push_str("[]");
        } else {
            let mut rows = Rows { view, ends: ends_of(view.sizes()), index: [0; MAX_AXES], width: 0, text };
            // The first pass only finds the widest value.
            rows.write(0)?;
            rows.text.clear();
            rows.write(0)?;
            text = rows.text;
        }
        append(&mut text, &format!("\n{} {}", self.dtype, self.layout()))?;
        Ok(text)
    }
}

fn append(text: &mut String, more: &str) -> Result<()> {
    text.try_reserve(more.len())?;
    text.push_str(more);
    Ok(())
}

/// How many entries each axis shows from each of its ends.
fn ends_of(sizes: &[usize]) -> PerAxis {
    if sizes.iter().product::<usize>() <= MOST_IN_FULL {
        return sizes.into();
    }
    let mut ends = PerAxis::from_elem(AT_EACH_END, sizes.len());
    for axis in 0..sizes.len() {
        if sizes.iter().zip(&ends).map(|(&size, &end)| size.min(2 * end)).product::<usize>() > MOST_SHOWN {
            ends[axis] = 1;
        }
    }
    ends
}

struct Rows<'a> {
    view: View<'a>,
    ends: PerAxis,
    index: [usize; MAX_AXES],
    /// Of the widest value so far.
    width: usize,
    text: String,
}

impl Rows<'_> {
    /// Writes all that lies at `index` on the axes before `axis`.
    fn write(&mut self, axis: usize) -> Result<()> {
        let rank = self.ends.len();
        if axis == rank {
            let element = self.view.part(&self.index[..rank], &[1; MAX_AXES][..rank]);
            let value = value_text(element.dtype(), element.as_bytes().expect("one element has no gaps"));
            self.width = self.width.max(value.len());
            return append(&mut self.text, &format!("{value:>0$}", self.width));
        }
        let (size, end) = (self.view.sizes()[axis], self.ends[axis]);
        let is_row = axis + 1 == rank;
        // A blank line goes between matrices.
        let new_line = format!(",{}{:2$}", if axis + 2 < rank { "\n\n" } else { "\n" }, "", axis + 1);
        let in_a_line = if is_row { ((LINE_WIDTH - rank) / (self.width + 2)).max(1) } else { 1 };
        let gap = (size > 2 * end).then_some(None);
        let entries =
            (0..end.min(size)).map(Some).chain(gap).chain((end.max(size.saturating_sub(end))..size).map(Some));
        append(&mut self.text, "[")?;
        for (place, entry) in entries.enumerate() {
            if place > 0 {
                append(&mut self.text, if place % in_a_line == 0 { &new_line } else { ", " })?;
            }
            match entry {
                Some(index) => {
                    self.index[axis] = index;
                    self.write(axis + 1)?;
                }
                None => append(&mut self.text, "...")?,
            }
        }
        append(&mut self.text, "]")
    }
}

fn value_text(dtype: Dtype, bytes: &[u8]) -> String {
    if dtype.is_complex() {
        let (real, imaginary) = bytes.split_at(bytes.len() / 2);
        let [real, imaginary] = [real, imaginary].map(|part| value_text(dtype.real(), part));
        return format!("{real}{}{imaginary}i", if imaginary.starts_with('-') { "" } else { "+" });
    }
    let (value, integer): (f64, i64) = with_element!(dtype, T => {
        let element: T = bytemuck::pod_read_unaligned(bytes);
        (element.convert(), element.convert())
    });
    match dtype {
        Dtype::Float64 => float_text(value),
        Dtype::Float32 => float_text(value as f32),
        Dtype::Float16 => float_text(shortest(value, |near| <f16 as Element>::from_f64(near).to_f64())),
        Dtype::Bfloat16 => float_text(shortest(value, |near| <bf16 as Element>::from_f64(near).to_f64())),
        _ => integer.to_string(),
    }
}

fn float_text<T: Display + LowerExp + Into<f64> + Copy>(value: T) -> String {
    match value.into().abs() {
        magnitude if magnitude.is_nan() => "nan".into(),
        0.0 | 0.99e-4..1e9 => value.to_string(),
        _ => format!("{value:e}"),
    }
}

/// The decimal with the fewest digits that `rounded` takes to `value`.
fn shortest(value: f64, rounded: fn(f64) -> f64) -> f64 {
    let mut decimals = (0..5).filter_map(|digits| format!("{value:.digits$e}").parse().ok());
    decimals.find(|&decimal| rounded(decimal) == value).unwrap_or(value)
}
