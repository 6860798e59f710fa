// What the C tests share. A test is a program: a failed check prints its place and exits with 1.
#ifndef NDPOOL_CHECK_H
#define NDPOOL_CHECK_H

#include <ndpool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check_at(int holds, const char *text, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: failed: %s\n  last error: %s\n", file, line, text, ndpool_last_error(NULL));
        exit(1);
    }
}

#define CHECK(condition) check_at(!!(condition), #condition, __FILE__, __LINE__)

#define CHECK_OK(call) CHECK((call) == NDPOOL_OK)

// `failed` makes a call with a NULL state and says whether that gave its failure value. The call must have left
// `status`, and a message that holds `words`.
#define CHECK_FAILS(failed, status, words)                   \
    do {                                                     \
        ndpool_clear_error(NULL);                            \
        CHECK(failed);                                       \
        CHECK(ndpool_last_status(NULL) == (status));         \
        CHECK(strstr(ndpool_last_error(NULL), (words)));     \
    } while (0)

// CHECK_FAILS for a call that returns a status.
#define CHECK_REFUSED(call, status, words) CHECK_FAILS((call) == (status), status, words)

// Sizes, strides or an index, written in place.
#define INT64S(...) ((const int64_t[]){__VA_ARGS__})
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

// A new int64 storage that holds the arguments.
#define NEW_LIST(...) new_list(INT64S(__VA_ARGS__), COUNT_OF(INT64S(__VA_ARGS__)))

static inline ndpool_storage *new_list(const int64_t *values, int count) {
    ndpool_storage *list = storage_new_with_size(NULL, NDPOOL_INT64, count);
    CHECK(list);
    memcpy(storage_data(NULL, list), values, (size_t)count * sizeof *values);
    return list;
}

// Whether the sizes, strides and offset read as `expected` does: "[2 x 3] by 3 1 at 0".
static inline int has_view(const ndpool_tensor *tensor, const char *expected) {
    char text[1024];
    int length = tensor_size_desc(NULL, tensor, text, sizeof text);
    CHECK(length > 0);
    length += sprintf(text + length, " by");
    for (int axis = 0; axis < tensor_n_dimension(NULL, tensor); axis++) {
        length += sprintf(text + length, " %lld", (long long)tensor_stride(NULL, tensor, axis));
    }
    sprintf(text + length, " at %lld", (long long)tensor_storage_offset(NULL, tensor));
    if (strcmp(text, expected) != 0) {
        fprintf(stderr, "the view is %s\n", text);
    }
    return strcmp(text, expected) == 0;
}

// Checks the view of the handle that `call` makes, and frees it.
#define CHECK_NEW(call, expected)        \
    do {                                 \
        ndpool_tensor *made = (call);    \
        CHECK(has_view(made, expected)); \
        tensor_release(made);            \
    } while (0)

#define CHECK_BECOMES(call, tensor, expected) CHECK((call) == NDPOOL_OK && has_view(tensor, expected))

// Sets each element of the tensor's storage to its own place there, and returns the tensor.
static inline ndpool_tensor *numbered(ndpool_tensor *tensor) {
    ndpool_storage *storage = tensor_storage(NULL, tensor);
    CHECK(storage);
    for (int64_t place = 0; place < storage_size(NULL, storage); place++) {
        CHECK_OK(storage_set(NULL, storage, place, (double)place));
    }
    return tensor;
}

// A deleter whose context is an int that counts its calls.
static inline void count_call(void *calls) { ++*(int *)calls; }

#endif
