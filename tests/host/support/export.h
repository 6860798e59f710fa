// Every export of the header, callable with an array of values.
#pragma once

#include "check.h"

typedef enum {
    TYPE_void,
    TYPE_char,
    TYPE_int,
    TYPE_int32_t,
    TYPE_int64_t,
    TYPE_uint32_t,
    TYPE_size_t,
    TYPE_double,
    TYPE_ndpool_status,
    TYPE_ndpool_dtype,
    TYPE_ndpool_deleter,
    TYPE_void_p,
    TYPE_void_p_p,
    TYPE_char_p,
    TYPE_int_p,
    TYPE_int64_t_p,
    TYPE_ndpool_state_p,
    TYPE_ndpool_storage_p,
    TYPE_ndpool_tensor_p,
    TYPE_ndpool_tensor_p_p,
    TYPE_ndpool_expr_p,
    TYPE_ndpool_window_p,
    TYPE_ndpool_filter_p,
    TYPE_DLManagedTensorVersioned_p,
} Type;

typedef union {
    int64_t integer;
    double real;
    void *pointer;
    ndpool_deleter deleter;
} Value;

typedef struct {
    Type type;
    const char *name;
} Parameter;

enum { MOST_PARAMETERS = 24 };

typedef struct {
    const char *name;
    void (*call)(Value *result, const Value *arguments);
    Type result;
    int count;
    Parameter parameters[MOST_PARAMETERS];
} Export;

#include "exports.inc"

static inline int is(const char *name, const char *text) { return strcmp(name, text) == 0; }
static inline int has(const char *name, const char *text) { return strstr(name, text) != NULL; }

// A reduction, or a function that normalises.
static inline int is_along_axes(const Export *export) {
    for (int place = 0; place + 1 < export->count; place++) {
        if (is(export->parameters[place].name, "x") && export->parameters[place + 1].type == TYPE_int) return 1;
    }
    return 0;
}

static inline int is_filter_or_pad(const Export *export) {
    return has(export->name, "_filter") || is(export->name, "tensor_pad");
}

// A function of (state, out, x), and perhaps of more tensors or scalars.
static inline int is_elementwise(const Export *export) {
    return export->count >= 3 && is(export->parameters[1].name, "out") &&
           export->parameters[2].type == TYPE_ndpool_tensor_p && !is_along_axes(export) && !is_filter_or_pad(export);
}

static inline ndpool_status apply(const Export *export, ndpool_tensor *out, ndpool_tensor *x, ndpool_tensor *y) {
    Value status, arguments[] = {{.pointer = NULL}, {.pointer = out}, {.pointer = x}, {.pointer = y}, {.pointer = x}};
    for (int place = 3; place < export->count; place++) {
        if (export->parameters[place].type == TYPE_double) arguments[place].real = place - 1;
    }
    export->call(&status, arguments);
    return (ndpool_status)status.integer;
}
