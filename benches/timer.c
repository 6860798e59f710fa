/* Times any C function in a loop, so that Python's cost of a call stays out of the figures. */
#include <stdint.h>
#include <time.h>

/* On x86-64 and AArch64 Linux a function ignores the arguments that it does not declare, an int is the low half of
   a word, and a double has a register of its own wherever it stands in the list. So two signatures fit all. */
#define SIX_WORDS int64_t, int64_t, int64_t, int64_t, int64_t, int64_t
#define SIX_FROM(w) (w)[0], (w)[1], (w)[2], (w)[3], (w)[4], (w)[5]
typedef void (*short_call)(SIX_WORDS, double, double);
typedef void (*long_call)(SIX_WORDS, SIX_WORDS, SIX_WORDS, double, double);

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* `words` has 18 entries, of which the function takes `count`. Returns the seconds that all the calls took. */
double time_calls(void (*function)(void), const int64_t *words, int64_t count, double first, double second,
                  int64_t repeats) {
    double start = now();
    for (int64_t i = 0; i < repeats; i++) {
        if (count <= 6) {
            ((short_call)function)(SIX_FROM(words), first, second);
        } else {
            ((long_call)function)(SIX_FROM(words), SIX_FROM(words + 6), SIX_FROM(words + 12), first, second);
        }
    }
    return now() - start;
}
