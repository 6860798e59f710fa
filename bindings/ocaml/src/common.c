// Errors, the lending of Bigarrays, and the process's settings.

#include "common.h"

#include <caml/callback.h>
#include <caml/fail.h>
#include <caml/threads.h>
#include <caml/version.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

void ndpool_ml_raise(ndpool_status status, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    value fields[] = {Val_int(status), caml_copy_string(message)};
    caml_raise_with_args(*caml_named_value("Ndpool.Error"), 2, fields);
}

void ndpool_ml_raise_last(void) { ndpool_ml_raise(ndpool_last_status(NULL), "%s", ndpool_last_error(NULL)); }

ndpool_dtype ndpool_ml_dtype(int kind) {
    switch (kind) {
    case CAML_BA_FLOAT32: return NDPOOL_FLOAT32;
    case CAML_BA_FLOAT64: return NDPOOL_FLOAT64;
    case CAML_BA_COMPLEX32: return NDPOOL_COMPLEX32;
    case CAML_BA_COMPLEX64: return NDPOOL_COMPLEX64;
    case CAML_BA_INT64: return NDPOOL_INT64;
    case CAML_BA_INT32: return NDPOOL_INT32;
    case CAML_BA_SINT16: return NDPOOL_INT16;
    case CAML_BA_UINT16: return NDPOOL_UINT16;
    case CAML_BA_SINT8: return NDPOOL_INT8;
    case CAML_BA_UINT8:
    case CAML_BA_CHAR: return NDPOOL_UINT8;
#if OCAML_VERSION >= 50200
    case CAML_BA_FLOAT16: return NDPOOL_FLOAT16;
#endif
    default: ndpool_ml_raise(NDPOOL_ERROR_DTYPE, "Bigarray: the kind must be int32 or int64, not int or nativeint");
    }
}

// A Bigarray's header, copied out of the OCaml heap. Its elements lie outside that, and never move.
typedef struct {
    ndpool_dtype dtype;
    void *data;
    int ndim;
    int64_t sizes[CAML_BA_MAX_NUM_DIMS];
} header;

static void read_header(header *copy, value bigarray) {
    const struct caml_ba_array *array = Caml_ba_array_val(bigarray);
    copy->dtype = ndpool_ml_dtype(array->flags & CAML_BA_KIND_MASK);
    copy->data = array->data;
    // With no axes a Bigarray has one element, but a tensor has none.
    copy->ndim = array->num_dims > 0 ? array->num_dims : 1;
    copy->sizes[0] = 1;
    for (int axis = 0; axis < array->num_dims; axis++) copy->sizes[axis] = array->dim[axis];
}

static ndpool_tensor *tensor_on(const header *array) {
    return tensor_new_with_data(NULL, array->dtype, array->data, array->ndim, array->sizes, NULL, NULL, NULL);
}

ndpool_tensor *ndpool_ml_borrow(value bigarray) {
    header array;
    read_header(&array, bigarray);
    ndpool_tensor *tensor = tensor_on(&array);
    if (!tensor) ndpool_ml_raise_last();
    return tensor;
}

void ndpool_ml_run(kernel run, const void *context, int count, const value *bigarrays) {
    CAMLparam0();
    CAMLlocalN(roots, MAX_OPERANDS);
    header arrays[MAX_OPERANDS];
    bool given[MAX_OPERANDS];
    for (int i = 0; i < count; i++) {
        roots[i] = bigarrays[i];
        given[i] = Is_block(roots[i]);
        if (given[i]) read_header(&arrays[i], roots[i]);
    }

    // Releasing the lock runs signal handlers, which may raise: no handle exists until after it.
    caml_release_runtime_system();
    ndpool_tensor *tensors[MAX_OPERANDS] = {NULL};
    bool succeeded = true;
    for (int i = 0; i < count && succeeded; i++) succeeded = !given[i] || (tensors[i] = tensor_on(&arrays[i]));
    succeeded = succeeded && run(tensors, context) == NDPOOL_OK;
    for (int i = 0; i < count; i++) tensor_release(tensors[i]);
    caml_acquire_runtime_system();

    if (!succeeded) ndpool_ml_raise_last();
    CAMLreturn0;
}

value ndpool_ml_int_array(const int64_t *numbers, int count) {
    value array = caml_alloc(count, 0);
    for (int i = 0; i < count; i++) Store_field(array, i, Val_long(numbers[i]));
    return array;
}

int ndpool_ml_int(const char *function, value number) {
    intnat wide = Long_val(number);
    if (wide < INT_MIN || wide > INT_MAX)
        ndpool_ml_raise(NDPOOL_ERROR_OVERFLOW, "%s: %lld does not fit a C int", function, (long long)wide);
    return (int)wide;
}

value ndpool_ml_set_threads(value threads) {
    if (ndpool_state_set_threads(NULL, ndpool_ml_int("set_threads", threads))) ndpool_ml_raise_last();
    return Val_unit;
}

value ndpool_ml_set_device(value device) {
    if (ndpool_state_set_device(NULL, ndpool_ml_int("set_device", device))) ndpool_ml_raise_last();
    return Val_unit;
}

value ndpool_ml_devices(value unit) {
    CAMLparam1(unit);
    CAMLlocal2(names, name);
    int count = ndpool_device_count();
    if (count < 0) ndpool_ml_raise_last();
    names = caml_alloc(count, 0);
    for (int device = 0; device < count; device++) {
        name = caml_copy_string(ndpool_device_name(device));
        Store_field(names, device, name);
    }
    CAMLreturn(names);
}
