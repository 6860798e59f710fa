/* The streaming limit: reads the input once and writes the output once, side by side as a kernel would. */
#include <stdint.h>

#ifdef __AVX512F__
typedef uint64_t vector __attribute__((vector_size(64)));
#else
typedef uint64_t vector __attribute__((vector_size(32)));
#endif

enum { STEP = 2048 / sizeof(vector) };

static void stream_part(const vector *in, int64_t reads, vector *out, int64_t writes) {
    int64_t steps = (reads > writes ? reads : writes) / STEP + 1;
    int64_t reads_a_step = (reads / steps + 4) & ~3, writes_a_step = writes / steps + 1;
    vector a = {0}, b = {0}, c = {0}, d = {0};
    for (int64_t read = 0, written = 0; read < reads || written < writes;) {
        int64_t end = read + reads_a_step < reads ? read + reads_a_step : reads;
        for (; read + 4 <= end; read += 4) {
            a ^= in[read], b ^= in[read + 1], c ^= in[read + 2], d ^= in[read + 3];
        }
        for (; read < end; read++) {
            a ^= in[read];
        }
        end = written + writes_a_step < writes ? written + writes_a_step : writes;
#pragma GCC unroll 4
        for (; written < end; written++) {
            out[written] = a ^ b ^ c ^ d;
        }
    }
    /* Without a use, the compiler drops the reads that follow the last write. */
    volatile vector sink = a ^ b ^ c ^ d;
    (void)sink;
}

/* Both buffers are aligned, and have room up to the next whole vector. */
void stream(const vector *in, int64_t in_bytes, vector *out, int64_t out_bytes, int64_t threads) {
    int64_t reads = (in_bytes - 1) / sizeof(vector) + 1, writes = (out_bytes - 1) / sizeof(vector) + 1;
    if (threads == 1) {
        stream_part(in, reads, out, writes);
        return;
    }
#pragma omp parallel for num_threads(threads)
    for (int64_t part = 0; part < threads; part++) {
        int64_t read = reads * part / threads, written = writes * part / threads;
        stream_part(in + read, reads * (part + 1) / threads - read, out + written, writes * (part + 1) / threads - written);
    }
}
