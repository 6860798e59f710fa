// Reading, writing, filling and copying elements.
#include <math.h>

#include "check.h"

static void single_elements(void) {
    ndpool_tensor *tensor = tensor_new_with_size4d(NULL, NDPOOL_FLOAT16, 2, 2, 2, 2);
    CHECK_OK(tensor_set4d(NULL, tensor, 1, 0, 1, 0, 0.1));
    CHECK(tensor_get4d(NULL, tensor, 1, 0, 1, 0) == 0.0999755859375);
    CHECK_FAILS(isnan(tensor_get1d(NULL, tensor, 0)), NDPOOL_ERROR_SHAPE, "needs 4");
    CHECK_OK(tensor_select(NULL, tensor, NULL, 0, 1));
    CHECK_OK(tensor_set3d(NULL, tensor, 1, 1, 1, -2));
    CHECK_REFUSED(tensor_set3d(NULL, tensor, 1, 2, 1, 5), NDPOOL_ERROR_RANGE, "index 2 is outside axis 1");
    CHECK(((uint16_t *)tensor_data(NULL, tensor))[7] == 0xc000);
    tensor_release(tensor);

    tensor = tensor_new_with_size1d(NULL, NDPOOL_INT64, 1);
    const double inexact[] = {0.5, NAN, INFINITY, 0x1p63};
    for (int index = 0; index < COUNT_OF(inexact); index++) {
        CHECK_REFUSED(tensor_set1d(NULL, tensor, 0, inexact[index]), NDPOOL_ERROR_RANGE, "exactly");
    }
    CHECK_OK(tensor_set1d(NULL, tensor, 0, -0x1p63));
    int64_t integer = 0;
    CHECK(tensor_get_element(NULL, tensor, INT64S(0), &integer) == NDPOOL_OK && integer == INT64_MIN);
    CHECK_OK(tensor_set_element(NULL, tensor, INT64S(0), INT64S(INT64_MAX)));
    CHECK_FAILS(isnan(tensor_get1d(NULL, tensor, 0)), NDPOOL_ERROR_RANGE, "9223372036854775807");
    tensor_release(tensor);

    tensor = tensor_new_with_size1d(NULL, NDPOOL_COMPLEX64, 3);
    double parts[2] = {1, 1};
    CHECK_OK(tensor_fill(NULL, tensor, 2.5));
    CHECK(tensor_get_element(NULL, tensor, INT64S(2), parts) == NDPOOL_OK && parts[0] == 2.5 && parts[1] == 0);
    CHECK_FAILS(isnan(tensor_get1d(NULL, tensor, 0)), NDPOOL_ERROR_DTYPE, "complex64");
    CHECK_REFUSED(tensor_get_element(NULL, tensor, INT64S(0), NULL), NDPOOL_ERROR_NULL, "value");
    tensor_release(tensor);
}

static void copies_convert(void) {
    float floats[] = {NAN, -1e30f, -1.9f, 0.9f, 127.9f, 300};
    int8_t bytes[6];
    ndpool_tensor *src = tensor_new_with_data(NULL, NDPOOL_FLOAT32, floats, 2, INT64S(2, 3), NULL, NULL, NULL);
    ndpool_tensor *dst = tensor_new_with_data(NULL, NDPOOL_INT8, bytes, 1, INT64S(6), NULL, NULL, NULL);
    ndpool_tensor *pairs = tensor_new_with_size1d(NULL, NDPOOL_COMPLEX32, 6);
    CHECK_OK(tensor_copy(NULL, dst, src));
    CHECK(!memcmp(bytes, (int8_t[]){0, -128, -1, 0, 127, 127}, 6) && has_view(dst, "[6] by 1 at 0"));
    CHECK_OK(tensor_copy(NULL, pairs, dst));
    CHECK_REFUSED(tensor_copy(NULL, src, pairs), NDPOOL_ERROR_DTYPE, "imaginary");
    CHECK_OK(tensor_resize1d(NULL, dst, 5));
    CHECK_REFUSED(tensor_copy(NULL, dst, src), NDPOOL_ERROR_SHAPE, "dst is [5] and src is [2 x 3]");
    tensor_release(pairs);
    tensor_release(dst);
    tensor_release(src);
}

