// What the elementwise functions do with their operands: resizing, broadcasting, scalars, and each refusal.

#include <math.h>

#include "check.h"

static ndpool_tensor *matrix(ndpool_dtype dtype, int64_t rows, int64_t columns) {
    return numbered(tensor_new_with_size2d(NULL, dtype, rows, columns));
}

static void outputs_are_resized(void) {
    ndpool_tensor *column = matrix(NDPOOL_FLOAT32, 2, 1), *row = matrix(NDPOOL_FLOAT32, 1, 3);
    ndpool_tensor *out = tensor_new(NULL, NDPOOL_FLOAT32), *empty = tensor_new_with_size2d(NULL, NDPOOL_FLOAT32, 0, 3);
    CHECK_BECOMES(tensor_sub(NULL, out, column, row), out, "[2 x 3] by 3 1 at 0");
    CHECK(tensor_get2d(NULL, out, 0, 2) == -2 && tensor_get2d(NULL, out, 1, 0) == 1);
    // An input that is also the output is read before it grows.
    CHECK_BECOMES(tensor_sub(NULL, column, column, row), column, "[2 x 3] by 3 1 at 0");
    CHECK(tensor_get2d(NULL, column, 0, 2) == -2 && tensor_get2d(NULL, column, 1, 0) == 1);
    CHECK_BECOMES(tensor_pow(NULL, out, empty, row), out, "[0 x 3] by 3 1 at 0");
    tensor_release(column), tensor_release(row), tensor_release(out), tensor_release(empty);
}

static void each_scalar_form_is_its_binary_function(void) {
#define FORMS(name) {tensor_##name, tensor_##name##_scalar}
    const struct {
        ndpool_status (*binary)(ndpool_state *, ndpool_tensor *, const ndpool_tensor *, const ndpool_tensor *);
        ndpool_status (*scalar)(ndpool_state *, ndpool_tensor *, const ndpool_tensor *, double);
    } forms[] = {FORMS(add), FORMS(sub), FORMS(mul), FORMS(div), FORMS(pow), FORMS(fmod), FORMS(atan2), FORMS(atan2pi)};
    const ndpool_dtype dtypes[] = {NDPOOL_FLOAT32, NDPOOL_FLOAT64, NDPOOL_FLOAT16, NDPOOL_BFLOAT16};
    for (int d = 0; d < COUNT_OF(dtypes); d++) {
        ndpool_tensor *x = matrix(dtypes[d], 1, 99), *y = matrix(dtypes[d], 1, 1);
        ndpool_tensor *got = tensor_new(NULL, dtypes[d]), *want = tensor_new(NULL, dtypes[d]);
        CHECK_OK(tensor_fill(NULL, y, 0.7));
        for (int f = 0; f < COUNT_OF(forms); f++) {
            CHECK_OK(forms[f].scalar(NULL, got, x, 0.7));
            CHECK_OK(forms[f].binary(NULL, want, x, y));
            for (int i = 0; i < 99; i++) CHECK(tensor_get2d(NULL, got, 0, i) == tensor_get2d(NULL, want, 0, i));
        }
        tensor_release(x), tensor_release(y), tensor_release(got), tensor_release(want);
    }
}

static void bad_operands_are_refused(void) {
    ndpool_tensor *x = matrix(NDPOOL_FLOAT32, 2, 3), *out = matrix(NDPOOL_FLOAT32, 1, 4);
    ndpool_tensor *doubles = matrix(NDPOOL_FLOAT64, 2, 3), *integers = matrix(NDPOOL_INT32, 2, 3);
    ndpool_tensor *complexes = tensor_new_with_size1d(NULL, NDPOOL_COMPLEX32, 3);
    ndpool_tensor *repeated = tensor_new_with_size_nd(NULL, NDPOOL_FLOAT32, 2, INT64S(2, 3), INT64S(0, 1));
    CHECK_REFUSED(tensor_exp(NULL, NULL, x), NDPOOL_ERROR_NULL, "tensor_exp: out is NULL");
    CHECK_REFUSED(tensor_add_scalar(NULL, out, NULL, 1), NDPOOL_ERROR_NULL, "tensor_add_scalar: x is NULL");
    CHECK_REFUSED(tensor_add(NULL, out, x, NULL), NDPOOL_ERROR_NULL, "tensor_add: y is NULL");
    CHECK_REFUSED(tensor_abs(NULL, integers, integers), NDPOOL_ERROR_DTYPE, "x is int32, but must be float32, float64");
    CHECK_REFUSED(tensor_abs(NULL, complexes, complexes), NDPOOL_ERROR_DTYPE, "x is complex32");
    CHECK_REFUSED(tensor_mul(NULL, out, x, doubles), NDPOOL_ERROR_DTYPE, "y is float64, but must be float32 like x");
    CHECK_REFUSED(tensor_sin(NULL, out, doubles), NDPOOL_ERROR_DTYPE, "out is float32, but must be float64 like x");
    CHECK_REFUSED(tensor_mul(NULL, out, x, out), NDPOOL_ERROR_SHAPE, "[2 x 3] and [1 x 4] do not broadcast");
    CHECK_REFUSED(tensor_neg(NULL, repeated, x), NDPOOL_ERROR_OVERLAP, "out overlaps itself");
    CHECK(has_view(out, "[1 x 4] by 4 1 at 0") && tensor_get2d(NULL, out, 0, 3) == 3);

    // A domain error is a value.
    CHECK_OK(tensor_acos(NULL, out, out));
    CHECK(tensor_get2d(NULL, out, 0, 1) == 0 && isnan(tensor_get2d(NULL, out, 0, 2)));
    tensor_release(x), tensor_release(out), tensor_release(doubles);
    tensor_release(integers), tensor_release(complexes), tensor_release(repeated);
}

int main(void) {
    outputs_are_resized();
    each_scalar_form_is_its_binary_function();
    bad_operands_are_refused();
    return 0;
}
