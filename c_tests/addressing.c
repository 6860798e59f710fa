// The pointer tables and patches, in buffers of exactly the sizes that the library asks for.
#include "check.h"

static float image[3][5] = {{1, 2, 3, 4, 5}, {6, 7, 8, 9, 10}, {11, 12, 13, 14, 15}};
static float pad[4] = {-1, -1, -1, -1};

#define HOLDS(row, ...) (memcmp(row, (const float[]){__VA_ARGS__}, sizeof((const float[]){__VA_ARGS__})) == 0)

static void pointer_tables(void) {
    void *table[8];
    CHECK_OK(fill_pointer_array(sizeof(float), table, 2, 4, image, 5, 2, pad, 1, 3, 1, 2));
    void *tile[] = {pad, pad, pad, pad, pad, &image[0][0], &image[0][2], pad};
    CHECK(memcmp(table, tile, sizeof tile) == 0);

    CHECK_OK(fill_pointer_array_generic_kernel(sizeof(float), table, 1, 2, 2, 2, 1, 2, image, 5, 1, pad, 0, 3, 1, 5));
    void *taps[] = {pad, &image[0][1], &image[0][0], &image[0][2], pad, &image[1][1], &image[1][0], &image[1][2]};
    CHECK(memcmp(table, taps, sizeof taps) == 0);

    CHECK_REFUSED(fill_pointer_array(sizeof(float), NULL, 2, 4, image, 5, 1, pad, 0, 3, 0, 5), NDPOOL_ERROR_NULL, "dest");
}

static void patches(void) {
    const void *rows[4];
    CHECK(ndpool_patch_row_bytes(sizeof(float), 3) == sizeof pad);
    void *patch = malloc(ndpool_nchw_patch_bytes(sizeof(float), 3, 3));
    CHECK_OK(fill_nchw_patch_array(sizeof(float), rows, patch, 3, 3, image, 5, 1, pad, 1, 3, 0, 5));
    CHECK(rows[0] == pad && rows[1] == image[0] && rows[2] == image[1]);
    CHECK_OK(fill_nchw_patch_array(sizeof(float), rows, patch, 3, 3, image, 5, 1, pad, 0, 3, 1, 5));
    CHECK(HOLDS(rows[0], -1, 1, 2) && HOLDS(rows[1], -1, 6, 7) && HOLDS(rows[2], -1, 11, 12));
    CHECK_REFUSED(fill_nchw_patch_array(3, rows, patch, 3, 3, image, 5, 1, pad, 0, 3, 1, 5), NDPOOL_ERROR_ARGUMENT,
                  "element_size is 3");
    free(patch);

    patch = malloc(ndpool_generic_kernel_patch_bytes(sizeof(float), 2, 3, 1, 2));
    CHECK_OK(fill_patch_array_generic_kernel(sizeof(float), rows, patch, 2, 3, 1, 2, 2, 2, image, 5, 1, pad, 0, 3, 0, 5));
    CHECK(HOLDS(rows[0], 1, 3, 5) && HOLDS(rows[1], 11, 13, 15) && HOLDS(rows[2], 2, 4, -1) && HOLDS(rows[3], 12, 14, -1));
    free(patch);
}

int main(void) {
    pointer_tables();
    patches();
    return 0;
}
