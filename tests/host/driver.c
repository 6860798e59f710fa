// Spare buffers never cause a device to run out of memory, and the driver is never called with signals let through.
#include "support/opencl.h"

enum { UNTOUCHED = 7 };

// Negates `bytes` of floats on the device, which takes two buffers of that size, and checks the result.
static ndpool_status negate(int64_t bytes) {
    const int64_t count = bytes / 4;
    ndpool_tensor *x = numbered(tensor_new_with_size1d(NULL, NDPOOL_FLOAT32, count));
    ndpool_tensor *y = tensor_new_with_size1d(NULL, NDPOOL_FLOAT32, count);
    CHECK_OK(tensor_fill(NULL, y, UNTOUCHED));
    ndpool_expr *leaf = ndpool_expr_of_tensor(NULL, x), *negated = ndpool_expr_neg(NULL, leaf);
    const ndpool_status status = ndpool_expr_to_tensor(NULL, y, negated);
    const float *values = tensor_data(NULL, y);
    for (int64_t at = 0; at < count; at++) CHECK(values[at] == (status == NDPOOL_OK ? -at : UNTOUCHED));
    ndpool_expr_release(negated);
    ndpool_expr_release(leaf);
    tensor_release(x);
    tensor_release(y);
    return status;
}

static void run_out_of_memory(Place place, int code, ndpool_status status) {
    failing_place = place;
    failure_code = code;
    // Each of these fits, but not beside the spares of the one before.
    CHECK_OK(negate(400000));
    failures = 0;
    CHECK_OK(negate(410000));
    CHECK(failures > 0);
    char number[8];
    sprintf(number, "(%d)", code);
    CHECK_REFUSED(negate(DEVICE_BYTES + 16), status, number);
}

static void another_fault_is_not_tried_again(void) {
    failing_place = LAUNCH;
    failure_code = INVALID_VALUE;
    failures = 0;
    CHECK_REFUSED(negate(DEVICE_BYTES), NDPOOL_ERROR_DEVICE, "clEnqueueNDRangeKernel");
    CHECK(failures == 1);
}

int main(void) {
    // The library opens what this names in place of the driver, and an empty name is the program itself.
    CHECK(!setenv("OPENCL_DYLIB_PATH", "", 1));
    CHECK(ndpool_device_count() == 2 && !strcmp(ndpool_device_name(1), "stand-in"));
    CHECK_OK(ndpool_state_set_device(NULL, 1));

    for (Place place = 0; place < PLACES; place++) {
        run_out_of_memory(place, ALLOCATION_FAILURE, NDPOOL_ERROR_MEMORY);
        run_out_of_memory(place, place == MAP_IN || place == MAP_OUT ? MAP_FAILURE : OUT_OF_RESOURCES,
                          NDPOOL_ERROR_DEVICE);
    }
    another_fault_is_not_tried_again();

    sigset_t mask;
    CHECK(!pthread_sigmask(SIG_BLOCK, NULL, &mask) && !sigismember(&mask, SIGTERM));
}
