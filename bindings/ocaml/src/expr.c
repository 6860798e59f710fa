// Lazy expressions.
//
// An expression is a block that holds its handle and its operands. So the collector itself keeps each lent Bigarray for
// as long as it can be read, with no global root, and no deleter that would need the runtime lock.

#include <caml/custom.h>
#include <caml/threads.h>

#include "common.h"

enum tag { NODE, NUMBER };

// What the collector is told that a node holds outside its heap, beside any elements.
#define NODE_BYTES 256

#define Handle_val(custom) (*(ndpool_expr **)Data_custom_val(custom))

static void finalize(value custom) { ndpool_expr_release(Handle_val(custom)); }

static struct custom_operations operations = {.identifier = "ndpool.expr", .finalize = finalize};

// Owns `handle`, or raises the error that made it NULL.
static value node(ndpool_expr *handle, size_t element_bytes, value first, value second) {
    CAMLparam2(first, second);
    CAMLlocal2(custom, result);
    if (!handle) ndpool_ml_raise_last();
    custom = caml_alloc_custom_mem(&operations, sizeof handle, NODE_BYTES + element_bytes);
    Handle_val(custom) = handle;
    result = caml_alloc_small(3, NODE);
    Field(result, 0) = custom;
    Field(result, 1) = first;
    Field(result, 2) = second;
    CAMLreturn(result);
}

static ndpool_expr *handle_of(const char *function, value x) {
    if (Tag_val(x) != NODE)
        ndpool_ml_raise(NDPOOL_ERROR_ARGUMENT, "%s: got the result of of_float, needs an array", function);
    return Handle_val(Field(x, 0));
}

static double number_of(const char *function, value a) {
    if (Tag_val(a) != NUMBER)
        ndpool_ml_raise(NDPOOL_ERROR_ARGUMENT, "%s: the second operand is an array, needs of_float", function);
    return Double_val(Field(a, 0));
}

value ndpool_ml_of_float(value number) {
    CAMLparam1(number);
    value result = caml_alloc_small(1, NUMBER);
    Field(result, 0) = number;
    CAMLreturn(result);
}

value ndpool_ml_of_ndarray(value bigarray) {
    ndpool_tensor *tensor = ndpool_ml_borrow(bigarray);
    ndpool_expr *leaf = ndpool_expr_of_tensor(NULL, tensor);
    tensor_release(tensor);
    return node(leaf, 0, bigarray, Val_unit);
}

static int read_sizes(int64_t *sizes, ndpool_expr *handle) {
    int ndim = ndpool_expr_n_dimension(NULL, handle);
    for (int axis = 0; axis < ndim; axis++) sizes[axis] = ndpool_expr_size(NULL, handle, axis);
    return ndim;
}

value ndpool_ml_expr_dims(value x) {
    int64_t sizes[NDPOOL_MAX_AXES];
    int ndim = read_sizes(sizes, handle_of("shape", x));
    return ndpool_ml_int_array(sizes, ndim);
}

static ndpool_status to_tensor(ndpool_tensor *const *tensors, const void *handle) {
    return ndpool_expr_to_tensor(NULL, tensors[0], handle);
}

value ndpool_ml_expr_to_bigarray(value out, value x) {
    CAMLparam1(x);
    ndpool_ml_run(to_tensor, handle_of("to_ndarray", x), 1, &out);
    CAMLreturn(Val_unit);
}

value ndpool_ml_eval(value x) {
    CAMLparam1(x);
    ndpool_expr *handle = handle_of("eval", x);
    caml_release_runtime_system();
    ndpool_expr *leaf = ndpool_expr_eval(NULL, handle);
    caml_acquire_runtime_system();

    int64_t sizes[NDPOOL_MAX_AXES];
    size_t bytes = ndpool_expr_dtype(NULL, handle) == NDPOOL_FLOAT64 ? sizeof(double) : sizeof(float);
    for (int axis = read_sizes(sizes, handle); axis-- > 0;) bytes *= sizes[axis];
    CAMLreturn(node(leaf, bytes, Val_unit, Val_unit));
}

#define POOL(name)                                                                         \
    value ndpool_ml_expr_##name(value window, value x) {                                   \
        const ndpool_window copy = ndpool_ml_window_of(window);                            \
        return node(ndpool_expr_##name(NULL, handle_of(#name, x), &copy), 0, x, Val_unit); \
    }
#define UNARY(name)                                                                 \
    value ndpool_ml_expr_##name(value x) {                                          \
        return node(ndpool_expr_##name(NULL, handle_of(#name, x)), 0, x, Val_unit); \
    }
#define WITH_SECOND(name, read_second)                                                              \
    value ndpool_ml_expr_##name(value x, value y) {                                                 \
        return node(ndpool_expr_##name(NULL, handle_of(#name, x), read_second(#name, y)), 0, x, y); \
    }
#define BINARY(name) WITH_SECOND(name, handle_of)
#define SCALAR(name) BINARY(name) WITH_SECOND(name##_scalar, number_of)

POOL(max_pool) POOL(avg_pool)
UNARY(erf) UNARY(erfc) UNARY(abs) UNARY(neg) UNARY(sqr) UNARY(sqrt) UNARY(cbrt) UNARY(reci) UNARY(sin) UNARY(cos)
UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh)
UNARY(atanh) UNARY(atanpi) UNARY(sinpi) UNARY(cospi) UNARY(tanpi) UNARY(floor) UNARY(ceil) UNARY(round) UNARY(exp)
UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(logb) UNARY(relu)
UNARY(signum) UNARY(sigmoid) UNARY(softplus) UNARY(softsign)
BINARY(min2) BINARY(max2) BINARY(hypot)
SCALAR(add) SCALAR(sub) SCALAR(mul) SCALAR(div) SCALAR(pow) SCALAR(fmod) SCALAR(atan2) SCALAR(atan2pi)
