// A depthwise 3 x 3 convolution whose kernel has no padding branch: fill_pointer_array says where each pixel of a
// tile lies, and points those outside the image at a pixel of zeros. It is checked against a direct loop.
#include <ndpool.h>
#include <stdio.h>

enum { ROWS = 13, COLS = 18, CHANNELS = 8, TILE = 4, KERNEL = 3, PAD = 1, SPAN = TILE + KERNEL - 1 };

static float input[ROWS][COLS][CHANNELS], output[ROWS][COLS][CHANNELS], weights[KERNEL][KERNEL][CHANNELS];

// Always a whole tile, wherever it lies.
static void convolve_tile(void *const *in, void *const *out) {
    for (int i = 0; i < TILE; i++) {
        for (int j = 0; j < TILE; j++) {
            float sums[CHANNELS] = {0};
            for (int tap = 0; tap < KERNEL * KERNEL; tap++) {
                const float *pixel = in[(i + tap / KERNEL) * SPAN + j + tap % KERNEL];
                for (int c = 0; c < CHANNELS; c++) {
                    sums[c] += pixel[c] * weights[tap / KERNEL][tap % KERNEL][c];
                }
            }
            float *result = out[i * TILE + j];
            for (int c = 0; c < CHANNELS; c++) {
                result[c] = sums[c];
            }
        }
    }
}

static int convolve(void) {
    float zeros[CHANNELS] = {0}, discarded[CHANNELS];
    void *in[SPAN * SPAN], *out[TILE * TILE];
    for (unsigned row = 0; row < ROWS; row += TILE) {
        for (unsigned col = 0; col < COLS; col += TILE) {
            unsigned pad_top = row == 0 ? PAD : 0, pad_left = col == 0 ? PAD : 0;
            unsigned top = row + pad_top - PAD, left = col + pad_left - PAD;
            // The outputs get a table too: those of a tile that overhangs the image go to `discarded`.
            if (fill_pointer_array(sizeof(float), in, SPAN, SPAN, input[top][left], COLS * CHANNELS, CHANNELS, zeros,
                                   pad_top, ROWS - top, pad_left, COLS - left) != NDPOOL_OK ||
                fill_pointer_array(sizeof(float), out, TILE, TILE, output[row][col], COLS * CHANNELS, CHANNELS,
                                   discarded, 0, ROWS - row, 0, COLS - col) != NDPOOL_OK) {
                return 0;
            }
            convolve_tile(in, out);
        }
    }
    return 1;
}

static float direct(int row, int col, int c) {
    float sum = 0;
    for (int i = 0; i < KERNEL; i++) {
        for (int j = 0; j < KERNEL; j++) {
            int y = row + i - PAD, x = col + j - PAD;
            if (y >= 0 && y < ROWS && x >= 0 && x < COLS) {
                sum += input[y][x][c] * weights[i][j][c];
            }
        }
    }
    return sum;
}

int main(void) {
    // Small whole numbers, so that the two ways agree exactly.
    for (int n = 0; n < ROWS * COLS * CHANNELS; n++) {
        input[n / CHANNELS / COLS][n / CHANNELS % COLS][n % CHANNELS] = (float)(n * 7 % 23 - 11);
    }
    for (int n = 0; n < KERNEL * KERNEL * CHANNELS; n++) {
        weights[n / CHANNELS / KERNEL][n / CHANNELS % KERNEL][n % CHANNELS] = (float)(n % 5 - 2);
    }
    if (!convolve()) {
        fprintf(stderr, "%s\n", ndpool_last_error(NULL));
        return 1;
    }
    int wrong = 0;
    for (int n = 0; n < ROWS * COLS * CHANNELS; n++) {
        int row = n / CHANNELS / COLS, col = n / CHANNELS % COLS, c = n % CHANNELS;
        wrong += output[row][col][c] != direct(row, col, c);
    }
    printf("%d of %d outputs differ from the direct loop's\n", wrong, ROWS * COLS * CHANNELS);
    return wrong != 0;
}
