// Counted references: from many threads, with counting off, and through DLPack.
#include <pthread.h>

#include "check.h"

static double data[8];

static ndpool_tensor *new_borrower(int *calls) {
    return tensor_new_with_data(NULL, NDPOOL_FLOAT64, data, 2, INT64S(2, 4), NULL, count_call, calls);
}

// Ends by dropping the reference that it was given.
static void *retain_and_free(void *tensor) {
    ndpool_storage *storage = tensor_storage(NULL, tensor);
    for (int round = 0; round < 2000; round++) {
        CHECK_OK(tensor_retain(NULL, tensor));
        CHECK_OK(storage_retain(NULL, storage));
        CHECK_OK(tensor_free(NULL, tensor_new_select(NULL, tensor, 0, round % 2)));
        CHECK_OK(storage_free(NULL, storage));
        CHECK_OK(tensor_free(NULL, tensor));
    }
    tensor_release(tensor);
    return NULL;
}

static void threads_count_at_once(void) {
    int calls = 0;
    ndpool_tensor *tensor = new_borrower(&calls);
    pthread_t threads[4];
    for (int index = 0; index < COUNT_OF(threads); index++) {
        CHECK_OK(tensor_retain(NULL, tensor));
        CHECK(pthread_create(&threads[index], NULL, retain_and_free, tensor) == 0);
    }
    tensor_release(tensor);
    for (int index = 0; index < COUNT_OF(threads); index++) {
        CHECK(pthread_join(threads[index], NULL) == 0);
    }
    CHECK(calls == 1);
}

static void counting_can_be_turned_off(void) {
    int calls = 0;
    ndpool_tensor *tensor = new_borrower(&calls);
    CHECK_OK(tensor_clear_flag(NULL, tensor, NDPOOL_TENSOR_REFCOUNTED));
    CHECK_OK(tensor_free(NULL, tensor));
    CHECK_OK(tensor_retain(NULL, tensor));
    CHECK_OK(tensor_retain(NULL, tensor));
    CHECK(calls == 0);
    CHECK_OK(tensor_set_flag(NULL, tensor, NDPOOL_TENSOR_REFCOUNTED));
    CHECK_OK(tensor_free(NULL, tensor));
    CHECK(calls == 1);
    CHECK_OK(tensor_free(NULL, NULL));
}

static void exported_memory_stays_put(void) {
    ndpool_tensor *tensor = numbered(tensor_new_with_size2d(NULL, NDPOOL_BFLOAT16, 2, 3));
    CHECK_OK(tensor_narrow(NULL, tensor, NULL, 1, 1, 2));
    ndpool_tensor *imported = tensor_from_dlpack(NULL, tensor_to_dlpack(NULL, tensor));
    CHECK(has_view(imported, "[2 x 2] by 3 1 at 0") && tensor_data(NULL, imported) == tensor_data(NULL, tensor));
    CHECK_REFUSED(tensor_resize1d(NULL, tensor, 99), NDPOOL_ERROR_FIXED_STORAGE, "exported");
    tensor_release(imported);
    CHECK_OK(tensor_resize1d(NULL, tensor, 99));

    imported = tensor_from_dlpack(NULL, tensor_to_dlpack(NULL, tensor));
    CHECK_OK(storage_resize(NULL, tensor_storage(NULL, tensor), 0));
    tensor_release(tensor);
    CHECK(tensor_get1d(NULL, imported, 4) == 5 && tensor_get1d(NULL, imported, 98) == 0);
    tensor_release(imported);
}

static void a_negative_stride_is_taken_only_where_it_never_steps(void) {
#define BORROWER(sizes, strides) tensor_new_with_data(NULL, NDPOOL_FLOAT64, data, 3, sizes, strides, NULL, NULL)
    CHECK_NEW(BORROWER(INT64S(2, 3, 1), INT64S(3, 1, -1)), "[2 x 3 x 1] by 3 1 1 at 0");
    CHECK_NEW(BORROWER(INT64S(1, 2, 3), INT64S(INT64_MIN, 1, 2)), "[1 x 2 x 3] by 2 1 2 at 0");
    CHECK_NEW(BORROWER(INT64S(2, 0, 3), INT64S(3, -3, 1)), "[2 x 0 x 3] by 3 3 1 at 0");
    CHECK_FAILS(!BORROWER(INT64S(1, 2, 3), INT64S(-6, -3, 1)), NDPOOL_ERROR_ARGUMENT, "strides[1] is -3");
}

int main(void) {
    a_negative_stride_is_taken_only_where_it_never_steps();
    threads_count_at_once();
    counting_can_be_turned_off();
    exported_memory_stays_put();
}
