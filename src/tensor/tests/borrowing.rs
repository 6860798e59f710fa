//! The operands of a call: resizing, overlap, and leaving all as it was on failure.

use crate::element::Dtype;
use crate::error::{Result, Status, fault};
use crate::ffi::test_calls::{borrow, borrow_in_place};
use crate::layout::Layout;
use crate::simd::Isa;
use crate::tensor::testing::{of_bytes, read, read_view};
use crate::tensor::{InPlace, Input, Output, Tensor, fill};

fn numbered(count: u8) -> Tensor {
    std::sync::Arc::into_inner(of_bytes(Dtype::Uint8, &[count.into()], &Vec::from_iter(0..count))).unwrap()
}

fn part(tensor: &Tensor, offset: usize, sizes: &[usize], strides: &[usize]) -> Tensor {
    tensor.alias(Layout::strided(offset, sizes, strides).unwrap()).unwrap()
}

fn values(tensor: &Tensor) -> Vec<u8> {
    read(tensor, Dtype::Uint8)
}

/// Fills output `i` with `100 + i`, and returns what the input reads as afterwards.
fn overwrite<const O: usize>(outputs: [(&Tensor, &[usize]); O], input: &Tensor, in_place: InPlace) -> Result<Vec<u8>> {
    let outputs = outputs.map(|(tensor, sizes)| Output { name: "out", tensor, sizes });
    let (inputs, mut seen) = ([Input { name: "x", tensor: input }], Vec::new());
    if in_place == InPlace::IfIdentical {
        borrow_in_place(outputs[0], inputs, |mut output, [input]| {
            fill(Isa::detect(), output.reborrow(), 100.0);
            seen = read_view(input.or(output.as_view()), Dtype::Uint8);
            Ok(())
        })?;
    } else {
        borrow(outputs, inputs, |outputs, [input]| {
            outputs.into_iter().zip(100..).for_each(|(output, value)| fill(Isa::detect(), output, value.into()));
            seen = read_view(input, Dtype::Uint8);
            Ok(())
        })?;
    }
    Ok(seen)
}

#[test]
fn an_input_keeps_its_sizes_and_values_when_it_is_also_the_output() {
    for sizes in [&[2][..], &[4], &[2, 2], &[50, 3]] {
        let tensor = numbered(4);
        assert_eq!(overwrite([(&tensor, sizes)], &tensor, InPlace::Never).unwrap(), [0, 1, 2, 3]);
        assert_eq!((tensor.sizes(), values(&tensor)), (sizes, vec![100; sizes.iter().product()]));
    }
}

#[test]
fn only_an_identical_view_stays_in_place() {
    let tensor = numbered(4);
    let (square, turned) = (part(&tensor, 0, &[2, 2], &[2, 1]), part(&tensor, 0, &[2, 2], &[1, 2]));
    assert_eq!(overwrite([(&square, &[2, 2])], &turned, InPlace::IfIdentical).unwrap(), [0, 2, 1, 3]);
    let tensor = numbered(4);
    assert_eq!(overwrite([(&tensor, &[4])], &tensor, InPlace::IfIdentical).unwrap(), [100; 4]);
    let tensor = numbered(4);
    let repeated = part(&tensor, 1, &[3, 2], &[0, 2]);
    assert_eq!(overwrite([(&tensor, &[4])], &repeated, InPlace::IfIdentical).unwrap(), [1, 3, 1, 3, 1, 3]);
}

#[test]
fn outputs_may_interleave_but_not_overlap() {
    let (tensor, input) = (numbered(6), numbered(1));
    let [even, odd, late] = [(0, 2), (1, 2), (2, 1)].map(|(offset, stride)| part(&tensor, offset, &[3], &[stride]));
    let refusal = |outputs| overwrite(outputs, &input, InPlace::Never).unwrap_err().status();
    let fresh = Tensor::new(Dtype::Uint8);
    assert_eq!(refusal([(&even, &[3]), (&late, &[3])]), Status::Overlap);
    assert_eq!(refusal([(&late, &[9]), (&odd, &[3])]), Status::Overlap);
    assert_eq!(refusal([(&fresh, &[3]), (&fresh, &[3])]), Status::Overlap);
    assert_eq!((values(&tensor), even.sizes(), fresh.sizes()), (vec![0, 1, 2, 3, 4, 5], &[3][..], &[][..]));
    overwrite([(&even, &[3]), (&odd, &[3])], &input, InPlace::Never).unwrap();
    assert_eq!(values(&tensor), [100, 101, 100, 101, 100, 101]);
}

#[test]
fn an_output_follows_the_storage_that_another_output_grows() {
    let tensor = numbered(3);
    let (front, back) = (part(&tensor, 0, &[1], &[1]), part(&tensor, 2, &[1], &[1]));
    assert_eq!(overwrite([(&front, &[1]), (&back, &[999])], &tensor, InPlace::Never).unwrap(), [0, 1, 2]);
    assert_eq!((values(&tensor), values(&back)), (vec![100, 1, 101], vec![101; 999]));
}

#[test]
fn a_body_that_refuses_leaves_the_outputs_as_they_were() {
    let (tensor, fresh) = (numbered(4), Tensor::new(Dtype::Uint8));
    let address = tensor.view("tensor").unwrap().as_ptr();
    let outputs = [&tensor, &fresh].map(|tensor| Output { name: "out", tensor, sizes: &[30, 30] });
    let outcome = borrow(outputs, [], |_, _| Err(fault!(Range, "no")));
    assert_eq!(outcome.unwrap_err().status(), Status::Range);
    assert_eq!((values(&tensor), tensor.view("tensor").unwrap().as_ptr()), (vec![0, 1, 2, 3], address));
    assert!(tensor.storage().unwrap().size() == 4 && fresh.storage().is_none());
}

#[test]
fn an_output_with_gaps_keeps_its_elements_or_is_refused() {
    let (matrix, input) = (numbered(6), numbered(1));
    let column = part(&matrix, 1, &[3], &[2]);
    for sizes in [&[4][..], &[2], &[3, 2], &[0], &[]] {
        assert_eq!(overwrite([(&column, sizes)], &input, InPlace::Never).unwrap_err().status(), Status::Shape);
        assert_eq!((values(&matrix), column.sizes()), (vec![0, 1, 2, 3, 4, 5], &[3][..]));
    }
    for sizes in [&[3, 1][..], &[1, 1, 3], &[3]] {
        overwrite([(&column, sizes)], &input, InPlace::Never).unwrap();
        assert_eq!((values(&matrix), column.sizes()), (vec![0, 100, 2, 100, 4, 100], sizes));
    }
    drop(matrix);
    overwrite([(&column, &[2, 4])], &input, InPlace::Never).unwrap();
    assert_eq!((values(&column), column.layout().is_contiguous()), (vec![100; 8], true));
}

#[test]
fn an_output_that_overlaps_itself_is_refused_under_other_axes_of_size_one() {
    let repeated = part(&numbered(1), 0, &[3], &[0]);
    assert_eq!(overwrite([(&repeated, &[3, 1])], &numbered(1), InPlace::Never).unwrap_err().status(), Status::Overlap);
}
