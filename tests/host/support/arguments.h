// Draws an argument from its type and its name. Its value may be anything, but a pointer never lies about its memory.
#pragma once

#include <float.h>
#include <math.h>

#include "export.h"
#include "files.h"
#include "scene.h"

// What is lent to tensors, from anywhere in its first half, so that they overlap.
enum { LENT_BYTES = 1 << 15 };
static _Alignas(64) unsigned char lent[2 * LENT_BYTES];

// What one argument points to. It is large enough for any table or patch of small extents.
typedef union {
    int64_t int64s[NDPOOL_MAX_AXES];
    int ints[NDPOOL_MAX_AXES];
    ndpool_tensor *tensors[NDPOOL_MAX_AXES];
    ndpool_window window;
    ndpool_filter filter;
    ndpool_storage *list;
    char bytes[1 << 16];
} Pointee;

static inline ndpool_tensor *draw_tensor(const char *name) {
    int slot = between(0, TENSORS - 1);
    if (one_in(8)) return scene.tensors[slot];
    if (is(name, "input") || is(name, "x")) slot = INPUT;
    if (has(name, "output")) slot = OUTPUT;
    if (is(name, "indices") || is(name, "argmax")) slot = INDICES;
    if (is(name, "grad_input") || is(name, "y") || is(name, "mask")) slot = GRADIENT;
    return scene.tensors[slot];
}

// The scene's own value for an argument of a flat function.
static inline int64_t flat_argument(const char *name) {
    int axis = has(name, "col") ? 0 : has(name, "row") ? 1 : 2;
    const ndpool_window *window = &scene.window;
    if (is(name, "batches")) return scene.batches;
    if (is(name, "channels")) return scene.channels;
    if (is(name, "padding")) return between(NDPOOL_SAME, NDPOOL_VALID);
    if (has(name, "input_")) return scene.inputs[axis];
    if (has(name, "output_")) return scene.outputs[axis];
    if (has(name, "kernel_")) return window->kernel[axis];
    if (has(name, "pad_")) return window->pad_begin[axis];
    if (has(name, "in_stride")) return window->dilation[axis] ? window->dilation[axis] : 1;
    return window->stride[axis] ? window->stride[axis] : window->kernel[axis];
}

static inline int64_t draw_integer(const char *function, const char *name) {
    if (has(function, "_spatial") || has(function, "_cuboid"))
        return one_in(4) ? usually(flat_argument(name)) : flat_argument(name);
    // These say how much memory a pointer has.
    int is_extent = !has(name, "pad_") && !has(name, "valid_") && strncmp(function, "fill_", 5) == 0;
    if (is_extent || is(name, "capacity")) return between(0, 4);
    if (has(name, "_zero")) return usually(one_in(4) ? between(-130, 257) : between(0, 127));
    if (is(name, "flags") && !one_in(8)) return between(0, 3) / 2 << between(4, 7);
    if (is(name, "count")) return between(-1, 4);
    if (is(name, "ndim") && one_in(8)) return between(NDPOOL_MAX_AXES - 1, NDPOOL_MAX_AXES + 1);
    return usually(one_in(16) ? -1 : between(0, has(name, "axis") || has(name, "index") ? 1 : 4));
}

static inline double draw_real(void) {
    static const double odd[] = {0, -0.0, NAN, INFINITY, -INFINITY, DBL_MAX, DBL_TRUE_MIN, FLT_MAX, FLT_MIN, 0.5, -1};
    return one_in(3) ? odd[between(0, COUNT_OF(odd) - 1)] : (double)usually(between(1, 3));
}

// Sizes, strides or an index: often much like the sizes of a tensor in the scene. Returns a length that suits.
static inline int draw_list(int64_t *list) {
    const ndpool_tensor *model = one_in(2) ? scene.tensors[between(0, TENSORS - 1)] : NULL;
    int length = model ? tensor_n_dimension(NULL, model) : 0;
    for (int axis = 0; axis < NDPOOL_MAX_AXES; axis++) {
        list[axis] = usually(axis < length ? tensor_size(NULL, model, axis) : one_in(12) ? -1 : between(!one_in(3), 2));
    }
    return model ? length : between(0, one_in(8) ? NDPOOL_MAX_AXES : 4);
}

