// Filters, padding and flipping through the C interface: sizes, huge and empty windows, and each refusal.

#include <math.h>

#include "check.h"

#define FILTER(...) (&(const ndpool_filter){__VA_ARGS__})

static double at(const ndpool_tensor *tensor, int64_t place) {
    return storage_get(NULL, tensor_storage(NULL, tensor), place);
}

// `x` holds 0 to 9.
static void results(ndpool_tensor *out, const ndpool_tensor *x) {
    const double left_sums[] = {3, 17, 3, 4, 6, 20};
    for (int border = 0; border < COUNT_OF(left_sums); border++) {
        CHECK_BECOMES(tensor_sum_filter(NULL, out, x, FILTER(.size = {5}, .border = border, .fill = 7)), out, "[10] by 1 at 0");
        CHECK(at(out, 0) == left_sums[border] && at(out, 5) == 25);
    }
    CHECK(!tensor_median_filter(NULL, out, x, FILTER(.size = {4})) && at(out, 5) == 4.5);
    CHECK(!tensor_mean_filter(NULL, out, x, FILTER(.size = {4}, .flags = NDPOOL_TRAILING, .min_count = 3)));
    CHECK(isnan(at(out, 1)) && at(out, 2) == 1 && at(out, 9) == 7.5);
    CHECK(!tensor_var_filter(NULL, out, x, FILTER(.size = {3}, .flags = NDPOOL_UNBIASED)) && at(out, 4) == 1);
    CHECK(!tensor_std_filter(NULL, out, x, FILTER(.size = {0})) && at(out, 4) == 0);
    CHECK_BECOMES(tensor_pad(NULL, out, x, INT64S(23), INT64S(1), NDPOOL_BORDER_WRAP, 0), out, "[34] by 1 at 0");
    CHECK(at(out, 0) == 7 && at(out, 33) == 0);

    // The output may be the input.
    ndpool_tensor *own = tensor_new_clone(NULL, x);
    CHECK(!tensor_flip(NULL, own, own, 0, NULL) && at(own, 0) == 9 && at(own, 9) == 0);
    CHECK(!tensor_max_filter(NULL, own, own, FILTER(.size = {3})) && at(own, 2) == 8 && at(own, 9) == 1);
    tensor_release(own);
}

static void huge_windows(ndpool_tensor *out, const ndpool_tensor *x) {
    const int64_t huge = (int64_t)1 << 40;
    CHECK(!tensor_mean_filter(NULL, out, x, FILTER(.size = {huge})) && at(out, 0) == 4.5);
    CHECK(!tensor_median_filter(NULL, out, x, FILTER(.size = {huge}, .flags = NDPOOL_TRAILING)) && at(out, 4) == 2);
    CHECK(!tensor_var_filter(NULL, out, x, FILTER(.size = {huge})) && at(out, 9) == 8.25);
    CHECK(!tensor_max_filter(NULL, out, x, FILTER(.size = {huge}, .border = NDPOOL_BORDER_WRAP)) && at(out, 0) == 9);
    CHECK(!tensor_sum_filter(NULL, out, x, FILTER(.size = {100000}, .border = NDPOOL_BORDER_WRAP)) && at(out, 3) == 450000);
    CHECK_REFUSED(tensor_sum_filter(NULL, out, x, FILTER(.size = {huge}, .border = NDPOOL_BORDER_WRAP)), NDPOOL_ERROR_RANGE,
                  "filter size [1099511627776] extends x");
}

static void empty_axes(ndpool_tensor *out) {
    ndpool_tensor *empty = tensor_new_with_size_nd(NULL, NDPOOL_FLOAT32, 2, INT64S(2, 0), NULL);
    CHECK(!tensor_median_filter(NULL, out, empty, FILTER(.size = {3, 3}, .border = NDPOOL_BORDER_MIRROR)));
    CHECK(tensor_size(NULL, out, 0) == 2 && tensor_size(NULL, out, 1) == 0);
    CHECK(!tensor_flip(NULL, out, empty, 0, NULL) && tensor_n_element(NULL, out) == 0);
    CHECK_BECOMES(tensor_pad(NULL, out, empty, INT64S(0, 1), INT64S(1, 1), NDPOOL_BORDER_CONSTANT, 7), out, "[3 x 2] by 2 1 at 0");
    CHECK(at(out, 0) == 7 && at(out, 5) == 7);
    CHECK_REFUSED(tensor_pad(NULL, out, empty, INT64S(0, 1), INT64S(0, 0), NDPOOL_BORDER_WRAP, 0), NDPOOL_ERROR_SHAPE,
                  "before[1] is 1");
    tensor_release(empty);
}

