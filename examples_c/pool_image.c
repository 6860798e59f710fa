// Shrinks a picture to a quarter of its width, by the maximum and by the average of each 4 x 4 block.
//
//     pool_image OUTPUT_DIRECTORY [IMAGE]
//
// IMAGE is a binary PGM or PPM file. Without it, a built-in picture is pooled.
#include <math.h>
#include <ndpool.h>
#include <stdlib.h>
#include <time.h>

#include "pnm.h"

// Ceil mode keeps the blocks that an edge cuts short. The stride is the kernel unless it is set.
static const ndpool_window blocks = {.rank = 2, .kernel = {4, 4}, .flags = NDPOOL_CEIL_MODE};

static void stop_if(const char *fault, const char *subject) {
    if (fault) {
        fprintf(stderr, "pool_image: %s: %s\n", subject, fault);
        exit(1);
    }
}

// Thin rings over a wash of colour: the maximum makes them bold, and the average faint.
static image built_in_picture(void) {
    enum { ROWS = 1080, COLUMNS = 1920 };
    image picture = {tensor_new_with_size3d(NULL, NDPOOL_FLOAT32, ROWS, COLUMNS, 3), 255};
    stop_if(picture.pixels ? NULL : ndpool_last_error(NULL), "the built-in picture");
    float *sample = tensor_data(NULL, picture.pixels);
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            int on_ring = (int)hypot(row - ROWS / 2, column - COLUMNS / 2) % 60 == 0;
            *sample++ = (float)(on_ring ? 255 : 160 * column / COLUMNS);
            *sample++ = (float)(on_ring ? 255 : 160 * row / ROWS);
            *sample++ = on_ring ? 255.0f : 110.0f;
        }
    }
    return picture;
}

static double milliseconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void describe(const char *name, const ndpool_tensor *pixels) {
    long long rows = tensor_size(NULL, pixels, 0), columns = tensor_size(NULL, pixels, 1);
    printf("%s: %lld x %lld %s", name, columns, rows, tensor_size(NULL, pixels, 2) == 1 ? "grey" : "colour");
}

static void pool_and_write(image picture, int by_maximum, const char *directory) {
    const char *name = by_maximum ? "max" : "average";
    image pooled = {tensor_new(NULL, NDPOOL_FLOAT32), picture.white};

    double start = milliseconds();
    ndpool_status status = by_maximum ? tensor_max_pool(NULL, pooled.pixels, NULL, picture.pixels, &blocks)
                                      : tensor_avg_pool(NULL, pooled.pixels, picture.pixels, &blocks);
    double taken = milliseconds() - start;
    stop_if(status == NDPOOL_OK ? NULL : ndpool_last_error(NULL), name);

    char path[4096];
    const char *suffix = tensor_size(NULL, pooled.pixels, 2) == 1 ? "pgm" : "ppm";
    int length = snprintf(path, sizeof path, "%s/%s.%s", directory, name, suffix);
    stop_if(length < (int)sizeof path ? pnm_write(path, pooled) : "the name is too long", path);
    describe(path, pooled.pixels);
    printf(", pooled in %.2f ms\n", taken);
    tensor_release(pooled.pixels);
}

int main(int argc, char **argv) {
    stop_if(argc == 2 || argc == 3 ? NULL : "pool_image OUTPUT_DIRECTORY [IMAGE]", "usage");
    image picture;
    if (argc == 3) {
        stop_if(pnm_read(argv[2], &picture), argv[2]);
    } else {
        picture = built_in_picture();
    }
    printf("ndpool %s, instruction set %s, threads %d\n", ndpool_version(), ndpool_isa(), ndpool_state_threads(NULL));
    describe(argc == 3 ? argv[2] : "built-in picture", picture.pixels);
    printf("\n");
    pool_and_write(picture, 1, argv[1]);
    pool_and_write(picture, 0, argv[1]);
    tensor_release(picture.pixels);
    return 0;
}
