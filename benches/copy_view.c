// Makes a view and frees it, as one call for the timer.
#include <stddef.h>
#include <stdint.h>

typedef void *(*new_narrow_function)(void *state, const void *src, int axis, int64_t first, int64_t size);

void narrow_and_free(new_narrow_function new_narrow, void (*release)(void *), const void *src) {
    release(new_narrow(NULL, src, 0, 8, 16));
}
