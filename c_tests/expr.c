// Expressions from C: references, errors, and what a device's driver must not do to the host.
#define _POSIX_C_SOURCE 200809L
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static ndpool_tensor *new_matrix(ndpool_dtype dtype, int64_t rows, int64_t cols) {
    return numbered(tensor_new_with_size2d(NULL, dtype, rows, cols));
}

// Takes the caller's reference to the tensor.
static ndpool_expr *leaf_of(ndpool_tensor *tensor) {
    ndpool_expr *leaf = ndpool_expr_of_tensor(NULL, tensor);
    CHECK(leaf);
    tensor_release(tensor);
    return leaf;
}

static void a_graph_owns_its_parts(void) {
    int deletions = 0;
    float data[2] = {1, 2};
    ndpool_expr *x =
        leaf_of(tensor_new_with_data(NULL, NDPOOL_FLOAT32, data, 1, INT64S(2), NULL, count_call, &deletions));
    ndpool_expr *squared = ndpool_expr_sqr(NULL, x), *sum = ndpool_expr_add(NULL, squared, x);
    ndpool_expr *kept = ndpool_expr_eval(NULL, sum);
    CHECK_OK(ndpool_expr_free(NULL, x));
    ndpool_expr_release(squared);
    CHECK_OK(ndpool_expr_retain(NULL, sum));
    CHECK_OK(ndpool_expr_free(NULL, sum));
    CHECK(ndpool_expr_dtype(NULL, sum) == NDPOOL_FLOAT32);
    CHECK(ndpool_expr_n_dimension(NULL, sum) == 1 && ndpool_expr_size(NULL, sum, 0) == 2);

    data[1] = 10.5f;
    ndpool_tensor *out = tensor_new(NULL, NDPOOL_INT32);
    CHECK_BECOMES(ndpool_expr_to_tensor(NULL, out, sum), out, "[2] by 1 at 0");
    CHECK(tensor_get1d(NULL, out, 1) == 120 && deletions == 0);
    ndpool_expr_release(sum);
    CHECK(deletions == 1);
    CHECK(ndpool_expr_to_tensor(NULL, out, kept) == NDPOOL_OK && tensor_get1d(NULL, out, 1) == 6);

    ndpool_expr_release(kept);
    tensor_release(out);
    CHECK_OK(ndpool_expr_free(NULL, NULL));
}

static void builders_check_at_once_and_keep_the_first_error(void) {
    ndpool_expr *x = leaf_of(new_matrix(NDPOOL_FLOAT32, 2, 3)), *y = leaf_of(new_matrix(NDPOOL_FLOAT32, 2, 4));
    ndpool_expr *whole = leaf_of(new_matrix(NDPOOL_INT32, 2, 3));
    ndpool_tensor *out = tensor_new(NULL, NDPOOL_FLOAT32);
    const ndpool_window wide = {.rank = 1, .kernel = {5}}, away = {.rank = 1, .kernel = {2}, .flags = NDPOOL_ROUND_HALF_AWAY};

    CHECK_FAILS(!ndpool_expr_exp(NULL, whole), NDPOOL_ERROR_DTYPE, "ndpool_expr_exp: x is int32");
    CHECK_FAILS(!ndpool_expr_mul(NULL, x, whole), NDPOOL_ERROR_DTYPE, "y is int32");
    CHECK_FAILS(!ndpool_expr_max_pool(NULL, x, &wide), NDPOOL_ERROR_SHAPE, "kernel[0]");
    CHECK_FAILS(!ndpool_expr_max_pool(NULL, whole, &away), NDPOOL_ERROR_ARGUMENT, "NDPOOL_ROUND_HALF_AWAY");
    CHECK_FAILS(!ndpool_expr_avg_pool(NULL, x, NULL), NDPOOL_ERROR_NULL, "window is NULL");
    CHECK_FAILS(!ndpool_expr_sub(NULL, x, NULL), NDPOOL_ERROR_NULL, "y is NULL");
    CHECK_FAILS(ndpool_expr_size(NULL, x, 2) == -1, NDPOOL_ERROR_RANGE, "axis 2");
    CHECK_REFUSED(ndpool_expr_to_tensor(NULL, out, NULL), NDPOOL_ERROR_NULL, "x is NULL");
    CHECK_REFUSED(ndpool_expr_to_tensor(NULL, out, ndpool_expr_pow_scalar(NULL, ndpool_expr_add(NULL, x, y), 2)),
                  NDPOOL_ERROR_SHAPE, "ndpool_expr_add: x and y: sizes [2 x 3] and [2 x 4]");

    ndpool_expr_release(x);
    ndpool_expr_release(y);
    ndpool_expr_release(whole);
    tensor_release(out);
}

