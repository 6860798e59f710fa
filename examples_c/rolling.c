// Rolling statistics of a series with gaps. A window of four readings needs two that are there.
#include <math.h>
#include <ndpool.h>
#include <stdio.h>

enum { DAYS = 10 };

typedef ndpool_status filter_function(ndpool_state *, ndpool_tensor *, const ndpool_tensor *, const ndpool_filter *);

static void print_row(const char *name, const double *values) {
    printf("%-8s", name);
    for (int day = 0; day < DAYS; day++) printf(isnan(values[day]) ? "     -" : "%6.1f", values[day]);
    printf("\n");
}

static int print_filtered(const char *name, filter_function *function, const ndpool_tensor *series, uint32_t flags) {
    const ndpool_filter window = {.size = {4}, .flags = NDPOOL_TRAILING | NDPOOL_SKIP_NAN | flags, .min_count = 2};
    ndpool_tensor *result = tensor_new(NULL, NDPOOL_FLOAT64);
    int succeeded = function(NULL, result, series, &window) == NDPOOL_OK;
    if (succeeded) print_row(name, tensor_data(NULL, result));
    tensor_release(result);
    return succeeded;
}

int main(void) {
    double readings[DAYS] = {10, 12, NAN, 11, 48, 13, NAN, NAN, NAN, 14};
    ndpool_tensor *series = tensor_new_with_data(NULL, NDPOOL_FLOAT64, readings, 1, (int64_t[]){DAYS}, NULL, NULL, NULL);
    print_row("reading", readings);
    int succeeded = print_filtered("max", tensor_max_filter, series, 0) &&
                    print_filtered("mean", tensor_mean_filter, series, 0) &&
                    print_filtered("median", tensor_median_filter, series, 0) &&
                    print_filtered("std", tensor_std_filter, series, NDPOOL_UNBIASED);
    if (!succeeded) fprintf(stderr, "rolling: %s\n", ndpool_last_error(NULL));
    tensor_release(series);
    return !succeeded;
}
