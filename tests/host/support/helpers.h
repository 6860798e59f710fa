// Starting the library's helper threads, and looking at them.
#pragma once

#include <sched.h>
#include <unistd.h>

#include "check.h"
#include "threads.h"

// One call that is long enough for any number of threads that a test asks for.
static inline void long_call(void) {
    ndpool_tensor *values = tensor_new_with_size1d(NULL, NDPOOL_FLOAT64, 1 << 21);
    CHECK_OK(tensor_exp(NULL, values, values));
    CHECK(tensor_get1d(NULL, values, 0) == 1 && tensor_get1d(NULL, values, (1 << 21) - 1) == 1);
    tensor_release(values);
}

// The affinity of a thread. 0 is the calling one.
static inline cpu_set_t cpus_of(pid_t thread) {
    cpu_set_t cpus;
    CHECK(!sched_getaffinity(thread, sizeof cpus, &cpus));
    return cpus;
}

// A helper narrows its affinity while it moves off its waker's CPU, and may wake after the call has returned.
static inline int settles_on(pid_t thread, cpu_set_t cpus) {
    for (int milliseconds = 0; milliseconds < 10000; milliseconds++) {
        const cpu_set_t own = cpus_of(thread);
        if (CPU_EQUAL(&own, &cpus)) return 1;
        usleep(1000);
    }
    return 0;
}

static inline cpu_set_t pin_to_one_cpu(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(!sched_setaffinity(0, sizeof one, &one));
    return one;
}

// Makes the process's first long call. That must start `helpers` threads with the affinity `cpus`, and leave the
// caller's own as it was. The process has no threads but these, the caller and the main one.
static inline void check_helpers(int helpers, cpu_set_t cpus) {
    const cpu_set_t before = cpus_of(0);
    CHECK(ndpool_state_threads(NULL) == helpers + 1);
    long_call();
    const cpu_set_t after = cpus_of(0);
    CHECK(CPU_EQUAL(&before, &after));
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; (task = readdir(tasks));) {
        const pid_t thread = atoi(task->d_name);
        if (thread == 0 || thread == getpid() || thread == gettid()) continue;
        CHECK(settles_on(thread, cpus));
        helpers--;
    }
    closedir(tasks);
    CHECK(helpers == 0);
}