static void refusals(ndpool_tensor *out, const ndpool_tensor *x) {
    ndpool_tensor *bytes = tensor_new_with_size4d(NULL, NDPOOL_UINT8, 2, 2, 2, 2);
    CHECK_OK(tensor_flip(NULL, out, x, 0, NULL));
    CHECK_REFUSED(tensor_max_filter(NULL, out, x, FILTER(.size = {-3})), NDPOOL_ERROR_ARGUMENT, "size[0] is -3");
    CHECK_REFUSED(tensor_max_filter(NULL, out, x, FILTER(.size = {3, 3})), NDPOOL_ERROR_SHAPE, "size[1] is 3");
    CHECK_REFUSED(tensor_max_filter(NULL, out, x, FILTER(.size = {INT64_MAX})), NDPOOL_ERROR_OVERFLOW, "size[0]");
    CHECK_REFUSED(tensor_max_filter(NULL, out, x, FILTER(.border = 6)), NDPOOL_ERROR_ARGUMENT, "border is 6");
    CHECK_REFUSED(tensor_max_filter(NULL, out, x, FILTER(.flags = NDPOOL_UNBIASED)), NDPOOL_ERROR_ARGUMENT, "NDPOOL_UNBIASED");
    CHECK_REFUSED(tensor_max_filter(NULL, out, x, FILTER(.min_count = -1)), NDPOOL_ERROR_ARGUMENT, "min_count is -1");
    CHECK_REFUSED(tensor_max_filter(NULL, out, x, FILTER(.reserved = {0, 1})), NDPOOL_ERROR_ARGUMENT, "reserved[1]");
    CHECK_REFUSED(tensor_max_filter(NULL, out, bytes, FILTER(.size = {2})), NDPOOL_ERROR_DTYPE, "out is float32");
    CHECK_REFUSED(tensor_sum_filter(NULL, bytes, bytes, FILTER(.size = {2, 2, 2, 2})), NDPOOL_ERROR_ARGUMENT, "size[3] is 2");
    CHECK_REFUSED(tensor_sum_filter(NULL, bytes, bytes, FILTER(.size = {1LL << 32, 1LL << 32})), NDPOOL_ERROR_OVERFLOW, "size[1]");
    CHECK_REFUSED(tensor_sum_filter(NULL, bytes, bytes, FILTER(.min_count = 2)), NDPOOL_ERROR_DTYPE, "min_count is 2");
    CHECK_REFUSED(tensor_var_filter(NULL, bytes, bytes, FILTER(.size = {2})), NDPOOL_ERROR_DTYPE, "x is uint8");
    CHECK_REFUSED(tensor_pad(NULL, out, x, INT64S(1), INT64S(1), NDPOOL_BORDER_SHRINK, 0), NDPOOL_ERROR_ARGUMENT, "border is");
    CHECK_REFUSED(tensor_pad(NULL, out, x, INT64S(0), INT64S(-1), NDPOOL_BORDER_WRAP, 0), NDPOOL_ERROR_ARGUMENT, "after[0] is -1");
    CHECK_REFUSED(tensor_pad(NULL, out, x, INT64S(INT64_MAX), INT64S(0), NDPOOL_BORDER_WRAP, 0), NDPOOL_ERROR_OVERFLOW, "before[0]");
    CHECK_REFUSED(tensor_flip(NULL, out, x, 1, (const int[]){1}), NDPOOL_ERROR_RANGE, "axes[0] is 1");
    CHECK(has_view(out, "[10] by 1 at 0") && at(out, 0) == 9);
    tensor_release(bytes);
}

int main(void) {
    ndpool_tensor *x = numbered(tensor_new_with_size1d(NULL, NDPOOL_FLOAT32, 10)), *out = tensor_new(NULL, NDPOOL_FLOAT32);
    results(out, x);
    huge_windows(out, x);
    empty_axes(out);
    refusals(out, x);
    tensor_release(x);
    tensor_release(out);
}
