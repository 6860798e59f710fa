// Follows `convolve` from docs/reductions.md, and holds it against plain loops.

#include "check.h"

enum { ROWS = 5, COLUMNS = 6, CHANNELS = 2, SIDE = 3, FILTERS = 4 };

int main(void) {
    ndpool_tensor *image = numbered(tensor_new_with_size3d(NULL, NDPOOL_FLOAT32, ROWS, COLUMNS, CHANNELS));
    float weights[FILTERS][CHANNELS][SIDE][SIDE], out[ROWS - SIDE + 1][COLUMNS - SIDE + 1][FILTERS];
    for (size_t at = 0; at < sizeof weights / sizeof(float); at++) ((float *)weights)[at] = (float)(at * at % 7) - 3;
    CHECK_OK(convolve((float *)out, image, (float *)weights, FILTERS, SIDE));
    for (int y = 0; y + SIDE <= ROWS; y++)
        for (int x = 0; x + SIDE <= COLUMNS; x++)
            for (int filter = 0; filter < FILTERS; filter++) {
                double sum = 0;
                for (int tap = 0; tap < CHANNELS * SIDE * SIDE; tap++) {
                    int channel = tap / (SIDE * SIDE), i = tap / SIDE % SIDE, j = tap % SIDE;
                    sum += weights[filter][channel][i][j] * tensor_get3d(NULL, image, y + i, x + j, channel);
                }
                CHECK(out[y][x][filter] == sum);
            }
    tensor_release(image);
}
