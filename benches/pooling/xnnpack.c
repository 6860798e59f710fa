/* XNNPACK as a contender: forward, channels-last, on images. */
#include "layer.h"

#include <math.h>
#include <stdlib.h>
#include <xnnpack.h>

struct peer {
    xnn_operator_t op;
    pthreadpool_t threads;
};

#define PADS(l) l->pad_begin[0], l->pad_end[1], l->pad_end[0], l->pad_begin[1]
#define PAIR(axes) axes[0], axes[1]
#define DENSE(l) l->channels, l->channels, l->channels
#define UNCLAMPED -INFINITY, INFINITY
#define UNSCALED 0, 1.0f, 0, 1.0f

/* Each is nonzero if XNNPACK refuses the layer. The arguments after the type are those that go with it. */
#define MAXIMUM(type, ...)                                                                                          \
    (xnn_create_max_pooling2d_nhwc_##type(PADS(l), PAIR(l->kernel), PAIR(l->stride), PAIR(l->dilation), DENSE(l),   \
                                          __VA_ARGS__, 0, &p->op) ||                                                \
     xnn_setup_max_pooling2d_nhwc_##type(p->op, l->batch, PAIR(l->input), l->x, l->y, p->threads))
#define GLOBAL_AVERAGE(type, ...)                                                                                   \
    (xnn_create_global_average_pooling_nwc_##type(DENSE(l), __VA_ARGS__, 0, &p->op) ||                              \
     xnn_setup_global_average_pooling_nwc_##type(p->op, l->batch, l->input[0] * l->input[1], l->x, l->y, p->threads))
#define AVERAGE(type, ...)                                                                                          \
    (xnn_create_average_pooling2d_nhwc_##type(PADS(l), PAIR(l->kernel), PAIR(l->stride), DENSE(l), __VA_ARGS__, 0,  \
                                              &p->op) ||                                                            \
     xnn_setup_average_pooling2d_nhwc_##type(p->op, l->batch, PAIR(l->input), l->x, l->y, p->threads))

static int build(peer *p, const layer *l) {
    int is_global = l->kernel[0] == l->input[0] && l->kernel[1] == l->input[1] && l->output[0] * l->output[1] == 1;
    int has_pads = l->pad_begin[0] || l->pad_begin[1] || l->pad_end[0] || l->pad_end[1];
    switch (l->dtype) {
    case FLOAT32:
        return !l->average ? MAXIMUM(f32, UNCLAMPED) : is_global ? GLOBAL_AVERAGE(f32, UNCLAMPED) : AVERAGE(f32, UNCLAMPED);
    case FLOAT16:
        return !l->average ? MAXIMUM(f16, UNCLAMPED) : !is_global || GLOBAL_AVERAGE(f16, UNCLAMPED);
    case INT8:
        return !l->average ? MAXIMUM(s8, -128, 127) : !is_global || GLOBAL_AVERAGE(qs8, UNSCALED, -128, 127);
    case UINT8:
        if (!l->average) {
            return MAXIMUM(u8, 0, 255);
        }
        /* Its average of bytes counts the pads. */
        return is_global ? GLOBAL_AVERAGE(qu8, UNSCALED, 0, 255) : has_pads || AVERAGE(qu8, UNSCALED, 0, 255);
    default:
        return 1;
    }
}

peer *peer_prepare(const layer *l) {
    peer *p = calloc(1, sizeof *p);
    p->threads = l->threads > 1 ? pthreadpool_create(l->threads) : NULL;
    if (xnn_initialize(NULL) || build(p, l)) {
        peer_free(p);
        return NULL;
    }
    return p;
}

void peer_run(peer *p) { xnn_run_operator(p->op, p->threads); }

void peer_free(peer *p) {
    if (p->op) {
        xnn_delete_operator(p->op);
    }
    pthreadpool_destroy(p->threads);
    free(p);
}
