// A host loads, uses and closes the library again and again, while its helpers and its thread-locals are alive.
// An argument names a plugin that holds the library, to be loaded in its place.
#include <dlfcn.h>
#include <ndpool.h>
#include <stdint.h>

#include "support/threads.h"

#define CALL(function, ...) ((__typeof__(function) *)dlsym(library, #function))(__VA_ARGS__)

static const char *name = "libndpool.so";

static void *load_use_and_close(void *unused) {
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    assert(library);
    ndpool_tensor *input = CALL(tensor_new_with_size3d, NULL, NDPOOL_FLOAT32, 256, 256, 32);
    ndpool_tensor *output = CALL(tensor_new, NULL, NDPOOL_FLOAT32);
    const ndpool_window sums = {.rank = 2, .kernel = {3, 3}, .stride = {2, 2}, .divisor = 1};
    assert(CALL(tensor_fill, NULL, input, 2) == NDPOOL_OK &&
           CALL(tensor_avg_pool, NULL, output, input, &sums) == NDPOOL_OK);
    assert(CALL(tensor_get3d, NULL, output, 126, 126, 31) == 18 && CALL(tensor_size, NULL, output, 3) == -1);
    CALL(tensor_release, input);
    CALL(tensor_release, output);
    assert(!dlclose(library));
    return unused;
}

int main(int count, char **arguments) {
    if (count > 1) name = arguments[1];
    assert(!dlopen(name, RTLD_NOW | RTLD_NOLOAD));
    // A thread's own locals would keep the library loaded, so each round has a thread that ends.
    finish(start_small_thread(load_use_and_close, NULL));
    void *kept = dlopen(name, RTLD_NOW | RTLD_NOLOAD);
    assert(kept && !dlclose(kept) && "the helpers' code must stay mapped");
    int threads = thread_count();
    for (int round = 0; round < 40; round++) finish(start_small_thread(load_use_and_close, NULL));
    // A thread that was joined may be listed for a moment longer.
    assert(thread_count() <= threads + 10);
}
