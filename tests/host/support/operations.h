// Each kind of call that runs a kernel, on one set of operands.
#pragma once

#include "check.h"

typedef struct {
    ndpool_window window;
    // `pooled` and `indices` have the pooled sizes, and `result` has the input's.
    ndpool_tensor *input, *pooled, *indices, *result;
} Operands;

// In an order in which each finds what it reads already written.
typedef enum {
    MAX,
    MIN,
    AVERAGE,
    HALF_AWAY_AVERAGE,
    AVERAGE_OF_NUMBERS,
    QUANTIZED_AVERAGE,
    LP,
    LP_BACKWARD,
    AVERAGE_BACKWARD,
    MAX_BACKWARD,
    INDEXED_MAX,
    INDEXED_BACKWARD,
    UNPOOL,
    UNPOOL_BACKWARD,
    COPY,
    MULTIPLY,
    NORMALISE,
    FUSED_REDUCTION,
    MEAN_FILTER,
    MEDIAN_FILTER,
    DEVIATION_FILTER,
    FLIP,
    EXPRESSION,
    OPERATIONS
} Operation;

static const ndpool_window WINDOWS[] = {
    {.rank = 2, .kernel = {2, 2}},
    {.rank = 2, .kernel = {1, 3}, .stride = {1, 1}, .mode = NDPOOL_SAME_UPPER},
    {.rank = 2, .kernel = {3, 3}, .stride = {2, 2}, .pad_begin = {1, 1}, .pad_end = {1, 1}},
    {.rank = 2, .kernel = {3, 5}, .stride = {1, 1}, .dilation = {1, 2}, .mode = NDPOOL_SAME_LOWER},
    {.rank = 2, .kernel = {2, 21}, .stride = {1, 1}, .mode = NDPOOL_SAME_UPPER},
    {.rank = 2, .kernel = {3, 3}, .flags = NDPOOL_CEIL_MODE, .pad_end = {2, 2}},
    {.rank = 2, .mode = NDPOOL_ADAPTIVE, .output = {2, 3}},
    {.rank = 2, .mode = NDPOOL_ADAPTIVE, .output = {1, 1}},
};

static inline int applies(Operation operation, ndpool_dtype dtype) {
    int is_complex = dtype == NDPOOL_COMPLEX32 || dtype == NDPOOL_COMPLEX64;
    int is_real = dtype <= NDPOOL_FLOAT64 || dtype == NDPOOL_FLOAT16 || dtype == NDPOOL_BFLOAT16;
    switch (operation) {
    case HALF_AWAY_AVERAGE: return !is_real && !is_complex;
    case QUANTIZED_AVERAGE: return dtype == NDPOOL_INT8 || dtype == NDPOOL_UINT8;
    case MEAN_FILTER:
    case MEDIAN_FILTER: return !is_complex;
    case AVERAGE_OF_NUMBERS:
    case DEVIATION_FILTER:
    case LP:
    case LP_BACKWARD:
    case MULTIPLY:
    case NORMALISE:
    case FUSED_REDUCTION:
    case EXPRESSION: return is_real;
    case AVERAGE_BACKWARD:
    case MAX_BACKWARD:
    case INDEXED_BACKWARD:
    case UNPOOL_BACKWARD: return is_real || is_complex;
    default: return 1;
    }
}

// One of each way through the kernels along axes. From SOFTMAX on, the result has the sizes of the input.
typedef enum { MEAN, MAXIMUM, ARGMIN, TOP, VARIANCE, NORM, SOFTMAX, LAYER_NORM, REDUCTIONS } Reduction;

static inline int reduces(Reduction reduction, ndpool_dtype dtype) {
    return reduction == MEAN || applies(MULTIPLY, dtype) || (reduction <= TOP && applies(HALF_AWAY_AVERAGE, dtype));
}

static inline ndpool_status reduce(ndpool_state *state, Reduction reduction, ndpool_tensor *out, const ndpool_tensor *x,
                                   int axis, const ndpool_tensor *weight) {
    switch (reduction) {
    case MEAN: return tensor_mean(state, out, x, 1, &axis, NDPOOL_SKIP_NAN);
    case MAXIMUM: return tensor_max(state, out, x, 1, &axis, 0);
    case ARGMIN: return tensor_argmin(state, out, x, axis, 0);
    case TOP: return tensor_topk(state, out, NULL, x, axis, (tensor_size(NULL, x, axis) + 7) / 8);
    case VARIANCE: return tensor_var(state, out, x, 1, &axis, 0);
    case NORM: return tensor_norm(state, out, x, 1, &axis, 0, 3);
    case SOFTMAX: return tensor_softmax(state, out, x, axis);
    default: return tensor_layer_norm(state, out, x, 1, weight, weight, 1e-5);
    }
}

