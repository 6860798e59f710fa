// DLPack through the structures of the real dlpack.h.
#include <dlpack.h>

#include "check.h"

static void count_deletion(DLManagedTensorVersioned *managed) { ++*(int *)managed->manager_ctx; }

static void exports(void) {
    const DLDataType types[] = {{kDLFloat, 32, 1}, {kDLFloat, 64, 1}, {kDLComplex, 64, 1}, {kDLComplex, 128, 1},
                                {kDLInt, 64, 1},   {kDLInt, 32, 1},   {kDLInt, 16, 1},     {kDLInt, 8, 1},
                                {kDLUInt, 8, 1},   {kDLFloat, 16, 1}, {kDLBfloat, 16, 1},  {kDLUInt, 16, 1}};
    for (ndpool_dtype dtype = 0; dtype < COUNT_OF(types); dtype++) {
        ndpool_tensor *tensor = tensor_new_with_size2d(NULL, dtype, 3, 5);
        CHECK_OK(tensor_narrow(NULL, tensor, NULL, 1, 1, 4));
        DLManagedTensorVersioned *managed = tensor_to_dlpack(NULL, tensor);
        const DLTensor *view = &managed->dl_tensor;
        CHECK((char *)view->data + view->byte_offset == tensor_data(NULL, tensor));
        CHECK_OK(tensor_transpose(NULL, tensor, NULL, 0, 1));
        tensor_release(tensor);
        CHECK(managed->version.major == DLPACK_MAJOR_VERSION && managed->flags == 0);
        CHECK(view->device.device_type == kDLCPU && view->device.device_id == 0);
        CHECK(!memcmp(&view->dtype, &types[dtype], sizeof(DLDataType)) && view->ndim == 2);
        CHECK(view->shape[0] == 3 && view->shape[1] == 4 && view->strides[0] == 5 && view->strides[1] == 1);
        CHECK(*(char *)view->data == 0);
        managed->deleter(managed);
    }
    ndpool_tensor *empty = tensor_new(NULL, NDPOOL_INT8);
    DLManagedTensorVersioned *managed = tensor_to_dlpack(NULL, empty);
    CHECK(managed->dl_tensor.ndim == 1 && managed->dl_tensor.shape[0] == 0);
    CHECK_NEW(tensor_from_dlpack(NULL, managed), "[0] by 1 at 0");
    tensor_release(empty);
}

static int16_t data[] = {0, 1, 2, 3, 4, 5, 6};
static int64_t shape[] = {2, 3};
static int deletions;

static const DLManagedTensorVersioned good = {
    .version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
    .manager_ctx = &deletions,
    .deleter = count_deletion,
    .dl_tensor = {.data = data, .device = {kDLCPU, 0}, .ndim = 2, .dtype = {kDLInt, 16, 1}, .shape = shape, .byte_offset = 2},
};

#define CHECK_IMPORT_REFUSED(field, value, status, words)                \
    do {                                                                 \
        DLManagedTensorVersioned bad = good;                             \
        bad.field = value;                                               \
        CHECK_FAILS(!tensor_from_dlpack(NULL, &bad), status, words);     \
        CHECK(deletions == 0);                                           \
    } while (0)

