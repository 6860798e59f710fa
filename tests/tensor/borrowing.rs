//! The operands of a call: resizing, overlap, and leaving all as it was on failure.

use ndpool::element::Dtype;
use ndpool::error::{Result, Status, fault};
use ndpool::layout::Layout;
use ndpool::tensor::{InPlace, Input, Output, Tensor, View, borrow, borrow_in_place, fill};

use crate::{places, with_threads};

fn numbered(count: usize) -> Tensor {
    let tensor = Tensor::zeroed(Dtype::Uint8, &[count]).unwrap();
    // SAFETY: each address is an element of the new tensor.
    (0..count).for_each(|index| unsafe { tensor.element(&[index as i64]).unwrap().write(index as u8) });
    tensor
}

fn part(tensor: &Tensor, offset: usize, sizes: &[usize], strides: &[usize]) -> Tensor {
    tensor.alias(Layout::strided(offset, sizes, strides).unwrap()).unwrap()
}

fn read(view: View) -> Vec<u8> {
    // SAFETY: each place is an element of the view.
    places(0, view.sizes(), view.strides())
        .into_iter()
        .map(|place| unsafe { view.as_ptr().add(place).read() })
        .collect()
}

fn values(tensor: &Tensor) -> Vec<u8> {
    read(tensor.view("tensor").unwrap())
}

/// Fills output `i` with `100 + i`, and returns what the input reads as afterwards.
fn overwrite<const O: usize>(outputs: [(&Tensor, &[usize]); O], input: &Tensor, in_place: InPlace) -> Result<Vec<u8>> {
    let outputs = outputs.map(|(tensor, sizes)| Output { name: "out", tensor, sizes });
    let (execution, mut seen) = (with_threads(1), Vec::new());
    // SAFETY: the tensors are this thread's, and the views are `borrow`'s.
    unsafe {
        let inputs = [Input { name: "x", tensor: input }];
        if in_place == InPlace::IfIdentical {
            borrow_in_place(execution, outputs[0], inputs, |mut output, [input]| {
                fill(execution.isa, output.reborrow(), 100.0);
                seen = read(input.or(output.as_view()));
                Ok(())
            })?;
        } else {
            borrow(execution, outputs, inputs, |outputs, [input]| {
                outputs.into_iter().zip(100..).for_each(|(output, value)| fill(execution.isa, output, value.into()));
                seen = read(input);
                Ok(())
            })?;
        }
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
    assert_eq!(refusal([(&even, &[9]), (&odd, &[3])]), Status::Overlap);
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
    // SAFETY: the tensors are this thread's.
    let outcome = unsafe { borrow(with_threads(1), outputs, [], |_, _| Err(fault!(Range, "no"))) };
    assert_eq!(outcome.unwrap_err().status(), Status::Range);
    assert_eq!((values(&tensor), tensor.view("tensor").unwrap().as_ptr()), (vec![0, 1, 2, 3], address));
    assert!(tensor.storage().unwrap().size() == 4 && fresh.storage().is_none());
}
