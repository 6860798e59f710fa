// ndpool: tensors, pooling, filters, reductions and elementwise math. Link with -lndpool. MIT licence.
//
// - Sizes, strides and offsets count elements, and axes count from 0.
// - `state` may be NULL: that means the process's defaults, and an error kept for each thread.
// - On failure a status is positive, a handle is NULL, a count or predicate is -1 and a value is NaN. No argument has
//   changed, and ndpool_last_error says why.
// - A handle from a function with `new` in its name is the caller's to free. No function consumes a handle or keeps a
//   pointer unless it says so.
// - Outputs come before inputs, are resized unless they have the result's sizes, and may overlap the inputs. One whose
//   sizes differ only in axes of size 1 keeps its elements. Any other resize of a view with gaps is refused while its
//   storage is borrowed or shared.
// - Many threads may read, retain and free one handle at once. A call that changes a handle needs it alone.

#ifndef NDPOOL_H
#define NDPOOL_H

// Generated from src/ffi by `make header`. Do not edit.

#include <stddef.h>
#include <stdint.h>

// A counted run of elements of one dtype.
typedef struct ndpool_storage ndpool_storage;

// A counted view of a storage: an offset, and a size and a stride for each axis.
typedef struct ndpool_tensor ndpool_tensor;

// Defined by dlpack.h, version 1.0 or later, which may be included before or after this file.
struct DLManagedTensorVersioned;

// The most axes that a tensor may have.
#define NDPOOL_MAX_AXES 16

// The flag, set on every new tensor, without which tensor_retain and tensor_free do nothing.
#define NDPOOL_TENSOR_REFCOUNTED 1

// The flat functions' padding that gives `ceil(input / stride)` outputs, with the odd pad behind.
#define NDPOOL_SAME 0

// The flat functions' padding that pads nothing in front.
#define NDPOOL_VALID 1

// A window's flag: round the count of outputs up, but drop a last window that starts past the input.
#define NDPOOL_CEIL_MODE 1

// A window's flag: an average counts taps on the pads, though never the overhang of ceil mode.
#define NDPOOL_COUNT_PADDING 2

// A window's flag: int64 indices count within the whole input, not within one channel's plane.
#define NDPOOL_INDEX_WHOLE_TENSOR 4

// A window's flag: int64 indices count with the pooled axes reversed.
#define NDPOOL_INDEX_COLUMN_MAJOR 8

// A flag for reductions, filters and forward pooling: NaN is a missing value, and is not counted. Infinities are values.
#define NDPOOL_SKIP_NAN 16

// A flag for variances and deviations: divide by the count less 1. With a count of 1 that gives NaN.
#define NDPOOL_UNBIASED 32

// A flag for reductions: the reduced axes stay, with size 1.
#define NDPOOL_KEEP_AXES 64

// A flag for averages: an integer one rounds halves away from zero, and not to even.
#define NDPOOL_ROUND_HALF_AWAY 128

// A filter's flag: each window ends at its own element, and is not centred on it.
#define NDPOOL_TRAILING 256

// A window's layout: the axes are (batch,) pooled axes, channels.
#define NDPOOL_CHANNELS_LAST 0

// A window's layout: the axes are (batch,) channels, pooled axes.
#define NDPOOL_CHANNELS_FIRST 1

// A window's mode: the pads are `pad_begin` and `pad_end`.
#define NDPOOL_EXPLICIT 0

// A window's mode: `ceil(size / stride)` outputs, with the odd pad behind.
#define NDPOOL_SAME_UPPER 1

// A window's mode: `ceil(size / stride)` outputs, with the odd pad in front.
#define NDPOOL_SAME_LOWER 2

// A window's mode: `output` windows share each axis evenly.
#define NDPOOL_ADAPTIVE 3

// A border: nothing lies beyond an axis, so a window there holds fewer values.
#define NDPOOL_BORDER_SHRINK 0

// A border: the fill lies beyond an axis.
#define NDPOOL_BORDER_CONSTANT 1

// A border: `a a a` lies left of `a b c d`.
#define NDPOOL_BORDER_NEAREST 2

// A border: `c b a` lies left of `a b c d`.
#define NDPOOL_BORDER_REFLECT 3

// A border: `d c b` lies left of `a b c d`.
#define NDPOOL_BORDER_MIRROR 4

// A border: `b c d` lies left of `a b c d`.
#define NDPOOL_BORDER_WRAP 5

// A counted computation that runs when it is asked for. It never changes, and many threads may use it at once.
//
// Each function that returns one gives a new reference for ndpool_expr_free, and consumes none. It checks sizes and
// dtypes at once. Given a NULL expression it returns NULL, and keeps the error that the state has, if it has one.
typedef struct ndpool_expr ndpool_expr;

// A thread count, a device and the last error. It serves one thread at a time, and no handle depends on it.
typedef struct ndpool_state ndpool_state;

// NDPOOL_OK, or a positive code for the kind of fault.
typedef int32_t ndpool_status;

// The type of the elements, from NDPOOL_FLOAT32 to NDPOOL_UINT16.
typedef int32_t ndpool_dtype;

// Gives borrowed memory back. It may be NULL. It runs once, on the thread that drops the last reference to the
// storage, and never under a lock. It does not run if the call that it was given to fails.
typedef void (*ndpool_deleter)(void *context);

// A pooling window. A field that is 0 has its default, and one that the mode or the function has no use for is ignored.
typedef struct ndpool_window {
    // 1 to 3 pooled axes. The input has `rank + 2` axes, or `rank + 1` without a batch.
    int32_t rank;
    // NDPOOL_CHANNELS_LAST or NDPOOL_CHANNELS_FIRST: the order of the axes, whatever their strides.
    int32_t layout;
    // NDPOOL_EXPLICIT, NDPOOL_SAME_UPPER, NDPOOL_SAME_LOWER or NDPOOL_ADAPTIVE.
    int32_t mode;
    // Any of NDPOOL_CEIL_MODE, NDPOOL_COUNT_PADDING, NDPOOL_INDEX_WHOLE_TENSOR, NDPOOL_INDEX_COLUMN_MAJOR,
    // NDPOOL_SKIP_NAN and NDPOOL_ROUND_HALF_AWAY.
    uint32_t flags;
    int64_t kernel[3];
    // 0 is the kernel.
    int64_t stride[3];
    // 0 is 1.
    int64_t dilation[3];
    int64_t pad_begin[3];
    int64_t pad_end[3];
    // The sizes of an adaptive output. All 1 is global pooling.
    int64_t output[3];
    // What an average divides by. 0 is the count, and 1 gives sum pooling.
    int64_t divisor;
    // Must be 0.
    int64_t reserved[4];
} ndpool_window;

// A filter's window. A field that is 0 has its default.
//
// The window of element `i` starts at `i - size / 2`, or with NDPOOL_TRAILING at `i - size + 1`. It may be longer than
// its axis, while the input with its borders has at most 2^21 elements, or 64 times its own. That limit never stops a
// shrinking border, nor a maximum or a minimum without a `min_count`.
typedef struct ndpool_filter {
    // Along each axis of the input. 0 is 1, and up to three may be larger.
    int64_t size[NDPOOL_MAX_AXES];
    // One of the NDPOOL_BORDER_ constants.
    int32_t border;
    // NDPOOL_TRAILING and NDPOOL_SKIP_NAN. A variance or a deviation also takes NDPOOL_UNBIASED, and a mean or a median
    // NDPOOL_ROUND_HALF_AWAY.
    uint32_t flags;
    // For NDPOOL_BORDER_CONSTANT. It is converted as tensor_fill converts.
    double fill;
    // A window with fewer values gives NaN. 0 is 1, and only floating types take more.
    int64_t min_count;
    // Must be 0.
    int64_t reserved[4];
} ndpool_filter;

// The call succeeded.
#define NDPOOL_OK 0

// A required pointer is NULL.
#define NDPOOL_ERROR_NULL 1

// An argument has a value that is never valid.
#define NDPOOL_ERROR_ARGUMENT 2

// A dtype does not exist, differs from another operand's, or is not supported by the function.
#define NDPOOL_ERROR_DTYPE 3

// Sizes or strides do not fit each other or the function.
#define NDPOOL_ERROR_SHAPE 4

// An axis, an index or a value is out of range, or a view reaches past a storage that has shrunk.
#define NDPOOL_ERROR_RANGE 5

// A count of elements or bytes does not fit int64_t.
#define NDPOOL_ERROR_OVERFLOW 6

// An output overlaps itself or another output.
#define NDPOOL_ERROR_OVERLAP 7

// An output views read-only memory.
#define NDPOOL_ERROR_READ_ONLY 8

// An allocation failed.
#define NDPOOL_ERROR_MEMORY 9

// A device does not exist, cannot do the work, or failed.
#define NDPOOL_ERROR_DEVICE 10

// A fault in ndpool itself. Outputs may be partly written.
#define NDPOOL_ERROR_INTERNAL 11

// Borrowed or exported memory would have to grow.
#define NDPOOL_ERROR_FIXED_STORAGE 12

// The system could not open, read or write a file.
#define NDPOOL_ERROR_FILE 13

// `float`.
#define NDPOOL_FLOAT32 0

// `double`.
#define NDPOOL_FLOAT64 1

// Two `float`s, the real part first.
#define NDPOOL_COMPLEX32 2

