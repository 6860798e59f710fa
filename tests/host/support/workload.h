// Calls that are large enough to be shared among threads, on inputs that many callers may read at once.
#pragma once

#include "fingerprint.h"
#include "operations.h"
#include "random.h"

static const ndpool_dtype WORKLOAD_DTYPES[] = {NDPOOL_FLOAT32, NDPOOL_FLOAT64, NDPOOL_FLOAT16, NDPOOL_COMPLEX32,
                                               NDPOOL_INT32,   NDPOOL_UINT8,   NDPOOL_UINT16};
// The two counts have no common factor, so this many jobs in a row meet every pairing.
enum { PAIRINGS = COUNT_OF(WORKLOAD_DTYPES) * COUNT_OF(WINDOWS) };
static ndpool_tensor *workload_inputs[COUNT_OF(WORKLOAD_DTYPES)];

// Half of each float input is subnormal, so that a thread that flushes those to zero changes the results.
static inline void make_workload_inputs(void) {
    ndpool_tensor *values = tensor_new_with_size4d(NULL, NDPOOL_FLOAT64, 2, 40, 48, 36);
    ndpool_state *alone = ndpool_state_new();
    CHECK_OK(ndpool_state_set_threads(alone, 1));
    const double tiny[] = {0x1p-140, 0x1p-1060, 0x1p-24, 0x1p-140, 1, 1, 1};
    for (int kind = 0; kind < COUNT_OF(workload_inputs); kind++) {
        double *data = tensor_data(NULL, values);
        for (int64_t count = tensor_n_element(NULL, values), at = 0; at < count; at++) {
            data[at] = (double)between(-1000, 1000) * (at / 5000 % 2 ? tiny[kind] : 0.013);
        }
        workload_inputs[kind] = tensor_new(NULL, WORKLOAD_DTYPES[kind]);
        CHECK_OK(tensor_resize4d(NULL, workload_inputs[kind], 2, 40, 48, 36));
        CHECK_OK(tensor_copy(alone, workload_inputs[kind], values));
    }
    ndpool_state_free(alone);
    tensor_release(values);
}

// Jobs go through every pairing of an input with a window, in one layout and then in the other.
static inline Operands job_operands(int job) {
    ndpool_tensor *input = workload_inputs[job % COUNT_OF(workload_inputs)];
    ndpool_dtype dtype = tensor_dtype(NULL, input);
    Operands on = {WINDOWS[job % COUNT_OF(WINDOWS)], input, tensor_new(NULL, dtype), tensor_new(NULL, NDPOOL_INT64),
                   tensor_new(NULL, dtype)};
    on.window.layout = (job + job / PAIRINGS) % 2;
    CHECK_OK(tensor_resize_as(NULL, on.result, input));
    return on;
}

// A hash of every result of one job.
static inline uint64_t run_job(ndpool_state *state, int job) {
    Operands on = job_operands(job);
    uint64_t hash = 0;
    for (Operation operation = 0; operation < OPERATIONS; operation++) {
        if (!applies(operation, tensor_dtype(NULL, on.input))) continue;
        CHECK_OK(perform(state, operation, &on));
        hash = mixed(hash, hash_of_values(tensor_storage(NULL, written_by(operation, &on))));
    }
    release_results(&on);
    return hash;
}
