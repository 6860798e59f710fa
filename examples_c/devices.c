/* Lists the devices, and runs one pipeline on each: normalise a batch of images, activate, and pool. */
#include <math.h>
#include <ndpool.h>
#include <stdio.h>

enum { BATCH = 4, SIDE = 64, CHANNELS = 3 };

static float pixels[BATCH][SIDE][SIDE][CHANNELS];
static float means[CHANNELS] = {124, 116, 104}, deviations[CHANNELS] = {58, 57, 57};

/* A leaf on the caller's memory. It retains the tensor. */
static ndpool_expr *leaf(ndpool_state *s, float *data, int ndim, const int64_t *sizes) {
    ndpool_tensor *tensor = tensor_new_with_data(s, NDPOOL_FLOAT32, data, ndim, sizes, NULL, NULL, NULL);
    ndpool_expr *expr = ndpool_expr_of_tensor(s, tensor);
    tensor_free(s, tensor);
    return expr;
}

/* Nothing is computed here. A builder passes NULL on and keeps the first error, so one check at the end is enough. */
static ndpool_expr *pipeline(ndpool_state *s) {
    const ndpool_window halving = {.rank = 2, .layout = NDPOOL_CHANNELS_LAST, .kernel = {2, 2}};
    ndpool_expr *images = leaf(s, (float *)pixels, 4, (int64_t[]){BATCH, SIDE, SIDE, CHANNELS});
    ndpool_expr *mean = leaf(s, means, 1, (int64_t[]){CHANNELS});
    ndpool_expr *deviation = leaf(s, deviations, 1, (int64_t[]){CHANNELS});
    ndpool_expr *centred = ndpool_expr_sub(s, images, mean);
    ndpool_expr *normalised = ndpool_expr_div(s, centred, deviation);
    ndpool_expr *activated = ndpool_expr_tanh(s, normalised);
    ndpool_expr *pooled = ndpool_expr_max_pool(s, activated, &halving);

    ndpool_expr *parts[] = {images, mean, deviation, centred, normalised, activated};
    for (size_t part = 0; part < sizeof parts / sizeof *parts; part++) {
        ndpool_expr_free(s, parts[part]);
    }
    return pooled;
}

static double largest_difference(ndpool_state *s, ndpool_tensor *one, ndpool_tensor *other) {
    const float *x = tensor_data(s, one), *y = tensor_data(s, other);
    double largest = 0;
    for (int64_t at = 0; at < tensor_n_element(s, one); at++) {
        const double difference = fabs(x[at] - y[at]);
        largest = difference > largest || isnan(difference) ? difference : largest;
    }
    return largest;
}

int main(void) {
    for (size_t at = 0; at < sizeof pixels / sizeof(float); at++) {
        ((float *)pixels)[at] = (float)(at * 37 % 256);
    }
    ndpool_state *s = ndpool_state_new();
    ndpool_expr *pooled = pipeline(s);
    ndpool_tensor *on_cpu = tensor_new(s, NDPOOL_FLOAT32), *on_other = tensor_new(s, NDPOOL_FLOAT32);
    int failed = 0;

    for (int device = 0; device < ndpool_device_count(); device++) {
        ndpool_tensor *out = device == 0 ? on_cpu : on_other;
        printf("device %d, %s: ", device, ndpool_device_name(device));
        if (ndpool_state_set_device(s, device) != NDPOOL_OK || ndpool_expr_to_tensor(s, out, pooled) != NDPOOL_OK) {
            printf("%s\n", ndpool_last_error(s));
            failed = 1;
            break;
        }
        char sizes[64];
        tensor_size_desc(s, out, sizes, sizeof sizes);
        const double difference = largest_difference(s, out, on_cpu);
        printf("%s, within %.1e of the CPU\n", sizes, difference);
        failed |= !(difference < 1e-5);
    }

    tensor_free(s, on_cpu);
    tensor_free(s, on_other);
    ndpool_expr_free(s, pooled);
    ndpool_state_free(s);
    return failed;
}