// Two `double`s, the real part first.
#define NDPOOL_COMPLEX64 3

// `int64_t`.
#define NDPOOL_INT64 4

// `int32_t`.
#define NDPOOL_INT32 5

// `int16_t`.
#define NDPOOL_INT16 6

// `int8_t`.
#define NDPOOL_INT8 7

// `uint8_t`.
#define NDPOOL_UINT8 8

// IEEE 754 binary16.
#define NDPOOL_FLOAT16 9

// The upper 16 bits of a `float`.
#define NDPOOL_BFLOAT16 10

// `uint16_t`.
#define NDPOOL_UINT16 11

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// A new state, which follows the process's defaults until it is given settings of its own.
struct ndpool_state *ndpool_state_new(void);

// Frees a state. Handles that were made with it live on. NULL does nothing.
void ndpool_state_free(struct ndpool_state *state);

// Sets the most threads that a call may use, the caller's included. A NULL `state` sets the process's default.
//
// 0 is automatic: the process's default, else NDPOOL_NUM_THREADS, else the CPUs that the process may use. A count
// may exceed the CPUs, and one over 256 is taken as 256.
ndpool_status ndpool_state_set_threads(struct ndpool_state *state, int threads);

// The most threads that a call may use, with "automatic" worked out. A NULL `state` gives the process's default.
int ndpool_state_threads(struct ndpool_state *state);

// The status of the last call that failed. Like errno, it is kept through calls that succeed.
ndpool_status ndpool_last_status(struct ndpool_state *state);

// The message of the last call that failed, or "". It is lent until the next failure or ndpool_clear_error.
const char *ndpool_last_error(struct ndpool_state *state);

// Forgets the last error.
void ndpool_clear_error(struct ndpool_state *state);

// A few static words on a status. Never NULL, even for a number that is no status.
const char *ndpool_status_string(ndpool_status status);

// The static name of a dtype, such as "float32". Never NULL, even for a number that is no dtype.
const char *ndpool_dtype_name(ndpool_dtype dtype);

// The library's version, as a static "major.minor.patch".
const char *ndpool_version(void);

// The instruction set in use, as a static "portable", "avx2", "avx512" or "neon". NDPOOL_ISA caps the choice.
const char *ndpool_isa(void);

// A new storage with no elements.
ndpool_storage *storage_new(struct ndpool_state *state, ndpool_dtype dtype);

// A new storage of `size` zeros, aligned to 64 bytes.
ndpool_storage *storage_new_with_size(struct ndpool_state *state, ndpool_dtype dtype, int64_t size);

// A new storage that borrows `size` elements at `data`, until it calls `deleter(context)`. It can never grow.
ndpool_storage *storage_new_with_data(struct ndpool_state *state, ndpool_dtype dtype, void *data, int64_t size, ndpool_deleter deleter, void *context);

// Adds a reference, which the caller must free.
ndpool_status storage_retain(struct ndpool_state *state, ndpool_storage *storage);

// Drops a reference. The memory lives while any tensor views it. NULL does nothing, and `state` is never read.
ndpool_status storage_free(struct ndpool_state *state, ndpool_storage *storage);

// storage_free in the shape of a finalizer.
void storage_release(ndpool_storage *storage);

// The number of elements.
int64_t storage_size(struct ndpool_state *state, const ndpool_storage *storage);

// The number of bytes in all the elements.
int64_t storage_nbytes(struct ndpool_state *state, const ndpool_storage *storage);

// The type of the elements, or -1.
ndpool_dtype storage_dtype(struct ndpool_state *state, const ndpool_storage *storage);

// The first element's address, lent until the storage changes size or is gone.
void *storage_data(struct ndpool_state *state, const ndpool_storage *storage);

// Changes the number of elements for every view. Values are kept, and new ones are zeros. The memory may move.
//
// Borrowed or exported memory never moves, and cannot grow.
ndpool_status storage_resize(struct ndpool_state *state, ndpool_storage *storage, int64_t size);

// Sets every element to `value`, converted as tensor_copy would.
ndpool_status storage_fill(struct ndpool_state *state, ndpool_storage *storage, double value);

// One element. Complex elements, and integers that a double cannot carry exactly, are refused.
double storage_get(struct ndpool_state *state, const ndpool_storage *storage, int64_t index);

// Sets one element. Complex elements, and a value that an integer element cannot hold exactly, are refused.
ndpool_status storage_set(struct ndpool_state *state, ndpool_storage *storage, int64_t index, double value);

// A new tensor with no axes, no elements and no storage: what an output starts as.
ndpool_tensor *tensor_new(struct ndpool_state *state, ndpool_dtype dtype);

// A new tensor of zeros, aligned to 64 bytes. `sizes` and `strides` have `ndim` entries.
//
// Here and wherever sizes are set, a negative size ends the list, and a stride that is negative, or missing because
// `strides` is NULL, is computed: that axis steps over the whole of the next one.
ndpool_tensor *tensor_new_with_size_nd(struct ndpool_state *state, ndpool_dtype dtype, int ndim, const int64_t *sizes, const int64_t *strides);

// tensor_new_with_size_nd with its lists in int64 storages. With both NULL there are no axes.
ndpool_tensor *tensor_new_with_size(struct ndpool_state *state, ndpool_dtype dtype, const ndpool_storage *sizes, const ndpool_storage *strides);

// A new contiguous tensor of zeros with one axis.
ndpool_tensor *tensor_new_with_size1d(struct ndpool_state *state, ndpool_dtype dtype, int64_t size0);

// A new contiguous tensor of zeros with two axes.
ndpool_tensor *tensor_new_with_size2d(struct ndpool_state *state, ndpool_dtype dtype, int64_t size0, int64_t size1);

// A new contiguous tensor of zeros with three axes.
ndpool_tensor *tensor_new_with_size3d(struct ndpool_state *state, ndpool_dtype dtype, int64_t size0, int64_t size1, int64_t size2);

// A new contiguous tensor of zeros with four axes.
ndpool_tensor *tensor_new_with_size4d(struct ndpool_state *state, ndpool_dtype dtype, int64_t size0, int64_t size1, int64_t size2, int64_t size3);

// A new view of `storage` from `offset` on, with the lists of tensor_new_with_size.
//
// The tensor holds a reference of its own to the storage, and grows it if it is too small.
ndpool_tensor *tensor_new_with_storage(struct ndpool_state *state, ndpool_storage *storage, int64_t offset, const ndpool_storage *sizes, const ndpool_storage *strides);

// tensor_new_with_storage with one axis.
ndpool_tensor *tensor_new_with_storage1d(struct ndpool_state *state, ndpool_storage *storage, int64_t offset, int64_t size0, int64_t stride0);

// tensor_new_with_storage with two axes.
ndpool_tensor *tensor_new_with_storage2d(struct ndpool_state *state, ndpool_storage *storage, int64_t offset, int64_t size0, int64_t stride0, int64_t size1, int64_t stride1);

// tensor_new_with_storage with three axes.
ndpool_tensor *tensor_new_with_storage3d(struct ndpool_state *state, ndpool_storage *storage, int64_t offset, int64_t size0, int64_t stride0, int64_t size1, int64_t stride1, int64_t size2, int64_t stride2);

// tensor_new_with_storage with four axes.
ndpool_tensor *tensor_new_with_storage4d(struct ndpool_state *state, ndpool_storage *storage, int64_t offset, int64_t size0, int64_t stride0, int64_t size1, int64_t stride1, int64_t size2, int64_t stride2, int64_t size3, int64_t stride3);

// A new tensor that borrows `data` until it calls `deleter(context)`. Its storage can never grow.
//
// `data` needs only its element's alignment. NULL `strides` mean contiguous, and a negative stride is refused
// unless its axis has at most one element.
ndpool_tensor *tensor_new_with_data(struct ndpool_state *state, ndpool_dtype dtype, void *data, int ndim, const int64_t *sizes, const int64_t *strides, ndpool_deleter deleter, void *context);

// As tensor_new_with_data, but read-only: neither the tensor nor any view of it can be an output.
ndpool_tensor *tensor_new_with_const_data(struct ndpool_state *state, ndpool_dtype dtype, const void *data, int ndim, const int64_t *sizes, const int64_t *strides, ndpool_deleter deleter, void *context);

// A new contiguous copy of `src`, on a storage of its own.
ndpool_tensor *tensor_new_clone(struct ndpool_state *state, const ndpool_tensor *src);

// `src` itself, retained, if it is contiguous; else tensor_new_clone. The caller frees the result either way.
ndpool_tensor *tensor_new_contiguous(struct ndpool_state *state, const ndpool_tensor *src);

// Adds a reference, which the caller must free.
ndpool_status tensor_retain(struct ndpool_state *state, ndpool_tensor *tensor);

// Drops a reference. NULL does nothing, and `state` is never read.
ndpool_status tensor_free(struct ndpool_state *state, ndpool_tensor *tensor);

// tensor_free in the shape of a finalizer.
void tensor_release(ndpool_tensor *tensor);

// Copies `src` into `dst` as tensor_copy does, unless they are one handle, and then frees `src`.
//
// It undoes tensor_new_contiguous. On failure `src` is not freed.
ndpool_status tensor_free_copy_to(struct ndpool_state *state, ndpool_tensor *src, ndpool_tensor *dst);

