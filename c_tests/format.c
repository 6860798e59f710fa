// Tensors as text, the names of dtypes, and read-only memory.
#include <math.h>

#include "check.h"

static int prints(ndpool_tensor *tensor, const char *expected) {
    static char text[4096];
    const int64_t length = tensor_format(NULL, tensor, text, sizeof text);
    tensor_release(tensor);
    if (strcmp(text, expected) != 0) fprintf(stderr, "%s\n", text);
    return strcmp(text, expected) == 0 && length == (int64_t)strlen(expected);
}

static ndpool_tensor *vector(ndpool_dtype dtype, const void *values, int64_t count) {
    return tensor_new_with_const_data(NULL, dtype, values, 1, &count, NULL, NULL, NULL);
}

static void values(void) {
    const float singles[] = {0.1f, -0.0f, 1e30f, 1e-7f, NAN, -INFINITY};
    CHECK(prints(vector(NDPOOL_FLOAT32, singles, 6), "[ 0.1,   -0, 1e30, 1e-7,  nan, -inf]\nfloat32 [6]"));
    CHECK(prints(vector(NDPOOL_FLOAT64, (double[]){0.1 + 0.2}, 1), "[0.30000000000000004]\nfloat64 [1]"));
    CHECK(prints(vector(NDPOOL_COMPLEX32, (float[]){1, -2, 0.5, 3}, 2), "[  1-2i, 0.5+3i]\ncomplex32 [2]"));
    CHECK(prints(vector(NDPOOL_INT64, INT64S(INT64_MAX), 1), "[9223372036854775807]\nint64 [1]"));
    CHECK(prints(vector(NDPOOL_FLOAT16, (uint16_t[]){0x2e66, 0x3c01}, 2), "[  0.1, 1.001]\nfloat16 [2]"));
    CHECK(prints(vector(NDPOOL_BFLOAT16, (uint16_t[]){0x3dcd, 0x7f80}, 2), "[0.1, inf]\nbfloat16 [2]"));
}

static void shapes(void) {
    CHECK(prints(tensor_new(NULL, NDPOOL_UINT16), "[]\nuint16 []"));
    CHECK(prints(tensor_new_with_size2d(NULL, NDPOOL_INT8, 3, 0), "[]\nint8 [3 x 0]"));
    CHECK(prints(numbered(tensor_new_with_size3d(NULL, NDPOOL_UINT8, 2, 2, 3)),
                 "[[[ 0,  1,  2],\n  [ 3,  4,  5]],\n\n [[ 6,  7,  8],\n  [ 9, 10, 11]]]\nuint8 [2 x 2 x 3]"));
    CHECK(prints(numbered(tensor_new_with_size1d(NULL, NDPOOL_INT32, 1001)),
                 "[   0,    1,    2, ...,  998,  999, 1000]\nint32 [1001]"));
    CHECK(prints(tensor_new_with_size2d(NULL, NDPOOL_INT8, 2000, 1),
                 "[[0],\n [0],\n [0],\n ...,\n [0],\n [0],\n [0]]\nint8 [2000 x 1]"));

    // Three from each end of every axis would be 6^16 values.
    int64_t sevens[NDPOOL_MAX_AXES], no_steps[NDPOOL_MAX_AXES] = {0};
    for (int axis = 0; axis < NDPOOL_MAX_AXES; axis++) sevens[axis] = 7;
    ndpool_tensor *deep = tensor_new_with_size_nd(NULL, NDPOOL_INT8, NDPOOL_MAX_AXES, sevens, no_steps);
    char start[4];
    CHECK(tensor_format(NULL, deep, start, sizeof start) < 4000000 && strcmp(start, "[[[") == 0);
    CHECK_FAILS(tensor_format(NULL, deep, NULL, 1) == -1, NDPOOL_ERROR_NULL, "buffer");
    tensor_release(deep);
}

int main(void) {
    values();
    shapes();
    CHECK(strcmp(ndpool_dtype_name(NDPOOL_UINT16), "uint16") == 0 && strcmp(ndpool_dtype_name(-1), "unknown dtype") == 0);
    static const float constants[] = {1, 2};
    ndpool_tensor *fixed = vector(NDPOOL_FLOAT32, constants, 2);
    CHECK_REFUSED(tensor_neg(NULL, fixed, fixed), NDPOOL_ERROR_READ_ONLY, "read-only");
    tensor_release(fixed);
}
