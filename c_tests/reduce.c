// Reductions, normalisers and selection through the C interface: sizes, empty inputs, and each refusal.

#include <math.h>

#include "check.h"

#define AXES(...) COUNT_OF(((const int[]){__VA_ARGS__})), (const int[]){__VA_ARGS__}

static double first(const ndpool_tensor *tensor) { return storage_get(NULL, tensor_storage(NULL, tensor), 0); }

static void sizes_of_results(ndpool_tensor *out, ndpool_tensor *indices, const ndpool_tensor *x) {
    CHECK_BECOMES(tensor_sum(NULL, out, x, 0, NULL, 0), out, "[1] by 1 at 0");
    CHECK(first(out) == 276);
    CHECK_BECOMES(tensor_mean(NULL, out, x, AXES(-1, 0), 0), out, "[3] by 1 at 0");
    CHECK(first(out) == 7.5);
    CHECK_BECOMES(tensor_max(NULL, out, x, AXES(1), NDPOOL_KEEP_AXES), out, "[2 x 1 x 4] by 4 4 1 at 0");
    CHECK(first(out) == 8);
    CHECK_BECOMES(tensor_argmax(NULL, indices, x, -2, 0), indices, "[2 x 4] by 4 1 at 0");
    CHECK(first(indices) == 2);
    CHECK_BECOMES(tensor_topk(NULL, out, indices, x, 2, 2), out, "[2 x 3 x 2] by 6 2 1 at 0");
    CHECK(first(out) == 3 && first(indices) == 3);
    CHECK_BECOMES(tensor_topk(NULL, out, NULL, x, 0, 0), out, "[0 x 3 x 4] by 12 4 1 at 0");

    // The output may be the input.
    ndpool_tensor *own = tensor_new_clone(NULL, x);
    CHECK_BECOMES(tensor_var(NULL, own, own, AXES(0), NDPOOL_UNBIASED), own, "[3 x 4] by 4 1 at 0");
    CHECK(first(own) == 72);
    tensor_release(own);
}

static void nothing_to_reduce(ndpool_tensor *out, ndpool_tensor *indices) {
    ndpool_tensor *empty = tensor_new_with_size_nd(NULL, NDPOOL_FLOAT32, 2, INT64S(2, 0), NULL);
    ndpool_tensor *gaps = tensor_new_with_size2d(NULL, NDPOOL_FLOAT32, 2, 3);
    CHECK_OK(tensor_fill(NULL, gaps, NAN));
    const ndpool_tensor *inputs[] = {empty, gaps};
    for (int which = 0; which < 2; which++) {
        const ndpool_tensor *x = inputs[which];
        CHECK(!tensor_sum(NULL, out, x, AXES(1), NDPOOL_SKIP_NAN) && first(out) == 0 && tensor_size(NULL, out, 0) == 2);
        CHECK(!tensor_norm(NULL, out, x, AXES(1), NDPOOL_SKIP_NAN, 3) && first(out) == 0);
        CHECK(!tensor_logsumexp(NULL, out, x, AXES(1), NDPOOL_SKIP_NAN) && first(out) == -INFINITY);
        CHECK(!tensor_mean(NULL, out, x, AXES(1), NDPOOL_SKIP_NAN) && isnan(first(out)));
        CHECK(!tensor_std(NULL, out, x, AXES(1), NDPOOL_SKIP_NAN) && isnan(first(out)));
    }
    CHECK(!tensor_min(NULL, out, gaps, AXES(1), NDPOOL_SKIP_NAN) && isnan(first(out)));
    CHECK(!tensor_argmin(NULL, indices, gaps, 1, NDPOOL_SKIP_NAN) && first(indices) == -1);
    CHECK_REFUSED(tensor_max(NULL, out, empty, AXES(1), 0), NDPOOL_ERROR_SHAPE, "x is [2 x 0]");
    CHECK_REFUSED(tensor_argmax(NULL, indices, empty, 1, 0), NDPOOL_ERROR_SHAPE, "must not be empty");
    CHECK(!tensor_max(NULL, out, empty, AXES(0), 0) && tensor_n_element(NULL, out) == 0);
    CHECK(!tensor_softmax(NULL, out, empty, 1) && tensor_n_dimension(NULL, out) == 2);
    tensor_release(empty);
    tensor_release(gaps);
}

