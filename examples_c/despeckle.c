// Removes speckles from a uint8 photo with a 3 x 3 median.
//
//     despeckle OUTPUT [IMAGE]
//
// Both are binary PGM or PPM files. Without IMAGE, OUTPUT gets a built-in picture and beside it each filter's result.
#include <math.h>
#include <ndpool.h>

#include "pnm.h"

enum { SIDE = 104, GAP = 4 };

static void stop_if(const char *fault, const char *subject) {
    if (fault) {
        fprintf(stderr, "despeckle: %s: %s\n", subject, fault);
        exit(1);
    }
}

static void check(ndpool_status status) { stop_if(status == NDPOOL_OK ? NULL : ndpool_last_error(NULL), "ndpool"); }

// The channels, which are the third axis, get no window.
static const ndpool_filter window = {.size = {3, 3}, .border = NDPOOL_BORDER_NEAREST};

static void despeckle(image photo) {
    ndpool_tensor *bytes = tensor_new(NULL, photo.white > 255 ? NDPOOL_UINT16 : NDPOOL_UINT8);
    check(tensor_resize_as(NULL, bytes, photo.pixels));
    check(tensor_copy(NULL, bytes, photo.pixels));
    check(tensor_median_filter(NULL, bytes, bytes, &window));
    check(tensor_copy(NULL, photo.pixels, bytes));
    tensor_release(bytes);
}

// A disc and a bar on a ramp, with a black or a white speckle on one pixel in forty.
static void draw(ndpool_tensor *pixels) {
    float *samples = tensor_data(NULL, pixels);
    uint32_t noise = 1;
    for (int place = 0; place < SIDE * SIDE; place++) {
        int row = place / SIDE, column = place % SIDE;
        int shade = hypot(row - 40, column - 44) < 26 ? 200 : row > 76 && row < 88 && column > 20 ? 20 : 50 + column;
        noise = noise * 1664525 + 1013904223;
        samples[place] = (float)((noise >> 16) % 40 ? shade : (int)(noise >> 31) * 255);
    }
}

// The built-in picture, and its maximum, minimum, sum, mean, variance, deviation and median.
static image sheet_of_filters(void) {
    const struct {
        ndpool_status (*filter)(ndpool_state *, ndpool_tensor *, const ndpool_tensor *, const ndpool_filter *);
        double gain;
    } panels[] = {{tensor_max_filter, 1},    {tensor_min_filter, 1}, {tensor_sum_filter, 0.2}, {tensor_mean_filter, 1},
                  {tensor_var_filter, 0.05}, {tensor_std_filter, 3}, {tensor_median_filter, 1}};
    image sheet = {tensor_new_with_size3d(NULL, NDPOOL_FLOAT32, SIDE, 8 * (SIDE + GAP) - GAP, 1), 255};
    ndpool_tensor *picture = tensor_new_with_size3d(NULL, NDPOOL_FLOAT32, SIDE, SIDE, 1);
    stop_if(sheet.pixels && picture ? NULL : ndpool_last_error(NULL), "the built-in picture");
    check(tensor_fill(NULL, sheet.pixels, 255));
    draw(picture);
    for (int place = 0; place < 8; place++) {
        ndpool_tensor *panel = tensor_new_narrow(NULL, sheet.pixels, 1, place * (SIDE + GAP), SIDE);
        check(place == 0 ? tensor_copy(NULL, panel, picture) : panels[place - 1].filter(NULL, panel, picture, &window));
        check(tensor_mul_scalar(NULL, panel, panel, place == 0 ? 1 : panels[place - 1].gain));
        check(tensor_clamp(NULL, panel, panel, 0, 255));
        tensor_release(panel);
    }
    tensor_release(picture);
    return sheet;
}

int main(int argc, char **argv) {
    stop_if(argc == 2 || argc == 3 ? NULL : "despeckle OUTPUT [IMAGE]", "usage");
    image result;
    if (argc == 3) {
        stop_if(pnm_read(argv[2], &result), argv[2]);
        despeckle(result);
    } else {
        result = sheet_of_filters();
    }
    stop_if(pnm_write(argv[1], result), argv[1]);
    tensor_release(result.pixels);
    return 0;
}
