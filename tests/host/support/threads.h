// Starting threads, and counting the process's.
#pragma once

#include <assert.h>
#include <dirent.h>
#include <pthread.h>
#include <stddef.h>

// A thread with the least stack that the library promises to need.
static inline pthread_t start_small_thread(void *(*body)(void *), void *argument) {
    pthread_attr_t attributes;
    pthread_t thread;
    assert(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, 128 << 10));
    assert(!pthread_create(&thread, &attributes, body, argument) && !pthread_attr_destroy(&attributes));
    return thread;
}

static inline void finish(pthread_t thread) { assert(!pthread_join(thread, NULL)); }

static inline int thread_count(void) {
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    for (struct dirent *task; (task = readdir(tasks));) count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}
