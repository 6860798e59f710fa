// Lazy expressions.
//
// An expression is a block that holds its handle and its operands. So the collector itself keeps each lent Bigarray for
// as long as it can be read, with no global root, and no deleter that would need the runtime lock. A number is a
// block that holds a float: it has no dtype until it meets an array.

#include <caml/custom.h>
#include <caml/threads.h>
#include <stdbool.h>

#include "common.h"
#include "reduce.h"

enum tag { NODE, NUMBER };

// What the collector is told that a node holds outside its heap, beside any elements.
#define NODE_BYTES 256

#define Handle_val(custom) (*(ndpool_expr **)Data_custom_val(custom))

static void finalize(value custom) { ndpool_expr_release(Handle_val(custom)); }

static struct custom_operations operations = {.identifier = "ndpool.expr", .finalize = finalize};

static bool is_number(value x) { return Tag_val(x) == NUMBER; }
static double number_of(value x) { return Double_val(Field(x, 0)); }
static ndpool_expr *handle_of(value x) { return Handle_val(Field(x, 0)); }

// The library sees an array of no dimensions as a vector of one, so a node remembers that it was none.
enum { HAS_DIMS = 3 };
static bool has_dims(value x) { return !is_number(x) && Bool_val(Field(x, HAS_DIMS)); }

// Owns `handle`, or raises the error that made it NULL.
static value node(ndpool_expr *handle, size_t element_bytes, bool with_dims, value first, value second) {
    CAMLparam2(first, second);
    CAMLlocal2(custom, result);
    if (!handle) ndpool_ml_raise_last();
    custom = caml_alloc_custom_mem(&operations, sizeof handle, NODE_BYTES + element_bytes);
    Handle_val(custom) = handle;
    result = caml_alloc_small(4, NODE);
    Field(result, 0) = custom;
    Field(result, 1) = first;
    Field(result, 2) = second;
    Field(result, HAS_DIMS) = Val_bool(with_dims);
    CAMLreturn(result);
}

// A leaf of one element, which broadcasts. NULL after an error.
static ndpool_expr *constant(ndpool_dtype dtype, double number) {
    ndpool_tensor *tensor = tensor_new_with_size1d(NULL, dtype, 1);
    bool filled = tensor && tensor_set1d(NULL, tensor, 0, number) == NDPOOL_OK;
    ndpool_expr *leaf = filled ? ndpool_expr_of_tensor(NULL, tensor) : NULL;
    tensor_release(tensor);
    return leaf;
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
    return node(leaf, 0, Caml_ba_array_val(bigarray)->num_dims > 0, bigarray, Val_unit);
}

static int read_sizes(int64_t *sizes, ndpool_expr *handle) {
    int ndim = ndpool_expr_n_dimension(NULL, handle);
    for (int axis = 0; axis < ndim; axis++) sizes[axis] = ndpool_expr_size(NULL, handle, axis);
    return ndim;
}

value ndpool_ml_expr_dims(value x) {
    int64_t sizes[NDPOOL_MAX_AXES];
    int ndim = has_dims(x) ? read_sizes(sizes, handle_of(x)) : 0;
    return ndpool_ml_int_array(sizes, ndim);
}

static ndpool_status to_tensor(ndpool_tensor *const *tensors, const void *handle) {
    return ndpool_expr_to_tensor(NULL, tensors[0], handle);
}

static ndpool_status fill(ndpool_tensor *const *tensors, const void *number) {
    return tensor_fill(NULL, tensors[0], *(const double *)number);
}

value ndpool_ml_expr_to_bigarray(value out, value x) {
    CAMLparam1(x);
    if (is_number(x)) ndpool_ml_run(fill, &(double){number_of(x)}, 1, &out);
    else ndpool_ml_run(to_tensor, handle_of(x), 1, &out);
    CAMLreturn(Val_unit);
}

