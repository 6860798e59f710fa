// Views that copy nothing.
#include <math.h>

#include "check.h"

static void new_views(const ndpool_tensor *src) {
    CHECK_NEW(tensor_new_with_tensor(NULL, src), "[2 x 3 x 4] by 12 4 1 at 0");
    CHECK_NEW(tensor_new_narrow(NULL, src, 1, 1, 2), "[2 x 2 x 4] by 12 4 1 at 4");
    CHECK_NEW(tensor_new_narrow(NULL, src, 0, 2, 0), "[0 x 3 x 4] by 12 4 1 at 24");
    CHECK_NEW(tensor_new_select(NULL, src, 1, 2), "[2 x 4] by 12 1 at 8");
    CHECK_NEW(tensor_new_transpose(NULL, src, 0, 2), "[4 x 3 x 2] by 1 4 12 at 0");
    CHECK_NEW(tensor_new_permute(NULL, src, 3, (int[]){2, 0, 1}), "[4 x 2 x 3] by 1 12 4 at 0");
    CHECK_NEW(tensor_new_unfold(NULL, src, 2, 2, 2), "[2 x 3 x 2 x 2] by 12 4 2 1 at 0");
    CHECK_FAILS(!tensor_new_permute(NULL, src, 3, (int[]){2, 0, 2}), NDPOOL_ERROR_ARGUMENT, "axis 2 twice");
    CHECK_FAILS(!tensor_new_narrow(NULL, src, 0, INT64_MAX, INT64_MAX), NDPOOL_ERROR_RANGE, "exceeds axis 0");
    CHECK_FAILS(!tensor_new_unfold(NULL, src, 0, 1, 0), NDPOOL_ERROR_ARGUMENT, "step 0");
    CHECK_FAILS(!tensor_new_unfold(NULL, src, 0, 1, INT64_MAX), NDPOOL_ERROR_OVERFLOW, "int64");
}

static void views_in_place(const ndpool_tensor *src) {
    ndpool_tensor *view = tensor_new(NULL, NDPOOL_FLOAT32), *bytes = tensor_new(NULL, NDPOOL_UINT8);
    CHECK_BECOMES(tensor_narrow(NULL, view, src, 0, 1, 1), view, "[1 x 3 x 4] by 12 4 1 at 12");
    CHECK_BECOMES(tensor_squeeze1d(NULL, view, NULL, 1), view, "[1 x 3 x 4] by 12 4 1 at 12");
    CHECK_BECOMES(tensor_squeeze1d(NULL, view, view, 0), view, "[3 x 4] by 4 1 at 12");
    CHECK_BECOMES(tensor_transpose(NULL, view, view, 0, 1), view, "[4 x 3] by 1 4 at 12");
    CHECK_BECOMES(tensor_select(NULL, view, NULL, 0, 3), view, "[3] by 4 at 15");
    CHECK_REFUSED(tensor_select(NULL, view, NULL, 0, 0), NDPOOL_ERROR_SHAPE, "at least 2 axes");
    CHECK_BECOMES(tensor_unfold(NULL, view, NULL, 0, 2, 1), view, "[2 x 2] by 4 4 at 15");
    CHECK_BECOMES(tensor_unsqueeze1d(NULL, view, NULL, 2), view, "[2 x 2 x 1] by 4 4 1 at 15");
    CHECK_BECOMES(tensor_squeeze(NULL, view, NULL), view, "[2 x 2] by 4 4 at 15");
    CHECK(tensor_get2d(NULL, view, 1, 1) == 23 && tensor_storage(NULL, view) == tensor_storage(NULL, src));
    CHECK_REFUSED(tensor_set(NULL, bytes, src), NDPOOL_ERROR_DTYPE, "src is float32");

    while (tensor_n_dimension(NULL, view) < NDPOOL_MAX_AXES) {
        CHECK_OK(tensor_unsqueeze1d(NULL, view, NULL, 0));
    }
    CHECK_REFUSED(tensor_unsqueeze1d(NULL, view, NULL, 0), NDPOOL_ERROR_SHAPE, "17 axes");
    CHECK_REFUSED(tensor_unfold(NULL, view, NULL, 0, 1, 1), NDPOOL_ERROR_SHAPE, "17 axes");
    tensor_release(bytes);
    tensor_release(view);
}

