// States, statuses and messages.
#include <fenv.h>
#include <pthread.h>

#include "check.h"

static void errors_stay_in_their_state(void) {
    ndpool_state *state = ndpool_state_new();
    ndpool_tensor *tensor = tensor_new_with_size2d(state, NDPOOL_FLOAT32, 2, 6);
    CHECK(ndpool_last_status(state) == NDPOOL_OK && !strcmp(ndpool_last_error(state), ""));

    CHECK(tensor_narrow(state, tensor, NULL, 1, 5, 3) == NDPOOL_ERROR_RANGE);
    CHECK(!strcmp(ndpool_last_error(state), "tensor_narrow: first 5 + size 3 exceeds axis 1 of [2 x 6]"));
    CHECK(ndpool_last_status(NULL) == NDPOOL_OK);
    CHECK_OK(tensor_fill(state, tensor, 1));
    CHECK(ndpool_last_status(state) == NDPOOL_ERROR_RANGE);
    ndpool_clear_error(state);
    CHECK(ndpool_last_status(state) == NDPOOL_OK && !strcmp(ndpool_last_error(state), ""));

    // A finalizer may free a handle after its state, which valgrind would see being read.
    ndpool_storage *storage = storage_new(state, NDPOOL_INT8);
    ndpool_state_free(state);
    CHECK_OK(tensor_free(state, tensor));
    CHECK_OK(storage_free(state, storage));
    ndpool_state_free(NULL);
}

static void *fail_on_this_thread(void *unused) {
    CHECK(ndpool_last_status(NULL) == NDPOOL_OK);
    CHECK_FAILS(!tensor_new(NULL, 12), NDPOOL_ERROR_DTYPE, "tensor_new: dtype 12");
    return unused;
}

static void errors_without_a_state_stay_on_their_thread(void) {
    CHECK_FAILS(tensor_n_element(NULL, NULL) == -1, NDPOOL_ERROR_NULL, "tensor_n_element: tensor is NULL");
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fail_on_this_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(ndpool_last_status(NULL) == NDPOOL_ERROR_NULL);
}

static void settings_and_names(void) {
    ndpool_state *state = ndpool_state_new();
    const int automatic = ndpool_state_threads(NULL);
    CHECK(automatic >= 1 && ndpool_state_threads(state) == automatic);
    CHECK(ndpool_state_set_threads(NULL, 77) == NDPOOL_OK && ndpool_state_threads(state) == 77);
    CHECK(ndpool_state_set_threads(state, 3) == NDPOOL_OK && ndpool_state_threads(state) == 3);
    CHECK(ndpool_state_set_threads(NULL, 0) == NDPOOL_OK && ndpool_state_threads(NULL) == automatic);
    CHECK_REFUSED(ndpool_state_set_threads(NULL, -2), NDPOOL_ERROR_RANGE, "threads is -2");
    ndpool_state_free(state);

    CHECK(!strcmp(ndpool_status_string(NDPOOL_ERROR_MEMORY), "out of memory"));
    CHECK(!strcmp(ndpool_status_string(-7), "unknown status"));
    int major, minor, patch;
    CHECK(sscanf(ndpool_version(), "%d.%d.%d", &major, &minor, &patch) == 3);
    CHECK(*ndpool_isa() && strstr("portable avx2 avx512 neon", ndpool_isa()));
    const char *cap = getenv("NDPOOL_ISA");
    CHECK(!cap || strcmp(cap, "portable") || !strcmp(ndpool_isa(), "portable"));
}

static void the_hosts_rounding_mode_is_neither_used_nor_lost(void) {
    ndpool_storage *storage = storage_new_with_size(NULL, NDPOOL_FLOAT32, 1);
    CHECK(fesetround(FE_UPWARD) == 0);
    CHECK_OK(storage_set(NULL, storage, 0, 1 + 0x1p-30));
    volatile double host_value = 1 + 0x1p-30;
    volatile float host_rounded = (float)host_value;
    CHECK(storage_get(NULL, storage, 0) == 1 && host_rounded > 1);
    fesetround(FE_TONEAREST);
    storage_release(storage);
}

int main(void) {
    the_hosts_rounding_mode_is_neither_used_nor_lost();
    errors_stay_in_their_state();
    errors_without_a_state_stay_on_their_thread();
    settings_and_names();
}
