// Arrays as text and as files.

#include "common.h"

#include <caml/threads.h>
#include <string.h>

value ndpool_ml_format(value bigarray) {
    CAMLparam1(bigarray);
    CAMLlocal1(text);
    // Allocating may raise, so no handle is held across it.
    ndpool_tensor *tensor = ndpool_ml_borrow(bigarray);
    const int64_t length = tensor_format(NULL, tensor, NULL, 0);
    tensor_release(tensor);
    if (length < 0) ndpool_ml_raise_last();
    text = caml_alloc_string(length);
    memset(Bytes_val(text), ' ', length);
    tensor = ndpool_ml_borrow(bigarray);
    // An OCaml string has a NUL after its end.
    const int64_t written = tensor_format(NULL, tensor, (char *)Bytes_val(text), length + 1);
    tensor_release(tensor);
    if (written < 0) ndpool_ml_raise_last();
    CAMLreturn(text);
}

// A path, out of the OCaml heap, which may move while the runtime lock is released.
typedef struct {
    char text[4096];
} path_copy;

static void copy_path(path_copy *copy, value path) {
    if (!caml_string_is_c_safe(path)) ndpool_ml_raise(NDPOOL_ERROR_ARGUMENT, "path: the path holds a NUL");
    if (caml_string_length(path) >= sizeof copy->text)
        ndpool_ml_raise(NDPOOL_ERROR_FILE, "path: the path is longer than %zu bytes", sizeof copy->text - 1);
    strcpy(copy->text, String_val(path));
}

static ndpool_status save(ndpool_tensor *const *tensors, const void *path) {
    return tensor_save_npy(NULL, tensors[0], path);
}

value ndpool_ml_save(value path, value bigarray) {
    path_copy copy;
    copy_path(&copy, path);
    ndpool_ml_run(save, copy.text, 1, &bigarray);
    return Val_unit;
}

#define Loaded_val(block) (*(ndpool_tensor **)Data_abstract_val(block))

value ndpool_ml_load(value kind, value path) {
    const ndpool_dtype wanted = ndpool_ml_dtype(Int_val(kind));
    path_copy copy;
    copy_path(&copy, path);
    caml_release_runtime_system();
    ndpool_tensor *tensor = tensor_load_npy(NULL, copy.text);
    caml_acquire_runtime_system();
    if (!tensor) ndpool_ml_raise_last();
    const ndpool_dtype found = tensor_dtype(NULL, tensor);
    if (found != wanted) {
        tensor_release(tensor);
        ndpool_ml_raise(NDPOOL_ERROR_DTYPE, "load: the kind is %s, but \"%s\" holds %s", ndpool_dtype_name(wanted),
                        copy.text, ndpool_dtype_name(found));
    }
    value loaded = caml_alloc_small(1, Abstract_tag);
    Loaded_val(loaded) = tensor;
    return loaded;
}

value ndpool_ml_loaded_dims(value loaded) {
    int64_t sizes[NDPOOL_MAX_AXES];
    const int ndim = tensor_n_dimension(NULL, Loaded_val(loaded));
    for (int axis = 0; axis < ndim; axis++) sizes[axis] = tensor_size(NULL, Loaded_val(loaded), axis);
    return ndpool_ml_int_array(sizes, ndim);
}

static ndpool_status copy(ndpool_tensor *const *tensors, const void *source) {
    return tensor_copy(NULL, tensors[0], source);
}

value ndpool_ml_copy_loaded(value loaded, value out) {
    ndpool_ml_run(copy, Loaded_val(loaded), 1, &out);
    return Val_unit;
}

value ndpool_ml_release_loaded(value loaded) {
    tensor_release(Loaded_val(loaded));
    return Val_unit;
}
