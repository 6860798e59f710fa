// An output that is a view with gaps, in each kind of function that resizes one: what lies in the gaps never changes.

#include "check.h"

enum { ROWS = 3, COLUMNS = 4, COLUMN = 1, UNTOUCHED = -77 };

// Every operand is [3 x 1], and every window has one tap, so every result is [3 x 1] too.
static ndpool_tensor *x, *zeros, *spare;
static ndpool_expr *leaf, *fused, *pooled;
static const ndpool_window window = {.rank = 1, .layout = NDPOOL_CHANNELS_FIRST, .kernel = {1}};

static ndpool_status unary(ndpool_tensor *out) { return tensor_abs(NULL, out, x); }
static ndpool_status binary(ndpool_tensor *out) { return tensor_max2(NULL, out, x, x); }
static ndpool_status scalar(ndpool_tensor *out) { return tensor_mul_scalar(NULL, out, x, 1); }
static ndpool_status lazy_leaf(ndpool_tensor *out) { return ndpool_expr_to_tensor(NULL, out, leaf); }
static ndpool_status lazy_chain(ndpool_tensor *out) { return ndpool_expr_to_tensor(NULL, out, fused); }
static ndpool_status lazy_pooling(ndpool_tensor *out) { return ndpool_expr_to_tensor(NULL, out, pooled); }
static ndpool_status maximum(ndpool_tensor *out) { return tensor_max_pool(NULL, out, NULL, x, &window); }
static ndpool_status minimum(ndpool_tensor *out) { return tensor_min_pool(NULL, out, zeros, x, &window); }
static ndpool_status indices(ndpool_tensor *out) { return tensor_max_pool(NULL, spare, out, x, &window); }
static ndpool_status average(ndpool_tensor *out) { return tensor_avg_pool(NULL, out, x, &window); }
static ndpool_status norm(ndpool_tensor *out) { return tensor_lp_pool(NULL, out, x, &window, 1); }
static ndpool_status max_gradient(ndpool_tensor *out) {
    return tensor_max_pool_backward(NULL, out, x, x, NULL, &window);
}
static ndpool_status min_gradient(ndpool_tensor *out) {
    return tensor_min_pool_backward(NULL, out, x, x, zeros, &window);
}
static ndpool_status avg_gradient(ndpool_tensor *out) { return tensor_avg_pool_backward(NULL, out, x, x, &window); }
static ndpool_status lp_gradient(ndpool_tensor *out) { return tensor_lp_pool_backward(NULL, out, x, x, &window, 1); }
static ndpool_status unpool_gradient(ndpool_tensor *out) {
    return tensor_max_unpool_backward(NULL, out, x, zeros, &window);
}

typedef ndpool_status (*function)(ndpool_tensor *);

static double result(function call, int row) { return call == indices ? 0 : row + 1; }

static void check_matrix(const ndpool_tensor *matrix, function written_by) {
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            const double want = written_by && column == COLUMN ? result(written_by, row) : UNTOUCHED;
            CHECK(tensor_get2d(NULL, matrix, row, column) == want);
        }
    }
}

static void check_function(function call) {
    const ndpool_dtype dtype = call == indices ? NDPOOL_INT64 : NDPOOL_FLOAT32;
    ndpool_tensor *matrix = tensor_new_with_size2d(NULL, dtype, ROWS, COLUMNS);
    CHECK_OK(tensor_fill(NULL, matrix, UNTOUCHED));
    ndpool_tensor *column = tensor_new_select(NULL, matrix, 1, COLUMN);
    ndpool_tensor *part = tensor_new_narrow(NULL, column, 0, 0, 2);
    ndpool_tensor *borrowed =
        tensor_new_with_data(NULL, dtype, tensor_data(NULL, part), 1, INT64S(2), INT64S(COLUMNS), NULL, NULL);

    CHECK_REFUSED(call(part), NDPOOL_ERROR_SHAPE, "is [2] with strides [4], but must be [3 x 1]");
    CHECK_REFUSED(call(borrowed), NDPOOL_ERROR_SHAPE, "overwrite the borrowed storage in its gaps");
    CHECK(has_view(part, "[2] by 4 at 1") && has_view(borrowed, "[2] by 4 at 0"));
    check_matrix(matrix, NULL);

    CHECK_BECOMES(call(column), column, "[3 x 1] by 4 1 at 1");
    check_matrix(matrix, call);

    // Nothing else can see the gaps now.
    tensor_release(matrix), tensor_release(column), tensor_release(borrowed);
    CHECK_BECOMES(call(part), part, "[3 x 1] by 1 1 at 1");
    CHECK(tensor_get2d(NULL, part, 2, 0) == result(call, 2));
    tensor_release(part);
}

int main(void) {
    float values[ROWS] = {1, 2, 3};
    x = tensor_new_with_data(NULL, NDPOOL_FLOAT32, values, 2, INT64S(ROWS, 1), NULL, NULL, NULL);
    zeros = tensor_new_with_size2d(NULL, NDPOOL_INT64, ROWS, 1);
    spare = tensor_new(NULL, NDPOOL_FLOAT32);
    leaf = ndpool_expr_of_tensor(NULL, x);
    fused = ndpool_expr_relu(NULL, leaf);
    pooled = ndpool_expr_max_pool(NULL, leaf, &window);

    const function calls[] = {unary,        binary,       scalar,      lazy_leaf,      lazy_chain, lazy_pooling,
                              maximum,      minimum,      indices,     average,        norm,       max_gradient,
                              min_gradient, avg_gradient, lp_gradient, unpool_gradient};
    for (int c = 0; c < COUNT_OF(calls); c++) check_function(calls[c]);

    ndpool_expr_release(leaf), ndpool_expr_release(fused), ndpool_expr_release(pooled);
    tensor_release(x), tensor_release(zeros), tensor_release(spare);
    return 0;
}
