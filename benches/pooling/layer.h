/* A pooling layer as native.py hands it to the C peers. Each array has `rank` entries, outermost axis first. */
#include <stdint.h>

typedef struct {
    int64_t rank, average, channels_first, training, backward, threads, batch, channels;
    int64_t input[3], output[3], kernel[3], stride[3], dilation[3], pad_begin[3], pad_end[3];
    float *x, *y, *grad_x, *grad_y;
} layer;

/* What each peer defines. `peer_prepare` returns NULL for a layer that the peer cannot run. */
typedef struct peer peer;
peer *peer_prepare(const layer *);
void peer_run(peer *);
void peer_free(peer *);
