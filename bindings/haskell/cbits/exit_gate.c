#include "exit_gate.h"

#include <stdatomic.h>
#include <unistd.h>

static atomic_long running;
static atomic_int closed, watched;

// How many forks lie between the first process and this one.
static uintptr_t forks;

#ifndef _WIN32
#include <pthread.h>

// A child has none of its parent's threads: neither those in calls, nor the one that holds the finalizer.
static void reset_in_child(void) {
    forks++;
    running = 0;
    watched = 0;
}

__attribute__((constructor)) static void follow_forks(void) { pthread_atfork(NULL, NULL, reset_in_child); }
#endif

// This counts and then looks, and ndpool_hs_close closes and then looks, so at least one sees the other.
int ndpool_hs_enter(void) {
    running++;
    if (!closed) return 1;
    running--;
    return 0;
}

void ndpool_hs_leave(void) { running--; }

void ndpool_hs_close(void *process) {
    if (process != ndpool_hs_process()) return;
    closed = 1;
    while (running > 0) usleep(1000);
}

int ndpool_hs_is_closed(void) { return closed; }

void *ndpool_hs_process(void) { return (void *)forks; }

int ndpool_hs_is_watched(void) { return watched; }

void ndpool_hs_set_watched(void) { watched = 1; }
