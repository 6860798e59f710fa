//! The 36 flat functions, each called with a list of its ints.

use std::ffi::c_int;

use super::exports::{Handle, NULL, Outcome, outcome};
use super::value::Dtype;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flat {
    MaxSpatial,
    AvgSpatial,
    Argmax,
    MaxSpatialBackward,
    AvgSpatialBackward,
    MaxCuboid,
    AvgCuboid,
    MaxCuboidBackward,
    AvgCuboidBackward,
}

pub const SAME: c_int = 0;
pub const VALID: c_int = 1;

unsafe extern "C" {
    pub safe fn ndpool_flat_output_size(input: c_int, kernel: c_int, stride: c_int, dilation: c_int, pad: c_int)
    -> i64;
}

/// Declares the export `$prefix$name`, and calls it with the elements of two slices.
macro_rules! call {
    ($prefix:literal, $name:literal, $tensors:ident [$($tensor:ident)*], $ints:ident [$($int:ident)*]) => {{
        unsafe extern "C" {
            #[link_name = concat!($prefix, $name)]
            safe fn export($($tensor: Handle,)* $($int: c_int),*) -> i32;
        }
        let (&[$($tensor),*], &[$($int),*]) = ($tensors, $ints) else { panic!("the arguments of {}", $name) };
        export($($tensor,)* $($int),*)
    }};
}

macro_rules! call_any {
    ($prefix:literal, $function:ident, $t:ident, $i:ident) => {
        match $function {
            Flat::MaxSpatial => call!($prefix, "_maxpool_spatial", $t[x y], $i[a b c d e f g h j k l m n]),
            Flat::AvgSpatial => call!($prefix, "_avgpool_spatial", $t[x y], $i[a b c d e f g h j k l m n]),
            Flat::Argmax => call!($prefix, "_maxpool_argmax_spatial", $t[x y z], $i[a b c d e f g h j k l m]),
            Flat::MaxSpatialBackward => call!($prefix, "_maxpool_spatial_backward", $t[x y z], $i[a b c d e f g h j k l m]),
            Flat::AvgSpatialBackward => call!($prefix, "_avgpool_spatial_backward", $t[x y], $i[a b c d e f g h j k l m]),
            Flat::MaxCuboid => call!($prefix, "_maxpool_cuboid", $t[x y], $i[a b c d e f g h j k l m n o p]),
            Flat::AvgCuboid => call!($prefix, "_avgpool_cuboid", $t[x y], $i[a b c d e f g h j k l m n o p]),
            Flat::MaxCuboidBackward => call!($prefix, "_maxpool_cuboid_backward", $t[x y z], $i[a b c d e f g h j k l m n o p]),
            Flat::AvgCuboidBackward => call!($prefix, "_avgpool_cuboid_backward", $t[x y], $i[a b c d e f g h j k l m n o p]),
        }
    };
}

impl Flat {
    pub fn call(self, dtype: Dtype, tensors: &[Handle], ints: &[c_int]) -> Outcome {
        let status = match dtype {
            Dtype::F32 => call_any!("float32", self, tensors, ints),
            Dtype::F64 => call_any!("float64", self, tensors, ints),
            Dtype::C32 => call_any!("complex32", self, tensors, ints),
            Dtype::C64 => call_any!("complex64", self, tensors, ints),
            _ => panic!("{dtype:?} has no flat functions"),
        };
        outcome(NULL, status)
    }
}