value ndpool_ml_eval(value x) {
    CAMLparam1(x);
    if (is_number(x)) CAMLreturn(x);
    ndpool_expr *handle = handle_of(x);
    caml_release_runtime_system();
    ndpool_expr *leaf = ndpool_expr_eval(NULL, handle);
    caml_acquire_runtime_system();

    int64_t sizes[NDPOOL_MAX_AXES];
    const ndpool_dtype dtype = ndpool_expr_dtype(NULL, handle);
    size_t bytes = dtype == NDPOOL_FLOAT64 || dtype == NDPOOL_INT64 ? sizeof(double) : sizeof(float);
    for (int axis = read_sizes(sizes, handle); axis-- > 0;) bytes *= sizes[axis];
    CAMLreturn(node(leaf, bytes, has_dims(x), Val_unit, Val_unit));
}

static const ndpool_expr *array_of(const char *name, value x) {
    if (is_number(x)) ndpool_ml_raise(NDPOOL_ERROR_ARGUMENT, "%s: got the result of of_float, needs an array", name);
    return handle_of(x);
}

static value pool(const char *name, ndpool_expr *(*build)(ndpool_state *, const ndpool_expr *, const ndpool_window *),
                  value window, value x) {
    const ndpool_window copy = ndpool_ml_window_of(window);
    return node(build(NULL, array_of(name, x), &copy), 0, has_dims(x), x, Val_unit);
}

static const ndpool_expr *optional(const char *name, value option) {
    return Is_block(option) ? array_of(name, Field(option, 0)) : NULL;
}

// `weights` is a pair of options.
value ndpool_ml_expr_reduce(value arguments, value x, value weights) {
    const reduction call = ndpool_ml_reduction_of(arguments);
    const ndpool_expr *weight = optional("weight", Field(weights, 0)), *bias = optional("bias", Field(weights, 1));
    return node(ndpool_ml_reduce_lazily(&call, array_of("a reduction", x), weight, bias), 0, has_dims(x), x, weights);
}

// Either choice may be a number, which takes the kind of the other, or else of the mask.
value ndpool_ml_expr_where(value mask, value x, value y) {
    CAMLparam3(mask, x, y);
    CAMLlocal1(choices);
    choices = caml_alloc_tuple(2);
    Store_field(choices, 0, x);
    Store_field(choices, 1, y);
    const ndpool_expr *condition = array_of("where: mask", mask);
    const ndpool_dtype dtype = ndpool_expr_dtype(NULL, handle_of(!is_number(x) ? x : !is_number(y) ? y : mask));
    ndpool_expr *yes = is_number(x) ? constant(dtype, number_of(x)) : NULL;
    ndpool_expr *no = is_number(y) ? constant(dtype, number_of(y)) : NULL;
    ndpool_expr *result =
        ndpool_expr_where(NULL, condition, is_number(x) ? yes : handle_of(x), is_number(y) ? no : handle_of(y));
    ndpool_expr_release(yes);
    ndpool_expr_release(no);
    CAMLreturn(node(result, 0, has_dims(mask) || has_dims(x) || has_dims(y), mask, choices));
}

// The C functions of one operation. `eager` serves for numbers alone, and `scalar` may be NULL.
typedef struct {
    ndpool_status (*eager)(ndpool_state *, ndpool_tensor *, const ndpool_tensor *);
    ndpool_expr *(*lazy)(ndpool_state *, const ndpool_expr *);
} unary_forms;

typedef struct {
    ndpool_status (*eager)(ndpool_state *, ndpool_tensor *, const ndpool_tensor *, const ndpool_tensor *);
    ndpool_expr *(*lazy)(ndpool_state *, const ndpool_expr *, const ndpool_expr *);
    ndpool_expr *(*scalar)(ndpool_state *, const ndpool_expr *, double);
} binary_forms;

static ndpool_tensor *tensor_on_number(double *number) {
    return tensor_new_with_data(NULL, NDPOOL_FLOAT64, number, 1, (const int64_t[]){1}, NULL, NULL, NULL);
}

static value number_or_raise(bool succeeded, double number) {
    if (!succeeded) ndpool_ml_raise_last();
    return ndpool_ml_of_float(caml_copy_double(number));
}

