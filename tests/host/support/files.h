// The one file that random calls read and write.
#pragma once

#include <unistd.h>

#include "scene.h"

static char scratch_path[64];

static inline void remove_scratch_file(void) { remove(scratch_path); }

// Changes a few bytes of the file, mostly in its header and to characters that mean something there, or cuts it short.
static inline void damage(const char *path) {
    static const char alphabet[] = "0123456789(){}[],:'\"<>|=-+.\\ \nfiucbOUVMLxNej";
    FILE *file = fopen(path, "r+b");
    if (!file) return;
    for (int left = between(1, 4); left > 0; left--) {
        fseek(file, between(0, 80), SEEK_SET);
        fputc(one_in(4) ? (int)(random_bits() & 255) : alphabet[between(0, sizeof alphabet - 2)], file);
    }
    fclose(file);
    if (one_in(6)) CHECK(truncate(path, between(0, 200)) == 0);
}

// For a load, the file holds one of the scene's tensors, and is often damaged. For a save it is new, which waits for no disk.
static inline char *draw_path(int is_loaded) {
    if (!scratch_path[0]) {
        snprintf(scratch_path, sizeof scratch_path, "/tmp/ndpool-fuzz-%d.npy", (int)getpid());
        atexit(remove_scratch_file);
    }
    remove_scratch_file();
    const ndpool_tensor *tensor = scene.tensors[between(0, TENSORS - 1)];
    if (is_loaded && tensor_n_element(NULL, tensor) <= MOST_POOLED) {
        tensor_save_npy(NULL, tensor, scratch_path);
        if (!one_in(4)) damage(scratch_path);
    }
    return scratch_path;
}
