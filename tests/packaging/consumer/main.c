/* Someone else's program: it knows ndpool only as installed. */
#include <ndpool.h>
#include <stdio.h>

int main(void) {
    float pixels[] = {1, 5, 2, 0, 3, 4, 9, 7};
    const int64_t sizes[] = {2, 4, 1};
    const ndpool_window window = {.rank = 2, .kernel = {2, 2}};
    ndpool_tensor *image = tensor_new_with_data(NULL, NDPOOL_FLOAT32, pixels, 3, sizes, NULL, NULL, NULL);
    ndpool_tensor *pooled = tensor_new(NULL, NDPOOL_FLOAT32);
    /* Enough elements to start the worker threads. */
    ndpool_tensor *large = tensor_new_with_size1d(NULL, NDPOOL_FLOAT32, 1 << 20);
    if (ndpool_state_set_threads(NULL, 2) || tensor_max_pool(NULL, pooled, NULL, image, &window) ||
        tensor_exp(NULL, large, large)) {
        fprintf(stderr, "%s\n", ndpool_last_error(NULL));
        return 1;
    }
    printf("%s %g %g %g\n", ndpool_version(), tensor_get3d(NULL, pooled, 0, 0, 0), tensor_get3d(NULL, pooled, 0, 1, 0),
           tensor_get1d(NULL, large, (1 << 20) - 1));
    tensor_free(NULL, large);
    tensor_free(NULL, pooled);
    tensor_free(NULL, image);
    return 0;
}
