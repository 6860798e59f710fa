// What NDPOOL_TRACE prints for each kind of call. It also pins the fast paths of all but pooling.
#define _POSIX_C_SOURCE 200809L
#include <fnmatch.h>
#include <unistd.h>

#include "check.h"

static int real_stderr, reading_end, writing_end;

// All that the call printed must match `pattern`, in which `*` is any text and `@` stands for a bracket.
#define CHECK_TRACE(call, pattern)                      \
    do {                                                \
        CHECK(dup2(writing_end, 2) == 2);               \
        const ndpool_status status = (call);            \
        CHECK(dup2(real_stderr, 2) == 2);               \
        CHECK(status == NDPOOL_OK && printed(pattern)); \
    } while (0)

static int printed(const char *pattern) {
    char text[2048] = "";
    // The NUL lets the read return even if the call printed nothing.
    CHECK(write(writing_end, "", 1) == 1 && read(reading_end, text, sizeof text - 1) > 0);
    for (char *bracket = text; (bracket = strpbrk(bracket, "[]"));) *bracket = '@';
    if (fnmatch(pattern, text, 0) != 0) fprintf(stderr, "the trace is: %s\n", text);
    return fnmatch(pattern, text, 0) == 0;
}

static ndpool_tensor *square(ndpool_dtype dtype, int64_t side) {
    return tensor_new_with_size2d(NULL, dtype, side, side);
}

static void pooling(void) {
    ndpool_tensor *x = tensor_new_with_size3d(NULL, NDPOOL_FLOAT32, 8, 8, 16), *y = tensor_new(NULL, NDPOOL_FLOAT32);
    const ndpool_window window = {.rank = 2, .kernel = {2, 2}};
    CHECK_TRACE(tensor_max_pool(NULL, y, NULL, x, &window),
                "ndpool: tensor_max_pool: float32 @8 x 8 x 16@ pooled to @4 x 4 x 16@, *; "
                "*, tiles 1 of @1 x 1 x 4 x 4 x 16@, scratch * B; threads 1; * us\n");
    CHECK_TRACE(tensor_lp_pool(NULL, y, x, &window, 3), "ndpool: tensor_lp_pool: * powers * roots * (retry: *");
    tensor_release(x);
    tensor_release(y);
}

static void copies(void) {
    ndpool_tensor *x = square(NDPOOL_FLOAT32, 64), *out = square(NDPOOL_FLOAT32, 64), *bytes = square(NDPOOL_UINT8, 64);
    ndpool_tensor *turned = tensor_new_transpose(NULL, x, 0, 1);
    ndpool_tensor *column = tensor_new_select(NULL, x, 1, 0), *row = tensor_new_select(NULL, out, 0, 0);
    CHECK_TRACE(tensor_copy(NULL, out, x),
                "ndpool: tensor_copy: copy float32 @64 x 64@ to float32 @64 x 64@, "
                "* kernel Rows, blocks 1, threads 1; * us\n");
    CHECK_TRACE(tensor_copy(NULL, out, turned), "* kernel Transpose,*");
    CHECK_TRACE(tensor_copy(NULL, row, column), "* kernel Strided,*");
    CHECK_TRACE(tensor_copy(NULL, bytes, x), "* to uint8 @64 x 64@, * kernel Convert,*");
    CHECK_TRACE(tensor_copy(NULL, bytes, turned), "* kernel BufferedConvert,*");
    CHECK_TRACE(tensor_fill(NULL, out, 1),
                "ndpool: tensor_fill: copy float32 @1@ to float32 @64 x 64@, * kernel Fill,*");
    CHECK_TRACE(tensor_narrow(NULL, row, NULL, 0, 0, 1), "");
    tensor_release(x), tensor_release(out), tensor_release(bytes);
    tensor_release(turned), tensor_release(column), tensor_release(row);
}