static value unary(unary_forms forms, value x) {
    if (!is_number(x)) return node(forms.lazy(NULL, handle_of(x)), 0, has_dims(x), x, Val_unit);
    double result = number_of(x);
    ndpool_tensor *in_place = tensor_on_number(&result);
    bool succeeded = in_place && forms.eager(NULL, in_place, in_place) == NDPOOL_OK;
    tensor_release(in_place);
    return number_or_raise(succeeded, result);
}

static value binary_of_numbers(binary_forms forms, double result, double second) {
    ndpool_tensor *in_place = tensor_on_number(&result), *operand = tensor_on_number(&second);
    bool succeeded = in_place && operand && forms.eager(NULL, in_place, in_place, operand) == NDPOOL_OK;
    tensor_release(in_place);
    tensor_release(operand);
    return number_or_raise(succeeded, result);
}

static value binary(binary_forms forms, value x, value y) {
    if (is_number(x) && is_number(y)) return binary_of_numbers(forms, number_of(x), number_of(y));
    const bool with_dims = has_dims(x) || has_dims(y);
    if (!is_number(x) && !is_number(y)) return node(forms.lazy(NULL, handle_of(x), handle_of(y)), 0, with_dims, x, y);
    if (is_number(y) && forms.scalar) return node(forms.scalar(NULL, handle_of(x), number_of(y)), 0, with_dims, x, y);

    ndpool_expr *array = handle_of(is_number(x) ? y : x);
    ndpool_expr *number = constant(ndpool_expr_dtype(NULL, array), number_of(is_number(x) ? x : y));
    if (!number) ndpool_ml_raise_last();
    ndpool_expr *result = is_number(x) ? forms.lazy(NULL, number, array) : forms.lazy(NULL, array, number);
    ndpool_expr_release(number);
    return node(result, 0, with_dims, x, y);
}

value ndpool_ml_expr_clamp(value low, value high, value x) {
    if (!is_number(x))
        return node(ndpool_expr_clamp(NULL, handle_of(x), Double_val(low), Double_val(high)), 0, has_dims(x), x, Val_unit);
    double result = number_of(x);
    ndpool_tensor *in_place = tensor_on_number(&result);
    bool succeeded = in_place && tensor_clamp(NULL, in_place, in_place, Double_val(low), Double_val(high)) == NDPOOL_OK;
    tensor_release(in_place);
    return number_or_raise(succeeded, result);
}

#define POOL(name) \
    value ndpool_ml_expr_##name(value window, value x) { return pool(#name, ndpool_expr_##name, window, x); }
#define UNARY(name) \
    value ndpool_ml_expr_##name(value x) { return unary((unary_forms){tensor_##name, ndpool_expr_##name}, x); }
#define BINARY_WITH(name, scalar)                                                       \
    value ndpool_ml_expr_##name(value x, value y) {                                     \
        return binary((binary_forms){tensor_##name, ndpool_expr_##name, scalar}, x, y); \
    }
#define BINARY(name) BINARY_WITH(name, NULL)
#define SCALAR(name) BINARY_WITH(name, ndpool_expr_##name##_scalar)

POOL(max_pool) POOL(min_pool) POOL(avg_pool)
UNARY(erf) UNARY(erfc) UNARY(abs) UNARY(neg) UNARY(sqr) UNARY(sqrt) UNARY(cbrt) UNARY(reci) UNARY(sin) UNARY(cos)
UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh)
UNARY(atanh) UNARY(atanpi) UNARY(sinpi) UNARY(cospi) UNARY(tanpi) UNARY(floor) UNARY(ceil) UNARY(round) UNARY(exp)
UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(logb) UNARY(relu)
UNARY(signum) UNARY(sigmoid) UNARY(softplus) UNARY(softsign) UNARY(gelu) UNARY(silu) UNARY(isnan)
BINARY(min2) BINARY(max2) BINARY(hypot)
SCALAR(add) SCALAR(sub) SCALAR(mul) SCALAR(div) SCALAR(pow) SCALAR(fmod) SCALAR(atan2) SCALAR(atan2pi)
SCALAR(lt) SCALAR(le) SCALAR(gt) SCALAR(ge) SCALAR(eq) SCALAR(ne)
