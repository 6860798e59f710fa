// Reads and writes binary PGM and PPM files as float32 tensors of [rows, columns, channels].
#ifndef PNM_H
#define PNM_H

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <ndpool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ndpool_tensor *pixels;
    // The value of white. Above 255 a sample takes two bytes, the high one first.
    int white;
} image;

typedef struct {
    FILE *file;
    // The character last read, and whether a CR has come without an LF, as from a program that ends lines so.
    int last, lone_cr;
} pnm_header;

static int pnm_get(pnm_header *header) {
    int c = getc(header->file);
    header->lone_cr |= header->last == '\r' && c != '\n';
    return header->last = c;
}

// The next character. A comment reads as the end of its line.
static int pnm_next(pnm_header *header) {
    int c = pnm_get(header);
    if (c == '#') {
        while (c != '\n' && c != '\r' && c != EOF) {
            c = pnm_get(header);
        }
    }
    return c;
}

// A number and the one byte of white space that ends it; 0 if there is none, or it is above `most`.
static int pnm_number(pnm_header *header, int most) {
    int c = pnm_next(header);
    while (isspace(c)) {
        c = pnm_next(header);
    }
    int64_t number = 0;
    for (; isdigit(c) && number <= most; c = pnm_next(header)) {
        number = 10 * number + (c - '0');
    }
    return isspace(c) && number <= most ? (int)number : 0;
}

// Whether the LF of a CR LF comes before the `size` bytes of pixels in `bytes`. The format has one byte after the
// maximum value, so the LF is a pixel of 10 if the file is valid that way: if it ends with the pixels, or goes on with
// another image. Otherwise the header is taken to be from a program that writes CR LF.
static int pnm_has_extra_lf(const pnm_header *header, const unsigned char *bytes, size_t length, size_t size) {
    if (header->last != '\r' || header->lone_cr || length <= size || bytes[0] != '\n') {
        return 0;
    }
    return !(length == size + 2 && bytes[size] == 'P' && isdigit(bytes[size + 1]));
}

static const char *pnm_decode(const unsigned char *bytes, image *into) {
    float *samples = tensor_data(NULL, into->pixels);
    for (int64_t i = 0, count = tensor_n_element(NULL, into->pixels); i < count; i++) {
        int sample = into->white > 255 ? 256 * bytes[2 * i] + bytes[2 * i + 1] : bytes[i];
        if (sample > into->white) {
            return "a pixel is above the header's maximum value";
        }
        samples[i] = (float)sample;
    }
    return NULL;
}

static const char *pnm_parse(FILE *file, image *into) {
    int kind = getc(file) == 'P' ? getc(file) : 0;
    if (kind != '5' && kind != '6') {
        return ferror(file) ? strerror(errno) : "not a binary PGM or PPM file, which starts with P5 or P6";
    }
    pnm_header header = {file, kind, 0};
    int columns = pnm_number(&header, INT_MAX), rows = pnm_number(&header, INT_MAX);
    into->white = pnm_number(&header, 65535);
    if (!columns || !rows || !into->white) {
        return "the header needs a positive width and height, and a maximum value from 1 to 65535";
    }
    into->pixels = tensor_new_with_size3d(NULL, NDPOOL_FLOAT32, rows, columns, kind == '5' ? 1 : 3);
    if (!into->pixels) {
        return ndpool_last_error(NULL);
    }
    // Two more bytes show what follows the pixels.
    size_t size = (size_t)tensor_n_element(NULL, into->pixels) * (into->white > 255 ? 2 : 1);
    unsigned char *bytes = malloc(size + 2);
    if (!bytes) {
        return "there is no memory for the pixels";
    }
    size_t length = fread(bytes, 1, size + 2, file);
    const char *fault = ferror(file)    ? strerror(errno)
                        : length < size ? "the file ends before its last pixel"
                                        : pnm_decode(bytes + pnm_has_extra_lf(&header, bytes, length, size), into);
    free(bytes);
    return fault;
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
