// General pooling.

#include <stdbool.h>
#include <string.h>

#include "common.h"

// The order of the fields of Ndpool_pool.fields.
enum { RANK, LAYOUT, MODE, FLAGS, KERNEL, STRIDE, DILATION, PAD_BEGIN, PAD_END, OUTPUT, DIVISOR };

// Ndpool_pool has checked that no array has more than three entries.
static void copy_axes(int64_t *axes, value array) {
    for (mlsize_t axis = 0; axis < Wosize_val(array); axis++) axes[axis] = Long_val(Field(array, axis));
}

value ndpool_ml_window(value fields) {
    ndpool_window window = {
        .rank = Int_val(Field(fields, RANK)),
        .layout = Int_val(Field(fields, LAYOUT)),
        .mode = Int_val(Field(fields, MODE)),
        .flags = Int_val(Field(fields, FLAGS)),
        .divisor = Long_val(Field(fields, DIVISOR)),
    };
    copy_axes(window.kernel, Field(fields, KERNEL));
    copy_axes(window.stride, Field(fields, STRIDE));
    copy_axes(window.dilation, Field(fields, DILATION));
    copy_axes(window.pad_begin, Field(fields, PAD_BEGIN));
    copy_axes(window.pad_end, Field(fields, PAD_END));
    copy_axes(window.output, Field(fields, OUTPUT));
    return caml_alloc_initialized_string(sizeof window, (const char *)&window);
}

ndpool_window ndpool_ml_window_of(value window) {
    ndpool_window copy;
    memcpy(&copy, String_val(window), sizeof copy);
    return copy;
}

value ndpool_ml_window_fields(value window) {
    CAMLparam0();
    CAMLlocal2(fields, axes);
    const ndpool_window w = ndpool_ml_window_of(window);
    fields = caml_alloc_tuple(DIVISOR + 1);
    Store_field(fields, RANK, Val_int(w.rank));
    Store_field(fields, LAYOUT, Val_int(w.layout));
    Store_field(fields, MODE, Val_int(w.mode));
    Store_field(fields, FLAGS, Val_int(w.flags));
    Store_field(fields, DIVISOR, Val_long(w.divisor));
    const int64_t *lists[] = {w.kernel, w.stride, w.dilation, w.pad_begin, w.pad_end, w.output};
    for (int field = KERNEL; field <= OUTPUT; field++) {
        axes = ndpool_ml_int_array(lists[field - KERNEL], w.rank);
        Store_field(fields, field, axes);
    }
    CAMLreturn(fields);
}

static value with_flag(value window, uint32_t flag) {
    ndpool_window copy = ndpool_ml_window_of(window);
    copy.flags |= flag;
    return caml_alloc_initialized_string(sizeof copy, (const char *)&copy);
}

value ndpool_ml_round_half_away(value window) { return with_flag(window, NDPOOL_ROUND_HALF_AWAY); }
value ndpool_ml_skipping_nan(value window) { return with_flag(window, NDPOOL_SKIP_NAN); }

value ndpool_ml_pool_dims(value window, value input) {
    const ndpool_window copy = ndpool_ml_window_of(window);
    ndpool_tensor *tensor = ndpool_ml_borrow(input);
    int64_t sizes[NDPOOL_MAX_AXES];
    ndpool_status status = tensor_pool_sizes(NULL, sizes, tensor, &copy);
    tensor_release(tensor);
    if (status != NDPOOL_OK) ndpool_ml_raise_last();
    return ndpool_ml_int_array(sizes, Caml_ba_array_val(input)->num_dims);
}

// The order of the constructors of Ndpool_pool.operation.
enum operation { MAX, MIN, AVG, LP, MAX_BACKWARD, MIN_BACKWARD, AVG_BACKWARD, LP_BACKWARD, UNPOOL, UNPOOL_BACKWARD };

typedef struct {
    enum operation operation;
    ndpool_window window;
    double p;
    bool *outputs_fit;  // NULL if there is nothing to check
} pool_call;