// Sets the bits of `flag`. Only NDPOOL_TENSOR_REFCOUNTED has a meaning.
ndpool_status tensor_set_flag(struct ndpool_state *state, ndpool_tensor *tensor, char flag);

// Clears the bits of `flag`. Without NDPOOL_TENSOR_REFCOUNTED, retaining and freeing the handle do nothing.
ndpool_status tensor_clear_flag(struct ndpool_state *state, ndpool_tensor *tensor, char flag);

// The type of the elements, which is fixed for the handle's life, or -1.
ndpool_dtype tensor_dtype(struct ndpool_state *state, const ndpool_tensor *tensor);

// The number of axes.
int tensor_n_dimension(struct ndpool_state *state, const ndpool_tensor *tensor);

// The number of elements: 0 for a tensor with no axes.
int64_t tensor_n_element(struct ndpool_state *state, const ndpool_tensor *tensor);

// The size of one axis.
int64_t tensor_size(struct ndpool_state *state, const ndpool_tensor *tensor, int axis);

// The stride of one axis, in elements. It is never negative.
int64_t tensor_stride(struct ndpool_state *state, const ndpool_tensor *tensor, int axis);

// A new int64 storage that holds the sizes.
ndpool_storage *tensor_new_size_of(struct ndpool_state *state, const ndpool_tensor *tensor);

// A new int64 storage that holds the strides.
ndpool_storage *tensor_new_stride_of(struct ndpool_state *state, const ndpool_tensor *tensor);

// Writes the sizes as "[2 x 3]", and returns the length of the whole text, as snprintf does.
//
// At most `capacity` bytes are written, the last of them a NUL. With a `capacity` of 0, `buffer` may be NULL.
int tensor_size_desc(struct ndpool_state *state, const ndpool_tensor *tensor, char *buffer, size_t capacity);

// Writes the values in nested, aligned rows, then a line such as "float32 [2 x 3]", as tensor_size_desc writes.
//
// Each value has the fewest digits that identify it. Past 1,000 elements, an axis shows three from each end.
int64_t tensor_format(struct ndpool_state *state, const ndpool_tensor *tensor, char *buffer, size_t capacity);

// The storage, lent while the tensor views it: retain it to keep it. NULL, with no error, if there is none yet.
ndpool_storage *tensor_storage(struct ndpool_state *state, const ndpool_tensor *tensor);

// The place of the first element in the storage.
int64_t tensor_storage_offset(struct ndpool_state *state, const ndpool_tensor *tensor);

// The first element's address, lent until the storage changes size or is gone.
//
// NULL, with no error, if there is no storage yet. A view whose storage has shrunk from under it is refused.
void *tensor_data(struct ndpool_state *state, const ndpool_tensor *tensor);

// 1 if the elements lie in row-major order with no gaps, else 0. The stride of an axis of size 1 does not count.
int tensor_is_contiguous(struct ndpool_state *state, const ndpool_tensor *tensor);

// 1 if both have the same sizes, else 0.
int tensor_is_same_size_as(struct ndpool_state *state, const ndpool_tensor *tensor, const ndpool_tensor *other);

// 1 if both have a storage, and the same storage, offset, sizes and strides, else 0.
int tensor_is_set_to(struct ndpool_state *state, const ndpool_tensor *tensor, const ndpool_tensor *other);

// 1 if the sizes are those in the int64 storage `sizes`, else 0.
int tensor_is_size(struct ndpool_state *state, const ndpool_tensor *tensor, const ndpool_storage *sizes);

// Gives `tensor` new sizes and strides, at its present offset, with the lists of tensor_new_with_size_nd.
//
// A request that the tensor already meets keeps its strides. A storage that is too small grows, for every view of it,
// and keeps its values. It never shrinks.
ndpool_status tensor_resize_nd(struct ndpool_state *state, ndpool_tensor *tensor, int ndim, const int64_t *sizes, const int64_t *strides);

// tensor_resize_nd with its lists in int64 storages. `strides` may be NULL.
ndpool_status tensor_resize(struct ndpool_state *state, ndpool_tensor *tensor, const ndpool_storage *sizes, const ndpool_storage *strides);

// tensor_resize_nd to the sizes of `src`, which may have any dtype.
ndpool_status tensor_resize_as(struct ndpool_state *state, ndpool_tensor *tensor, const ndpool_tensor *src);

// tensor_resize_nd to one axis.
ndpool_status tensor_resize1d(struct ndpool_state *state, ndpool_tensor *tensor, int64_t size0);

// tensor_resize_nd to two axes.
ndpool_status tensor_resize2d(struct ndpool_state *state, ndpool_tensor *tensor, int64_t size0, int64_t size1);

// tensor_resize_nd to three axes.
ndpool_status tensor_resize3d(struct ndpool_state *state, ndpool_tensor *tensor, int64_t size0, int64_t size1, int64_t size2);

// tensor_resize_nd to four axes.
ndpool_status tensor_resize4d(struct ndpool_state *state, ndpool_tensor *tensor, int64_t size0, int64_t size1, int64_t size2, int64_t size3);

// tensor_resize_nd to five axes.
ndpool_status tensor_resize5d(struct ndpool_state *state, ndpool_tensor *tensor, int64_t size0, int64_t size1, int64_t size2, int64_t size3, int64_t size4);

// Makes `tensor` view `storage`, which has its dtype, from `offset` on, and then does tensor_resize_nd.
//
// The tensor holds a reference of its own to the storage. A NULL `storage` means a new one.
ndpool_status tensor_set_storage_nd(struct ndpool_state *state, ndpool_tensor *tensor, ndpool_storage *storage, int64_t offset, int ndim, const int64_t *sizes, const int64_t *strides);

// tensor_set_storage_nd with its lists in int64 storages. With both NULL there are no axes.
ndpool_status tensor_set_storage(struct ndpool_state *state, ndpool_tensor *tensor, ndpool_storage *storage, int64_t offset, const ndpool_storage *sizes, const ndpool_storage *strides);

// tensor_set_storage_nd with one axis.
ndpool_status tensor_set_storage1d(struct ndpool_state *state, ndpool_tensor *tensor, ndpool_storage *storage, int64_t offset, int64_t size0, int64_t stride0);

// tensor_set_storage_nd with two axes.
ndpool_status tensor_set_storage2d(struct ndpool_state *state, ndpool_tensor *tensor, ndpool_storage *storage, int64_t offset, int64_t size0, int64_t stride0, int64_t size1, int64_t stride1);

// tensor_set_storage_nd with three axes.
ndpool_status tensor_set_storage3d(struct ndpool_state *state, ndpool_tensor *tensor, ndpool_storage *storage, int64_t offset, int64_t size0, int64_t stride0, int64_t size1, int64_t stride1, int64_t size2, int64_t stride2);

// tensor_set_storage_nd with four axes.
ndpool_status tensor_set_storage4d(struct ndpool_state *state, ndpool_tensor *tensor, ndpool_storage *storage, int64_t offset, int64_t size0, int64_t stride0, int64_t size1, int64_t stride1, int64_t size2, int64_t stride2, int64_t size3, int64_t stride3);

// Makes `tensor` the same view as `src`, which has its dtype.
//
// Here and in each function that makes `tensor` a view of `src`, nothing is copied, the storage is shared, and a NULL
// `src` means `tensor` itself.
ndpool_status tensor_set(struct ndpool_state *state, ndpool_tensor *tensor, const ndpool_tensor *src);

// tensor_set into a new handle.
ndpool_tensor *tensor_new_with_tensor(struct ndpool_state *state, const ndpool_tensor *src);

// Makes `tensor` a view of `size` slices of `src` along `axis`, from `first` on.
ndpool_status tensor_narrow(struct ndpool_state *state, ndpool_tensor *tensor, const ndpool_tensor *src, int axis, int64_t first, int64_t size);

// tensor_narrow into a new handle.
ndpool_tensor *tensor_new_narrow(struct ndpool_state *state, const ndpool_tensor *src, int axis, int64_t first, int64_t size);

// Makes `tensor` a view of one slice of `src`, without `axis`. Selecting from a vector is an error.
ndpool_status tensor_select(struct ndpool_state *state, ndpool_tensor *tensor, const ndpool_tensor *src, int axis, int64_t index);

// tensor_select into a new handle.
ndpool_tensor *tensor_new_select(struct ndpool_state *state, const ndpool_tensor *src, int axis, int64_t index);

// Makes `tensor` a view of `src` with two axes exchanged.
ndpool_status tensor_transpose(struct ndpool_state *state, ndpool_tensor *tensor, const ndpool_tensor *src, int axis1, int axis2);

// tensor_transpose into a new handle.
ndpool_tensor *tensor_new_transpose(struct ndpool_state *state, const ndpool_tensor *src, int axis1, int axis2);

// A new view whose axis `i` is axis `axes[i]` of `src`. `axes` names each of the `ndim` axes once.
ndpool_tensor *tensor_new_permute(struct ndpool_state *state, const ndpool_tensor *src, int ndim, const int *axes);

// Makes `tensor` a view of windows of `size` along `axis` of `src`, `step` apart. A new last axis runs through each.
ndpool_status tensor_unfold(struct ndpool_state *state, ndpool_tensor *tensor, const ndpool_tensor *src, int axis, int64_t size, int64_t step);

// tensor_unfold into a new handle.
ndpool_tensor *tensor_new_unfold(struct ndpool_state *state, const ndpool_tensor *src, int axis, int64_t size, int64_t step);

