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
#define DENSE_AND_UNCLAMPED(l) l->channels, l->channels, l->channels, -INFINITY, INFINITY, 0

/* Nonzero if XNNPACK refuses the layer. */
static int build(peer *p, const layer *l) {
    if (!l->average) {
        return xnn_create_max_pooling2d_nhwc_f32(PADS(l), PAIR(l->kernel), PAIR(l->stride), PAIR(l->dilation),
                                                 DENSE_AND_UNCLAMPED(l), &p->op) ||
               xnn_setup_max_pooling2d_nhwc_f32(p->op, l->batch, PAIR(l->input), l->x, l->y, p->threads);
    }
    if (l->kernel[0] == l->input[0] && l->kernel[1] == l->input[1] && l->output[0] * l->output[1] == 1) {
        size_t pixels = l->input[0] * l->input[1];
        return xnn_create_global_average_pooling_nwc_f32(DENSE_AND_UNCLAMPED(l), &p->op) ||
               xnn_setup_global_average_pooling_nwc_f32(p->op, l->batch, pixels, l->x, l->y, p->threads);
    }
    return xnn_create_average_pooling2d_nhwc_f32(PADS(l), PAIR(l->kernel), PAIR(l->stride), DENSE_AND_UNCLAMPED(l),
                                                 &p->op) ||
           xnn_setup_average_pooling2d_nhwc_f32(p->op, l->batch, PAIR(l->input), l->x, l->y, p->threads);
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
