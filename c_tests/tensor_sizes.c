// Making tensors, resizing them, moving them to another storage, and asking about them.
#include "check.h"

static ndpool_storage *sizes, *strides;

static void constructors(void) {
    CHECK_NEW(tensor_new(NULL, NDPOOL_INT8), "[] by at 0");
    CHECK_NEW(tensor_new_with_size1d(NULL, NDPOOL_INT8, 2), "[2] by 1 at 0");
    CHECK_NEW(tensor_new_with_size2d(NULL, NDPOOL_INT8, 2, 0), "[2 x 0] by 1 1 at 0");
    CHECK_NEW(tensor_new_with_size3d(NULL, NDPOOL_INT8, 2, -1, 4), "[2] by 1 at 0");
    CHECK_NEW(tensor_new_with_size4d(NULL, NDPOOL_INT8, 2, 3, 4, 5), "[2 x 3 x 4 x 5] by 60 20 5 1 at 0");
    CHECK_NEW(tensor_new_with_size(NULL, NDPOOL_INT8, sizes, strides), "[2 x 3] by 6 2 at 0");
    CHECK_NEW(tensor_new_with_size(NULL, NDPOOL_INT8, NULL, NULL), "[] by at 0");
    CHECK_NEW(tensor_new_with_size_nd(NULL, NDPOOL_INT8, 2, INT64S(2, 3), INT64S(1, 2)), "[2 x 3] by 1 2 at 0");

    ndpool_storage *storage = storage_new(NULL, NDPOOL_FLOAT64);
    CHECK_NEW(tensor_new_with_storage(NULL, storage, 1, sizes, NULL), "[2 x 3] by 3 1 at 1");
    CHECK(storage_size(NULL, storage) == 7);
    CHECK_NEW(tensor_new_with_storage1d(NULL, storage, 2, 3, 4), "[3] by 4 at 2");
    CHECK_NEW(tensor_new_with_storage2d(NULL, storage, 0, 2, 0, 3, -1), "[2 x 3] by 0 1 at 0");
    CHECK_NEW(tensor_new_with_storage3d(NULL, storage, 0, 2, 1, 3, 2, 4, 6), "[2 x 3 x 4] by 1 2 6 at 0");
    CHECK_NEW(tensor_new_with_storage4d(NULL, storage, 3, 2, -1, 1, 9, 3, 2, 2, 1), "[2 x 1 x 3 x 2] by 9 9 2 1 at 3");
    CHECK_FAILS(!tensor_new_with_storage1d(NULL, storage, -1, 3, 1), NDPOOL_ERROR_RANGE, "offset is -1");
    CHECK_FAILS(!tensor_new_with_storage1d(NULL, storage, 1, 3, INT64_MAX / 2 + 1), NDPOOL_ERROR_OVERFLOW, "int64");
    CHECK_FAILS(!tensor_new_with_size(NULL, NDPOOL_INT8, storage, NULL), NDPOOL_ERROR_DTYPE, "sizes");
    CHECK(storage_size(NULL, storage) == 24);
    storage_release(storage);

    const int64_t half = INT64_C(1) << 32;
    CHECK_FAILS(!tensor_new_with_size2d(NULL, NDPOOL_INT8, half, half), NDPOOL_ERROR_OVERFLOW, "4294967296");
    CHECK_FAILS(!tensor_new_with_size_nd(NULL, NDPOOL_INT64, 1, INT64S(INT64_MAX / 4), INT64S(0)),
                NDPOOL_ERROR_OVERFLOW, "bytes");
    CHECK_FAILS(!tensor_new_with_size_nd(NULL, NDPOOL_INT8, 17, INT64S(1), NULL), NDPOOL_ERROR_SHAPE, "ndim is 17");
    CHECK_FAILS(!tensor_new_with_size_nd(NULL, NDPOOL_INT8, 1, NULL, NULL), NDPOOL_ERROR_NULL, "sizes");
}

static void borrowed_tensors(void) {
    int32_t data[6] = {0};
    int calls = 0;
    CHECK_FAILS(!tensor_new_with_data(NULL, NDPOOL_INT32, data, 2, INT64S(2, 3), INT64S(3, -1), count_call, &calls),
                NDPOOL_ERROR_ARGUMENT, "strides[1] is -1");
    ndpool_tensor *tensor = tensor_new_with_data(NULL, NDPOOL_INT32, data, 2, INT64S(2, 3), NULL, count_call, &calls);
    CHECK(tensor_data(NULL, tensor) == data && tensor_dtype(NULL, tensor) == NDPOOL_INT32);
    CHECK_REFUSED(tensor_resize1d(NULL, tensor, 7), NDPOOL_ERROR_FIXED_STORAGE, "from 6 to 7");
    CHECK(has_view(tensor, "[2 x 3] by 3 1 at 0") && calls == 0);
    CHECK_BECOMES(tensor_set_storage1d(NULL, tensor, NULL, 0, 7, 1), tensor, "[7] by 1 at 0");
    CHECK(calls == 1);
    tensor_release(tensor);
}

