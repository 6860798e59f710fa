use super::{ALIGNMENT, Scratch};

#[test]
fn scratch_lends_the_bytes_asked_for_and_no_more() {
    let mut large = Scratch::take(1000).unwrap();
    assert_eq!(large.slice::<u8>(), [0; 1000]);
    large.slice_mut::<u16>().fill(0x0101);
    drop(large);

    let mut small = Scratch::take(30).unwrap();
    assert_eq!(small.slice_mut::<u64>(), [0x0101_0101_0101_0101; 3], "the larger memory is used again");
    assert!(small.slice::<u8>().as_ptr().addr().is_multiple_of(ALIGNMENT));
    assert!(Scratch::take(0).unwrap().slice_mut::<f32>().is_empty());
}

#[test]
fn nested_scratch_is_distinct_and_is_reused() {
    let nested = |mark: u8| {
        let mut all = [5000, 10, 5000].map(|bytes| Scratch::take(bytes).unwrap());
        let mut found = all.each_ref().map(|scratch| scratch.slice::<u8>()[0]);
        all.iter_mut().zip(mark..).for_each(|(scratch, mark)| scratch.slice_mut::<u8>().fill(mark));
        assert!(all.iter().zip(mark..).all(|(scratch, mark)| scratch.slice::<u8>().iter().all(|&byte| byte == mark)));
        found.sort_unstable();
        found
    };
    nested(1);
    assert_eq!(nested(4), [1, 2, 3]);
    assert!(Scratch::take(usize::MAX).is_err());
}
