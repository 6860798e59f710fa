// Filters, padding and flipping.

#include "common.h"

// The order of the constructors of Ndpool_filter.operation, and of the fields of its arguments.
enum operation { MAXIMUM, MINIMUM, SUM, MEAN, VAR, STD, MEDIAN, PAD, FLIP };
enum { SIZES, AFTER, BORDER, FILL, FLAGS, MIN_COUNT };

typedef struct {
    enum operation operation;
    ndpool_filter filter;  // Its sizes are also the pads in front.
    int64_t after[NDPOOL_MAX_AXES];
    int naxes, axes[NDPOOL_MAX_AXES];
} filter_call;

static ndpool_status run(ndpool_tensor *const *tensors, const void *context) {
    const filter_call *call = context;
    const ndpool_filter *filter = &call->filter;
    ndpool_tensor *out = tensors[0], *x = tensors[1];
    switch (call->operation) {
    case MAXIMUM: return tensor_max_filter(NULL, out, x, filter);
    case MINIMUM: return tensor_min_filter(NULL, out, x, filter);
    case SUM: return tensor_sum_filter(NULL, out, x, filter);
    case MEAN: return tensor_mean_filter(NULL, out, x, filter);
    case VAR: return tensor_var_filter(NULL, out, x, filter);
    case STD: return tensor_std_filter(NULL, out, x, filter);
    case MEDIAN: return tensor_median_filter(NULL, out, x, filter);
    case PAD: return tensor_pad(NULL, out, x, filter->size, call->after, filter->border, filter->fill);
    default: return tensor_flip(NULL, out, x, call->naxes, call->axes);
    }
}

value ndpool_ml_filter(value operation, value arguments, value out, value x) {
    const value sizes = Field(arguments, SIZES), after = Field(arguments, AFTER);
    filter_call call = {
        .operation = Int_val(operation),
        .filter.border = Int_val(Field(arguments, BORDER)),
        .filter.fill = Double_val(Field(arguments, FILL)),
        .filter.flags = Int_val(Field(arguments, FLAGS)),
        .filter.min_count = Long_val(Field(arguments, MIN_COUNT)),
        .naxes = ndpool_ml_int("axes", Val_long(Wosize_val(sizes))),
    };
    if (call.naxes > NDPOOL_MAX_AXES)
        ndpool_ml_raise(NDPOOL_ERROR_SHAPE, "filter: got %d axes, takes up to %d", call.naxes, NDPOOL_MAX_AXES);
    for (int axis = 0; axis < call.naxes; axis++) {
        call.filter.size[axis] = Long_val(Field(sizes, axis));
        if (call.operation == PAD) call.after[axis] = Long_val(Field(after, axis));
        if (call.operation == FLIP) call.axes[axis] = ndpool_ml_int("axis", Field(sizes, axis));
    }
    ndpool_ml_run(run, &call, 2, (const value[]){out, x});
    return Val_unit;
}