// The library would reshape its view of a wrong output, and the Bigarray could not follow.
static bool has_sizes(const ndpool_tensor *tensor, int ndim, const int64_t *sizes) {
    bool same = tensor_n_dimension(NULL, tensor) == ndim;
    for (int axis = 0; same && axis < ndim; axis++) same = tensor_size(NULL, tensor, axis) == sizes[axis];
    return same;
}

static ndpool_status pool(ndpool_tensor *const *tensors, const void *context) {
    const pool_call *call = context;
    const ndpool_window *window = &call->window;
    ndpool_tensor *out = tensors[0], *input = tensors[1], *indices = tensors[2], *grad_output = tensors[3];
    if (call->outputs_fit) {
        int64_t sizes[NDPOOL_MAX_AXES];
        int ndim = tensor_n_dimension(NULL, input);
        ndpool_status status = tensor_pool_sizes(NULL, sizes, input, window);
        if (status != NDPOOL_OK) return status;
        *call->outputs_fit = has_sizes(out, ndim, sizes) && (!indices || has_sizes(indices, ndim, sizes));
        if (!*call->outputs_fit) return NDPOOL_OK;
    }
    switch (call->operation) {
    case MAX: return tensor_max_pool(NULL, out, indices, input, window);
    case MIN: return tensor_min_pool(NULL, out, indices, input, window);
    case AVG: return tensor_avg_pool(NULL, out, input, window);
    case LP: return tensor_lp_pool(NULL, out, input, window, call->p);
    case MAX_BACKWARD: return tensor_max_pool_backward(NULL, out, grad_output, input, indices, window);
    case MIN_BACKWARD: return tensor_min_pool_backward(NULL, out, grad_output, input, indices, window);
    case AVG_BACKWARD: return tensor_avg_pool_backward(NULL, out, grad_output, input, window);
    case LP_BACKWARD: return tensor_lp_pool_backward(NULL, out, grad_output, input, window, call->p);
    case UNPOOL_BACKWARD: return tensor_max_unpool_backward(NULL, out, input, indices, window);
    case UNPOOL: break;
    }
    return tensor_max_unpool(NULL, out, input, indices, window);
}

static value optional(value option) { return Is_some(option) ? Some_val(option) : Val_unit; }

// `arrays` is (out, input, indices option, grad_output option). With `check`, a forward pass whose outputs have the
// wrong dimensions does nothing, and gives false.
value ndpool_ml_pool(value operation, value window, value p, value arrays, value check) {
    bool outputs_fit = true;
    const pool_call call = {Int_val(operation), ndpool_ml_window_of(window), Double_val(p),
                            Bool_val(check) ? &outputs_fit : NULL};
    const value operands[] = {Field(arrays, 0), Field(arrays, 1), optional(Field(arrays, 2)),
                              optional(Field(arrays, 3))};
    ndpool_ml_run(pool, &call, MAX_OPERANDS, operands);
    return Val_bool(outputs_fit);
}

typedef struct {
    ndpool_window window;
    double input_scale, output_scale;
    int input_zero, output_zero;
} quantized_call;

static ndpool_status quantized(ndpool_tensor *const *tensors, const void *context) {
    const quantized_call *call = context;
    return tensor_avg_pool_quantized(NULL, tensors[0], tensors[1], &call->window, call->input_scale, call->input_zero,
                                     call->output_scale, call->output_zero);
}

// `from` and `to` are each (scale, zero point). Ndpool_pool has checked the dimensions of `out`.
value ndpool_ml_avg_pool_quantized(value window, value from, value to, value out, value input) {
    const quantized_call call = {
        .window = ndpool_ml_window_of(window),
        .input_scale = Double_val(Field(from, 0)),
        .output_scale = Double_val(Field(to, 0)),
        .input_zero = ndpool_ml_int("avg_pool_quantized: input_zero", Field(from, 1)),
        .output_zero = ndpool_ml_int("avg_pool_quantized: output_zero", Field(to, 1)),
    };
    const value operands[] = {out, input};
    ndpool_ml_run(quantized, &call, 2, operands);
    return Val_unit;
}
