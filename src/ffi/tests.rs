//! The header's constants against the types behind them.

use super::constants::*;
use crate::element::Dtype;
use crate::error::Status;

#[test]
fn constants_are_the_numbers_that_the_library_uses() {
    let header = include_str!("../../include/ndpool.h");
    let defines = |name: String, number: i32| header.contains(&format!("#define NDPOOL_{name} {number}\n"));
    for dtype in Dtype::ALL {
        assert!(defines(dtype.to_string().to_uppercase(), dtype as i32), "{dtype}");
    }
    let statuses = [
        (NDPOOL_OK, Status::Ok),
        (NDPOOL_ERROR_NULL, Status::Null),
        (NDPOOL_ERROR_ARGUMENT, Status::Argument),
        (NDPOOL_ERROR_DTYPE, Status::Dtype),
        (NDPOOL_ERROR_SHAPE, Status::Shape),
        (NDPOOL_ERROR_RANGE, Status::Range),
        (NDPOOL_ERROR_OVERFLOW, Status::Overflow),
        (NDPOOL_ERROR_OVERLAP, Status::Overlap),
        (NDPOOL_ERROR_READ_ONLY, Status::ReadOnly),
        (NDPOOL_ERROR_MEMORY, Status::Memory),
        (NDPOOL_ERROR_DEVICE, Status::Device),
        (NDPOOL_ERROR_INTERNAL, Status::Internal),
        (NDPOOL_ERROR_FIXED_STORAGE, Status::FixedStorage),
        (NDPOOL_ERROR_FILE, Status::File),
    ];
    for (constant, status) in statuses {
        assert_eq!(constant, status as i32, "{status:?}");
        assert_ne!(Status::describe(constant), Status::describe(-1), "{status:?}");
    }
    assert_eq!(NDPOOL_MAX_AXES as usize, crate::layout::MAX_AXES);
    assert_eq!(NDPOOL_TENSOR_REFCOUNTED, crate::tensor::REFCOUNTED);
}
