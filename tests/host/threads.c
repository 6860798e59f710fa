// Many host threads at once, on small stacks and in odd floating-point modes, get the bits that one thread gets.
#include <fenv.h>

#include "support/scale.h"
#include "support/threads.h"
#include "support/workload.h"

// The control register, with subnormals flushed on the way in and out.
#if defined(__x86_64__)
#include <xmmintrin.h>
static uint64_t float_mode(void) { return _mm_getcsr() & ~0x3fu; }
static void flush_subnormals(void) { _mm_setcsr(_mm_getcsr() | 0x8040); }
#elif defined(__aarch64__)
static uint64_t float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static void flush_subnormals(void) { __asm__ volatile("msr fpcr, %0" : : "r"(float_mode() | 1 << 24 | 1 << 19)); }
#endif

enum { HOSTS = 6, MOST_JOBS = PAIRINGS };

static int jobs;
static uint64_t expected[MOST_JOBS];

static void *host(void *number_as_pointer) {
    int number = (int)(intptr_t)number_as_pointer;
    ndpool_state *state = number < HOSTS - 2 ? ndpool_state_new() : NULL;
    if (state) CHECK_OK(ndpool_state_set_threads(state, (int[]){2, 3, 8, 1}[number]));
    // The first host starts the helpers, which inherit its mode.
    if (number % 3 != 1) flush_subnormals();
    if (number % 3 != 2) fesetround(FE_UPWARD);
    if (number == 2) feenableexcept(FE_ALL_EXCEPT);
    uint64_t mode = float_mode();

    for (int turn = 0; turn < jobs; turn += 2) {
        int job = (turn + number) % jobs;
        CHECK(tensor_size(state, workload_inputs[0], 100 + number) == -1);
        CHECK(run_job(state, job) == expected[job] && float_mode() == mode);
        char own_error[32];
        sprintf(own_error, "axis %d", 100 + number);
        CHECK(strstr(ndpool_last_error(state), own_error));
    }
    ndpool_state_free(state);
    return NULL;
}

// Each count must come back to 1, so that the deleter runs once, at the end.
static void *count_references(void *tensor) {
    for (int round = scaled(50000); round > 0; round--) {
        CHECK_OK(tensor_retain(NULL, tensor));
        tensor_release(tensor_new_narrow(NULL, tensor, 0, 1, 1));
        ndpool_expr_release(ndpool_expr_of_tensor(NULL, tensor));
        tensor_release(tensor);
    }
    return NULL;
}

// Sharing a state is a mistake, which may cost the message but nothing more.
static void *fail_on_a_shared_state(void *state) {
    for (int round = scaled(30000); round > 0; round--) {
        CHECK(round % 2 ? tensor_size(state, workload_inputs[0], 4 + round) == -1 : !tensor_new(state, -round));
        CHECK(strlen(ndpool_last_error(state)) < 256);
        if (round % 16 == 0) ndpool_clear_error(state);
    }
    return NULL;
}

// Runs as its thread ends, when the library's own thread-locals may be gone.
static void call_while_ending(void *unused) {
    (void)unused;
    CHECK(run_job(NULL, 0) == expected[0] && tensor_size(NULL, NULL, 0) == -1);
}

static void *end_with_a_call(void *key) {
    call_while_ending(NULL);
    CHECK(!pthread_setspecific(*(pthread_key_t *)key, key));
    return NULL;
}

int main(void) {
    make_workload_inputs();
    jobs = scaled(MOST_JOBS) < MOST_JOBS ? scaled(MOST_JOBS) : MOST_JOBS;
    CHECK_OK(ndpool_state_set_threads(NULL, 1));
    for (int job = 0; job < jobs; job++) expected[job] = run_job(NULL, job);
    CHECK_OK(ndpool_state_set_threads(NULL, 0));

    pthread_t hosts[HOSTS];
    finish(start_small_thread(host, NULL));
    for (intptr_t number = 0; number < HOSTS; number++) hosts[number] = start_small_thread(host, (void *)number);
    for (int number = 0; number < HOSTS; number++) finish(hosts[number]);

    int deletions = 0;
    float data[2];
    ndpool_tensor *shared =
        tensor_new_with_data(NULL, NDPOOL_FLOAT32, data, 1, INT64S(2), NULL, count_call, &deletions);
    for (int number = 0; number < HOSTS; number++) hosts[number] = start_small_thread(count_references, shared);
    for (int number = 0; number < HOSTS; number++) finish(hosts[number]);
    CHECK(deletions == 0);
    tensor_release(shared);
    CHECK(deletions == 1);

    ndpool_state *state = ndpool_state_new();
    for (int number = 0; number < HOSTS; number++) hosts[number] = start_small_thread(fail_on_a_shared_state, state);
    for (int number = 0; number < HOSTS; number++) finish(hosts[number]);
    CHECK(tensor_size(state, NULL, 0) == -1 && !strcmp(ndpool_last_error(state), "tensor_size: tensor is NULL"));
    ndpool_state_free(state);

    pthread_key_t key;
    CHECK(!pthread_key_create(&key, call_while_ending));
    finish(start_small_thread(end_with_a_call, &key));
}
