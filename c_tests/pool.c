// General pooling through the header's struct and constants.
#include <math.h>

#include "check.h"

// Whether a tensor of any real type holds these values, in row-major order.
#define HOLDS(tensor, ...) holds(tensor, (const float[]){__VA_ARGS__}, COUNT_OF(((const float[]){__VA_ARGS__})))

static int holds(ndpool_tensor *tensor, const float *expected, int count) {
    ndpool_tensor *floats = tensor_new_with_size1d(NULL, NDPOOL_FLOAT32, count);
    CHECK_OK(tensor_copy(NULL, floats, tensor));
    int right = 1;
    for (int i = 0; i < count; i++) {
        right &= fabs(tensor_get1d(NULL, floats, i) - expected[i]) < 1e-5;
    }
    tensor_release(floats);
    return right;
}

static float values[2][2][3] = {{{1, 5, 2}, {4, 3, 9}}, {{8, 0, 0}, {6, 3, 4}}};
static ndpool_tensor *x, *y, *dx, *indices;
static const ndpool_window square = {.rank = 2, .layout = NDPOOL_CHANNELS_FIRST, .kernel = {2, 2}, .stride = {1, 1}};

static void maxima_and_their_indices(void) {
    ndpool_window window = square;
    CHECK_OK(tensor_max_pool(NULL, y, indices, x, &window));
    CHECK(has_view(y, "[2 x 1 x 2] by 2 2 1 at 0") && HOLDS(y, 5, 9, 8, 4) && HOLDS(indices, 1, 5, 0, 5));
    CHECK_OK(tensor_max_pool_backward(NULL, dx, y, x, indices, &window));
    CHECK(HOLDS(dx, 0, 5, 0, 0, 0, 9, 8, 0, 0, 0, 0, 4));
    CHECK_OK(tensor_fill(NULL, dx, -1));
    CHECK_OK(tensor_max_unpool(NULL, dx, y, indices, &window));
    CHECK(HOLDS(dx, 0, 5, 0, 0, 0, 9, 8, 0, 0, 0, 0, 4));

    window.flags = NDPOOL_INDEX_WHOLE_TENSOR | NDPOOL_INDEX_COLUMN_MAJOR;
    CHECK_OK(tensor_max_pool(NULL, y, indices, x, &window));
    CHECK(HOLDS(indices, 2, 5, 6, 11));

    ndpool_tensor *taps = tensor_new(NULL, NDPOOL_UINT8);
    CHECK_OK(tensor_min_pool(NULL, y, taps, x, &square));
    CHECK(HOLDS(y, 1, 2, 0, 0) && HOLDS(taps, 0, 1, 1, 0));
    CHECK_OK(tensor_fill(NULL, y, 1));
    CHECK_OK(tensor_min_pool_backward(NULL, dx, y, x, taps, &square));
    CHECK(HOLDS(dx, 1, 0, 1, 0, 0, 0, 0, 2, 0, 0, 0, 0));
    tensor_release(taps);
}

static void an_overwritten_index_gets_no_gradient(void) {
    ndpool_tensor *taps = tensor_new(NULL, NDPOOL_UINT8);
    CHECK_OK(tensor_min_pool(NULL, y, taps, x, &square));
    CHECK_OK(tensor_min_pool(NULL, y, indices, x, &square));
    CHECK_OK(tensor_fill(NULL, y, 1));
    CHECK_OK(tensor_max_unpool(NULL, dx, y, indices, &square));
    CHECK(HOLDS(indices, 0, 2, 1, 1) && HOLDS(dx, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0));
    CHECK_OK(tensor_max_unpool_backward(NULL, y, dx, indices, &square));
    CHECK(HOLDS(y, 1, 1, 0, 1));
    CHECK_OK(tensor_max_unpool_backward(NULL, y, dx, taps, &square));
    CHECK(HOLDS(y, 1, 1, 0, 1));
    tensor_release(taps);
}

static void averages_and_norms(void) {
    ndpool_window window = {.rank = 1, .layout = NDPOOL_CHANNELS_FIRST, .kernel = {2}, .mode = NDPOOL_SAME_LOWER};
    CHECK_OK(tensor_avg_pool(NULL, y, x, &window));
    CHECK(HOLDS(y, 1, 3.5, 4, 6, 8, 0, 6, 3.5));
    window.mode = NDPOOL_SAME_UPPER, window.flags = NDPOOL_COUNT_PADDING;
    CHECK_OK(tensor_avg_pool(NULL, y, x, &window));
    CHECK(HOLDS(y, 3, 1, 3.5, 4.5, 4, 0, 4.5, 2));
    window.mode = NDPOOL_EXPLICIT, window.flags = NDPOOL_CEIL_MODE;
    CHECK_OK(tensor_avg_pool_backward(NULL, dx, y, x, &window));
    CHECK(HOLDS(dx, 1.5, 1.5, 1, 1.75, 1.75, 4.5, 2, 2, 0, 2.25, 2.25, 2));

    CHECK_OK(tensor_lp_pool(NULL, y, x, &window, 2));
    CHECK(HOLDS(y, sqrtf(26), 2, 5, 9, 8, 0, sqrtf(45), 4));
    // The gradient of half the squared norm is the input.
    CHECK_OK(tensor_lp_pool_backward(NULL, dx, y, x, &window, 2));
    CHECK(holds(dx, **values, 12));

    const ndpool_window global = {.rank = 2, .layout = NDPOOL_CHANNELS_LAST, .mode = NDPOOL_ADAPTIVE, .output = {1, 1}, .divisor = 1};
    int64_t sizes[3];
    CHECK_OK(tensor_pool_sizes(NULL, sizes, x, &global));
    CHECK(sizes[0] == 1 && sizes[1] == 1 && sizes[2] == 3);
    CHECK_OK(tensor_avg_pool(NULL, y, x, &global));
    CHECK(HOLDS(y, 19, 11, 15));
}