static inline ndpool_status scale_by_deviation(ndpool_state *state, const Operands *on) {
    ndpool_expr *steps[4] = {ndpool_expr_of_tensor(state, on->input)};
    steps[1] = ndpool_expr_relu(state, steps[0]);
    steps[2] = ndpool_expr_std(state, steps[1], 0, NULL, 0);
    steps[3] = ndpool_expr_mul(state, steps[0], steps[2]);
    ndpool_status status = ndpool_expr_to_tensor(state, on->result, steps[3]);
    for (int step = 0; step < COUNT_OF(steps); step++) ndpool_expr_release(steps[step]);
    return status;
}

// Average pooling between two elementwise chains.
static inline ndpool_status evaluate(ndpool_state *state, const Operands *on) {
    ndpool_expr *steps[5] = {ndpool_expr_of_tensor(state, on->input)};
    steps[1] = ndpool_expr_tanh(state, steps[0]);
    steps[2] = ndpool_expr_add(state, steps[1], steps[0]);
    steps[3] = ndpool_expr_avg_pool(state, steps[2], &on->window);
    steps[4] = ndpool_expr_mul_scalar(state, steps[3], 0.75);
    ndpool_status status = ndpool_expr_to_tensor(state, on->pooled, steps[4]);
    for (int step = 0; step < COUNT_OF(steps); step++) ndpool_expr_release(steps[step]);
    return status;
}

// A filter over the pooled axes, with the kernel's sizes.
static inline ndpool_filter filter_like(const Operands *on) {
    const ndpool_window *window = &on->window;
    ndpool_filter filter = {.border = (window->kernel[1] + window->layout) % 6, .flags = NDPOOL_SKIP_NAN};
    int first = tensor_n_dimension(NULL, on->input) - window->rank - (window->layout == NDPOOL_CHANNELS_LAST);
    for (int axis = 0; axis < window->rank; axis++) filter.size[first + axis] = window->kernel[axis];
    return filter;
}

static inline ndpool_status perform(ndpool_state *state, Operation operation, const Operands *on) {
    const ndpool_window *window = &on->window;
    const ndpool_filter filter = filter_like(on);
    switch (operation) {
    case MAX: return tensor_max_pool(state, on->pooled, NULL, on->input, window);
    case MIN: return tensor_min_pool(state, on->pooled, NULL, on->input, window);
    case AVERAGE: return tensor_avg_pool(state, on->pooled, on->input, window);
    case HALF_AWAY_AVERAGE:
    case AVERAGE_OF_NUMBERS: {
        ndpool_window flagged = *window;
        flagged.flags |= operation == HALF_AWAY_AVERAGE ? NDPOOL_ROUND_HALF_AWAY : NDPOOL_SKIP_NAN;
        return tensor_avg_pool(state, on->pooled, on->input, &flagged);
    }
    case QUANTIZED_AVERAGE: return tensor_avg_pool_quantized(state, on->pooled, on->input, window, 0.3, 5, 0.4, 90);
    case LP: return tensor_lp_pool(state, on->pooled, on->input, window, 3);
    case LP_BACKWARD: return tensor_lp_pool_backward(state, on->result, on->pooled, on->input, window, 2);
    case AVERAGE_BACKWARD: return tensor_avg_pool_backward(state, on->result, on->pooled, on->input, window);
    case MAX_BACKWARD: return tensor_max_pool_backward(state, on->result, on->pooled, on->input, NULL, window);
    case INDEXED_MAX: return tensor_max_pool(state, on->pooled, on->indices, on->input, window);
    case INDEXED_BACKWARD:
        return tensor_max_pool_backward(state, on->result, on->pooled, on->input, on->indices, window);
    case UNPOOL: return tensor_max_unpool(state, on->result, on->pooled, on->indices, window);
    case UNPOOL_BACKWARD: return tensor_max_unpool_backward(state, on->pooled, on->input, on->indices, window);
    case COPY: return tensor_copy(state, on->result, on->input);
    case MULTIPLY: return tensor_mul_scalar(state, on->result, on->input, 0.3);
    case NORMALISE: return reduce(state, LAYER_NORM, on->result, on->input, 0, NULL);
    case FUSED_REDUCTION: return scale_by_deviation(state, on);
    case MEAN_FILTER: return tensor_mean_filter(state, on->result, on->input, &filter);
    case MEDIAN_FILTER: return tensor_median_filter(state, on->result, on->input, &filter);
    case DEVIATION_FILTER: return tensor_std_filter(state, on->result, on->input, &filter);
    case FLIP: return tensor_flip(state, on->result, on->input, 0, NULL);
    default: return evaluate(state, on);
    }
}

static inline void release_results(const Operands *on) {
    tensor_release(on->pooled);
    tensor_release(on->indices);
    tensor_release(on->result);
}

// The tensor that an operation writes, beside any indices.
static inline ndpool_tensor *written_by(Operation operation, const Operands *on) {
    int is_pooled =
        operation <= LP || operation == INDEXED_MAX || operation == UNPOOL_BACKWARD || operation == EXPRESSION;
    return is_pooled ? on->pooled : on->result;
}