// Makes `tensor` a view of `src` without its axes of size 1. A single element keeps one axis.
ndpool_status tensor_squeeze(struct ndpool_state *state, ndpool_tensor *tensor, const ndpool_tensor *src);

// Makes `tensor` a view of `src` without `axis`, if that has size 1 and is not the only one; else the same view.
ndpool_status tensor_squeeze1d(struct ndpool_state *state, ndpool_tensor *tensor, const ndpool_tensor *src, int axis);

// Makes `tensor` a view of `src` with a new axis of size 1, which has the number `axis`.
ndpool_status tensor_unsqueeze1d(struct ndpool_state *state, ndpool_tensor *tensor, const ndpool_tensor *src, int axis);

// A new view of the same elements in the same order, under the sizes in the int64 storage `sizes`.
//
// One size may be -1, and is worked out. Strides that would need a copy are refused.
ndpool_tensor *tensor_new_view(struct ndpool_state *state, const ndpool_tensor *src, const ndpool_storage *sizes);

// Makes `tensor` a view of `src` with the sizes in the int64 storage `sizes`, by repeating with a stride of 0.
//
// Axes of size 1 stretch, and new axes come in front. A size of -1 keeps an axis as it is.
ndpool_status tensor_expand(struct ndpool_state *state, ndpool_tensor *tensor, const ndpool_tensor *src, const ndpool_storage *sizes);

// tensor_expand into a new handle.
ndpool_tensor *tensor_new_expand(struct ndpool_state *state, const ndpool_tensor *src, const ndpool_storage *sizes);

// Makes each of `count` `tensors` a view of its entry in `srcs`, expanded to the sizes that they all broadcast to.
ndpool_status tensor_expand_nd(struct ndpool_state *state, ndpool_tensor *const *tensors, ndpool_tensor *const *srcs, int count);

// One element of a tensor with one axis.
//
// Complex elements, and integers that a double cannot carry exactly, are refused.
double tensor_get1d(struct ndpool_state *state, const ndpool_tensor *tensor, int64_t index0);

// One element of a tensor with two axes. See tensor_get1d.
double tensor_get2d(struct ndpool_state *state, const ndpool_tensor *tensor, int64_t index0, int64_t index1);

// One element of a tensor with three axes. See tensor_get1d.
double tensor_get3d(struct ndpool_state *state, const ndpool_tensor *tensor, int64_t index0, int64_t index1, int64_t index2);

// One element of a tensor with four axes. See tensor_get1d.
double tensor_get4d(struct ndpool_state *state, const ndpool_tensor *tensor, int64_t index0, int64_t index1, int64_t index2, int64_t index3);

// Sets one element of a tensor with one axis.
//
// Complex elements, and a value that an integer element cannot hold exactly, are refused.
ndpool_status tensor_set1d(struct ndpool_state *state, ndpool_tensor *tensor, int64_t index0, double value);

// Sets one element of a tensor with two axes. See tensor_set1d.
ndpool_status tensor_set2d(struct ndpool_state *state, ndpool_tensor *tensor, int64_t index0, int64_t index1, double value);

// Sets one element of a tensor with three axes. See tensor_set1d.
ndpool_status tensor_set3d(struct ndpool_state *state, ndpool_tensor *tensor, int64_t index0, int64_t index1, int64_t index2, double value);

// Sets one element of a tensor with four axes. See tensor_set1d.
ndpool_status tensor_set4d(struct ndpool_state *state, ndpool_tensor *tensor, int64_t index0, int64_t index1, int64_t index2, int64_t index3, double value);

// Copies the element at `index`, which has an entry for each axis, to `value`, in the tensor's own dtype.
ndpool_status tensor_get_element(struct ndpool_state *state, const ndpool_tensor *tensor, const int64_t *index, void *value);

// Copies `value`, in the tensor's own dtype, to the element at `index`, which has an entry for each axis.
ndpool_status tensor_set_element(struct ndpool_state *state, ndpool_tensor *tensor, const int64_t *index, const void *value);

// Sets every element to `value`, converted as tensor_copy would.
ndpool_status tensor_fill(struct ndpool_state *state, ndpool_tensor *tensor, double value);

// Copies the elements of `src` to `dst` in row-major order. They have equal counts, and `dst` is never resized.
//
// To a floating type a value rounds to nearest. To an integer it truncates and saturates, with NaN as 0. From complex
// to real is refused.
ndpool_status tensor_copy(struct ndpool_state *state, ndpool_tensor *dst, const ndpool_tensor *src);

// Exports the present view with no copy. The caller runs the result's deleter once, on any thread.
//
// Until then the memory lives, even if `tensor` is freed, and cannot grow. A tensor with no axes has the shape [0].
struct DLManagedTensorVersioned *tensor_to_dlpack(struct ndpool_state *state, const ndpool_tensor *tensor);

// A new tensor that borrows a DLPack 1.x tensor on the CPU or in pinned host memory.
//
// On success it owns `managed`, and runs its deleter. On failure `managed` is still the caller's. A scalar gets the
// sizes [1]. A read-only tensor cannot be an output.
ndpool_tensor *tensor_from_dlpack(struct ndpool_state *state, struct DLManagedTensorVersioned *managed);

// A new tensor from a .npy file, in either byte order. A bool comes in as uint8, and a scalar as [1].
//
// A file in Fortran order gives column-major strides. A fault of the system is NDPOOL_ERROR_FILE.
ndpool_tensor *tensor_load_npy(struct ndpool_state *state, const char *path);

// Writes a .npy file in C order, from any strides. The format has no bfloat16.
//
// The file appears whole or not at all, so a failure leaves an earlier one as it was.
ndpool_status tensor_save_npy(struct ndpool_state *state, const ndpool_tensor *tensor, const char *path);

// The outputs along one axis under NDPOOL_SAME or NDPOOL_VALID `padding`, for the flat functions, or -1.
int64_t ndpool_flat_output_size(int input, int kernel, int stride, int dilation, int padding);

// Writes the sizes that pooling gives to `sizes`, one for each axis of `input`.
ndpool_status tensor_pool_sizes(struct ndpool_state *state, int64_t *sizes, const ndpool_tensor *input, const struct ndpool_window *window);

// The largest value of each window, for any dtype. NaN wins, and the first of equals.
//
// `indices` may be NULL. If int64 it gets each winner's offset, and if uint8 its tap's number in the kernel.
// With NDPOOL_SKIP_NAN, only a window that holds nothing else gives NaN, and then the index -1 (or 255).
ndpool_status tensor_max_pool(struct ndpool_state *state, ndpool_tensor *output, ndpool_tensor *indices, const ndpool_tensor *input, const struct ndpool_window *window);

// The smallest value of each window, by the rules of tensor_max_pool.
ndpool_status tensor_min_pool(struct ndpool_state *state, ndpool_tensor *output, ndpool_tensor *indices, const ndpool_tensor *input, const struct ndpool_window *window);

// The average of each window, for any dtype. Integers saturate, and round half to even or as the flags say. With
// NDPOOL_SKIP_NAN a NaN is neither added nor counted, and a window that holds nothing else gives NaN.
ndpool_status tensor_avg_pool(struct ndpool_state *state, ndpool_tensor *output, const ndpool_tensor *input, const struct ndpool_window *window);

// The average of each window of a quantised tensor. `output` and `input` are each int8 or uint8.
//
// With `m` the mean of `q - input_zero`, in which a counted pad is 0, the result is `m * input_scale / output_scale`,
// rounded, plus `output_zero`, saturated. It is exact if the scales are equal, and else may round either way within
// 2^-10 of a half. The scales are positive and finite, and each zero point is a value of its tensor's dtype.
ndpool_status tensor_avg_pool_quantized(struct ndpool_state *state, ndpool_tensor *output, const ndpool_tensor *input, const struct ndpool_window *window, double input_scale, int32_t input_zero, double output_scale, int32_t output_zero);

// `(sum of abs(x)^p)^(1/p)` over each window, for a real floating dtype and `p > 0`.
ndpool_status tensor_lp_pool(struct ndpool_state *state, ndpool_tensor *output, const ndpool_tensor *input, const struct ndpool_window *window, double p);

// Overwrites `grad_input` with the gradient of tensor_max_pool.
//
// `indices` are those of the forward pass, and are checked; only the sizes and dtype of `input` are then read.
// If NULL, the winners are found again from `input`.
ndpool_status tensor_max_pool_backward(struct ndpool_state *state, ndpool_tensor *grad_input, const ndpool_tensor *grad_output, const ndpool_tensor *input, const ndpool_tensor *indices, const struct ndpool_window *window);

// Overwrites `grad_input` with the gradient of tensor_min_pool, as tensor_max_pool_backward does.
ndpool_status tensor_min_pool_backward(struct ndpool_state *state, ndpool_tensor *grad_input, const ndpool_tensor *grad_output, const ndpool_tensor *input, const ndpool_tensor *indices, const struct ndpool_window *window);

// Overwrites `grad_input` with the gradient of tensor_avg_pool. Only the sizes of `input` are read.
ndpool_status tensor_avg_pool_backward(struct ndpool_state *state, ndpool_tensor *grad_input, const ndpool_tensor *grad_output, const ndpool_tensor *input, const struct ndpool_window *window);

