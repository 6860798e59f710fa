//! What keeps the safe functions on views within their memory.

use std::panic::catch_unwind;
use std::sync::Mutex;

use crate::element::Dtype;
use crate::layout::PerAxis;
use crate::simd::Isa;
use crate::tensor::{BlockSize, InputView, View, ViewMut, Zip, copy};

#[test]
fn a_view_of_a_slice_stays_within_it() {
    let is_refused =
        |sizes: &[usize], strides: &[usize]| catch_unwind(|| _ = View::from_slice(&[0_u8; 6], sizes, strides)).is_err();
    assert!(!is_refused(&[2, 3], &[3, 1]) && !is_refused(&[2, 2], &[4, 1]) && !is_refused(&[9, 0], &[9, 9]));
    assert!(is_refused(&[7], &[1]) && is_refused(&[2, 3], &[4, 1]) && is_refused(&[2, 3], &[1]));
    // These products wrap to 0.
    assert!(is_refused(&[1 << 32, 1 << 32], &[1 << 32, 1]) && is_refused(&[3], &[1 << 63]));
}

#[test]
#[should_panic = "overlaps itself"]
fn a_view_to_write_has_each_element_once() {
    ViewMut::from_slice(&mut [0_u8; 6], &[2, 3], &[1, 1]);
}

#[test]
#[should_panic = "does not broadcast"]
fn a_copy_needs_more_than_equal_counts() {
    let to = &mut [0_u8; 6];
    copy(Isa::detect(), ViewMut::from_slice(to, &[2, 3], &[3, 1]), View::from_slice(&[0_u8; 6], &[3, 2], &[2, 1]));
}

#[test]
fn only_contiguous_elements_of_the_right_type_are_a_slice() {
    let (whole, mut strides) = (View::from_slice(&[0_u8, 1, 2, 3, 4, 5], &[2, 3], &[3, 1]), PerAxis::new());
    assert_eq!((whole.as_slice::<u8>().map(<[u8]>::len), whole.as_slice::<i8>()), (Some(6), None));
    assert_eq!(whole.part(&[1, 0], &[1, 3]).as_slice::<u8>(), Some(&[3, 4, 5][..]));
    assert_eq!((whole.part(&[0, 1], &[2, 2]).as_slice::<u8>(), whole.part(&[0, 1], &[2, 2]).count()), (None, 4));
    assert_eq!(whole.reshaped(&[3, 2], &mut strides).unwrap().as_slice::<u8>(), whole.as_slice());
    assert!(catch_unwind(|| _ = whole.part(&[1, 1], &[1, 3])).is_err());
}

#[test]
fn threads_get_whole_rows_if_asked() {
    const ROW: usize = 7;
    let (source, mut target): (Vec<i32>, _) = ((0..90 * ROW as i32).collect(), vec![-1; 90 * ROW]);
    let inputs = [InputView::Apart(View::from_slice(&source, &[90, ROW], &[1, 90]))];
    let shapes = Mutex::new(Vec::new());
    let body = |zip: &mut Zip| {
        zip.for_each_range(3, 5, |_, cursor| {
            loop {
                shapes.lock().unwrap().push(cursor.block().sizes().to_vec());
                let (to, input) = cursor.write();
                let InputView::Apart(from) = input(1) else { panic!("the input is not the output") };
                copy(Isa::detect(), to, from);
                drop(input);
                if cursor.advance().is_none() {
                    break;
                }
            }
        });
        Ok(())
    };
    let size = BlockSize { row_rank: 1, most: 5, long_run: usize::MAX };
    Zip::with(ViewMut::from_slice(&mut target, &[90, ROW], &[ROW, 1]), &inputs, size, body).unwrap();
    assert_eq!(shapes.into_inner().unwrap(), [[1, ROW]; 90]);
    assert!(target.iter().enumerate().all(|(place, &value)| value as usize == place / ROW + place % ROW * 90));
}

#[test]
fn long_runs_are_joined_only_where_that_copies_nothing() {
    // The elements of a block, and whether the input has slices, and scalars.
    let cut = |length: usize, strides: [usize; 2]| {
        let (source, mut target, sizes, mut found) = (vec![0_i32; 9000], vec![0_i32; 9 * length], [9, length], None);
        let inputs = [InputView::Apart(View::from_slice(&source, &sizes, &strides))];
        let size = BlockSize { row_rank: 0, most: 768, long_run: 256 };
        Zip::with(ViewMut::from_slice(&mut target, &sizes, &[length, 1]), &inputs, size, |zip| {
            assert!(!zip.has_scalars(1, Dtype::Float32) && !zip.has_scalars(0, Dtype::Int32));
            found = Some((zip.blocks().capacity(), zip.has_slices(1, Dtype::Int32), zip.has_scalars(1, Dtype::Int32)));
            Ok(())
        })
        .unwrap();
        found.unwrap()
    };
    assert_eq!([cut(256, [1000, 1]), cut(256, [1, 0])], [(256, true, false), (256, false, true)]);
    assert_eq!([cut(256, [256, 1]), cut(256, [0, 1])], [(768, true, false), (768, false, false)]);
    assert_eq!([cut(128, [1000, 1]), cut(128, [1, 0])], [(640, false, false); 2]);
}
