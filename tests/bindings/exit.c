// The C side of Exit.hs: calls of a program's own, which never return.
#include <ndpool.h>
#include <stdlib.h>
#include <time.h>

static void linger(void) { nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL); }

// Gives a thread whose memory has been freed the time to fault, even on a busy machine.
void linger_at_exit(void) { atexit(linger); }

void read_forever(const volatile float *elements, size_t count) {
    for (size_t at = 0;; at = (at + 1024) % count) (void)elements[at];
}

void pool_forever(const ndpool_tensor *input) {
    const ndpool_window window = {.rank = 2, .kernel = {2, 2}};
    ndpool_tensor *output = tensor_new(NULL, NDPOOL_FLOAT32);
    while (tensor_max_pool(NULL, output, NULL, input, &window) == NDPOOL_OK) continue;
    abort();
}
