//! The header of a `.npy` file. npyz parses and writes it; here it gets limits, and becomes a dtype and a layout.

use std::io::Read;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use crate::element::Dtype;
use crate::error::{Result, fault, refuse};
use crate::layout::{Layout, MAX_AXES, PerAxis};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit. The header of an array that we can load has at most a few hundred bytes.
const MOST_BYTES: usize = 10_000;
/// The dictionary, the shape, and the unit of a time. The parser's time doubles with each level of nesting.
const MOST_BRACKETS: usize = 3;

pub struct Header {
    pub dtype: Dtype,
    pub layout: Layout,
    pub is_byte_swapped: bool,
    /// Where the elements start in the file.
    pub length: usize,
}

/// The letter that goes before the size in NumPy's name for a dtype.
fn kind(dtype: Dtype) -> Option<TypeChar> {
    match dtype {
        Dtype::Bfloat16 => None,
        Dtype::Uint8 | Dtype::Uint16 => Some(TypeChar::Uint),
        _ if dtype.is_integer() => Some(TypeChar::Int),
        _ if dtype.is_complex() => Some(TypeChar::Complex),
        _ => Some(TypeChar::Float),
    }
}

/// Appends up to `count` bytes, and tells whether all were there.
fn read_more(file: &mut dyn Read, bytes: &mut Vec<u8>, count: usize) -> Result<bool> {
    Ok(file.take(count as u64).read_to_end(bytes)? == count)
}

/// The bytes before the elements, if they are safe to parse.
fn read_bytes(file: &mut dyn Read) -> Result<Vec<u8>> {
    let cut_short = || fault!(Argument, "the file is truncated: it ends inside its header");
    let mut bytes = Vec::new();
    read_more(file, &mut bytes, MAGIC.len() + 2)?;
    let length_bytes = match bytes.strip_prefix(MAGIC) {
        Some([1, 0]) => 2,
        Some([2 | 3, 0]) => 4,
        Some([major, minor]) => refuse!(Argument, "the file has version {major}.{minor}, but must have 1.0 to 3.0"),
        Some(_) => return Err(cut_short()),
        None if bytes.is_empty() => refuse!(Argument, "the file is empty"),
        None if bytes.starts_with(b"PK") => {
            refuse!(Argument, "the file is an .npz archive: unzip its .npy files first")
        }
        None => refuse!(Argument, "the file is not in the .npy format, which starts with \\x93NUMPY"),
    };
    read_more(file, &mut bytes, length_bytes)?.then_some(()).ok_or_else(cut_short)?;
    let start = bytes.len();
    let length = bytes[start - length_bytes..].iter().rev().fold(0, |high, &low| high << 8 | usize::from(low));
    let is_whole = read_more(file, &mut bytes, length.min(MOST_BYTES))?;
    let text = &mut bytes[start..];
    if text.starts_with(b"{'descr': [") {
        refuse!(Dtype, "the file holds a record array, but must hold plain numbers: save each field on its own");
    }
    if length > MOST_BYTES {
        refuse!(Argument, "the header has {length} bytes, more than the limit of {MOST_BYTES}");
    }
    is_whole.then_some(()).ok_or_else(cut_short)?;
    if text.iter().filter(|byte| b"{[(".contains(byte)).count() > MOST_BRACKETS {
        refuse!(Argument, "the header is nested, as that of an array of plain numbers never is");
    }
    // Python 2 wrote a size as `3L`.
    text.iter_mut().filter(|byte| **byte == b'L').for_each(|byte| *byte = b' ');
    Ok(bytes)
}

pub fn read(file: &mut dyn Read) -> Result<Header> {
    let bytes = read_bytes(file)?;
    let header = NpyHeader::from_reader(&bytes[..]).map_err(|cause| {
        // A syntax error goes on to quote the header, over several lines.
        fault!(Argument, "the header is damaged: {}", cause.to_string().lines().next().unwrap_or_default())
    })?;
    let code = match header.dtype() {
        DType::Plain(code) if !code.uses_pickled_array() => code,
        DType::Plain(_) => refuse!(Dtype, "the file holds an object array, but must hold plain numbers"),
        _ => refuse!(Dtype, "the file holds a record array, but must hold plain numbers"),
    };
    let letter = if code.type_char() == TypeChar::Bool { TypeChar::Uint } else { code.type_char() };
    let matches = |dtype: &Dtype| kind(*dtype) == Some(letter) && code.num_bytes() == Some(dtype.size());
    let Some(dtype) = Dtype::ALL.into_iter().find(matches) else {
        refuse!(Dtype, "the file holds '{code}', which is no dtype of ndpool: convert it with astype");
    };
    let layout = layout_of(header.shape(), header.order())?;
    let is_byte_swapped = ![Endianness::of_machine(), Endianness::Irrelevant].contains(&code.endianness());
    Ok(Header { dtype, layout, is_byte_swapped, length: bytes.len() })
}

fn layout_of(shape: &[u64], order: Order) -> Result<Layout> {
    if shape.len() > MAX_AXES {
        refuse!(Shape, "the array has {} axes, more than the limit of {MAX_AXES}", shape.len());
    }
    // A scalar becomes a vector of one, because no axes would be no elements here.
    let shape = if shape.is_empty() { &[1] } else { shape };
    let mut sizes: PerAxis = shape.iter().map(|&size| size.try_into().unwrap_or(usize::MAX)).collect();
    if order == Order::C {
        return Layout::contiguous(0, &sizes);
    }
    sizes.reverse();
    let backwards: PerAxis<i32> = (0..sizes.len() as i32).rev().collect();
    Layout::contiguous(0, &sizes)?.permute(&backwards)
}

/// The header of elements in row-major order.
pub fn bytes_of(dtype: Dtype, sizes: &[usize]) -> Result<Vec<u8>> {
    let Some(letter) = kind(dtype) else {
        refuse!(Dtype, "the tensor is {dtype}, which the .npy format lacks: copy it to float32 first");
    };
    let order = if dtype.size() == 1 { Endianness::Irrelevant } else { Endianness::of_machine() };
    let code = format!("{}{}{}", order.to_str(), letter.to_str(), dtype.size());
    let code = code.parse().map_err(|cause| fault!(Internal, "{cause}"))?;
    // No axes would be one element in NumPy, so such a tensor goes as an empty vector.
    let shape: Vec<u64> = if sizes.is_empty() { vec![0] } else { sizes.iter().map(|&size| size as u64).collect() };
    let options = WriteOptions::new_header_only().dtype(DType::Plain(code)).shape(&shape);
    Ok(options.writer(Vec::new()).write_header_only()?)
}