static void refusals(ndpool_tensor *out, ndpool_tensor *indices, const ndpool_tensor *x) {
    ndpool_tensor *bytes = tensor_new_with_size1d(NULL, NDPOOL_UINT8, 4), *three = tensor_new_with_size1d(NULL, 0, 3);
    CHECK_OK(tensor_sum(NULL, out, x, 0, NULL, 0));
    CHECK_REFUSED(tensor_sum(NULL, out, x, AXES(2, -1), 0), NDPOOL_ERROR_ARGUMENT, "axes[1] is -1, which repeats axis 2");
    CHECK_REFUSED(tensor_sum(NULL, out, x, AXES(0, 3), 0), NDPOOL_ERROR_RANGE, "axes[1] is 3");
    CHECK_REFUSED(tensor_sum(NULL, out, x, 1, NULL, 0), NDPOOL_ERROR_NULL, "axes is NULL");
    CHECK_REFUSED(tensor_sum(NULL, out, x, -1, NULL, 0), NDPOOL_ERROR_RANGE, "naxes is -1");
    CHECK_REFUSED(tensor_sum(NULL, out, x, 0, NULL, NDPOOL_UNBIASED), NDPOOL_ERROR_ARGUMENT, "NDPOOL_UNBIASED");
    CHECK_REFUSED(tensor_sum(NULL, out, x, 0, NULL, 1u << 20), NDPOOL_ERROR_ARGUMENT, "flags is 1048576");
    CHECK_REFUSED(tensor_sum(NULL, bytes, bytes, 0, NULL, 0), NDPOOL_ERROR_DTYPE, "out is uint8, but must be int64");
    CHECK_REFUSED(tensor_var(NULL, bytes, bytes, 0, NULL, 0), NDPOOL_ERROR_DTYPE, "x is uint8");
    CHECK_REFUSED(tensor_norm(NULL, out, x, 0, NULL, 0, 0), NDPOOL_ERROR_ARGUMENT, "p is 0.0");
    CHECK_REFUSED(tensor_argmax(NULL, out, x, 0, 0), NDPOOL_ERROR_DTYPE, "out is float32, but must be int64");
    CHECK_REFUSED(tensor_argmax(NULL, indices, x, -4, 0), NDPOOL_ERROR_RANGE, "axis is -4");
    CHECK_REFUSED(tensor_topk(NULL, out, indices, x, 1, 4), NDPOOL_ERROR_RANGE, "k is 4, but must be from 0 to 3");
    CHECK_REFUSED(tensor_topk(NULL, out, bytes, x, 1, 1), NDPOOL_ERROR_DTYPE, "indices is uint8");
    CHECK_REFUSED(tensor_layer_norm(NULL, out, x, 4, NULL, NULL, 0), NDPOOL_ERROR_RANGE, "naxes is 4");
    CHECK_REFUSED(tensor_layer_norm(NULL, out, x, 1, NULL, three, 0), NDPOOL_ERROR_SHAPE, "bias is [3], but must be [4]");
    CHECK_REFUSED(tensor_rms_norm(NULL, out, x, 1, bytes, 0), NDPOOL_ERROR_DTYPE, "weight is uint8");
    CHECK_REFUSED(tensor_rms_norm(NULL, out, x, 1, NULL, -1), NDPOOL_ERROR_ARGUMENT, "epsilon is -1.0");
    CHECK_REFUSED(tensor_where(NULL, out, indices, x, x), NDPOOL_ERROR_DTYPE, "mask is int64");
    CHECK_REFUSED(tensor_where(NULL, out, three, x, x), NDPOOL_ERROR_SHAPE, "mask");
    CHECK_REFUSED(tensor_clamp(NULL, out, x, 2, 1), NDPOOL_ERROR_ARGUMENT, "low is 2.0 and high is 1.0");
    CHECK_REFUSED(tensor_clamp(NULL, bytes, bytes, 1.2, 1.8), NDPOOL_ERROR_RANGE, "no whole number");
    CHECK_REFUSED(tensor_mul_scalar(NULL, bytes, bytes, 0.5), NDPOOL_ERROR_RANGE, "a is 0.5");
    CHECK_REFUSED(tensor_add_scalar(NULL, bytes, bytes, INFINITY), NDPOOL_ERROR_RANGE, "a is inf");
    CHECK(has_view(out, "[1] by 1 at 0") && first(out) == 276);

    ndpool_expr *leaf = ndpool_expr_of_tensor(NULL, x);
    CHECK_FAILS(!ndpool_expr_mean(NULL, leaf, AXES(5), 0), NDPOOL_ERROR_RANGE, "ndpool_expr_mean: axes[0] is 5");
    ndpool_expr_release(leaf);
    tensor_release(bytes);
    tensor_release(three);
}

int main(void) {
    ndpool_tensor *x = numbered(tensor_new_with_size3d(NULL, NDPOOL_FLOAT32, 2, 3, 4));
    ndpool_tensor *out = tensor_new(NULL, NDPOOL_FLOAT32), *indices = tensor_new(NULL, NDPOOL_INT64);
    sizes_of_results(out, indices, x);
    nothing_to_reduce(out, indices);
    refusals(out, indices, x);
    tensor_release(x);
    tensor_release(out);
    tensor_release(indices);
    return 0;
}
