// What the stubs share. An OCaml thread is a thread of the system, so a NULL state keeps the right error.

#ifndef NDPOOL_ML_COMMON_H
#define NDPOOL_ML_COMMON_H

#define CAML_NAME_SPACE
#include <caml/alloc.h>
#include <caml/bigarray.h>
#include <caml/memory.h>
#include <caml/mlvalues.h>
#include <ndpool.h>

#define MAX_OPERANDS 4

// Raises Ndpool.Error.
_Noreturn void ndpool_ml_raise(ndpool_status status, const char *format, ...);
_Noreturn void ndpool_ml_raise_last(void);

// The dtype of a Bigarray's kind.
ndpool_dtype ndpool_ml_dtype(int kind);

// A new tensor on a Bigarray's own memory. It does not keep the Bigarray alive.
ndpool_tensor *ndpool_ml_borrow(value bigarray);

// Calls the library on tensors. It runs without the runtime lock, so it must not touch an OCaml value.
typedef ndpool_status (*kernel)(ndpool_tensor *const *tensors, const void *context);

// Runs `run` on the memory of `count` Bigarrays, which it keeps alive, and raises its error. Val_unit gives NULL.
void ndpool_ml_run(kernel run, const void *context, int count, const value *bigarrays);

// An Ndpool.window is a string of the struct's bytes, which the collector may move: so this copies it.
ndpool_window ndpool_ml_window_of(value window);

// An OCaml int as a C int. One that does not fit is refused in the name of `function`.
int ndpool_ml_int(const char *function, value number);

value ndpool_ml_int_array(const int64_t *numbers, int count);

#endif