static inline ndpool_window *draw_window_argument(ndpool_window *window) {
    *window = scene.window;
    if (one_in(6)) draw_window(window, window->rank, one_in(2));
    // Most functions refuse these flags, so the scene's own window lacks them.
    if (one_in(8)) window->flags |= NDPOOL_ROUND_HALF_AWAY;
    if (one_in(6)) window->flags |= NDPOOL_SKIP_NAN;
    if (one_in(4) && is_wild()) {
        int64_t value = near_a_limit();
        memcpy((char *)window + 8 * between(0, sizeof *window / 8 - 1), &value, 8);
    }
    return window;
}

static inline ndpool_filter *draw_filter(ndpool_filter *filter) {
    *filter = (ndpool_filter){.border = between(0, NDPOOL_BORDER_WRAP + is_wild()), .fill = draw_real()};
    for (int axis = 0; axis < 3; axis++) filter->size[axis] = one_in(2) ? 0 : usually(between(1, one_in(4) ? 12 : 5));
    filter->flags = between(0, 1) * NDPOOL_SKIP_NAN | between(0, 1) * NDPOOL_TRAILING | one_in(8) << between(5, 7);
    if (one_in(4)) filter->min_count = usually(between(0, 4));
    if (one_in(4) && is_wild()) {
        int64_t value = near_a_limit();
        memcpy((char *)filter + 8 * between(0, sizeof *filter / 8 - 1), &value, 8);
    }
    return filter;
}

static inline void *draw_pointer(Parameter parameter, Pointee *pointee) {
    const char *name = parameter.name;
    switch (parameter.type) {
    case TYPE_ndpool_state_p: return one_in(2) ? scene.state : NULL;
    case TYPE_ndpool_tensor_p: return draw_tensor(name);
    case TYPE_ndpool_expr_p: return scene.exprs[between(0, EXPRS - 1)];
    case TYPE_ndpool_window_p: return draw_window_argument(&pointee->window);
    case TYPE_ndpool_filter_p: return draw_filter(&pointee->filter);
    case TYPE_ndpool_storage_p: {
        if (is(name, "storage") || one_in(8)) return scene.storages[between(0, STORAGES - 1)];
        int64_t list[NDPOOL_MAX_AXES];
        int length = draw_list(list);
        return pointee->list = is(name, "strides") && one_in(2) ? NULL : new_list(list, length);
    }
    case TYPE_DLManagedTensorVersioned_p: {
        Managed *managed = (Managed *)tensor_to_dlpack(NULL, draw_tensor(name));
        if (managed && one_in(2)) managed->flags |= 1; // Read-only.
        return managed;
    }
    case TYPE_ndpool_tensor_p_p:
        for (int entry = 0; entry < NDPOOL_MAX_AXES; entry++)
            pointee->tensors[entry] = is_wild() ? NULL : draw_tensor(name);
        return pointee;
    case TYPE_int_p:
        for (int axis = 0, turn = between(0, 2); axis < NDPOOL_MAX_AXES; axis++) {
            pointee->ints[axis] = (int)usually(axis <= turn ? turn - axis : axis);
        }
        return pointee;
    case TYPE_int64_t_p: draw_list(pointee->int64s); return pointee;
    default: return is(name, "data") ? (void *)(lent + between(0, 64) * (one_in(8) ? 1 : 16)) : pointee;
    }
}

static inline Value draw_argument(const Export *export, int place, Pointee *pointee) {
    Parameter parameter = export->parameters[place];
    if (is(parameter.name, "path")) return (Value){.pointer = draw_path(has(export->name, "load"))};
    if (parameter.type >= TYPE_void_p) return (Value){.pointer = draw_pointer(parameter, pointee)};
    if (parameter.type == TYPE_double) return (Value){.real = draw_real()};
    if (parameter.type == TYPE_ndpool_deleter) return (Value){.deleter = NULL};
    if (parameter.type == TYPE_ndpool_dtype)
        return (Value){.integer = one_in(4) ? usually(between(-1, NDPOOL_UINT16 + 1)) : scene.dtype};
    int64_t integer = draw_integer(export->name, parameter.name);
    return (Value){.integer = parameter.type == TYPE_int || parameter.type == TYPE_int32_t ? (int)integer : integer};
}