static void reshaping(const ndpool_tensor *src) {
    ndpool_storage *rows = NEW_LIST(-1, 2), *flat = NEW_LIST(-1), *wide = NEW_LIST(5, -1, 3, 7);
    ndpool_tensor *part = tensor_new_narrow(NULL, src, 2, 1, 2), *column = tensor_new_narrow(NULL, src, 2, 1, 1);
    CHECK_NEW(tensor_new_view(NULL, src, rows), "[12 x 2] by 2 1 at 0");
    CHECK_NEW(tensor_new_view(NULL, part, rows), "[6 x 2] by 4 1 at 1");
    CHECK_FAILS(!tensor_new_view(NULL, part, flat), NDPOOL_ERROR_SHAPE, "needs a copy");
    CHECK_NEW(tensor_new_expand(NULL, column, wide), "[5 x 2 x 3 x 7] by 0 12 4 0 at 1");
    CHECK_REFUSED(tensor_expand(NULL, part, NULL, wide), NDPOOL_ERROR_SHAPE, "[5 x -1 x 3 x 7]");

    // Each result is the other's source.
    ndpool_tensor *vector = tensor_new_with_size1d(NULL, NDPOOL_FLOAT32, 5);
    CHECK_REFUSED(tensor_expand_nd(NULL, (ndpool_tensor *[]){column, vector}, (ndpool_tensor *[]){part, vector}, 2),
                  NDPOOL_ERROR_SHAPE, "[2 x 3 x 2] and [5]");
    CHECK_OK(tensor_expand_nd(NULL, (ndpool_tensor *[]){column, vector}, (ndpool_tensor *[]){vector, column}, 2));
    CHECK(has_view(column, "[2 x 3 x 5] by 0 0 1 at 0") && has_view(vector, "[2 x 3 x 5] by 12 4 0 at 1"));
    tensor_release(vector);
    tensor_release(column);
    tensor_release(part);
    storage_release(wide);
    storage_release(flat);
    storage_release(rows);
}

static void a_view_never_leaves_its_storage(ndpool_tensor *src) {
    CHECK_OK(storage_resize(NULL, tensor_storage(NULL, src), 12));
    CHECK_FAILS(!tensor_data(NULL, src), NDPOOL_ERROR_RANGE, "shrunk to 12");
    CHECK_FAILS(isnan(tensor_get3d(NULL, src, 1, 0, 0)), NDPOOL_ERROR_RANGE, "shrunk");
    CHECK_FAILS(!tensor_new_clone(NULL, src), NDPOOL_ERROR_RANGE, "shrunk");
    CHECK_FAILS(!tensor_new_contiguous(NULL, src), NDPOOL_ERROR_RANGE, "shrunk");
    CHECK_FAILS(!tensor_to_dlpack(NULL, src), NDPOOL_ERROR_RANGE, "shrunk");
    CHECK_FAILS(!tensor_new_select(NULL, src, 0, 1), NDPOOL_ERROR_RANGE, "shrunk");
    CHECK_REFUSED(tensor_fill(NULL, src, 1), NDPOOL_ERROR_RANGE, "shrunk");
    CHECK_NEW(tensor_new_select(NULL, src, 0, 0), "[3 x 4] by 4 1 at 0");
    CHECK_OK(tensor_resize_as(NULL, src, src));
    CHECK(tensor_get3d(NULL, src, 0, 2, 3) == 11 && tensor_get3d(NULL, src, 1, 0, 0) == 0);
}

int main(void) {
    ndpool_tensor *src = numbered(tensor_new_with_size3d(NULL, NDPOOL_FLOAT32, 2, 3, 4));
    new_views(src);
    views_in_place(src);
    reshaping(src);
    a_view_never_leaves_its_storage(src);
    tensor_release(src);
}