static void a_refused_evaluation_changes_nothing(void) {
    ndpool_tensor *input = new_matrix(NDPOOL_FLOAT32, 2, 3), *out = new_matrix(NDPOOL_FLOAT32, 1, 2);
    ndpool_tensor *repeated = tensor_new_with_size_nd(NULL, NDPOOL_FLOAT32, 2, INT64S(2, 3), INT64S(0, 1));
    ndpool_expr *x = ndpool_expr_of_tensor(NULL, input);
    ndpool_expr *complex = leaf_of(tensor_new_with_size2d(NULL, NDPOOL_COMPLEX32, 1, 2));

    CHECK_REFUSED(ndpool_expr_to_tensor(NULL, repeated, x), NDPOOL_ERROR_OVERLAP, "out overlaps itself");
    CHECK_REFUSED(ndpool_expr_to_tensor(NULL, out, complex), NDPOOL_ERROR_DTYPE, "imaginary");
    CHECK_OK(storage_resize(NULL, tensor_storage(NULL, input), 5));
    CHECK_REFUSED(ndpool_expr_to_tensor(NULL, out, x), NDPOOL_ERROR_RANGE, "a leaf of x needs 6 elements");
    CHECK_OK(tensor_resize2d(NULL, input, 3, 2));
    CHECK_REFUSED(ndpool_expr_to_tensor(NULL, out, x), NDPOOL_ERROR_SHAPE, "resized to [3 x 2], but must be [2 x 3]");
    CHECK_FAILS(!ndpool_expr_eval(NULL, x), NDPOOL_ERROR_SHAPE, "resized");
    CHECK(has_view(out, "[1 x 2] by 2 1 at 0") && tensor_get2d(NULL, out, 0, 1) == 1);

    ndpool_expr_release(x);
    ndpool_expr_release(complex);
    tensor_release(input);
    tensor_release(repeated);
    tensor_release(out);
}

// The means of [[0, 1, 2], [3, 4, 5]] down its columns are all halves.
static void an_average_rounds_as_its_window_says(void) {
    ndpool_expr *x = leaf_of(new_matrix(NDPOOL_UINT16, 2, 3));
    ndpool_tensor *out = tensor_new(NULL, NDPOOL_UINT16);
    for (int is_away = 0; is_away < 2; is_away++) {
        const ndpool_window window = {.rank = 1, .kernel = {2}, .flags = is_away ? NDPOOL_ROUND_HALF_AWAY : 0};
        ndpool_expr *mean = ndpool_expr_avg_pool(NULL, x, &window);
        CHECK_OK(ndpool_expr_to_tensor(NULL, out, mean));
        CHECK(!memcmp(tensor_data(NULL, out), (uint16_t[]){2, is_away ? 3 : 2, 4}, 6));
        ndpool_expr_release(mean);
    }
    ndpool_expr_release(x);
    tensor_release(out);
}

// Gives [[0, 1, 2], [3, 4, 5]] + 0.5, computed on the default device.
static void *new_evaluated(void *unused) {
    (void)unused;
    ndpool_expr *x = leaf_of(new_matrix(NDPOOL_FLOAT32, 2, 3)), *sum = ndpool_expr_add_scalar(NULL, x, 0.5);
    ndpool_expr *kept = ndpool_expr_eval(NULL, sum);
    CHECK(kept);
    ndpool_expr_release(x);
    ndpool_expr_release(sum);
    return kept;
}

static void a_child_is_refused_and_does_not_hang(ndpool_expr *on_device, ndpool_tensor *out) {
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        CHECK(ndpool_device_count() == 1);
        CHECK_REFUSED(ndpool_expr_to_tensor(NULL, out, on_device), NDPOOL_ERROR_DEVICE, "from 0 to 0");
        CHECK_OK(ndpool_state_set_device(NULL, 0));
        CHECK_REFUSED(ndpool_expr_to_tensor(NULL, out, on_device), NDPOOL_ERROR_DEVICE, "fork");
        ndpool_expr_release(on_device);
        ndpool_expr_release(new_evaluated(NULL));
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void each_device_works_on_a_small_stack(void) {
    const int count = ndpool_device_count();
    CHECK(count >= 1 && strcmp(ndpool_device_name(0), "CPU") == 0);
    CHECK_FAILS(!ndpool_device_name(count), NDPOOL_ERROR_DEVICE, "must be from 0 to");
    CHECK_REFUSED(ndpool_state_set_device(NULL, -1), NDPOOL_ERROR_DEVICE, "device is -1");

    pthread_attr_t small_stack;
    CHECK(pthread_attr_init(&small_stack) == 0 && pthread_attr_setstacksize(&small_stack, 128 << 10) == 0);
    for (int device = 0; device < count; device++) {
        CHECK(strlen(ndpool_device_name(device)) > 0);
        CHECK_OK(ndpool_state_set_device(NULL, device));
        pthread_t thread;
        void *kept;
        CHECK(pthread_create(&thread, &small_stack, new_evaluated, NULL) == 0 && pthread_join(thread, &kept) == 0);
        ndpool_tensor *out = tensor_new(NULL, NDPOOL_FLOAT64);
        CHECK(ndpool_expr_to_tensor(NULL, out, kept) == NDPOOL_OK && tensor_get2d(NULL, out, 1, 2) == 5.5);
        if (device > 0) {
            a_child_is_refused_and_does_not_hang(kept, out);
        }
        ndpool_expr_release(kept);
        tensor_release(out);
        a_refused_evaluation_changes_nothing();
        an_average_rounds_as_its_window_says();
    }
    pthread_attr_destroy(&small_stack);
}

static void the_driver_leaves_the_host_as_it_was(void) {
    struct sigaction before[32] = {0}, after = {0};
    for (int number = 1; number < COUNT_OF(before); number++) {
        sigaction(number, NULL, &before[number]);
    }
    CHECK(fesetround(FE_UPWARD) == 0);
    each_device_works_on_a_small_stack();
    CHECK(fegetround() == FE_UPWARD);
    for (int number = 1; number < COUNT_OF(before); number++) {
        CHECK(sigaction(number, NULL, &after) == 0 && after.sa_handler == before[number].sa_handler);
    }
}

int main(void) {
    a_graph_owns_its_parts();
    builders_check_at_once_and_keep_the_first_error();
    the_driver_leaves_the_host_as_it_was();
    return 0;
}
