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
        // Only float64 and float32 can hold the scalar that they make of 0.7.
        const double a = dtypes[d] == NDPOOL_FLOAT32 || dtypes[d] == NDPOOL_FLOAT64 ? 0.7 : 0.6875;
        CHECK_OK(tensor_fill(NULL, y, a));
        for (int f = 0; f < COUNT_OF(forms); f++) {
            CHECK_OK(forms[f].scalar(NULL, got, x, a));
            CHECK_OK(forms[f].binary(NULL, want, x, y));
            for (int i = 0; i < 99; i++) CHECK(tensor_get2d(NULL, got, 0, i) == tensor_get2d(NULL, want, 0, i));
        }
        tensor_release(x), tensor_release(y), tensor_release(got), tensor_release(want);
    }
}

// Each scalar here is out of the half's range, or between two of its values.
static void a_scalar_is_not_rounded_to_a_half(void) {
#define FORM(name) tensor_##name##_scalar, ndpool_expr_##name##_scalar
    const struct {
        ndpool_status (*eager)(ndpool_state *, ndpool_tensor *, const ndpool_tensor *, double);
        ndpool_expr *(*lazy)(ndpool_state *, const ndpool_expr *, double);
        ndpool_dtype dtype;
        double x, a, want;
    } cases[] = {
        {FORM(div), NDPOOL_FLOAT16, 3000, 131072, 3000.0 / 131072},
        {FORM(mul), NDPOOL_FLOAT16, 0x1p-7, 65536, 512},
        {FORM(mul), NDPOOL_FLOAT16, 0, 65536, 0},
        {FORM(pow), NDPOOL_FLOAT16, -1, 2049, -1},
        {FORM(fmod), NDPOOL_FLOAT16, 4096, 2049, 2047},
        {FORM(atan2), NDPOOL_FLOAT16, 1, 0x1p20, 0x1p-20},
        {FORM(atan2pi), NDPOOL_FLOAT16, 0, -0x1p-40, 1},
        {FORM(add), NDPOOL_BFLOAT16, -256, 257, 1},
        {FORM(sub), NDPOOL_BFLOAT16, 1, 1 + 0x1p-20, -0x1p-20},
    };
    ndpool_state *state = ndpool_state_new();
    for (int c = 0; c < COUNT_OF(cases); c++) {
        ndpool_tensor *x = matrix(cases[c].dtype, 1, 70), *out = matrix(cases[c].dtype, 1, 70);
        CHECK_OK(tensor_fill(NULL, x, cases[c].x));
        CHECK_OK(cases[c].eager(NULL, out, x, cases[c].a));
        CHECK(tensor_get2d(NULL, out, 0, 0) == cases[c].want && tensor_get2d(NULL, out, 0, 69) == cases[c].want);

        ndpool_expr *leaf = ndpool_expr_of_tensor(NULL, x), *step = cases[c].lazy(NULL, leaf, cases[c].a);
        ndpool_expr *negated = ndpool_expr_neg(NULL, step);
        // A device builds a kernel for each function, which is slow, so it takes one function for each half.
        const int on_devices = cases[c].eager == tensor_mul_scalar || cases[c].eager == tensor_add_scalar;
        for (int device = 0; device < (on_devices ? ndpool_device_count() : 1); device++) {
            CHECK_OK(ndpool_state_set_device(state, device));
            CHECK_OK(tensor_fill(NULL, out, 9));
            CHECK_OK(ndpool_expr_to_tensor(state, out, negated));
            CHECK(tensor_get2d(NULL, out, 0, 0) == -cases[c].want && tensor_get2d(NULL, out, 0, 69) == -cases[c].want);
        }
        ndpool_expr_release(leaf), ndpool_expr_release(step), ndpool_expr_release(negated);
        tensor_release(x), tensor_release(out);
    }
    ndpool_state_free(state);
}

static void bad_operands_are_refused(void) {
    ndpool_tensor *x = matrix(NDPOOL_FLOAT32, 2, 3), *out = matrix(NDPOOL_FLOAT32, 1, 4);
    ndpool_tensor *doubles = matrix(NDPOOL_FLOAT64, 2, 3), *integers = matrix(NDPOOL_INT32, 2, 3);
    ndpool_tensor *complexes = tensor_new_with_size1d(NULL, NDPOOL_COMPLEX32, 3);
    ndpool_tensor *repeated = tensor_new_with_size_nd(NULL, NDPOOL_FLOAT32, 2, INT64S(2, 3), INT64S(0, 1));
    CHECK_REFUSED(tensor_exp(NULL, NULL, x), NDPOOL_ERROR_NULL, "tensor_exp: out is NULL");
    CHECK_REFUSED(tensor_add_scalar(NULL, out, NULL, 1), NDPOOL_ERROR_NULL, "tensor_add_scalar: x is NULL");
    CHECK_REFUSED(tensor_add(NULL, out, x, NULL), NDPOOL_ERROR_NULL, "tensor_add: y is NULL");
    CHECK_REFUSED(tensor_sin(NULL, integers, integers), NDPOOL_ERROR_DTYPE, "x is int32, but must be float32, float64");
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
    a_scalar_is_not_rounded_to_a_half();
    bad_operands_are_refused();
    return 0;
}
