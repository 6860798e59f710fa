// The handles that a run of random calls works on. They start out fitting each other, so that many calls succeed.
#pragma once

#include <math.h>

#include "check.h"
#include "random.h"

enum { INPUT, OUTPUT, INDICES, GRADIENT, TENSORS = 8, STORAGES = 3, EXPRS = 4 };

// No tensor that is pooled has more elements: the work could rightly take hours.
enum { MOST_POOLED = 1 << 17 };

// The start of DLPack's structure.
typedef struct Managed {
    uint32_t version[2];
    void *context;
    void (*deleter)(struct Managed *);
    uint64_t flags;
} Managed;

typedef struct {
    // One number in this many is near a limit.
    int calm;
    ndpool_dtype dtype;
    ndpool_window window;
    // The batch, the pooled axes, then the channels, whatever the layout.
    int64_t batches, inputs[3], outputs[3], channels;
    ndpool_state *state;
    ndpool_tensor *tensors[TENSORS];
    ndpool_storage *storages[STORAGES];
    ndpool_expr *exprs[EXPRS];
    Managed *exported;
} Scene;

static Scene scene;

static inline int is_wild(void) { return one_in(scene.calm); }

static inline int64_t usually(int64_t value) { return is_wild() ? near_a_limit() : value; }

static inline void draw_window(ndpool_window *window, int rank, int layout) {
    *window = (ndpool_window){.rank = rank, .layout = layout, .mode = one_in(2) ? between(0, 3) : NDPOOL_EXPLICIT};
    window->flags = one_in(2) ? between(0, 15) : 0;
    window->divisor = one_in(8) ? usually(between(1, 3)) : 0;
    for (int axis = 0; axis < rank; axis++) {
        if (window->mode == NDPOOL_ADAPTIVE) {
            window->output[axis] = usually(between(1, 6));
            continue;
        }
        window->kernel[axis] = usually(between(1, one_in(8) ? 40 : 3));
        window->stride[axis] = usually(between(0, 3));
        window->dilation[axis] = usually(one_in(4) ? between(1, 3) : 0);
        if (window->mode == NDPOOL_EXPLICIT) {
            // Huge kernels, pads and strides that cancel out leave a result small enough to compute.
            int64_t pad = one_in(2) ? window->kernel[axis] / 2 : window->stride[axis];
            window->pad_begin[axis] = usually(one_in(2) ? pad : between(0, 2));
            window->pad_end[axis] = usually(one_in(2) ? pad : between(0, 2));
        }
    }
}

// A tensor of random bits or small numbers. It may have gaps, or its axes in another order in memory.
static inline ndpool_tensor *new_random_tensor(ndpool_dtype dtype, int rank, const int64_t *sizes) {
    int64_t strides[NDPOOL_MAX_AXES], span = 1;
    int has_gaps = one_in(4), turn = one_in(4) ? between(0, rank - 1) : 0;
    for (int place = rank - 1; place >= 0; place--) {
        int axis = (place + turn) % rank;
        strides[axis] = span + (has_gaps && one_in(3));
        span = strides[axis] * (sizes[axis] ? sizes[axis] : 1);
    }
    ndpool_tensor *tensor = tensor_new_with_size_nd(NULL, dtype, rank, sizes, strides);
    ndpool_storage *storage = tensor ? tensor_storage(NULL, tensor) : NULL;
    if (!storage) return tensor ? tensor : tensor_new(NULL, dtype);
    unsigned char *bytes = storage_data(NULL, storage), mask = one_in(2) ? 0xff : one_in(2) ? 0xc1 : 0x80;
    for (int64_t left = storage_nbytes(NULL, storage); left > 0; left--) *bytes++ = random_bits() & mask;
    return tensor;
}

static inline void begin_scene(uint64_t seed) {
    random_state = seed;
    scene = (Scene){.calm = one_in(3) ? 5 : 40, .state = ndpool_state_new()};
    scene.dtype = between(0, one_in(2) ? NDPOOL_COMPLEX64 : NDPOOL_UINT16);
    int rank = between(1, 3), is_first = one_in(3);
    draw_window(&scene.window, rank, is_first);

    int64_t sizes[5], pooled[5] = {0};
    // A few inputs are large enough to be cut into tiles.
    int is_large = one_in(40);
    sizes[0] = scene.batches = one_in(30) ? 0 : between(1, 2);
    sizes[is_first ? 1 : rank + 1] = scene.channels = one_in(60) ? 0 : between(1, one_in(4) ? 35 : 4);
    for (int axis = 0; axis < rank; axis++) {
        int64_t longest = is_large    ? pow(MOST_POOLED / 2 / (scene.channels + 1), 1.0 / rank)
                          : one_in(4) ? 150 / (rank * rank)
                                      : 7;
        sizes[1 + is_first + axis] = scene.inputs[axis] = between(is_large ? longest / 2 : 1, longest);
    }
    ndpool_tensor **tensors = scene.tensors;
    tensors[INPUT] = new_random_tensor(scene.dtype, rank + 2, sizes);
    tensors[GRADIENT] = new_random_tensor(scene.dtype, rank + 2, sizes);
    tensors[OUTPUT] = tensor_new(NULL, scene.dtype);
    tensors[INDICES] = tensor_new(NULL, one_in(4) ? NDPOOL_UINT8 : NDPOOL_INT64);
    tensor_pool_sizes(NULL, pooled, tensors[INPUT], &scene.window);
    memcpy(scene.outputs, pooled + 1 + is_first, sizeof scene.outputs);
    tensor_max_pool(NULL, tensors[OUTPUT], tensors[INDICES], tensors[INPUT], &scene.window);

    for (int slot = GRADIENT + 1; slot < TENSORS; slot++) {
        for (int axis = 0; axis < 4; axis++) sizes[axis] = between(1, 4);
        tensors[slot] = new_random_tensor(one_in(4) ? between(0, NDPOOL_UINT16) : scene.dtype, between(1, 4), sizes);
    }
    for (int slot = 0; slot < STORAGES; slot++) {
        scene.storages[slot] = storage_new_with_size(NULL, scene.dtype, between(0, 40));
    }
    for (int slot = 0; slot < EXPRS; slot++) {
        scene.exprs[slot] = ndpool_expr_of_tensor(NULL, tensors[one_in(4) ? between(0, TENSORS - 1) : INPUT]);
    }
}

static inline void end_export(Managed *managed) {
    if (managed) managed->deleter(managed);
}

static inline void end_scene(void) {
    ndpool_state_free(scene.state);
    for (int slot = 0; slot < TENSORS; slot++) tensor_release(scene.tensors[slot]);
    for (int slot = 0; slot < STORAGES; slot++) storage_release(scene.storages[slot]);
    for (int slot = 0; slot < EXPRS; slot++) ndpool_expr_release(scene.exprs[slot]);
    end_export(scene.exported);
}