// Overwrites `grad_input` with the gradient of tensor_lp_pool. An input of 0 gets 0.
ndpool_status tensor_lp_pool_backward(struct ndpool_state *state, ndpool_tensor *grad_input, const ndpool_tensor *grad_output, const ndpool_tensor *input, const struct ndpool_window *window, double p);

// Puts each value of `input` at its index in `output`, and 0 elsewhere. Of equal indices the last wins.
//
// The caller sizes `output`. For uint8 indices, `window` must pool those sizes to the sizes of `input`.
ndpool_status tensor_max_unpool(struct ndpool_state *state, ndpool_tensor *output, const ndpool_tensor *input, const ndpool_tensor *indices, const struct ndpool_window *window);

// Overwrites `grad_input` with the gradient of tensor_max_unpool, for a floating or complex dtype.
//
// It gets the sizes of `indices`, and for each index the element of `grad_output` there. An index that names no
// element, or that a later equal index overwrote, gets 0.
ndpool_status tensor_max_unpool_backward(struct ndpool_state *state, ndpool_tensor *grad_input, const ndpool_tensor *grad_output, const ndpool_tensor *indices, const struct ndpool_window *window);

// Writes `array_rows * array_cols` pointers to `dest`, row-major: each position's address, or `pad_buffer`.
//
// Position (i, j) is valid when `0 <= i - pad_top < valid_rows` and `0 <= j - pad_left < valid_cols`. It then lies
// `(i - pad_top) * ld_row + (j - pad_left) * ld_col` elements after `base_ptr`. Pads and valid counts may exceed the
// array. A pointer that the call has no use for may be NULL. Errors go to the thread's own `ndpool_last_error(NULL)`.
ndpool_status fill_pointer_array(size_t element_size, void **dest, unsigned int array_rows, unsigned int array_cols, void *base_ptr, size_t ld_row, size_t ld_col, void *pad_buffer, unsigned int pad_top, unsigned int valid_rows, unsigned int pad_left, unsigned int valid_cols);

// As `fill_pointer_array`, for every tap of every window: `dest[ki][kj][oi][oj]` is position
// (`oi * stride_rows + ki`, `oj * stride_cols + kj`).
ndpool_status fill_pointer_array_generic_kernel(size_t element_size, void **dest, unsigned int output_rows, unsigned int output_cols, unsigned int kernel_rows, unsigned int kernel_cols, unsigned int stride_rows, unsigned int stride_cols, void *base_ptr, size_t ld_row, size_t ld_col, void *pad_buffer, unsigned int pad_top, unsigned int valid_rows, unsigned int pad_left, unsigned int valid_cols);

// Writes `patch_rows` pointers, each to the `patch_cols` values of one row side by side, with the positions of
// `fill_pointer_array`.
//
// A padded row is `pad_row` itself. A row is the source itself where `ld_col` is 1 and it is valid up to
// `ndpool_patch_row_bytes`. Any other is a copy in `dest_patch`, which needs `ndpool_nchw_patch_bytes`. `pad_row` and
// every row are readable for `ndpool_patch_row_bytes`. `element_size` is 1, 2, 4, 8 or 16.
ndpool_status fill_nchw_patch_array(size_t element_size, const void **dest_row_pointers, void *dest_patch, unsigned int patch_rows, unsigned int patch_cols, const void *src_ptr, size_t ld_row, size_t ld_col, const void *pad_row, unsigned int pad_top, unsigned int valid_rows, unsigned int pad_left, unsigned int valid_cols);

// As `fill_nchw_patch_array`, for every tap of every row of windows: `dest_pointers[ki][kj][oi]` points at the
// `output_cols` values of that tap, which are `pad_row` or a copy in `dest_patch`.
//
// `dest_patch` needs `ndpool_generic_kernel_patch_bytes`.
ndpool_status fill_patch_array_generic_kernel(size_t element_size, const void **dest_pointers, void *dest_patch, unsigned int output_rows, unsigned int output_cols, unsigned int kernel_rows, unsigned int kernel_cols, unsigned int stride_rows, unsigned int stride_cols, const void *src_ptr, size_t ld_row, size_t ld_col, const void *pad_row, unsigned int pad_top, unsigned int valid_rows, unsigned int pad_left, unsigned int valid_cols);

// The bytes of a pad row, and of each row of a patch: `cols` elements, rounded up to 16 bytes. -1 on error.
int64_t ndpool_patch_row_bytes(size_t element_size, unsigned int cols);

// The bytes that `fill_nchw_patch_array` may write to its patch. -1 on error.
int64_t ndpool_nchw_patch_bytes(size_t element_size, unsigned int patch_rows, unsigned int patch_cols);

// The bytes that `fill_patch_array_generic_kernel` may write to its patch. -1 on error.
int64_t ndpool_generic_kernel_patch_bytes(size_t element_size, unsigned int output_rows, unsigned int output_cols, unsigned int kernel_rows, unsigned int kernel_cols);

// The int64 index of the first largest value along `axis`, or of the first NaN. With NDPOOL_SKIP_NAN it is -1 if all
// are NaN. It takes NDPOOL_KEEP_AXES too.
ndpool_status tensor_argmax(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, int axis, uint32_t flags);

// The int64 index of the first smallest value along `axis`, or of the first NaN. With NDPOOL_SKIP_NAN it is -1 if all
// are NaN. It takes NDPOOL_KEEP_AXES too.
ndpool_status tensor_argmin(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, int axis, uint32_t flags);

// The `k` largest values along `axis`, the largest first, and their int64 `indices`, which may be NULL. NaN comes before
// all numbers, and equals come by index.
ndpool_status tensor_topk(struct ndpool_state *state, ndpool_tensor *values, ndpool_tensor *indices, const ndpool_tensor *x, int axis, int64_t k);

// `exp(x) / sum(exp(x))` along `axis`, of a floating type, without overflow on the way.
ndpool_status tensor_softmax(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, int axis);

// The expression for tensor_softmax.
struct ndpool_expr *ndpool_expr_softmax(struct ndpool_state *state, const struct ndpool_expr *x, int axis);

// The logarithm of tensor_softmax, which stays finite where that vanishes.
ndpool_status tensor_log_softmax(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, int axis);

// The expression for tensor_log_softmax.
struct ndpool_expr *ndpool_expr_log_softmax(struct ndpool_state *state, const struct ndpool_expr *x, int axis);

// `(x - mean) / sqrt(variance + epsilon) * weight + bias`, over the last `naxes` axes. `weight` and `bias` have the
// sizes of those axes and the dtype of `x`, and each may be NULL.
ndpool_status tensor_layer_norm(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, int naxes, const ndpool_tensor *weight, const ndpool_tensor *bias, double epsilon);

// The expression for tensor_layer_norm.
struct ndpool_expr *ndpool_expr_layer_norm(struct ndpool_state *state, const struct ndpool_expr *x, int naxes, const struct ndpool_expr *weight, const struct ndpool_expr *bias, double epsilon);

// `x / sqrt(mean(x * x) + epsilon) * weight`, over the last `naxes` axes. `weight` is as for tensor_layer_norm.
ndpool_status tensor_rms_norm(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, int naxes, const ndpool_tensor *weight, double epsilon);

// The expression for tensor_rms_norm.
struct ndpool_expr *ndpool_expr_rms_norm(struct ndpool_state *state, const struct ndpool_expr *x, int naxes, const struct ndpool_expr *weight, double epsilon);

// A copy of `x`, of any dtype, with `before[i]` more elements in front of axis `i` and `after[i]` more behind it. A pad
// may be longer than its axis. `border` is one of the NDPOOL_BORDER_ constants, but not NDPOOL_BORDER_SHRINK.
ndpool_status tensor_pad(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const int64_t *before, const int64_t *after, int32_t border, double fill);

// A copy of `x`, of any dtype, that is reversed along `naxes` `axes`, or along all if `naxes` is 0. A negative axis counts
// from the end.
ndpool_status tensor_flip(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, int naxes, const int *axes);

// A leaf that retains `tensor`. Its values are read at each evaluation, when it must still have its present sizes.
struct ndpool_expr *ndpool_expr_of_tensor(struct ndpool_state *state, const ndpool_tensor *tensor);

// The expression for tensor_max_pool. The window is copied.
struct ndpool_expr *ndpool_expr_max_pool(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_window *window);

// The expression for tensor_min_pool. The window is copied.
struct ndpool_expr *ndpool_expr_min_pool(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_window *window);

// The expression for tensor_avg_pool. The window is copied.
struct ndpool_expr *ndpool_expr_avg_pool(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_window *window);

// Computes `x` now, on the state's device, and gives a leaf whose values stay there. Other devices can read it too.
struct ndpool_expr *ndpool_expr_eval(struct ndpool_state *state, const struct ndpool_expr *x);

// Computes `x` on the state's device, and writes it to `out`, converted as tensor_copy does. `out` may be a leaf.
//
// If `x` is NULL and the state has an error, such as a builder's, this keeps that error and returns its status.
ndpool_status ndpool_expr_to_tensor(struct ndpool_state *state, ndpool_tensor *out, const struct ndpool_expr *x);

// The dtype of the values of `x`.
ndpool_dtype ndpool_expr_dtype(struct ndpool_state *state, const struct ndpool_expr *x);

// The number of axes of `x`.
int ndpool_expr_n_dimension(struct ndpool_state *state, const struct ndpool_expr *x);