static void elementwise_calls(void) {
    ndpool_tensor *x = square(NDPOOL_FLOAT32, 64), *halves = square(NDPOOL_FLOAT16, 64);
    ndpool_tensor *out = square(NDPOOL_FLOAT32, 64);
    ndpool_tensor *turned = tensor_new_transpose(NULL, x, 0, 1);
    CHECK_TRACE(tensor_exp(NULL, out, x),
                "ndpool: tensor_exp: exp on float32 @64 x 64@, * kernels, unbuffered, threads 1; * us\n");
    CHECK_TRACE(tensor_mul_scalar(NULL, turned, turned, 2), "ndpool: tensor_mul_scalar: mul on *, unbuffered,*");
    CHECK_TRACE(tensor_neg(NULL, halves, halves),
                "*: neg on float16 @64 x 64@, * kernels, blocks 2 of @2048@, threads 1;*");
    // An input that overlaps the output is copied first.
    CHECK_TRACE(tensor_add(NULL, x, x, turned), "ndpool: tensor_add: copy *; add on *, blocks 2 of @32 x 64@,*");
    tensor_release(x), tensor_release(halves), tensor_release(out), tensor_release(turned);
}

static void expressions(void) {
    const ndpool_window window = {.rank = 1, .kernel = {2}};
    ndpool_tensor *x = square(NDPOOL_FLOAT32, 64), *out = square(NDPOOL_FLOAT32, 64);
    ndpool_expr *leaf = ndpool_expr_of_tensor(NULL, x), *scaled = ndpool_expr_mul_scalar(NULL, leaf, 2);
    ndpool_expr *chain = ndpool_expr_abs(NULL, scaled), *pooled = ndpool_expr_max_pool(NULL, chain, &window);
    CHECK_TRACE(ndpool_expr_to_tensor(NULL, out, chain),
                "ndpool: ndpool_expr_to_tensor: mul+abs on float32 @64 x 64@, "
                "* kernels, blocks 4 of @1024@, threads 1; * us\n");
    for (int device = 1; device < ndpool_device_count(); device++) {
        CHECK_OK(ndpool_state_set_device(NULL, device));
        CHECK_TRACE(ndpool_expr_to_tensor(NULL, out, pooled),
                    "*ndpool: ndpool_expr_to_tensor: copy *; "
                    "mul+abs on float32 @64 x 64@, one kernel on *, work-items 1024; "
                    "Maximum pooling on float32 @64 x 64@, kernel 1 of 1 on *, work-items 2048; "
                    "copy float32 @32 x 64@ *");
    }
    ndpool_expr_release(leaf), ndpool_expr_release(scaled), ndpool_expr_release(chain), ndpool_expr_release(pooled);
    tensor_release(x), tensor_release(out);
}

static void reductions(void) {
    ndpool_tensor *x = square(NDPOOL_FLOAT32, 64), *out = tensor_new(NULL, NDPOOL_FLOAT32);
    const int first = 0;
    CHECK_TRACE(tensor_var(NULL, out, x, 1, &first, 0),
                "ndpool: tensor_var: var on float32 @64 x 64@, * kernels on columns in place, groups 1 of 64, "
                "blocks 1 of 64, threads 1; * us\n");
    ndpool_expr *leaf = ndpool_expr_of_tensor(NULL, x), *squares = ndpool_expr_sqr(NULL, leaf);
    ndpool_expr *sum = ndpool_expr_sum(NULL, squares, 0, NULL, 0);
    CHECK_TRACE(ndpool_expr_to_tensor(NULL, out, sum), "*: sqr on float32 @64 x 64@, fused; sum on float32 @64 x 64@,*");
    ndpool_expr_release(leaf), ndpool_expr_release(squares), ndpool_expr_release(sum);
    tensor_release(x), tensor_release(out);
}

// These are long enough to be shared whether or not the helper is awake.
static void two_threads(void) {
    ndpool_tensor *x = square(NDPOOL_FLOAT32, 2048);
    CHECK_OK(ndpool_state_set_threads(NULL, 2));
    CHECK_TRACE(tensor_fill(NULL, x, 1), "* kernel Fill, blocks 8, threads 2;*");
    CHECK_TRACE(tensor_sqr(NULL, x, x), "* unbuffered, threads 2;*");
    CHECK_TRACE(tensor_sum(NULL, x, x, 0, NULL, 0), "* groups 1 of 1, blocks 32 of 131072, threads 2;*");
    tensor_release(x);
}

int main(void) {
    int ends[2];
    CHECK(setenv("NDPOOL_TRACE", "1", 1) == 0 && pipe(ends) == 0);
    reading_end = ends[0], writing_end = ends[1], real_stderr = dup(2);
    CHECK_OK(ndpool_state_set_threads(NULL, 1));
    pooling();
    copies();
    elementwise_calls();
    reductions();
    expressions();
    two_threads();
    return 0;
}