static void resizing(void) {
    ndpool_tensor *tensor = numbered(tensor_new_with_size1d(NULL, NDPOOL_FLOAT32, 4));
    ndpool_tensor *view = tensor_new_narrow(NULL, tensor, 0, 1, 2);
    CHECK_BECOMES(tensor_resize2d(NULL, view, 100, 3), view, "[100 x 3] by 3 1 at 1");
    CHECK_OK(tensor_set2d(NULL, view, 0, 0, 8));
    CHECK(tensor_get1d(NULL, tensor, 1) == 8 && tensor_get1d(NULL, tensor, 3) == 3);
    CHECK(storage_size(NULL, tensor_storage(NULL, tensor)) == 301 && tensor_get2d(NULL, view, 99, 2) == 0);

    CHECK_BECOMES(tensor_resize3d(NULL, tensor, 1, 2, 3), tensor, "[1 x 2 x 3] by 6 3 1 at 0");
    CHECK_BECOMES(tensor_resize4d(NULL, tensor, 2, 1, 2, 3), tensor, "[2 x 1 x 2 x 3] by 6 6 3 1 at 0");
    CHECK_BECOMES(tensor_resize5d(NULL, tensor, 2, 2, 1, 2, 3), tensor, "[2 x 2 x 1 x 2 x 3] by 12 6 6 3 1 at 0");
    CHECK_BECOMES(tensor_resize(NULL, tensor, sizes, strides), tensor, "[2 x 3] by 6 2 at 0");
    CHECK_BECOMES(tensor_resize_nd(NULL, tensor, 2, INT64S(2, 3), NULL), tensor, "[2 x 3] by 6 2 at 0");
    CHECK_BECOMES(tensor_resize_as(NULL, view, tensor), view, "[2 x 3] by 3 1 at 1");
    CHECK_REFUSED(tensor_resize(NULL, tensor, NULL, NULL), NDPOOL_ERROR_NULL, "sizes");
    CHECK_REFUSED(tensor_resize1d(NULL, tensor, INT64_MAX / 16), NDPOOL_ERROR_MEMORY, "cannot allocate");
    CHECK(has_view(tensor, "[2 x 3] by 6 2 at 0"));

    ndpool_storage *storage = storage_new(NULL, NDPOOL_FLOAT32);
    CHECK_BECOMES(tensor_set_storage2d(NULL, view, storage, 2, 3, 1, 2, 3), view, "[3 x 2] by 1 3 at 2");
    CHECK_BECOMES(tensor_set_storage3d(NULL, view, storage, 0, 1, 5, 2, -1, 2, 3), view, "[1 x 2 x 2] by 5 6 3 at 0");
    CHECK_BECOMES(tensor_set_storage4d(NULL, view, storage, 1, 2, 0, 2, 1, -1, 0, 9, 9), view, "[2 x 2] by 0 1 at 1");
    CHECK_BECOMES(tensor_set_storage_nd(NULL, view, storage, 4, 1, INT64S(5), NULL), view, "[5] by 1 at 4");
    CHECK_BECOMES(tensor_set_storage(NULL, view, storage, 0, sizes, NULL), view, "[2 x 3] by 3 1 at 0");
    CHECK(tensor_storage(NULL, view) == storage);
    CHECK_REFUSED(tensor_set_storage1d(NULL, view, sizes, 0, 9, 1), NDPOOL_ERROR_DTYPE, "storage is int64");
    CHECK(storage_size(NULL, sizes) == 2);
    storage_release(storage);
    tensor_release(view);
    tensor_release(tensor);
}

static void questions(void) {
    ndpool_tensor *tensor = tensor_new_with_size(NULL, NDPOOL_UINT8, sizes, strides);
    ndpool_tensor *other = tensor_new(NULL, NDPOOL_UINT8);
    CHECK(tensor_n_element(NULL, tensor) == 6 && tensor_n_element(NULL, other) == 0);
    CHECK(tensor_size(NULL, tensor, 1) == 3 && tensor_is_contiguous(NULL, tensor) == 0);
    CHECK_FAILS(tensor_size(NULL, tensor, 2) == -1, NDPOOL_ERROR_RANGE, "axis 2");
    CHECK(tensor_is_size(NULL, tensor, sizes) == 1 && tensor_is_size(NULL, tensor, strides) == 0);
    CHECK(!tensor_storage(NULL, other) && !tensor_data(NULL, other) && tensor_is_set_to(NULL, other, other) == 0);
    CHECK(tensor_is_same_size_as(NULL, tensor, other) == 0);
    CHECK_OK(tensor_set(NULL, other, tensor));
    CHECK(tensor_is_same_size_as(NULL, tensor, other) == 1 && tensor_is_set_to(NULL, tensor, other) == 1);

    ndpool_storage *own_sizes = tensor_new_size_of(NULL, tensor), *own_strides = tensor_new_stride_of(NULL, tensor);
    CHECK(storage_size(NULL, own_sizes) == 2 && storage_get(NULL, own_sizes, 1) == 3);
    CHECK(storage_dtype(NULL, own_strides) == NDPOOL_INT64 && storage_get(NULL, own_strides, 0) == 6);

    char text[] = "########";
    CHECK(tensor_size_desc(NULL, tensor, NULL, 0) == 7);
    CHECK(tensor_size_desc(NULL, tensor, text, 5) == 7 && !memcmp(text, "[2 x\0###", sizeof text));
    storage_release(own_sizes);
    storage_release(own_strides);
    tensor_release(other);
    tensor_release(tensor);
}

int main(void) {
    sizes = NEW_LIST(2, 3);
    strides = NEW_LIST(-1, 2);
    constructors();
    borrowed_tensors();
    resizing();
    questions();
    storage_release(sizes);
    storage_release(strides);
}
