// A signalling NaN gives what a quiet one gives. Arm's minimum and maximum tell them apart, and a compiler may turn any
// comparison with a constant into one of those.
#include <math.h>

#include "support/export.h"
#include "support/operations.h"

enum { ROWS = 3, COLS = 25 };

static const struct {
    ndpool_dtype dtype, part;
    int bytes;
    uint64_t signalling, quiet_bit;
} FORMATS[] = {
    {NDPOOL_FLOAT32, NDPOOL_FLOAT32, 4, 0x7f800001, 1 << 22},
    {NDPOOL_FLOAT64, NDPOOL_FLOAT64, 8, 0x7ff0000000000001, 1ull << 51},
    {NDPOOL_COMPLEX32, NDPOOL_FLOAT32, 4, 0x7f800001, 1 << 22},
    {NDPOOL_COMPLEX64, NDPOOL_FLOAT64, 8, 0x7ff0000000000001, 1ull << 51},
    {NDPOOL_FLOAT16, NDPOOL_FLOAT16, 2, 0x7c01, 1 << 9},
    {NDPOOL_BFLOAT16, NDPOOL_BFLOAT16, 2, 0x7f81, 1 << 6},
};

// Everyday and special values, with a NaN of either sign in every `period`th place.
static ndpool_tensor *new_sample(int format, int period, int is_quiet) {
    static const double values[] = {0, 1, -0.5, 3, INFINITY, -1, 100, 0.25, -INFINITY, 2, -7};
    ndpool_tensor *sample = tensor_new_with_size4d(NULL, FORMATS[format].dtype, 1, ROWS, COLS, 1);
    int bytes = FORMATS[format].bytes, count = (int)storage_nbytes(NULL, tensor_storage(NULL, sample)) / bytes;
    char *data = tensor_data(NULL, sample);
    ndpool_storage *parts = storage_new_with_data(NULL, FORMATS[format].part, data, count, NULL, NULL);
    for (int place = 0; place < count; place++) {
        uint64_t nan = FORMATS[format].signalling | is_quiet * FORMATS[format].quiet_bit |
                       (uint64_t)(place / period % 2) << (8 * bytes - 1);
        if (place % period == 0) memcpy(data + place * bytes, &nan, bytes);
        else CHECK_OK(storage_set(NULL, parts, place, values[place % COUNT_OF(values)]));
    }
    storage_release(parts);
    return sample;
}

static void check_same(const char *what, int format, ndpool_tensor *first, ndpool_tensor *second) {
    int64_t count = tensor_n_element(NULL, first);
    double parts[2][2 * ROWS * COLS];
    for (int side = 0; side < 2; side++) {
        ndpool_tensor *wide = tensor_new_with_data(NULL, NDPOOL_COMPLEX64, parts[side], 1, &count, NULL, NULL, NULL);
        CHECK_OK(tensor_copy(NULL, wide, side ? second : first));
        tensor_release(wide);
    }
    for (int place = 0; place < 2 * count; place++) {
        if (parts[0][place] == parts[1][place] || (isnan(parts[0][place]) && isnan(parts[1][place]))) continue;
        fprintf(stderr, "%s of dtype %d, at %d: %g, but %g if quiet\n", what, FORMATS[format].dtype, place / 2,
                parts[0][place], parts[1][place]);
        exit(1);
    }
}

static void check_format(int format) {
    ndpool_dtype dtype = FORMATS[format].dtype;
    Operands on[2];
    ndpool_tensor *others[2], *converted[2];
    for (int side = 0; side < 2; side++) {
        on[side] = (Operands){.input = new_sample(format, 5, side),
                              .pooled = tensor_new(NULL, dtype),
                              .indices = tensor_new(NULL, NDPOOL_INT64),
                              .result = new_sample(format, 5, side)};
        others[side] = new_sample(format, 3, side);
    }
    for (int window = 0; window < COUNT_OF(WINDOWS); window++) {
        on[0].window = on[1].window = WINDOWS[window];
        for (Operation operation = 0; operation < OPERATIONS; operation++) {
            if (!applies(operation, dtype)) continue;
            CHECK(perform(NULL, operation, &on[0]) == NDPOOL_OK && perform(NULL, operation, &on[1]) == NDPOOL_OK);
            check_same("pooling", format, written_by(operation, &on[0]), written_by(operation, &on[1]));
        }
    }
    if (!applies(MULTIPLY, dtype)) return;
    for (const Export *export = EXPORTS; export < EXPORTS + COUNT_OF(EXPORTS); export++) {
        if (!is_elementwise(export)) continue;
        for (int side = 0; side < 2; side++) CHECK_OK(apply(export, on[side].result, on[side].input, others[side]));
        check_same(export->name, format, on[0].result, on[1].result);
    }
    for (ndpool_dtype target = 0; target <= NDPOOL_UINT16; target++) {
        for (int side = 0; side < 2; side++) {
            CHECK_OK(
                tensor_copy(NULL, converted[side] = tensor_new_with_size1d(NULL, target, ROWS * COLS), on[side].input));
        }
        check_same("tensor_copy", format, converted[0], converted[1]);
    }
}

int main(void) {
    for (int format = 0; format < COUNT_OF(FORMATS); format++) check_format(format);
}