// The size of `x` along `axis`.
int64_t ndpool_expr_size(struct ndpool_state *state, const struct ndpool_expr *x, int axis);

// Adds a reference to `x`.
ndpool_status ndpool_expr_retain(struct ndpool_state *state, struct ndpool_expr *x);

// Drops a reference to `x`. Expressions that were built on it live on. NULL does nothing.
ndpool_status ndpool_expr_free(struct ndpool_state *state, struct ndpool_expr *x);

// ndpool_expr_free, in the form that a finalizer needs.
void ndpool_expr_release(struct ndpool_expr *x);

// The number of devices: the CPU, which is device 0, and then those of OpenCL, if a driver is installed.
//
// The first call loads the driver. A process that is forked after that has only the CPU.
int ndpool_device_count(void);

// The static name of a device. For one that does not exist it is NULL, and the error is that of a NULL state.
const char *ndpool_device_name(int device);

// Sets the device on which expressions are computed. A NULL `state` sets the process's default, which is at first 0.
ndpool_status ndpool_state_set_device(struct ndpool_state *state, int device);

// Max pooling over float32 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float32_maxpool_spatial(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int padding, int row_in_stride, int col_in_stride);

// Average pooling, with padding left out of the count, over float32 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float32_avgpool_spatial(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int padding, int row_in_stride, int col_in_stride);

// Max pooling, with each winner's offset in the whole input as int64, over float32 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float32_maxpool_argmax_spatial(const ndpool_tensor *input, ndpool_tensor *output, ndpool_tensor *argmax, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int pad_rows, int pad_cols);

// The gradient of max pooling over float32 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float32_maxpool_spatial_backward(const ndpool_tensor *input, const ndpool_tensor *grad_output, ndpool_tensor *grad_input, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int pad_rows, int pad_cols);

// The gradient of average pooling over float32 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float32_avgpool_spatial_backward(ndpool_tensor *grad_input, const ndpool_tensor *grad_output, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int pad_rows, int pad_cols);

// Max pooling over float32 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float32_maxpool_cuboid(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int dpt_stride, int row_stride, int col_stride, int padding);

// Average pooling, with padding left out of the count, over float32 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float32_avgpool_cuboid(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int dpt_stride, int row_stride, int col_stride, int padding);

// The gradient of max pooling over float32 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float32_maxpool_cuboid_backward(const ndpool_tensor *input, const ndpool_tensor *grad_output, ndpool_tensor *grad_input, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int col_stride, int row_stride, int dpt_stride, int padding);

// The gradient of average pooling over float32 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float32_avgpool_cuboid_backward(ndpool_tensor *grad_input, const ndpool_tensor *grad_output, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int col_stride, int row_stride, int dpt_stride, int padding);

// Max pooling over float64 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float64_maxpool_spatial(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int padding, int row_in_stride, int col_in_stride);

// Average pooling, with padding left out of the count, over float64 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float64_avgpool_spatial(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int padding, int row_in_stride, int col_in_stride);

// Max pooling, with each winner's offset in the whole input as int64, over float64 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float64_maxpool_argmax_spatial(const ndpool_tensor *input, ndpool_tensor *output, ndpool_tensor *argmax, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int pad_rows, int pad_cols);

// The gradient of max pooling over float64 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float64_maxpool_spatial_backward(const ndpool_tensor *input, const ndpool_tensor *grad_output, ndpool_tensor *grad_input, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int pad_rows, int pad_cols);

// The gradient of average pooling over float64 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float64_avgpool_spatial_backward(ndpool_tensor *grad_input, const ndpool_tensor *grad_output, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int pad_rows, int pad_cols);

// Max pooling over float64 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float64_maxpool_cuboid(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int dpt_stride, int row_stride, int col_stride, int padding);

// Average pooling, with padding left out of the count, over float64 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float64_avgpool_cuboid(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int dpt_stride, int row_stride, int col_stride, int padding);

// The gradient of max pooling over float64 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float64_maxpool_cuboid_backward(const ndpool_tensor *input, const ndpool_tensor *grad_output, ndpool_tensor *grad_input, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int col_stride, int row_stride, int dpt_stride, int padding);

// The gradient of average pooling over float64 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status float64_avgpool_cuboid_backward(ndpool_tensor *grad_input, const ndpool_tensor *grad_output, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int col_stride, int row_stride, int dpt_stride, int padding);

// Max pooling over complex32 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex32_maxpool_spatial(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int padding, int row_in_stride, int col_in_stride);

// Average pooling, with padding left out of the count, over complex32 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex32_avgpool_spatial(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int padding, int row_in_stride, int col_in_stride);

// Max pooling, with each winner's offset in the whole input as int64, over complex32 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex32_maxpool_argmax_spatial(const ndpool_tensor *input, ndpool_tensor *output, ndpool_tensor *argmax, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int pad_rows, int pad_cols);

// The gradient of max pooling over complex32 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex32_maxpool_spatial_backward(const ndpool_tensor *input, const ndpool_tensor *grad_output, ndpool_tensor *grad_input, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int pad_rows, int pad_cols);

// The gradient of average pooling over complex32 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex32_avgpool_spatial_backward(ndpool_tensor *grad_input, const ndpool_tensor *grad_output, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int pad_rows, int pad_cols);

// Max pooling over complex32 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex32_maxpool_cuboid(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int dpt_stride, int row_stride, int col_stride, int padding);

// Average pooling, with padding left out of the count, over complex32 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex32_avgpool_cuboid(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int dpt_stride, int row_stride, int col_stride, int padding);

// The gradient of max pooling over complex32 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex32_maxpool_cuboid_backward(const ndpool_tensor *input, const ndpool_tensor *grad_output, ndpool_tensor *grad_input, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int col_stride, int row_stride, int dpt_stride, int padding);

// The gradient of average pooling over complex32 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex32_avgpool_cuboid_backward(ndpool_tensor *grad_input, const ndpool_tensor *grad_output, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int col_stride, int row_stride, int dpt_stride, int padding);

// Max pooling over complex64 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex64_maxpool_spatial(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int padding, int row_in_stride, int col_in_stride);

// Average pooling, with padding left out of the count, over complex64 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex64_avgpool_spatial(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int padding, int row_in_stride, int col_in_stride);

// Max pooling, with each winner's offset in the whole input as int64, over complex64 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex64_maxpool_argmax_spatial(const ndpool_tensor *input, ndpool_tensor *output, ndpool_tensor *argmax, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int pad_rows, int pad_cols);

// The gradient of max pooling over complex64 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex64_maxpool_spatial_backward(const ndpool_tensor *input, const ndpool_tensor *grad_output, ndpool_tensor *grad_input, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int pad_rows, int pad_cols);

// The gradient of average pooling over complex64 arrays [batches, cols, rows, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex64_avgpool_spatial_backward(ndpool_tensor *grad_input, const ndpool_tensor *grad_output, int batches, int input_cols, int input_rows, int channels, int kernel_cols, int kernel_rows, int output_cols, int output_rows, int row_stride, int col_stride, int pad_rows, int pad_cols);

// Max pooling over complex64 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex64_maxpool_cuboid(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int dpt_stride, int row_stride, int col_stride, int padding);

// Average pooling, with padding left out of the count, over complex64 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex64_avgpool_cuboid(const ndpool_tensor *input, ndpool_tensor *output, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int dpt_stride, int row_stride, int col_stride, int padding);

// The gradient of max pooling over complex64 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex64_maxpool_cuboid_backward(const ndpool_tensor *input, const ndpool_tensor *grad_output, ndpool_tensor *grad_input, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int col_stride, int row_stride, int dpt_stride, int padding);

// The gradient of average pooling over complex64 arrays [batches, cols, rows, dpts, channels].
//
// A handle has the sizes that the ints give, or as many contiguous elements. An output with no axes is resized.
ndpool_status complex64_avgpool_cuboid_backward(ndpool_tensor *grad_input, const ndpool_tensor *grad_output, int batches, int input_cols, int input_rows, int input_dpts, int channels, int kernel_cols, int kernel_rows, int kernel_dpts, int output_cols, int output_rows, int output_dpts, int col_stride, int row_stride, int dpt_stride, int padding);

