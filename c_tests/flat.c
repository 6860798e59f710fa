// The 36 flat functions. The axes have unlike sizes, kernels and strides, so that two cannot swap unseen.
#include "check.h"

// [1, 3, 7, 2] pooled by 2 x 3 with strides 1 and 4 to [1, 2, 2, 2]. The row stride comes first.
#define SPATIAL 1, 3, 7, 2, 2, 3, 2, 2, 4, 1
// [1, 3, 4, 7, 1] pooled by 2 x 1 x 3 with strides 1, 2 and 4 to [1, 2, 2, 2, 1].
#define CUBOID 1, 3, 4, 7, 1, 2, 1, 3, 2, 2, 2

// A vector of 0, 1, 2 and so on.
static ndpool_tensor *counting(ndpool_dtype dtype, int64_t count) {
    ndpool_tensor *reals = numbered(tensor_new_with_size1d(NULL, NDPOOL_FLOAT64, count));
    ndpool_tensor *tensor = tensor_new_with_size1d(NULL, dtype, count);
    CHECK_OK(tensor_copy(NULL, tensor, reals));
    tensor_release(reals);
    return tensor;
}

// An element of any type, in row-major order.
static double at(ndpool_tensor *tensor, int64_t index) {
    ndpool_tensor *wide = tensor_new_with_size1d(NULL, NDPOOL_COMPLEX64, tensor_n_element(NULL, tensor));
    CHECK_OK(tensor_copy(NULL, wide, tensor));
    double parts[2];
    CHECK_OK(tensor_get_element(NULL, wide, &index, parts));
    CHECK(parts[1] == 0);
    tensor_release(wide);
    return parts[0];
}

static int near(double got, double expected) { return got > expected - 1e-4 && got < expected + 1e-4; }

// Whether the eight outputs are `first` plus the places where their windows start.
static int holds(ndpool_tensor *y, double first, const int64_t *starts) {
    int right = tensor_n_element(NULL, y) == 8;
    for (int i = 0; right && i < 8; i++) {
        right = near(at(y, i), first + (double)starts[i]);
    }
    return right;
}

static const int64_t spatial_starts[] = {0, 1, 8, 9, 14, 15, 22, 23}, cuboid_starts[] = {0, 4, 14, 18, 28, 32, 42, 46};

#define CHECK_NINE(T, dtype)                                                                              \
    do {                                                                                                  \
        ndpool_tensor *x = counting(dtype, 42), *y = tensor_new(NULL, dtype), *dx = counting(dtype, 42);  \
        ndpool_tensor *argmax = tensor_new(NULL, NDPOOL_INT64), *dy = counting(dtype, 8);                 \
        CHECK_OK(T##_maxpool_spatial(x, y, SPATIAL, NDPOOL_VALID, 1, 1));                                 \
        CHECK(has_view(y, "[1 x 2 x 2 x 2] by 8 4 2 1 at 0") && holds(y, 18, spatial_starts));            \
        CHECK_OK(T##_avgpool_spatial(x, y, SPATIAL, NDPOOL_VALID, 1, 1));                                 \
        CHECK(holds(y, 9, spatial_starts));                                                               \
        CHECK_OK(T##_maxpool_argmax_spatial(x, y, argmax, SPATIAL, 1, 0));                                \
        CHECK(holds(y, 16, spatial_starts) && holds(argmax, 16, spatial_starts));                         \
        CHECK_OK(T##_maxpool_spatial_backward(x, dy, dx, SPATIAL, 0, 0));                                 \
        CHECK(at(dx, 41) == 7 && at(dx, 26) == 2 && at(dx, 25) == 0);                                     \
        CHECK_OK(T##_avgpool_spatial_backward(dx, dy, SPATIAL, 0, 0));                                    \
        CHECK(near(at(dx, 36), 1) && near(at(dx, 15), 1) && at(dx, 6) == 0);                              \
        release_all((ndpool_tensor *[]){x, y, dx, argmax, NULL});                                         \
                                                                                                          \
        x = counting(dtype, 84), y = tensor_new(NULL, dtype), dx = tensor_new(NULL, dtype);               \
        CHECK_OK(T##_maxpool_cuboid(x, y, CUBOID, 4, 2, 1, NDPOOL_VALID));                                \
        CHECK(holds(y, 30, cuboid_starts));                                                               \
        CHECK_OK(T##_avgpool_cuboid(x, y, CUBOID, 4, 2, 1, NDPOOL_VALID));                                \
        CHECK(holds(y, 15, cuboid_starts));                                                               \
        CHECK_OK(T##_maxpool_cuboid_backward(x, dy, dx, CUBOID, 1, 2, 4, NDPOOL_VALID));                  \
        CHECK(at(dx, 76) == 7 && at(dx, 44) == 2 && at(dx, 83) == 0);                                     \
        CHECK_OK(T##_avgpool_cuboid_backward(dx, dy, CUBOID, 1, 2, 4, NDPOOL_VALID));                     \
        CHECK(near(at(dx, 70), 1) && near(at(dx, 32), 1) && at(dx, 3) == 0);                              \
        release_all((ndpool_tensor *[]){x, y, dx, dy, NULL});                                             \
    } while (0)

static void release_all(ndpool_tensor **tensors) {
    for (; *tensors; tensors++) {
        tensor_release(*tensors);
    }
}

static void refusals(void) {
    ndpool_tensor *x = counting(NDPOOL_FLOAT32, 42), *y = counting(NDPOOL_FLOAT32, 8);
    CHECK_REFUSED(float32_maxpool_spatial(NULL, y, SPATIAL, NDPOOL_VALID, 1, 1), NDPOOL_ERROR_NULL, "input");
    CHECK_REFUSED(float64_maxpool_spatial(x, y, SPATIAL, NDPOOL_VALID, 1, 1), NDPOOL_ERROR_DTYPE, "float64");
    CHECK_REFUSED(float32_maxpool_cuboid(x, y, CUBOID, 4, 2, 1, NDPOOL_VALID), NDPOOL_ERROR_SHAPE, "[42]");
    CHECK_REFUSED(float32_avgpool_spatial(x, y, SPATIAL, 2, 1, 1), NDPOOL_ERROR_ARGUMENT, "padding is 2");
    CHECK(holds(y, 0, INT64S(0, 1, 2, 3, 4, 5, 6, 7)));
    release_all((ndpool_tensor *[]){x, y, NULL});
}

int main(void) {
    CHECK_NINE(float32, NDPOOL_FLOAT32);
    CHECK_NINE(float64, NDPOOL_FLOAT64);
    CHECK_NINE(complex32, NDPOOL_COMPLEX32);
    CHECK_NINE(complex64, NDPOOL_COMPLEX64);
    refusals();
    CHECK(ndpool_flat_output_size(7, 3, 2, 1, NDPOOL_SAME) == 4 && ndpool_flat_output_size(7, 3, 2, 2, NDPOOL_VALID) == 2);
    CHECK_FAILS(ndpool_flat_output_size(7, 0, 2, 1, NDPOOL_SAME) == -1, NDPOOL_ERROR_ARGUMENT, "kernel");
    return 0;
}
