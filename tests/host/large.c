// Arrays of more than 2^31 elements give the right values and indices. One of them is written, which takes 2 GiB.
#include "check.h"

#define WIDTH INT64_C(65536)
#define HEIGHT INT64_C(32832)
#define COUNT (HEIGHT * WIDTH)

static uint8_t *bytes_of(const ndpool_tensor *tensor) { return tensor_data(NULL, tensor); }

static int64_t last_of(const ndpool_tensor *tensor) {
    return (int64_t)storage_get(NULL, tensor_storage(NULL, tensor), tensor_n_element(NULL, tensor) - 1);
}

int main(void) {
    // Zeros that are only read take no memory.
    ndpool_tensor *image = tensor_new_with_size3d(NULL, NDPOOL_UINT8, HEIGHT, WIDTH, 1);
    ndpool_tensor *large = tensor_new_with_size3d(NULL, NDPOOL_UINT8, HEIGHT, WIDTH, 1);
    const int64_t peak = COUNT - 2 * WIDTH - 3;
    CHECK(tensor_n_element(NULL, image) == COUNT && peak > INT32_MAX);
    CHECK_OK(tensor_set3d(NULL, image, HEIGHT - 3, WIDTH - 3, 0, 200));
    CHECK_OK(storage_set(NULL, tensor_storage(NULL, image), COUNT - 1, 7));
    CHECK(bytes_of(image)[peak] == 200 && tensor_get3d(NULL, image, HEIGHT - 1, WIDTH - 1, 0) == 7);

    ndpool_tensor *pooled = tensor_new(NULL, NDPOOL_UINT8), *indices = tensor_new(NULL, NDPOOL_INT64);
    ndpool_window corners = {.rank = 2, .kernel = {4, 4}, .stride = {64, 64}, .pad_begin = {4, 4}, .divisor = 1};
    CHECK(tensor_avg_pool(NULL, pooled, image, &corners) == NDPOOL_OK && last_of(pooled) == 207);
    corners.divisor = 0;
    CHECK_OK(tensor_max_pool(NULL, pooled, indices, image, &corners));
    CHECK(last_of(pooled) == 200 && last_of(indices) == peak);

    CHECK(tensor_fill(NULL, large, 9) == NDPOOL_OK && last_of(large) == 9);
    CHECK_OK(tensor_max_unpool(NULL, large, pooled, indices, &corners));
    CHECK(bytes_of(large)[peak] == 200 && last_of(large) == 0);
    CHECK(tensor_copy(NULL, large, image) == NDPOOL_OK && last_of(large) == 7);

    // One axis, one window and one output, each of more than 2^31.
    CHECK(tensor_resize2d(NULL, image, COUNT, 1) == NDPOOL_OK && tensor_resize2d(NULL, large, COUNT, 1) == NDPOOL_OK);
    const ndpool_window global = {.rank = 1, .mode = NDPOOL_ADAPTIVE, .output = {1}};
    CHECK(tensor_max_pool(NULL, pooled, NULL, image, &global) == NDPOOL_OK && last_of(pooled) == 200);
    const ndpool_window pairs = {.rank = 1, .kernel = {2}, .stride = {1}, .pad_begin = {1}};
    CHECK_OK(tensor_max_pool(NULL, large, NULL, image, &pairs));
    CHECK(memcmp(bytes_of(large) + peak - 1, (uint8_t[]){0, 200, 200, 0}, 4) == 0 && last_of(large) == 7);

    // Floats whose offsets pass 2^31, of which few are touched.
    ndpool_tensor *spread = tensor_new_with_size_nd(NULL, NDPOOL_FLOAT16, 2, INT64S(2, 1), INT64S(COUNT, 1));
    ndpool_tensor *top = tensor_new(NULL, NDPOOL_FLOAT16);
    CHECK(tensor_set2d(NULL, spread, 1, 0, 9) == NDPOOL_OK && tensor_sqrt(NULL, spread, spread) == NDPOOL_OK);
    CHECK(tensor_max_pool(NULL, top, indices, spread, &global) == NDPOOL_OK && last_of(top) == 3 &&
          last_of(indices) == 1);
    CHECK_OK(tensor_avg_pool_backward(NULL, spread, top, spread, &global));
    CHECK(storage_get(NULL, tensor_storage(NULL, spread), COUNT) == 1.5);
}
