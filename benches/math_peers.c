/* Loops for math_bench.py: over a peer's vector function, over nothing but memory, and over the reference. */
#include <string.h>

#include "../c_tests/math/reference.h"

#if defined(__AVX512F__)
#define BYTES 64
#elif defined(__AVX2__)
#define BYTES 32
#else
#define BYTES 16
#endif

typedef float vector __attribute__((vector_size(BYTES)));

const int vector_bytes = BYTES;

/* Vectors of float and of double travel in the same registers. */
void map_vectors(vector (*peer)(vector, vector), vector *out, const vector *x, const vector *y, int64_t bytes) {
    if (y) {
        for (int64_t i = 0; i < bytes / BYTES; i++) out[i] = peer(x[i], y[i]);
    } else {
        for (int64_t i = 0; i < bytes / BYTES; i++) out[i] = ((vector (*)(vector))(void (*)(void))peer)(x[i]);
    }
}

/* The streaming limit: reads each full-sized operand once and writes the result. */
void stream(vector *out, const vector *x, const vector *y, int64_t bytes) {
    if (y) {
        for (int64_t i = 0; i < bytes / BYTES; i++) out[i] = x[i] + y[i];
    } else {
        for (int64_t i = 0; i < bytes / BYTES; i++) out[i] = x[i] + 1;
    }
}

/* Writes each function value, in long double. */
void reference(const char *name, wide *want, const double *x, const double *y, int64_t count) {
    const function *f = FUNCTIONS;
    while (strcmp(f->name, name)) f++;
    for (int64_t i = 0; i < count; i++) want[i] = f->reference(x[i], y[i]);
}