static void uint16_has_its_whole_range(void) {
    float floats[] = {NAN, -1, 32768, 40000.9f, 65535, 1e30f};
    int16_t shorts[6];
    ndpool_tensor *src = tensor_new_with_data(NULL, NDPOOL_FLOAT32, floats, 1, INT64S(6), NULL, NULL, NULL);
    ndpool_tensor *dst = tensor_new_with_data(NULL, NDPOOL_INT16, shorts, 1, INT64S(6), NULL, NULL, NULL);
    ndpool_tensor *words = tensor_new_with_size1d(NULL, NDPOOL_UINT16, 6);
    CHECK_OK(tensor_copy(NULL, words, src));
    CHECK(!memcmp(tensor_data(NULL, words), (uint16_t[]){0, 0, 32768, 40000, 65535, 65535}, 12));
    CHECK_OK(tensor_copy(NULL, dst, words));
    CHECK(!memcmp(shorts, (int16_t[]){0, 0, 32767, 32767, 32767, 32767}, 12));
    CHECK(tensor_set1d(NULL, words, 0, 65535) == NDPOOL_OK && tensor_get1d(NULL, words, 0) == 65535);
    CHECK_REFUSED(tensor_set1d(NULL, words, 0, 65536), NDPOOL_ERROR_RANGE, "uint16");
    CHECK_REFUSED(tensor_set1d(NULL, words, 0, -1), NDPOOL_ERROR_RANGE, "uint16");
    CHECK(tensor_fill(NULL, words, 1e6) == NDPOOL_OK && tensor_get1d(NULL, words, 1) == 65535);
    CHECK_REFUSED(tensor_exp(NULL, words, words), NDPOOL_ERROR_DTYPE, "x is uint16");
    tensor_release(words);
    tensor_release(dst);
    tensor_release(src);
}

// Large enough for threads and for every vector kernel's tail.
static void copies_read_before_they_write(void) {
    enum { SIDE = 403 };
    ndpool_tensor *square = numbered(tensor_new_with_size2d(NULL, NDPOOL_FLOAT32, SIDE, SIDE));
    ndpool_tensor *turned = tensor_new_transpose(NULL, square, 0, 1);
    CHECK_OK(tensor_copy(NULL, square, turned));
    const float *values = tensor_data(NULL, square);
    for (int place = 0; place < SIDE * SIDE; place++) {
        CHECK(values[place] == place % SIDE * SIDE + place / SIDE);
    }
    CHECK_OK(tensor_unfold(NULL, turned, NULL, 0, 2, 1));
    CHECK_REFUSED(tensor_fill(NULL, turned, 0), NDPOOL_ERROR_OVERLAP, "overlaps itself");
    tensor_release(turned);
    tensor_release(square);
}

static void contiguous_and_back(void) {
    ndpool_tensor *tensor = numbered(tensor_new_with_size2d(NULL, NDPOOL_INT32, 2, 3));
    ndpool_tensor *same = tensor_new_contiguous(NULL, tensor), *clone = tensor_new_clone(NULL, tensor);
    CHECK(same == tensor && tensor_data(NULL, clone) != tensor_data(NULL, tensor));
    CHECK_OK(tensor_free_copy_to(NULL, same, tensor));

    CHECK_OK(tensor_transpose(NULL, tensor, NULL, 0, 1));
    ndpool_tensor *packed = tensor_new_contiguous(NULL, tensor);
    CHECK(!memcmp(tensor_data(NULL, packed), (int32_t[]){0, 3, 1, 4, 2, 5}, 24));
    CHECK_OK(tensor_set2d(NULL, packed, 2, 0, 9));
    CHECK_REFUSED(tensor_free_copy_to(NULL, packed, NULL), NDPOOL_ERROR_NULL, "dst");
    CHECK_OK(tensor_free_copy_to(NULL, packed, tensor));
    CHECK(tensor_get2d(NULL, tensor, 2, 0) == 9 && tensor_get2d(NULL, clone, 0, 2) == 2);
    tensor_release(clone);
    tensor_release(tensor);
}

int main(void) {
    single_elements();
    copies_convert();
    uint16_has_its_whole_range();
    copies_read_before_they_write();
    contiguous_and_back();
}
