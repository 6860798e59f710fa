// Each large allocation of each kind of call fails in its turn: the call is refused, and nothing is changed or leaked.
#include <sys/resource.h>

#include "support/allocator.h"
#include "support/scale.h"
#include "support/threads.h"
#include "support/workload.h"

// Above any allocation of a fixed size.
enum { LARGE = 8 << 10 };

// The calls that allocate, beside those of operations.h.
enum { CLONE = OPERATIONS, GROW_STORAGE, GROW_TENSOR, COPY_OVER_ITSELF, POOL_OVER_ITSELF, LONG_EXPRESSION, CALLS };

typedef struct {
    int call;
    Operands on;
    ndpool_status status;
} Attempt;

static ndpool_status status_of(const void *handle) { return handle ? NDPOOL_OK : ndpool_last_status(NULL); }

// The tables of its plan grow with its length.
static ndpool_status evaluate_long_expression(const Operands *on) {
    ndpool_tensor *row = tensor_new_select(NULL, on->input, 0, 0);
    CHECK_OK(tensor_select(NULL, row, NULL, 0, 0));
    ndpool_expr *leaf = ndpool_expr_of_tensor(NULL, row), *sum = ndpool_expr_neg(NULL, leaf);
    for (int term = 0; term < 1500; term++) {
        ndpool_expr *shorter = sum;
        sum = term % 2 ? ndpool_expr_add(NULL, shorter, leaf) : ndpool_expr_add_scalar(NULL, shorter, term);
        ndpool_expr_release(shorter);
    }
    ndpool_status status = ndpool_expr_to_tensor(NULL, on->pooled, sum);
    ndpool_expr_release(sum);
    ndpool_expr_release(leaf);
    tensor_release(row);
    return status;
}

static ndpool_status make_call(int call, const Operands *on) {
    if (call < OPERATIONS) return perform(NULL, call, on);
    if (call == GROW_STORAGE) return storage_resize(NULL, tensor_storage(NULL, on->result), 1 << 20);
    if (call == GROW_TENSOR) return tensor_resize2d(NULL, on->indices, 1 << 10, 1 << 10);
    if (call == POOL_OVER_ITSELF) return tensor_max_pool(NULL, on->result, on->indices, on->result, &on->window);
    if (call == LONG_EXPRESSION) return evaluate_long_expression(on);
    ndpool_tensor *made =
        call == CLONE ? tensor_new_clone(NULL, on->input) : tensor_new_transpose(NULL, on->result, 1, 2);
    ndpool_status status = call == CLONE ? status_of(made) : tensor_copy(NULL, on->result, made);
    tensor_release(made);
    return status;
}

// Runs on a new thread, which has no scratch yet and keeps none afterwards.
static void *attempt_call(void *pointer) {
    Attempt *attempt = pointer;
    large_bytes = LARGE;
    attempt->status = make_call(attempt->call, &attempt->on);
    large_bytes = SIZE_MAX;
    if (attempt->status != NDPOOL_OK) CHECK(attempt->status == NDPOOL_ERROR_MEMORY && *ndpool_last_error(NULL));
    return NULL;
}

static uint64_t results_fingerprint(const Operands *on) {
    return mixed(mixed(tensor_fingerprint(on->pooled), tensor_fingerprint(on->indices)),
                 tensor_fingerprint(on->result));
}

// Returns how many times the call was refused.
static int fail_each_allocation(int call, const Operands *on) {
    Attempt attempt = {call, *on, NDPOOL_OK};
    uint64_t before = results_fingerprint(on);
    for (int granted = 0;; granted++) {
        int64_t held = bytes_held;
        large_granted = granted;
        finish(start_small_thread(attempt_call, &attempt));
        if (attempt.status == NDPOOL_OK) return granted;
        if (results_fingerprint(on) != before || bytes_held != held) {
            fprintf(stderr, "call %d, with %d allocations granted, kept %lld bytes or changed a result\n", call,
                    granted, (long long)(bytes_held - held));
            exit(1);
        }
    }
}

static void *do_nothing(void *unused) { return unused; }

static void a_real_limit_gives_an_error(void) {
    const struct rlimit limit = {1 << 30, 1 << 30};
    CHECK(!setrlimit(RLIMIT_AS, &limit));
    CHECK_FAILS(!tensor_new_with_size1d(NULL, NDPOOL_UINT8, 1 << 30), NDPOOL_ERROR_MEMORY, "1073741824 bytes");
    Operands on = job_operands(0);
    on.window.pad_end[0] = 1 << 20;
    CHECK_REFUSED(perform(NULL, INDEXED_MAX, &on), NDPOOL_ERROR_MEMORY, "tensor_max_pool: output");
    run_job(NULL, 0);
}

int main(void) {
    make_workload_inputs();
    // Helpers would keep their scratch, and the C library keeps a part of the first thread.
    CHECK_OK(ndpool_state_set_threads(NULL, 1));
    finish(start_small_thread(do_nothing, NULL));

    int refusals[CALLS] = {0};
    for (int job = 0; job < scaled(16); job++) {
        Operands on = job_operands(job);
        for (int call = 0; call < CALLS; call++) {
            Operation kind = call < OPERATIONS ? call : call == LONG_EXPRESSION ? EXPRESSION : COPY;
            if (applies(kind, tensor_dtype(NULL, on.input))) refusals[call] += fail_each_allocation(call, &on);
        }
        release_results(&on);
    }
    for (int call = 0; call < CALLS; call++) {
        int may_need_none = call == COPY || call == FLIP || call == MULTIPLY || call == UNPOOL || call == UNPOOL_BACKWARD;
        int is_of_integers = call == HALF_AWAY_AVERAGE || call == QUANTIZED_AVERAGE;
        CHECK(refusals[call] > 0 || may_need_none || is_of_integers || call == INDEXED_BACKWARD);
    }
    a_real_limit_gives_an_error();
}