// The error function of `x`.
ndpool_status tensor_erf(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `1 - erf(x)`, accurate where that is small.
ndpool_status tensor_erfc(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The magnitude of `x`. Integers saturate.
ndpool_status tensor_abs(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `-x`. Integers saturate.
ndpool_status tensor_neg(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `x * x`.
ndpool_status tensor_sqr(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The square root of `x`.
ndpool_status tensor_sqrt(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The cube root of `x`.
ndpool_status tensor_cbrt(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `1 / x`.
ndpool_status tensor_reci(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The sine of `x` radians.
ndpool_status tensor_sin(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The cosine of `x` radians.
ndpool_status tensor_cos(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The tangent of `x` radians.
ndpool_status tensor_tan(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The arc sine of `x`, in [-pi/2, pi/2].
ndpool_status tensor_asin(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The arc cosine of `x`, in [0, pi].
ndpool_status tensor_acos(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The arc tangent of `x`, in [-pi/2, pi/2].
ndpool_status tensor_atan(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The hyperbolic sine of `x`.
ndpool_status tensor_sinh(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The hyperbolic cosine of `x`.
ndpool_status tensor_cosh(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The hyperbolic tangent of `x`.
ndpool_status tensor_tanh(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The inverse hyperbolic sine of `x`.
ndpool_status tensor_asinh(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The inverse hyperbolic cosine of `x`.
ndpool_status tensor_acosh(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The inverse hyperbolic tangent of `x`.
ndpool_status tensor_atanh(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `atan(x) / pi`.
ndpool_status tensor_atanpi(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `sin(pi * x)`. At a whole number it is a zero with the sign of `x`.
ndpool_status tensor_sinpi(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `cos(pi * x)`. Its zeros are positive.
ndpool_status tensor_cospi(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `tan(pi * x)`. Its zeros and infinities have the signs of `sinpi(x) / cospi(x)`.
ndpool_status tensor_tanpi(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The largest whole number that is not above `x`.
ndpool_status tensor_floor(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The smallest whole number that is not below `x`.
ndpool_status tensor_ceil(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The whole number nearest to `x`. Halves round away from zero.
ndpool_status tensor_round(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// e to the power `x`.
ndpool_status tensor_exp(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// 2 to the power `x`.
ndpool_status tensor_exp2(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// 10 to the power `x`.
ndpool_status tensor_exp10(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `exp(x) - 1`, accurate near 0.
ndpool_status tensor_expm1(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The natural logarithm of `x`.
ndpool_status tensor_log(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The logarithm of `x` to base 2.
ndpool_status tensor_log2(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The logarithm of `x` to base 10.
ndpool_status tensor_log10(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `log(1 + x)`, accurate near 0.
ndpool_status tensor_log1p(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// The binary exponent of `x`: `floor(log2(abs(x)))`, exactly.
ndpool_status tensor_logb(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `x` where it is positive or NaN, else 0.
ndpool_status tensor_relu(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// 1 where `x` is positive and -1 where it is negative. Zeros and NaN stay as they are.
ndpool_status tensor_signum(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `1 / (1 + exp(-x))`.
ndpool_status tensor_sigmoid(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `log(1 + exp(x))`.
ndpool_status tensor_softplus(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `x / (1 + abs(x))`, which is 1 or -1 at the infinities.
ndpool_status tensor_softsign(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `x` times the standard normal distribution function of `x`, by erf and not by an approximation with tanh.
ndpool_status tensor_gelu(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `x / (1 + exp(-x))`.
ndpool_status tensor_silu(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// 1 where `x` is NaN, else 0.
ndpool_status tensor_isnan(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x);

// `x + y`. `x` and `y` broadcast. Integers saturate.
ndpool_status tensor_add(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// tensor_add with `a` for every `y`. For an integer `x`, `a` must be whole. For any other but float64, it is rounded to float32.
ndpool_status tensor_add_scalar(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, double a);

// `x - y`. `x` and `y` broadcast. Integers saturate.
ndpool_status tensor_sub(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// tensor_sub with `a` for every `y`. For an integer `x`, `a` must be whole. For any other but float64, it is rounded to float32.
ndpool_status tensor_sub_scalar(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, double a);

// `x * y`. `x` and `y` broadcast. Integers saturate.
ndpool_status tensor_mul(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// tensor_mul with `a` for every `y`. For an integer `x`, `a` must be whole. For any other but float64, it is rounded to float32.
ndpool_status tensor_mul_scalar(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, double a);

// `x / y`. `x` and `y` broadcast.
ndpool_status tensor_div(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// tensor_div with `a` for every `y`. Unless `x` is float64, `a` is rounded to float32.
ndpool_status tensor_div_scalar(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, double a);

// `x` to the power `y`. `x` and `y` broadcast.
ndpool_status tensor_pow(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// tensor_pow with `a` for every `y`. Unless `x` is float64, `a` is rounded to float32.
ndpool_status tensor_pow_scalar(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, double a);

// The smaller of `x` and `y`. A NaN loses to a number, and -0 is smaller than 0. `x` and `y` broadcast. It takes integers too.
ndpool_status tensor_min2(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// The larger of `x` and `y`. A NaN loses to a number, and 0 is larger than -0. `x` and `y` broadcast. It takes integers too.
ndpool_status tensor_max2(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// The exact remainder of `x / y`, with the sign of `x`. `x` and `y` broadcast.
ndpool_status tensor_fmod(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// tensor_fmod with `a` for every `y`. Unless `x` is float64, `a` is rounded to float32.
ndpool_status tensor_fmod_scalar(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, double a);

// `sqrt(x * x + y * y)`, without overflow or underflow on the way. `x` and `y` broadcast.
ndpool_status tensor_hypot(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// The arc tangent of `x / y`, in [-pi, pi]: the signs of both choose the quadrant. `x` and `y` broadcast.
ndpool_status tensor_atan2(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// tensor_atan2 with `a` for every `y`. Unless `x` is float64, `a` is rounded to float32.
ndpool_status tensor_atan2_scalar(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, double a);

// `atan2(x, y) / pi`. `x` and `y` broadcast.
ndpool_status tensor_atan2pi(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// tensor_atan2pi with `a` for every `y`. Unless `x` is float64, `a` is rounded to float32.
ndpool_status tensor_atan2pi_scalar(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, double a);

// 1 where `x < y`, else 0. `x` and `y` broadcast. It takes integers too.
ndpool_status tensor_lt(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// tensor_lt with `a` for every `y`. For a floating `x` other than float64, `a` is rounded to float32.
ndpool_status tensor_lt_scalar(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, double a);

// 1 where `x <= y`, else 0. `x` and `y` broadcast. It takes integers too.
ndpool_status tensor_le(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// tensor_le with `a` for every `y`. For a floating `x` other than float64, `a` is rounded to float32.
ndpool_status tensor_le_scalar(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, double a);

// 1 where `x > y`, else 0. `x` and `y` broadcast. It takes integers too.
ndpool_status tensor_gt(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// tensor_gt with `a` for every `y`. For a floating `x` other than float64, `a` is rounded to float32.
ndpool_status tensor_gt_scalar(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, double a);

// 1 where `x >= y`, else 0. `x` and `y` broadcast. It takes integers too.
ndpool_status tensor_ge(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// tensor_ge with `a` for every `y`. For a floating `x` other than float64, `a` is rounded to float32.
ndpool_status tensor_ge_scalar(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, double a);

// 1 where `x == y`, else 0. `x` and `y` broadcast. It takes integers too.
ndpool_status tensor_eq(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// tensor_eq with `a` for every `y`. For a floating `x` other than float64, `a` is rounded to float32.
ndpool_status tensor_eq_scalar(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, double a);

// 1 where `x != y`, which includes any NaN, else 0. `x` and `y` broadcast. It takes integers too.
ndpool_status tensor_ne(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const ndpool_tensor *y);

// tensor_ne with `a` for every `y`. For a floating `x` other than float64, `a` is rounded to float32.
ndpool_status tensor_ne_scalar(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, double a);

// `x` where `mask` is not 0, else `y`. All three broadcast. `mask` is uint8 or has the dtype of `x`. It takes integers too.
ndpool_status tensor_where(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *mask, const ndpool_tensor *x, const ndpool_tensor *y);

// `x`, raised to `low` or lowered to `high`. NaN stays. For an integer `x` the bounds move inwards to whole numbers.
ndpool_status tensor_clamp(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, double low, double high);

// The sum along `naxes` `axes`, or along all if `naxes` is 0. A negative axis counts from the end. A sum of integers
// is int64, and saturates. A result with no axis left has the sizes [1].
//
// This and the next seven take the flags NDPOOL_SKIP_NAN and NDPOOL_KEEP_AXES.
ndpool_status tensor_sum(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, int naxes, const int *axes, uint32_t flags);

// The expression for tensor_sum.
struct ndpool_expr *ndpool_expr_sum(struct ndpool_state *state, const struct ndpool_expr *x, int naxes, const int *axes, uint32_t flags);

// The mean. That of integers rounds halves to even, unless there is NDPOOL_ROUND_HALF_AWAY.
ndpool_status tensor_mean(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, int naxes, const int *axes, uint32_t flags);

// The expression for tensor_mean.
struct ndpool_expr *ndpool_expr_mean(struct ndpool_state *state, const struct ndpool_expr *x, int naxes, const int *axes, uint32_t flags);

// The largest value. NaN wins, and the first of equals. No axis may be empty.
ndpool_status tensor_max(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, int naxes, const int *axes, uint32_t flags);

// The expression for tensor_max.
struct ndpool_expr *ndpool_expr_max(struct ndpool_state *state, const struct ndpool_expr *x, int naxes, const int *axes, uint32_t flags);

// The smallest value. NaN wins, and the first of equals. No axis may be empty.
ndpool_status tensor_min(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, int naxes, const int *axes, uint32_t flags);

// The expression for tensor_min.
struct ndpool_expr *ndpool_expr_min(struct ndpool_state *state, const struct ndpool_expr *x, int naxes, const int *axes, uint32_t flags);

// The mean squared deviation from the mean, of a floating type. It takes NDPOOL_UNBIASED too.
ndpool_status tensor_var(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, int naxes, const int *axes, uint32_t flags);

// The expression for tensor_var.
struct ndpool_expr *ndpool_expr_var(struct ndpool_state *state, const struct ndpool_expr *x, int naxes, const int *axes, uint32_t flags);

// The square root of tensor_var.
ndpool_status tensor_std(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, int naxes, const int *axes, uint32_t flags);

// The expression for tensor_std.
struct ndpool_expr *ndpool_expr_std(struct ndpool_state *state, const struct ndpool_expr *x, int naxes, const int *axes, uint32_t flags);

// `log(sum(exp(x)))` of a floating type, without overflow on the way.
ndpool_status tensor_logsumexp(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, int naxes, const int *axes, uint32_t flags);

// The expression for tensor_logsumexp.
struct ndpool_expr *ndpool_expr_logsumexp(struct ndpool_state *state, const struct ndpool_expr *x, int naxes, const int *axes, uint32_t flags);

// `sum(abs(x)^p)^(1/p)` of a floating type, without overflow on the way. `p` is above 0, or infinity.
ndpool_status tensor_norm(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, int naxes, const int *axes, uint32_t flags, double p);

// The expression for tensor_norm.
struct ndpool_expr *ndpool_expr_norm(struct ndpool_state *state, const struct ndpool_expr *x, int naxes, const int *axes, uint32_t flags, double p);

// The largest value of the window around each element, for any real dtype. `out` gets the sizes of `x`, and has its
// dtype. Without NDPOOL_SKIP_NAN, a NaN makes each window that holds it NaN. So it is for the next six.
ndpool_status tensor_max_filter(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const struct ndpool_filter *filter);

// The smallest value of each window.
ndpool_status tensor_min_filter(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const struct ndpool_filter *filter);

// The sum of each window. That of integers saturates.
ndpool_status tensor_sum_filter(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const struct ndpool_filter *filter);

// The mean of each window. That of integers rounds halves to even, or as the flags say.
ndpool_status tensor_mean_filter(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const struct ndpool_filter *filter);

// The variance of each window, for a floating type.
ndpool_status tensor_var_filter(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const struct ndpool_filter *filter);

// The square root of tensor_var_filter.
ndpool_status tensor_std_filter(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const struct ndpool_filter *filter);

// The median of each window. That of an even count is the mean of the middle two.
ndpool_status tensor_median_filter(struct ndpool_state *state, ndpool_tensor *out, const ndpool_tensor *x, const struct ndpool_filter *filter);

// The expression for tensor_erf.
struct ndpool_expr *ndpool_expr_erf(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_erfc.
struct ndpool_expr *ndpool_expr_erfc(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_abs.
struct ndpool_expr *ndpool_expr_abs(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_neg.
struct ndpool_expr *ndpool_expr_neg(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_sqr.
struct ndpool_expr *ndpool_expr_sqr(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_sqrt.
struct ndpool_expr *ndpool_expr_sqrt(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_cbrt.
struct ndpool_expr *ndpool_expr_cbrt(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_reci.
struct ndpool_expr *ndpool_expr_reci(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_sin.
struct ndpool_expr *ndpool_expr_sin(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_cos.
struct ndpool_expr *ndpool_expr_cos(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_tan.
struct ndpool_expr *ndpool_expr_tan(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_asin.
struct ndpool_expr *ndpool_expr_asin(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_acos.
struct ndpool_expr *ndpool_expr_acos(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_atan.
struct ndpool_expr *ndpool_expr_atan(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_sinh.
struct ndpool_expr *ndpool_expr_sinh(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_cosh.
struct ndpool_expr *ndpool_expr_cosh(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_tanh.
struct ndpool_expr *ndpool_expr_tanh(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_asinh.
struct ndpool_expr *ndpool_expr_asinh(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_acosh.
struct ndpool_expr *ndpool_expr_acosh(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_atanh.
struct ndpool_expr *ndpool_expr_atanh(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_atanpi.
struct ndpool_expr *ndpool_expr_atanpi(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_sinpi.
struct ndpool_expr *ndpool_expr_sinpi(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_cospi.
struct ndpool_expr *ndpool_expr_cospi(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_tanpi.
struct ndpool_expr *ndpool_expr_tanpi(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_floor.
struct ndpool_expr *ndpool_expr_floor(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_ceil.
struct ndpool_expr *ndpool_expr_ceil(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_round.
struct ndpool_expr *ndpool_expr_round(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_exp.
struct ndpool_expr *ndpool_expr_exp(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_exp2.
struct ndpool_expr *ndpool_expr_exp2(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_exp10.
struct ndpool_expr *ndpool_expr_exp10(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_expm1.
struct ndpool_expr *ndpool_expr_expm1(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_log.
struct ndpool_expr *ndpool_expr_log(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_log2.
struct ndpool_expr *ndpool_expr_log2(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_log10.
struct ndpool_expr *ndpool_expr_log10(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_log1p.
struct ndpool_expr *ndpool_expr_log1p(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_logb.
struct ndpool_expr *ndpool_expr_logb(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_relu.
struct ndpool_expr *ndpool_expr_relu(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_signum.
struct ndpool_expr *ndpool_expr_signum(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_sigmoid.
struct ndpool_expr *ndpool_expr_sigmoid(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_softplus.
struct ndpool_expr *ndpool_expr_softplus(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_softsign.
struct ndpool_expr *ndpool_expr_softsign(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_gelu.
struct ndpool_expr *ndpool_expr_gelu(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_silu.
struct ndpool_expr *ndpool_expr_silu(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_isnan.
struct ndpool_expr *ndpool_expr_isnan(struct ndpool_state *state, const struct ndpool_expr *x);

// The expression for tensor_add.
struct ndpool_expr *ndpool_expr_add(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_add_scalar.
struct ndpool_expr *ndpool_expr_add_scalar(struct ndpool_state *state, const struct ndpool_expr *x, double a);

// The expression for tensor_sub.
struct ndpool_expr *ndpool_expr_sub(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_sub_scalar.
struct ndpool_expr *ndpool_expr_sub_scalar(struct ndpool_state *state, const struct ndpool_expr *x, double a);

// The expression for tensor_mul.
struct ndpool_expr *ndpool_expr_mul(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_mul_scalar.
struct ndpool_expr *ndpool_expr_mul_scalar(struct ndpool_state *state, const struct ndpool_expr *x, double a);

// The expression for tensor_div.
struct ndpool_expr *ndpool_expr_div(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_div_scalar.
struct ndpool_expr *ndpool_expr_div_scalar(struct ndpool_state *state, const struct ndpool_expr *x, double a);

// The expression for tensor_pow.
struct ndpool_expr *ndpool_expr_pow(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_pow_scalar.
struct ndpool_expr *ndpool_expr_pow_scalar(struct ndpool_state *state, const struct ndpool_expr *x, double a);

// The expression for tensor_min2.
struct ndpool_expr *ndpool_expr_min2(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_max2.
struct ndpool_expr *ndpool_expr_max2(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_fmod.
struct ndpool_expr *ndpool_expr_fmod(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_fmod_scalar.
struct ndpool_expr *ndpool_expr_fmod_scalar(struct ndpool_state *state, const struct ndpool_expr *x, double a);

// The expression for tensor_hypot.
struct ndpool_expr *ndpool_expr_hypot(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_atan2.
struct ndpool_expr *ndpool_expr_atan2(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_atan2_scalar.
struct ndpool_expr *ndpool_expr_atan2_scalar(struct ndpool_state *state, const struct ndpool_expr *x, double a);

// The expression for tensor_atan2pi.
struct ndpool_expr *ndpool_expr_atan2pi(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_atan2pi_scalar.
struct ndpool_expr *ndpool_expr_atan2pi_scalar(struct ndpool_state *state, const struct ndpool_expr *x, double a);

// The expression for tensor_lt.
struct ndpool_expr *ndpool_expr_lt(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_lt_scalar.
struct ndpool_expr *ndpool_expr_lt_scalar(struct ndpool_state *state, const struct ndpool_expr *x, double a);

// The expression for tensor_le.
struct ndpool_expr *ndpool_expr_le(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_le_scalar.
struct ndpool_expr *ndpool_expr_le_scalar(struct ndpool_state *state, const struct ndpool_expr *x, double a);

// The expression for tensor_gt.
struct ndpool_expr *ndpool_expr_gt(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_gt_scalar.
struct ndpool_expr *ndpool_expr_gt_scalar(struct ndpool_state *state, const struct ndpool_expr *x, double a);

// The expression for tensor_ge.
struct ndpool_expr *ndpool_expr_ge(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_ge_scalar.
struct ndpool_expr *ndpool_expr_ge_scalar(struct ndpool_state *state, const struct ndpool_expr *x, double a);

// The expression for tensor_eq.
struct ndpool_expr *ndpool_expr_eq(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_eq_scalar.
struct ndpool_expr *ndpool_expr_eq_scalar(struct ndpool_state *state, const struct ndpool_expr *x, double a);

// The expression for tensor_ne.
struct ndpool_expr *ndpool_expr_ne(struct ndpool_state *state, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_ne_scalar.
struct ndpool_expr *ndpool_expr_ne_scalar(struct ndpool_state *state, const struct ndpool_expr *x, double a);

// The expression for tensor_where.
struct ndpool_expr *ndpool_expr_where(struct ndpool_state *state, const struct ndpool_expr *mask, const struct ndpool_expr *x, const struct ndpool_expr *y);

// The expression for tensor_clamp.
struct ndpool_expr *ndpool_expr_clamp(struct ndpool_state *state, const struct ndpool_expr *x, double low, double high);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* NDPOOL_H */
