// Storage: owned and borrowed, growing and shrinking.
#include <math.h>

#include "check.h"

static void new_memory_is_zeroed_and_aligned(void) {
    const int widths[] = {4, 8, 8, 16, 8, 4, 2, 1, 1, 2, 2};
    for (ndpool_dtype dtype = 0; dtype < COUNT_OF(widths); dtype++) {
        ndpool_storage *storage = storage_new_with_size(NULL, dtype, 37);
        CHECK(storage_dtype(NULL, storage) == dtype && storage_size(NULL, storage) == 37);
        CHECK(storage_nbytes(NULL, storage) == 37 * widths[dtype]);
        const char *bytes = storage_data(NULL, storage), zeros[37 * 16] = {0};
        CHECK((uintptr_t)bytes % 64 == 0 && !memcmp(bytes, zeros, 37 * widths[dtype]));
        storage_release(storage);
    }
}

static void resizing_keeps_values_and_zeroes_the_rest(void) {
    ndpool_storage *storage = storage_new(NULL, NDPOOL_INT16);
    const int64_t sizes[] = {5, 6, 7, 6, 9, 2, 3000000, 40, 0, 3};
    int64_t old_size = storage_size(NULL, storage);
    CHECK(old_size == 0);
    for (int step = 0; step < COUNT_OF(sizes); old_size = sizes[step++]) {
        CHECK_OK(storage_resize(NULL, storage, sizes[step]));
        const int16_t *values = storage_data(NULL, storage);
        CHECK((uintptr_t)values % 64 == 0 && storage_size(NULL, storage) == sizes[step]);
        for (int64_t index = 0; index < sizes[step]; index += 1 + index / 64) {
            CHECK(values[index] == (index < old_size ? -7 : 0));
        }
        CHECK_OK(storage_fill(NULL, storage, -7.9));
    }
    CHECK_REFUSED(storage_resize(NULL, storage, -1), NDPOOL_ERROR_RANGE, "size is -1");
    CHECK_REFUSED(storage_resize(NULL, storage, INT64_MAX), NDPOOL_ERROR_OVERFLOW, "do not fit int64");
    CHECK_REFUSED(storage_resize(NULL, storage, INT64_MAX / 8), NDPOOL_ERROR_MEMORY, "cannot allocate");
    CHECK(storage_size(NULL, storage) == 3 && storage_get(NULL, storage, 2) == -7);
    CHECK_FAILS(isnan(storage_get(NULL, storage, 3)), NDPOOL_ERROR_RANGE, "index 3");
    CHECK_REFUSED(storage_set(NULL, storage, -1, 0), NDPOOL_ERROR_RANGE, "index -1");
    CHECK_OK(storage_free(NULL, storage));
    CHECK_OK(storage_free(NULL, NULL));
}

static void borrowed_memory_is_given_back_once(void) {
    float data[4] = {1, 2, 3, 4};
    int calls = 0;
    CHECK_FAILS(!storage_new_with_data(NULL, NDPOOL_FLOAT32, (char *)data + 1, 2, count_call, &calls),
                NDPOOL_ERROR_ARGUMENT, "not aligned");
    CHECK_FAILS(!storage_new_with_data(NULL, NDPOOL_FLOAT32, NULL, 2, count_call, &calls), NDPOOL_ERROR_NULL, "data");

    ndpool_storage *storage = storage_new_with_data(NULL, NDPOOL_FLOAT32, data, 4, count_call, &calls);
    CHECK_OK(storage_set(NULL, storage, 1, 9));
    CHECK(storage_data(NULL, storage) == data && data[1] == 9);
    CHECK_REFUSED(storage_resize(NULL, storage, 5), NDPOOL_ERROR_FIXED_STORAGE, "borrowed");
    CHECK_OK(storage_resize(NULL, storage, 1));
    CHECK(storage_data(NULL, storage) == data);

    ndpool_tensor *view = tensor_new_with_storage1d(NULL, storage, 0, 1, 1);
    CHECK_OK(storage_retain(NULL, storage));
    storage_release(storage);
    storage_release(storage);
    CHECK(calls == 0 && tensor_get1d(NULL, view, 0) == 1);
    tensor_release(view);
    CHECK(calls == 1);
}

int main(void) {
    new_memory_is_zeroed_and_aligned();
    resizing_keeps_values_and_zeroes_the_rest();
    borrowed_memory_is_given_back_once();
}
