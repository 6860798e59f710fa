//! The numbers of statuses and dtypes. They are literals for the header's sake, and a test holds them to the enums.

/// NDPOOL_OK, or a positive code for the kind of fault.
pub type ndpool_status = i32;

/// The type of the elements, from NDPOOL_FLOAT32 to NDPOOL_UINT16.
pub type ndpool_dtype = i32;

/// The call succeeded.
pub const NDPOOL_OK: ndpool_status = 0;
/// A required pointer is NULL.
pub const NDPOOL_ERROR_NULL: ndpool_status = 1;
/// An argument has a value that is never valid.
pub const NDPOOL_ERROR_ARGUMENT: ndpool_status = 2;
/// A dtype does not exist, differs from another operand's, or is not supported by the function.
pub const NDPOOL_ERROR_DTYPE: ndpool_status = 3;
/// Sizes or strides do not fit each other or the function.
pub const NDPOOL_ERROR_SHAPE: ndpool_status = 4;
/// An axis, an index or a value is out of range, or a view reaches past a storage that has shrunk.
pub const NDPOOL_ERROR_RANGE: ndpool_status = 5;
/// A count of elements or bytes does not fit int64_t.
pub const NDPOOL_ERROR_OVERFLOW: ndpool_status = 6;
/// An output overlaps itself or another output.
pub const NDPOOL_ERROR_OVERLAP: ndpool_status = 7;
/// An output views read-only memory.
pub const NDPOOL_ERROR_READ_ONLY: ndpool_status = 8;
/// An allocation failed.
pub const NDPOOL_ERROR_MEMORY: ndpool_status = 9;
/// A device does not exist, cannot do the work, or failed.
pub const NDPOOL_ERROR_DEVICE: ndpool_status = 10;
/// A fault in ndpool itself. Outputs may be partly written.
pub const NDPOOL_ERROR_INTERNAL: ndpool_status = 11;
/// Borrowed or exported memory would have to grow.
pub const NDPOOL_ERROR_FIXED_STORAGE: ndpool_status = 12;
/// The system could not open, read or write a file.
pub const NDPOOL_ERROR_FILE: ndpool_status = 13;

/// `float`.
pub const NDPOOL_FLOAT32: ndpool_dtype = 0;
/// `double`.
pub const NDPOOL_FLOAT64: ndpool_dtype = 1;
/// Two `float`s, the real part first.
pub const NDPOOL_COMPLEX32: ndpool_dtype = 2;
/// Two `double`s, the real part first.
pub const NDPOOL_COMPLEX64: ndpool_dtype = 3;
/// `int64_t`.
pub const NDPOOL_INT64: ndpool_dtype = 4;
/// `int32_t`.
pub const NDPOOL_INT32: ndpool_dtype = 5;
/// `int16_t`.
pub const NDPOOL_INT16: ndpool_dtype = 6;
/// `int8_t`.
pub const NDPOOL_INT8: ndpool_dtype = 7;
/// `uint8_t`.
pub const NDPOOL_UINT8: ndpool_dtype = 8;
/// IEEE 754 binary16.
pub const NDPOOL_FLOAT16: ndpool_dtype = 9;
/// The upper 16 bits of a `float`.
pub const NDPOOL_BFLOAT16: ndpool_dtype = 10;
/// `uint16_t`.
pub const NDPOOL_UINT16: ndpool_dtype = 11;

/// The most axes that a tensor may have.
pub const NDPOOL_MAX_AXES: i32 = 16;

/// The flag, set on every new tensor, without which tensor_retain and tensor_free do nothing.
pub const NDPOOL_TENSOR_REFCOUNTED: u8 = 1;
