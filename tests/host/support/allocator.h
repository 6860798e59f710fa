// Stands between the library and glibc's allocator, to refuse large requests and to count what is held.
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

// Of the requests over `large_bytes`, the first `large_granted` are met and the rest are refused.
static _Atomic size_t large_bytes = SIZE_MAX;
static _Atomic int64_t large_granted;
static _Atomic int64_t bytes_held;

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t), __libc_free(void *);

static inline int is_granted(size_t bytes) { return bytes <= large_bytes || large_granted-- > 0; }

static inline void *counted(void *block) {
    bytes_held += (int64_t)malloc_usable_size(block);
    return block;
}

void *malloc(size_t bytes) { return is_granted(bytes) ? counted(__libc_malloc(bytes)) : NULL; }

void *calloc(size_t count, size_t bytes) {
    return is_granted(count * bytes) ? counted(__libc_calloc(count, bytes)) : NULL;
}

void *realloc(void *block, size_t bytes) {
    int64_t old = (int64_t)malloc_usable_size(block);
    void *moved = is_granted(bytes) ? counted(__libc_realloc(block, bytes)) : NULL;
    bytes_held -= moved ? old : 0;
    return moved;
}

int posix_memalign(void **block, size_t alignment, size_t bytes) {
    *block = is_granted(bytes) ? counted(__libc_memalign(alignment, bytes)) : NULL;
    return *block ? 0 : ENOMEM;
}

void free(void *block) {
    bytes_held -= (int64_t)malloc_usable_size(block);
    __libc_free(block);
}

void *mmap(void *place, size_t bytes, int access, int kind, int file, off_t offset) {
    void *mapping = is_granted(bytes) ? mmap64(place, bytes, access, kind, file, offset) : MAP_FAILED;
    bytes_held += mapping == MAP_FAILED ? 0 : (int64_t)bytes;
    return mapping;
}

int munmap(void *place, size_t bytes) {
    bytes_held -= (int64_t)bytes;
    return ((int (*)(void *, size_t))dlsym(RTLD_NEXT, "munmap"))(place, bytes);
}
