// Linked with libndpool.a and a second Rust archive. Both work, and the host's math is still the C library's.
#include <errno.h>
#include <math.h>

#include "check.h"

int32_t neighbour_echo(int32_t value);

int main(void) {
    volatile double zero = 0;
    errno = 0;
    CHECK(isnan(sqrt(zero - 1)) && errno == EDOM);
    errno = 0;
    CHECK(isnan(fmod(1, zero)) && errno == EDOM);

    ndpool_tensor *values = tensor_new_with_size1d(NULL, NDPOOL_FLOAT64, 1 << 18);
    CHECK_OK(ndpool_state_set_threads(NULL, 3));
    CHECK_OK(tensor_fill(NULL, values, 9));
    CHECK_OK(tensor_sqrt(NULL, values, values));
    CHECK(tensor_get1d(NULL, values, (1 << 18) - 1) == 3);
    CHECK(neighbour_echo(7) == 7);
    CHECK_REFUSED(tensor_sqrt(NULL, values, NULL), NDPOOL_ERROR_NULL, "tensor_sqrt");
    tensor_release(values);
}