static void averages_of_bytes(void) {
    uint8_t data[] = {97, 98, 245, 255, 0, 1};
    ndpool_tensor *input = tensor_new_with_data(NULL, NDPOOL_UINT8, data, 2, INT64S(6, 1), NULL, NULL, NULL);
    ndpool_tensor *same = tensor_new(NULL, NDPOOL_UINT8), *other = tensor_new(NULL, NDPOOL_INT8);
    const ndpool_window even = {.rank = 1, .kernel = {2}}, away = {.rank = 1, .kernel = {2}, .flags = NDPOOL_ROUND_HALF_AWAY};
    CHECK(tensor_avg_pool(NULL, same, input, &even) == NDPOOL_OK && HOLDS(same, 98, 250, 0));
    CHECK(tensor_avg_pool(NULL, same, input, &away) == NDPOOL_OK && HOLDS(same, 98, 250, 1));
    CHECK_REFUSED(tensor_max_pool(NULL, same, NULL, input, &away), NDPOOL_ERROR_ARGUMENT, "NDPOOL_ROUND_HALF_AWAY");

    CHECK_REFUSED(tensor_avg_pool_quantized(NULL, other, input, &even, 0, 0, 1, 0), NDPOOL_ERROR_ARGUMENT, "input_scale is 0");
    CHECK_REFUSED(tensor_avg_pool_quantized(NULL, other, input, &even, 1, 0, NAN, 0), NDPOOL_ERROR_ARGUMENT, "output_scale is NaN");
    CHECK_REFUSED(tensor_avg_pool_quantized(NULL, other, input, &even, 1, -1, 1, 0), NDPOOL_ERROR_RANGE, "input_zero is -1");
    CHECK_REFUSED(tensor_avg_pool_quantized(NULL, other, x, &even, 1, 0, 1, 0), NDPOOL_ERROR_DTYPE, "input is float32");
    CHECK(tensor_n_dimension(NULL, other) == 0);

    // Less the zero point, the means are -2.5, 150 and -99.5.
    CHECK_OK(tensor_avg_pool_quantized(NULL, other, input, &even, 0.5, 100, 0.5, -7));
    CHECK(HOLDS(other, -9, 127, -107));
    CHECK_OK(tensor_avg_pool_quantized(NULL, other, input, &away, 0.5, 100, 0.5, -7));
    CHECK(HOLDS(other, -10, 127, -107));
    CHECK_OK(tensor_avg_pool_quantized(NULL, same, input, &even, 0.5, 100, 1.5, 10));
    CHECK(HOLDS(same, 9, 60, 0));
    tensor_release(input), tensor_release(same), tensor_release(other);
}

// Each buffer is a heap block of its exact size, so that a memory checker sees any step outside it.
static void rows_of_every_length(ndpool_dtype dtype, size_t element_size) {
    for (int64_t length = 3; length < 70; length += 3) {
        for (int64_t channels = 1; channels < 20; channels += 2 * channels) {
            void *data = calloc(3 * length * channels, element_size);
            ndpool_tensor *input = tensor_new_with_data(NULL, dtype, data, 3, INT64S(3, length, channels), NULL, free, data);
            ndpool_tensor *output = tensor_new(NULL, dtype);
            const ndpool_window window = {.rank = 2, .mode = NDPOOL_SAME_UPPER, .kernel = {3, 3}, .stride = {2, 1 + length % 2}};
            CHECK_OK(tensor_fill(NULL, input, 9));
            CHECK_OK(tensor_avg_pool(NULL, output, input, &window));
            CHECK(fabs(tensor_get3d(NULL, output, 1, 1, channels - 1) - 9) < 1e-5);
            CHECK_OK(tensor_max_pool(NULL, output, indices, input, &window));
            CHECK(tensor_get3d(NULL, output, 1, 1, channels - 1) == 9);
            tensor_release(input), tensor_release(output);
        }
    }
}

static void refusals(void) {
    ndpool_window window = square;
    window.kernel[1] = 4;
    CHECK_REFUSED(tensor_avg_pool(NULL, y, x, &window), NDPOOL_ERROR_SHAPE, "kernel[1]");
    window.pad_end[1] = INT64_MAX;
    CHECK_REFUSED(tensor_avg_pool(NULL, y, x, &window), NDPOOL_ERROR_OVERFLOW, "pad_end[1]");
    CHECK_REFUSED(tensor_max_pool(NULL, y, NULL, x, NULL), NDPOOL_ERROR_NULL, "window");
    CHECK_REFUSED(tensor_max_pool(NULL, y, dx, x, &square), NDPOOL_ERROR_DTYPE, "indices");
    CHECK_REFUSED(tensor_lp_pool(NULL, y, x, &square, 0), NDPOOL_ERROR_ARGUMENT, "p is 0");
}

int main(void) {
    x = tensor_new_with_data(NULL, NDPOOL_FLOAT32, values, 3, INT64S(2, 2, 3), NULL, NULL, NULL);
    y = tensor_new(NULL, NDPOOL_FLOAT32), dx = tensor_new(NULL, NDPOOL_FLOAT32), indices = tensor_new(NULL, NDPOOL_INT64);
    maxima_and_their_indices();
    an_overwritten_index_gets_no_gradient();
    averages_and_norms();
    averages_of_bytes();
    rows_of_every_length(NDPOOL_FLOAT32, 4);
    rows_of_every_length(NDPOOL_UINT16, 2);
    rows_of_every_length(NDPOOL_UINT8, 1);
    refusals();
    tensor_release(x), tensor_release(y), tensor_release(dx), tensor_release(indices);
    return 0;
}
