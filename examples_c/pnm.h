// Reads and writes binary PGM and PPM files as float32 tensors of [rows, columns, channels].
#ifndef PNM_H
#define PNM_H

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <ndpool.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    ndpool_tensor *pixels;
    // The value of white. Above 255 a sample takes two bytes, the high one first.
    int white;
} image;

// The next character of a header. A comment reads as the end of its line, and CR LF as LF.
static int pnm_next(FILE *file) {
    int c = getc(file);
    if (c == '#') {
        while (c != '\n' && c != '\r' && c != EOF) {
            c = getc(file);
        }
    }
    if (c == '\r' && (c = getc(file)) != '\n') {
        ungetc(c, file);
        return '\r';
    }
    return c;
}

// A number and the one space that ends it; 0 if there is none, or it is above `most`.
static int pnm_number(FILE *file, int most) {
    int c = pnm_next(file);
    while (isspace(c)) {
        c = pnm_next(file);
    }
    int64_t number = 0;
    for (; isdigit(c) && number <= most; c = pnm_next(file)) {
        number = 10 * number + (c - '0');
    }
    return isspace(c) && number <= most ? (int)number : 0;
}

static const char *pnm_parse(FILE *file, image *into) {
    int kind = getc(file) == 'P' ? getc(file) : 0;
    if (kind != '5' && kind != '6') {
        return ferror(file) ? strerror(errno) : "not a binary PGM or PPM file, which starts with P5 or P6";
    }
    int columns = pnm_number(file, INT_MAX), rows = pnm_number(file, INT_MAX);
    into->white = pnm_number(file, 65535);
    if (!columns || !rows || !into->white) {
        return "the header needs a positive width and height, and a maximum value from 1 to 65535";
    }
    into->pixels = tensor_new_with_size3d(NULL, NDPOOL_FLOAT32, rows, columns, kind == '5' ? 1 : 3);
    if (!into->pixels) {
        return ndpool_last_error(NULL);
    }
    float *samples = tensor_data(NULL, into->pixels);
    for (int64_t i = 0, count = tensor_n_element(NULL, into->pixels); i < count; i++) {
        int high = into->white > 255 ? getc(file) : 0, low = getc(file);
        if (low == EOF) {
            return "the file ends before its last pixel";
        }
        if (256 * high + low > into->white) {
            return "a pixel is above the header's maximum value";
        }
        samples[i] = (float)(256 * high + low);
    }
    return NULL;
}

// Returns NULL, or what is wrong. Either way the caller releases `into->pixels`.
static const char *pnm_read(const char *path, image *into) {
    into->pixels = NULL;
    FILE *file = fopen(path, "rb");
    if (!file) {
        return strerror(errno);
    }
    const char *fault = pnm_parse(file, into);
    fclose(file);
    return fault;
}

// The pixels are contiguous. Returns NULL, or what went wrong.
static const char *pnm_write(const char *path, image from) {
    FILE *file = fopen(path, "wb");
    if (!file) {
        return strerror(errno);
    }
    long long rows = tensor_size(NULL, from.pixels, 0), columns = tensor_size(NULL, from.pixels, 1);
    fprintf(file, "P%d\n%lld %lld\n%d\n", tensor_size(NULL, from.pixels, 2) == 1 ? 5 : 6, columns, rows, from.white);
    const float *samples = tensor_data(NULL, from.pixels);
    for (int64_t i = 0, count = tensor_n_element(NULL, from.pixels); i < count; i++) {
        int sample = (int)(samples[i] + 0.5f);
        if (from.white > 255) {
            putc(sample / 256, file);
        }
        putc(sample % 256, file);
    }
    int failed = ferror(file);
    return fclose(file) != 0 || failed ? strerror(errno) : NULL;
}

#endif
