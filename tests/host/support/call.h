// One random call, held to the rules that every export shares.
#pragma once

#include <signal.h>
#include <unistd.h>

#include "allocator.h"
#include "arguments.h"
#include "fingerprint.h"

// For `zeroed`, beside the place of one argument.
enum { NONE = -1, ALL = -2 };

// What is running, for the report of a fault. Its seed repeats it.
static char running[128];
static int is_traced;

static inline void report_signal(int number) {
    fprintf(stderr, "%s in %s\n", number == SIGALRM ? "no end" : strsignal(number), running);
    _exit(1);
}

static inline void watch_calls(void) {
    const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGALRM};
    for (int fault = 0; fault < COUNT_OF(faults); fault++) signal(faults[fault], report_signal);
    is_traced = getenv("NDPOOL_TEST_TRACE") != NULL;
    large_bytes = 2 << 20;
}

static inline void require(int holds, const char *rule, ndpool_state *state) {
    if (!holds) {
        fprintf(stderr, "%s: %s\n  last error: %s\n", running, rule, ndpool_last_error(state));
        exit(1);
    }
}

static inline void print_integers(const char *name, const int64_t *values, int count) {
    printf(" %s", name);
    for (int place = 0; place < count; place++) printf(" %lld", (long long)values[place]);
}

static inline void trace(const Export *export, const Value *arguments) {
    printf("%s\n", export->name);
    for (int place = 0; place < export->count; place++) {
        Value value = arguments[place];
        Type type = export->parameters[place].type;
        printf("    %s", export->parameters[place].name);
        if (type == TYPE_double) printf(" %g", value.real);
        else printf(type < TYPE_void_p ? " %lld" : " %llx", (long long)value.integer);
        if (type == TYPE_ndpool_window_p && value.pointer) {
            const ndpool_window *window = value.pointer;
            print_integers("=", INT64S(window->rank, window->layout, window->mode, window->flags), 4);
            const int64_t *lists[] = {window->kernel,    window->stride,  window->dilation,
                                      window->pad_begin, window->pad_end, window->output};
            for (int list = 0; list < COUNT_OF(lists); list++) print_integers("|", lists[list], 3);
        }
        if (type == TYPE_ndpool_tensor_p && value.pointer) {
            print_integers("dtype", INT64S(tensor_dtype(NULL, value.pointer)), 1);
            for (int axis = 0; axis < tensor_n_dimension(NULL, value.pointer); axis++) {
                print_integers(
                    "|", INT64S(tensor_size(NULL, value.pointer, axis), tensor_stride(NULL, value.pointer, axis)), 2);
            }
        }
        putchar('\n');
    }
    fflush(stdout);
}

static inline uint64_t fingerprint(const Export *export, const Value *arguments) {
    uint64_t hash = 0;
    for (int place = 0; place < export->count; place++) {
        Type type = export->parameters[place].type;
        if (type == TYPE_ndpool_tensor_p) hash = mixed(hash, tensor_fingerprint(arguments[place].pointer));
        if (type == TYPE_ndpool_storage_p) hash = mixed(hash, storage_fingerprint(arguments[place].pointer));
    }
    return hash;
}

static inline int is_too_long(const Export *export, const Value *arguments) {
    int pools = has(export->name + strlen("ndpool"), "pool") && !is(export->name, "tensor_pool_sizes");
    if (!pools && !is_along_axes(export) && !is_filter_or_pad(export) && !has(export->name, "_save_")) return 0;
    for (int place = 0; place < export->count; place++) {
        void *handle = arguments[place].pointer;
        Type type = handle ? export->parameters[place].type : TYPE_void;
        double count = type == TYPE_ndpool_tensor_p ? (double)tensor_n_element(NULL, handle) : 1;
        for (int axis = 0; type == TYPE_ndpool_expr_p && axis < ndpool_expr_n_dimension(NULL, handle); axis++) {
            count *= (double)ndpool_expr_size(NULL, handle, axis);
        }
        if (count > MOST_POOLED) return 1;
    }
    return 0;
}

// Adds a reference to the call's first handle, or drops one.
static inline void count_reference(const Export *export, const Value *arguments, int is_added) {
    int place = export->parameters[0].type == TYPE_ndpool_state_p;
    void *handle = arguments[place].pointer;
    if (!handle) return;
    switch (export->parameters[place].type) {
    case TYPE_ndpool_tensor_p: CHECK_OK((is_added ? tensor_retain : tensor_free)(NULL, handle)); break;
    case TYPE_ndpool_storage_p: CHECK_OK((is_added ? storage_retain : storage_free)(NULL, handle)); break;
    default: CHECK_OK((is_added ? ndpool_expr_retain : ndpool_expr_free)(NULL, handle));
    }
}

