// Reductions along axes, softmax and norms.

#include "reduce.h"

// The order of the fields of Ndpool_reduce.arguments.
enum { OPERATION, AXES, FLAGS, NUMBER, K };

reduction ndpool_ml_reduction_of(value arguments) {
    const value axes = Field(arguments, AXES);
    reduction call = {
        .reducer = Int_val(Field(arguments, OPERATION)),
        .naxes = ndpool_ml_int("axes", Val_long(Wosize_val(axes))),
        .flags = Int_val(Field(arguments, FLAGS)),
        .number = Double_val(Field(arguments, NUMBER)),
        .k = Long_val(Field(arguments, K)),
    };
    // The library refuses a longer list before it reads any of it.
    for (int place = 0; place < call.naxes && place < NDPOOL_MAX_AXES; place++)
        call.axes[place] = ndpool_ml_int("axis", Field(axes, place));
    return call;
}

static ndpool_status reduce(ndpool_tensor *const *tensors, const void *context) {
    const reduction *call = context;
    ndpool_tensor *out = tensors[0], *x = tensors[1], *weight = tensors[2], *bias = tensors[3];
    switch (call->reducer) {
    case SUM: return tensor_sum(NULL, out, x, call->naxes, call->axes, call->flags);
    case MEAN: return tensor_mean(NULL, out, x, call->naxes, call->axes, call->flags);
    case MAXIMUM: return tensor_max(NULL, out, x, call->naxes, call->axes, call->flags);
    case MINIMUM: return tensor_min(NULL, out, x, call->naxes, call->axes, call->flags);
    case VAR: return tensor_var(NULL, out, x, call->naxes, call->axes, call->flags);
    case STD: return tensor_std(NULL, out, x, call->naxes, call->axes, call->flags);
    case LOGSUMEXP: return tensor_logsumexp(NULL, out, x, call->naxes, call->axes, call->flags);
    case NORM: return tensor_norm(NULL, out, x, call->naxes, call->axes, call->flags, call->number);
    case ARGMAX: return tensor_argmax(NULL, out, x, call->axes[0], call->flags);
    case ARGMIN: return tensor_argmin(NULL, out, x, call->axes[0], call->flags);
    case TOPK: return tensor_topk(NULL, out, tensors[2], x, call->axes[0], call->k);
    case SOFTMAX: return tensor_softmax(NULL, out, x, call->axes[0]);
    case LOG_SOFTMAX: return tensor_log_softmax(NULL, out, x, call->axes[0]);
    case LAYER_NORM: return tensor_layer_norm(NULL, out, x, call->axes[0], weight, bias, call->number);
    default: return tensor_rms_norm(NULL, out, x, call->axes[0], weight, call->number);
    }
}

static value given(value option) { return Is_block(option) ? Field(option, 0) : Val_unit; }

// The last two are options: a weight and a bias, or top-k's indices.
value ndpool_ml_reduce(value arguments, value out, value x, value third, value fourth) {
    const reduction call = ndpool_ml_reduction_of(arguments);
    ndpool_ml_run(reduce, &call, 4, (const value[]){out, x, given(third), given(fourth)});
    return Val_unit;
}

ndpool_expr *ndpool_ml_reduce_lazily(const reduction *call, const ndpool_expr *x, const ndpool_expr *weight,
                                     const ndpool_expr *bias) {
    switch (call->reducer) {
    case SUM: return ndpool_expr_sum(NULL, x, call->naxes, call->axes, call->flags);
    case MEAN: return ndpool_expr_mean(NULL, x, call->naxes, call->axes, call->flags);
    case MAXIMUM: return ndpool_expr_max(NULL, x, call->naxes, call->axes, call->flags);
    case MINIMUM: return ndpool_expr_min(NULL, x, call->naxes, call->axes, call->flags);
    case VAR: return ndpool_expr_var(NULL, x, call->naxes, call->axes, call->flags);
    case STD: return ndpool_expr_std(NULL, x, call->naxes, call->axes, call->flags);
    case LOGSUMEXP: return ndpool_expr_logsumexp(NULL, x, call->naxes, call->axes, call->flags);
    case NORM: return ndpool_expr_norm(NULL, x, call->naxes, call->axes, call->flags, call->number);
    case SOFTMAX: return ndpool_expr_softmax(NULL, x, call->axes[0]);
    case LOG_SOFTMAX: return ndpool_expr_log_softmax(NULL, x, call->axes[0]);
    case LAYER_NORM: return ndpool_expr_layer_norm(NULL, x, call->axes[0], weight, bias, call->number);
    default: return ndpool_expr_rms_norm(NULL, x, call->axes[0], weight, call->number);
    }
}
