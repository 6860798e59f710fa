// A reduction's arguments, which its eager and its lazy form share.

#ifndef NDPOOL_ML_REDUCE_H
#define NDPOOL_ML_REDUCE_H

#include "common.h"

// The order of the constructors of Ndpool_reduce.operation.
enum reducer {
    SUM, MEAN, MAXIMUM, MINIMUM, VAR, STD, LOGSUMEXP, NORM, ARGMAX, ARGMIN, TOPK, SOFTMAX, LOG_SOFTMAX, LAYER_NORM, RMS_NORM
};

typedef struct {
    enum reducer reducer;
    int naxes, axes[NDPOOL_MAX_AXES];  // A function of one axis, or of a count of them, has it first.
    uint32_t flags;
    double number;  // A norm's p, or an epsilon.
    int64_t k;
} reduction;

reduction ndpool_ml_reduction_of(value arguments);
ndpool_expr *ndpool_ml_reduce_lazily(const reduction *call, const ndpool_expr *x, const ndpool_expr *weight,
                                     const ndpool_expr *bias);

#endif