#define REPLACE(slots, handle, release)             \
    do {                                            \
        int slot = between(0, COUNT_OF(slots) - 1); \
        release(slots[slot]);                       \
        slots[slot] = (handle);                     \
    } while (0)

// Puts a new handle into the scene, unless it claims more memory than was lent.
static inline void adopt(const Export *export, void *handle) {
    int is_lent = has(export->name, "with_data") || has(export->name, "with_const_data");
    if (export->result == TYPE_ndpool_tensor_p) {
        if (is_lent && storage_nbytes(NULL, tensor_storage(NULL, handle)) > LENT_BYTES) tensor_release(handle);
        else REPLACE(scene.tensors, handle, tensor_release);
    } else if (export->result == TYPE_ndpool_storage_p) {
        if (is(export->name, "tensor_storage")) CHECK_OK(storage_retain(NULL, handle));
        if (is_lent && storage_nbytes(NULL, handle) > LENT_BYTES) storage_release(handle);
        else REPLACE(scene.storages, handle, storage_release);
    } else if (export->result == TYPE_ndpool_expr_p) {
        REPLACE(scene.exprs, handle, ndpool_expr_release);
    } else if (export->result == TYPE_DLManagedTensorVersioned_p) {
        end_export(scene.exported);
        scene.exported = handle;
    } else if (export->result == TYPE_ndpool_state_p) {
        ndpool_state_free(scene.state);
        scene.state = handle;
    }
}

static inline int is_failure(Type type, Value result, ndpool_status status) {
    if (type == TYPE_ndpool_status) return result.integer == status;
    return type == TYPE_double ? isnan(result.real) : type >= TYPE_void_p ? !result.pointer : result.integer == -1;
}

static inline int call_and_check(const Export *export, const Value *arguments) {
    const char *name = export->name;
    ndpool_state *state =
        export->count && export->parameters[0].type == TYPE_ndpool_state_p ? arguments[0].pointer : NULL;
    int ends_state = is(name, "ndpool_state_free"),
        frees = !ends_state && (has(name, "_free") || has(name, "_release"));
    if (frees) count_reference(export, arguments, 1);
    if (is_traced) trace(export, arguments);
    uint64_t before = fingerprint(export, arguments);
    ndpool_clear_error(state);

    Value result = {0};
    export->call(&result, arguments);
    if (ends_state && state) state = scene.state = ndpool_state_new();

    ndpool_status status = ndpool_last_status(state);
    require(status != NDPOOL_ERROR_INTERNAL, "an internal fault", state);
    if (status != NDPOOL_OK) {
        require(is_failure(export->result, result, status), "an error, but not the value that says so", state);
        require(strncmp(ndpool_last_error(state), name, strlen(name)) == 0, "the message must name the function",
                state);
        require(fingerprint(export, arguments) == before, "a refused call changed an argument", state);
        if (frees) count_reference(export, arguments, 0);
        if (is(name, "tensor_from_dlpack")) end_export(arguments[1].pointer);
        return 0;
    }
    require(export->result != TYPE_ndpool_status || result.integer == NDPOOL_OK, "a failure with no message", state);
    if (has(name, "_retain")) count_reference(export, arguments, 0);
    if (is(name, "tensor_clear_flag")) tensor_set_flag(NULL, arguments[1].pointer, NDPOOL_TENSOR_REFCOUNTED);
    if (export->result >= TYPE_void_p && result.pointer) adopt(export, result.pointer);
    return 1;
}

// Calls `export` with random arguments, of which those that `zeroed` names are NULL or 0. Says whether it succeeded.
static inline int call_at_random(const Export *export, int zeroed, uint64_t seed) {
    static Pointee pointees[MOST_PARAMETERS];
    snprintf(running, sizeof running, "%s, seed %llu", export->name, (unsigned long long)seed);
    Value arguments[MOST_PARAMETERS] = {{0}};
    for (int place = 0; place < export->count; place++) {
        pointees[place].list = NULL;
        if (zeroed != ALL && zeroed != place) arguments[place] = draw_argument(export, place, &pointees[place]);
    }
    int has_succeeded = !is_too_long(export, arguments) && call_and_check(export, arguments);
    for (int place = 0; place < export->count; place++) {
        if (export->parameters[place].type == TYPE_ndpool_storage_p) storage_release(pointees[place].list);
    }
    return has_succeeded;
}

static inline void begin_watched_scene(uint64_t seed) {
    snprintf(running, sizeof running, "the first pooling, seed %llu", (unsigned long long)seed);
    alarm(60);
    ndpool_clear_error(NULL);
    CHECK_OK(ndpool_state_set_threads(NULL, 0));
    begin_scene(seed);
    require(ndpool_last_status(NULL) != NDPOOL_ERROR_INTERNAL, "an internal fault", NULL);
}
