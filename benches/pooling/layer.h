/* A pooling layer as native.py hands it to the C peers. Each array has `rank` entries, outermost axis first. */
#include <stdint.h>

/* The values of ndpool_dtype that the peers are timed on. */
enum { FLOAT32 = 0, INT8 = 7, UINT8 = 8, FLOAT16 = 9, BFLOAT16 = 10 };

typedef struct {
    int64_t dtype, rank, average, channels_first, training, backward, threads, batch, channels;
    int64_t input[3], output[3], kernel[3], stride[3], dilation[3], pad_begin[3], pad_end[3];
    void *x, *y, *grad_x, *grad_y;
} layer;

/* What each peer defines. `peer_prepare` returns NULL for a layer that the peer cannot run. */
typedef struct peer peer;
peer *peer_prepare(const layer *);
void peer_run(peer *);
void peer_free(peer *);
