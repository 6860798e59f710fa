// The flat pooling functions. Each of the nine stubs takes a Bigarray kind, and then Owl's arguments.

#include "common.h"

#define MAX_INTS 15

typedef struct {
    int kind;
    int ints[MAX_INTS];
} flat_call;

static value run_flat(const char *name, kernel run, int array_count, int int_count, const value *arguments) {
    flat_call call = {.kind = Int_val(arguments[0])};
    for (int i = 0; i < int_count; i++) call.ints[i] = ndpool_ml_int(name, arguments[1 + array_count + i]);
    ndpool_ml_run(run, &call, array_count, arguments + 1);
    return Val_unit;
}

// Each applies `F` to the numbers from 0 up to its count.
#define EACH_2(F) F(0), F(1)
#define EACH_3(F) EACH_2(F), F(2)
#define EACH_12(F) EACH_3(F), F(3), F(4), F(5), F(6), F(7), F(8), F(9), F(10), F(11)
#define EACH_13(F) EACH_12(F), F(12)
#define EACH_15(F) EACH_13(F), F(13), F(14)

#define TENSOR(i) tensors[i]
#define INT(i) call->ints[i]
#define ARRAY_VALUE(i) array##i
#define INT_VALUE(i) int##i
#define ARRAY_PARAMETER(i) value array##i
#define INT_PARAMETER(i) value int##i

// Bytecode passes more than five arguments as an array, and native code one by one.
#define FLAT(name, arrays, ints)                                                                                \
    static ndpool_status name(ndpool_tensor *const *tensors, const void *context) {                             \
        const flat_call *call = context;                                                                        \
        return (call->kind == CAML_BA_FLOAT32     ? float32_##name                                              \
                : call->kind == CAML_BA_FLOAT64   ? float64_##name                                              \
                : call->kind == CAML_BA_COMPLEX32 ? complex32_##name                                            \
                                                  : complex64_##name)(EACH_##arrays(TENSOR), EACH_##ints(INT)); \
    }                                                                                                           \
    value ndpool_ml_##name##_bytecode(value *arguments, int count) {                                            \
        (void)count;                                                                                            \
        return run_flat(#name, name, arrays, ints, arguments);                                                  \
    }                                                                                                           \
    value ndpool_ml_##name(value kind, EACH_##arrays(ARRAY_PARAMETER), EACH_##ints(INT_PARAMETER)) {            \
        const value arguments[] = {kind, EACH_##arrays(ARRAY_VALUE), EACH_##ints(INT_VALUE)};                   \
        return run_flat(#name, name, arrays, ints, arguments);                                                  \
    }

FLAT(maxpool_spatial, 2, 13)
FLAT(avgpool_spatial, 2, 13)
FLAT(maxpool_argmax_spatial, 3, 12)
FLAT(maxpool_spatial_backward, 3, 12)
FLAT(avgpool_spatial_backward, 2, 12)
FLAT(maxpool_cuboid, 2, 15)
FLAT(avgpool_cuboid, 2, 15)
FLAT(maxpool_cuboid_backward, 3, 15)
FLAT(avgpool_cuboid_backward, 2, 15)
