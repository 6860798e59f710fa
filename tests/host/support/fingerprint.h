// Hashes of all that a caller can see of a handle.
#pragma once

#include "check.h"

static inline uint64_t mixed(uint64_t hash, uint64_t word) {
    return ((hash << 23 | hash >> 41) ^ word) * 0x100000001b3;
}

static inline uint64_t hash_of_bytes(const unsigned char *bytes, int64_t count) {
    uint64_t hash = (uint64_t)count, word;
    for (; count >= 8; count -= 8, bytes += 8) {
        memcpy(&word, bytes, 8);
        hash = mixed(hash, word);
    }
    while (count-- > 0) hash = mixed(hash, *bytes++);
    return hash;
}

static inline uint64_t hash_of_values(const ndpool_storage *storage) {
    return storage ? hash_of_bytes(storage_data(NULL, storage), storage_nbytes(NULL, storage)) : 0;
}

static inline uint64_t storage_fingerprint(const ndpool_storage *storage) {
    return storage ? mixed(hash_of_values(storage), (uintptr_t)storage_data(NULL, storage)) : 0;
}

static inline uint64_t tensor_fingerprint(const ndpool_tensor *tensor) {
    if (!tensor) return 0;
    uint64_t hash = storage_fingerprint(tensor_storage(NULL, tensor));
    for (int axis = 0; axis < tensor_n_dimension(NULL, tensor); axis++) {
        hash = mixed(mixed(hash, tensor_size(NULL, tensor, axis)), tensor_stride(NULL, tensor, axis));
    }
    return mixed(hash, tensor_storage_offset(NULL, tensor));
}
