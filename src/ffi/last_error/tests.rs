use std::ffi::CStr;
use std::thread;

use super::*;

fn text(message: *const c_char) -> String {
    // SAFETY: the tests pass a message whose owner is alive, and which no thread is writing.
    unsafe { CStr::from_ptr(message) }.to_str().unwrap().into()
}

#[test]
fn a_message_of_any_length_is_kept_whole() {
    let last = LastError::new();
    for length in [0, 255, 256, 3, 257, 100_000, 1] {
        last.set(Status::Range, &"x\0".repeat(length)[..length]);
        assert_eq!((last.status(), text(last.message())), (Status::Range as i32, "x ".repeat(length)[..length].into()));
    }
    last.clear();
    assert_eq!((last.status(), text(last.message())), (Status::Ok as i32, String::new()));
}

#[test]
fn a_lent_message_stays_readable_while_other_threads_outgrow_it() {
    let last = &LastError::new();
    last.set(Status::Null, "first");
    let lent = last.message();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (1..200).for_each(|size| last.set(Status::Shape, &"y".repeat(size * LEAST_BYTES))));
        }
    });
    assert_eq!((text(lent), text(last.message())), ("first".into(), "y".repeat(199 * LEAST_BYTES)));
}
