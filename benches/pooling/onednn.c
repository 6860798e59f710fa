/* oneDNN as a contender. */
#include "layer.h"

#include <dnnl.h>
#include <omp.h>
#include <stdlib.h>

/* The source, the result and the workspace of one primitive. */
typedef struct {
    dnnl_primitive_desc_t description;
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[3];
    int count;
} pass;

struct peer {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_memory_desc_t x, y;
    dnnl_memory_t workspace;
    pass forward, backward, *timed;
};

static dnnl_memory_desc_t describe(const layer *l, const int64_t *axes) {
    static const dnnl_format_tag_t tags[2][3] = {{dnnl_nwc, dnnl_nhwc, dnnl_ndhwc}, {dnnl_ncw, dnnl_nchw, dnnl_ncdhw}};
    static const dnnl_data_type_t types[] = {
        [FLOAT32] = dnnl_f32, [INT8] = dnnl_s8, [UINT8] = dnnl_u8, [FLOAT16] = dnnl_f16, [BFLOAT16] = dnnl_bf16};
    dnnl_dims_t sizes = {l->batch, l->channels, axes[0], axes[1], axes[2]};
    dnnl_memory_desc_t description = NULL;
    dnnl_memory_desc_create_with_tag(&description, l->rank + 2, sizes, types[l->dtype],
                                     tags[l->channels_first][l->rank - 1]);
    return description;
}

static void add_argument(const peer *p, pass *to, int role, const_dnnl_memory_desc_t description, void *data) {
    dnnl_exec_arg_t *argument = &to->arguments[to->count++];
    argument->arg = role;
    dnnl_memory_create(&argument->memory, description, p->engine, data);
}

static int finish(const peer *p, pass *it) {
    if (p->workspace) {
        it->arguments[it->count++] = (dnnl_exec_arg_t){DNNL_ARG_WORKSPACE, p->workspace};
    }
    return dnnl_primitive_create(&it->primitive, it->description) == dnnl_success;
}

static int build(peer *p, const layer *l) {
    dnnl_alg_kind_t kind = l->average ? dnnl_pooling_avg_exclude_padding : dnnl_pooling_max;
    dnnl_prop_kind_t purpose = l->training ? dnnl_forward_training : dnnl_forward_inference;
    dnnl_dims_t stride, kernel, gaps, begin, end;
    for (int axis = 0; axis < l->rank; axis++) {
        stride[axis] = l->stride[axis], kernel[axis] = l->kernel[axis], gaps[axis] = l->dilation[axis] - 1;
        begin[axis] = l->pad_begin[axis], end[axis] = l->pad_end[axis];
    }
    if (dnnl_pooling_forward_primitive_desc_create(&p->forward.description, p->engine, purpose, kind, p->x, p->y,
                                                   stride, kernel, gaps, begin, end, NULL) != dnnl_success) {
        return 0;
    }
    if (l->training && !l->average) {
        const_dnnl_memory_desc_t saved = dnnl_primitive_desc_query_md(p->forward.description, dnnl_query_workspace_md, 0);
        dnnl_memory_create(&p->workspace, saved, p->engine, DNNL_MEMORY_ALLOCATE);
    }
    add_argument(p, &p->forward, DNNL_ARG_SRC, p->x, l->x);
    add_argument(p, &p->forward, DNNL_ARG_DST, p->y, l->y);
    p->timed = &p->forward;
    if (!finish(p, &p->forward)) {
        return 0;
    }
    if (!l->backward) {
        return 1;
    }
    peer_run(p);
    if (dnnl_pooling_backward_primitive_desc_create(&p->backward.description, p->engine, kind, p->x, p->y, stride, kernel,
                                                    gaps, begin, end, p->forward.description, NULL) != dnnl_success) {
        return 0;
    }
    add_argument(p, &p->backward, DNNL_ARG_DIFF_DST, p->y, l->grad_y);
    add_argument(p, &p->backward, DNNL_ARG_DIFF_SRC, p->x, l->grad_x);
    p->timed = &p->backward;
    return finish(p, &p->backward);
}

peer *peer_prepare(const layer *l) {
    peer *p = calloc(1, sizeof *p);
    omp_set_num_threads(l->threads);
    dnnl_engine_create(&p->engine, dnnl_cpu, 0);
    dnnl_stream_create(&p->stream, p->engine, dnnl_stream_default_flags);
    p->x = describe(l, l->input), p->y = describe(l, l->output);
    if (!build(p, l)) {
        peer_free(p);
        return NULL;
    }
    return p;
}

void peer_run(peer *p) {
    dnnl_primitive_execute(p->timed->primitive, p->stream, p->timed->count, p->timed->arguments);
    dnnl_stream_wait(p->stream);
}

static void free_pass(pass *it) {
    dnnl_memory_destroy(it->arguments[0].memory);
    dnnl_memory_destroy(it->arguments[1].memory);
    dnnl_primitive_destroy(it->primitive);
    dnnl_primitive_desc_destroy(it->description);
}

void peer_free(peer *p) {
    free_pass(&p->forward);
    free_pass(&p->backward);
    dnnl_memory_destroy(p->workspace);
    dnnl_memory_desc_destroy(p->x);
    dnnl_memory_desc_destroy(p->y);
    dnnl_stream_destroy(p->stream);
    dnnl_engine_destroy(p->engine);
    free(p);
}