static void refusals(void) {
    int64_t negative[] = {3, -1}, huge[] = {INT64_MAX, 2};
    CHECK_IMPORT_REFUSED(version.major, 2, NDPOOL_ERROR_ARGUMENT, "version 2.");
    CHECK_IMPORT_REFUSED(dl_tensor.device.device_type, kDLCUDA, NDPOOL_ERROR_DEVICE, "device type 2");
    CHECK_IMPORT_REFUSED(dl_tensor.dtype.code, kDLComplex, NDPOOL_ERROR_DTYPE, "code 5 with 16 bits");
    CHECK_IMPORT_REFUSED(dl_tensor.dtype.lanes, 4, NDPOOL_ERROR_DTYPE, "4 lanes");
    CHECK_IMPORT_REFUSED(dl_tensor.ndim, 17, NDPOOL_ERROR_SHAPE, "ndim 17");
    CHECK_IMPORT_REFUSED(dl_tensor.shape, NULL, NDPOOL_ERROR_NULL, "shape");
    CHECK_IMPORT_REFUSED(dl_tensor.shape, negative, NDPOOL_ERROR_SHAPE, "negative size");
    CHECK_IMPORT_REFUSED(dl_tensor.shape, huge, NDPOOL_ERROR_OVERFLOW, "int64");
    CHECK_IMPORT_REFUSED(dl_tensor.strides, negative, NDPOOL_ERROR_ARGUMENT, "negative stride");
    CHECK_IMPORT_REFUSED(dl_tensor.byte_offset, 1, NDPOOL_ERROR_ARGUMENT, "aligned");
    CHECK_IMPORT_REFUSED(dl_tensor.byte_offset, UINT64_MAX, NDPOOL_ERROR_OVERFLOW, "byte_offset");
    CHECK_IMPORT_REFUSED(dl_tensor.data, NULL, NDPOOL_ERROR_NULL, "data");
}

// The older structure starts with the address of the data, where the newer one has its version.
static void a_legacy_tensor_is_named(void) {
    void *addresses[] = {data, shape, NULL};
    for (int i = 0; i < COUNT_OF(addresses); i++) {
        DLManagedTensor legacy = {.dl_tensor = good.dl_tensor};
        legacy.dl_tensor.data = addresses[i];
        CHECK_FAILS(!tensor_from_dlpack(NULL, (void *)&legacy), NDPOOL_ERROR_ARGUMENT, "legacy DLManagedTensor");
    }
}

static void pinned_memory_is_the_cpus(void) {
    const DLDeviceType devices[] = {kDLCUDAHost, kDLROCMHost};
    for (int i = 0; i < COUNT_OF(devices); i++) {
        DLManagedTensorVersioned managed = good;
        managed.dl_tensor.device.device_type = devices[i];
        managed.deleter = NULL;
        ndpool_tensor *tensor = tensor_from_dlpack(NULL, &managed);
        CHECK(tensor && tensor_get2d(NULL, tensor, 1, 2) == 6);
        tensor_release(tensor);
    }
}

static void imports(void) {
    DLManagedTensorVersioned managed = good;
    managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
    ndpool_tensor *tensor = tensor_from_dlpack(NULL, &managed);
    CHECK(has_view(tensor, "[2 x 3] by 3 1 at 0") && tensor_get2d(NULL, tensor, 1, 2) == 6);
    ndpool_tensor *row = tensor_new_select(NULL, tensor, 0, 1);
    tensor_release(tensor);
    CHECK_REFUSED(tensor_fill(NULL, row, 9), NDPOOL_ERROR_READ_ONLY, "read-only");
    CHECK_REFUSED(tensor_set1d(NULL, row, 0, 9), NDPOOL_ERROR_READ_ONLY, "read-only");
    CHECK_REFUSED(storage_set(NULL, tensor_storage(NULL, row), 0, 9), NDPOOL_ERROR_READ_ONLY, "read-only");
    CHECK_REFUSED(storage_fill(NULL, tensor_storage(NULL, row), 9), NDPOOL_ERROR_READ_ONLY, "read-only");
    DLManagedTensorVersioned *again = tensor_to_dlpack(NULL, row);
    tensor_release(row);
    CHECK(again->flags == DLPACK_FLAG_BITMASK_READ_ONLY && deletions == 0);
    again->deleter(again);
    CHECK(deletions == 1);

    managed = good;
    managed.dl_tensor.ndim = 0;
    managed.deleter = NULL;
    CHECK_NEW(tensor_from_dlpack(NULL, &managed), "[1] by 1 at 0");
}

int main(void) {
    exports();
    refusals();
    a_legacy_tensor_is_named();
    pinned_memory_is_the_cpus();
    imports();
}
