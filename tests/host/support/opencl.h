// A stand-in for an OpenCL driver, inside the test program. It has one device with little memory, on which every
// kernel negates the floats of its first buffer into its last. The numbers are those of OpenCL's cl.h.
#pragma once

#include <signal.h>
#include <stdint.h>

#include "check.h"

enum { ALLOCATION_FAILURE = -4, OUT_OF_RESOURCES = -5, MAP_FAILURE = -12, A_COMMAND_FAILED = -14, INVALID_VALUE = -30 };
enum { MAP_FOR_READING = 1 };

// Where a driver may notice that its buffers do not fit. A command that fails in its event was enqueued without fault.
typedef enum { CREATE, MAP_IN, UNMAP, UNMAP_EVENT, LAUNCH, LAUNCH_EVENT, MAP_OUT, PLACES } Place;

// The device claims far more, as one does that other processes share.
enum { DEVICE_BYTES = 1 << 20 };

static Place failing_place;
static int failure_code, failures;
static size_t bytes_in_buffers;

static int outcome_at(Place place) {
    if (place != failing_place || bytes_in_buffers <= DEVICE_BYTES) return 0;
    failures++;
    return failure_code;
}

// A thread that the driver started here would inherit the caller's mask.
static void check_signals(const char *function) {
    sigset_t mask;
    CHECK(!pthread_sigmask(SIG_BLOCK, NULL, &mask));
    check_at(sigismember(&mask, SIGTERM), "signals are blocked", function, 0);
}

#define SUCCEEDS(function)       \
    int function(void) {         \
        check_signals(__func__); \
        return 0;                \
    }

SUCCEEDS(clReleaseContext)
SUCCEEDS(clReleaseCommandQueue)
SUCCEEDS(clReleaseProgram)
SUCCEEDS(clReleaseKernel)
SUCCEEDS(clBuildProgram)

// Platforms, devices, contexts, queues, programs and kernels have no state.
static char object;

static void *created(int *status) {
    check_signals("clCreate...");
    *status = 0;
    return &object;
}

static int listed(void **objects, uint32_t *count) {
    check_signals("clGet...IDs");
    if (objects) *objects = &object;
    if (count) *count = 1;
    return 0;
}

static int answered(const void *value, size_t bytes, void *to, size_t *size) {
    check_signals("clGet...Info");
    if (to) memcpy(to, value, bytes);
    if (size) *size = bytes;
    return 0;
}

#define ANSWER(type, ...) answered((const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}), to, size)

// The signatures are OpenCL's, and most of their parameters do not matter here.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

int clGetPlatformIDs(uint32_t room, void **platforms, uint32_t *count) { return listed(platforms, count); }

int clGetDeviceIDs(void *platform, uint64_t type, uint32_t room, void **devices, uint32_t *count) {
    return listed(devices, count);
}

int clGetDeviceInfo(void *device, uint32_t name, size_t room, void *to, size_t *size) {
    switch (name) {
    case 0x1002: // compute units
    case 0x1003: // dimensions
    case 0x1026: // is little-endian
    case 0x1027: // is available
    case 0x1028: // has a compiler
        return ANSWER(uint32_t, 1);
    case 0x1004: // items of a group
    case 0x1005: // the same, by dimension
    case 0x1017: // bytes of arguments
        return ANSWER(size_t, 1024);
    case 0x1010: // bytes of a buffer
    case 0x101F: // bytes of memory
        return ANSWER(uint64_t, 1 << 30);
    case 0x101B: // abilities in float32
        return ANSWER(uint64_t, 0);
    case 0x102B: // name
        return ANSWER(char, "stand-in");
    case 0x102F: // version
        return ANSWER(char, "OpenCL 1.2");
    }
    return INVALID_VALUE;
}

void *clCreateContext(void *properties, uint32_t count, void *devices, void *notify, void *data, int *status) {
    return created(status);
}

void *clCreateCommandQueue(void *context, void *device, uint64_t properties, int *status) { return created(status); }

void *clCreateProgramWithSource(void *context, uint32_t count, void *texts, void *lengths, int *status) {
    return created(status);
}

int clGetProgramInfo(void *program, uint32_t name, size_t room, void *to, size_t *size) { return ANSWER(char, "run"); }

void *clCreateKernel(void *program, const char *name, int *status) { return created(status); }

int clGetKernelWorkGroupInfo(void *kernel, void *device, uint32_t name, size_t room, void *to, size_t *size) {
    return ANSWER(size_t, 64);
}

// An event is its command's status.
static int enqueued(int status, int **event) {
    *event = malloc(sizeof **event);
    **event = status;
    return 0;
}

int clWaitForEvents(uint32_t count, int **events) {
    check_signals(__func__);
    return **events ? A_COMMAND_FAILED : 0;
}

int clGetEventInfo(int *event, uint32_t name, size_t room, void *to, size_t *size) { return ANSWER(int, *event); }

int clReleaseEvent(int *event) {
    check_signals(__func__);
    free(event);
    return 0;
}

// A mapping is a copy, so what the host wrote is lost if unmapping fails.
typedef struct {
    size_t bytes;
    float *values, *mapping;
} Buffer;

static Buffer buffers[16];

Buffer *clCreateBuffer(void *context, uint64_t flags, size_t bytes, void *host, int *status) {
    check_signals(__func__);
    bytes_in_buffers += bytes;
    if ((*status = outcome_at(CREATE))) {
        bytes_in_buffers -= bytes;
        return NULL;
    }
    Buffer *buffer = buffers;
    while (buffer->values) CHECK(++buffer < buffers + COUNT_OF(buffers));
    *buffer = (Buffer){bytes, calloc(1, bytes), calloc(1, bytes)};
    return buffer;
}

int clReleaseMemObject(Buffer *buffer) {
    check_signals(__func__);
    bytes_in_buffers -= buffer->bytes;
    free(buffer->values);
    free(buffer->mapping);
    buffer->values = NULL;
    return 0;
}

void *clEnqueueMapBuffer(void *queue, Buffer *buffer, uint32_t blocks, uint64_t access, size_t offset, size_t bytes,
                         uint32_t waits, void *wait_list, int **event, int *status) {
    check_signals(__func__);
    if ((*status = outcome_at(access == MAP_FOR_READING ? MAP_OUT : MAP_IN))) return NULL;
    enqueued(0, event);
    return memcpy(buffer->mapping, buffer->values, buffer->bytes);
}

int clEnqueueUnmapMemObject(void *queue, Buffer *buffer, void *mapping, uint32_t waits, void *wait_list, int **event) {
    check_signals(__func__);
    const int refusal = outcome_at(UNMAP), status = outcome_at(UNMAP_EVENT);
    if (refusal) return refusal;
    if (!status) memcpy(buffer->values, mapping, buffer->bytes);
    return enqueued(status, event);
}

static Buffer *first_argument, *last_argument;

int clSetKernelArg(void *kernel, uint32_t number, size_t bytes, const void *value) {
    check_signals(__func__);
    if (number == 0) first_argument = NULL;
    for (Buffer *buffer = buffers; buffer < buffers + COUNT_OF(buffers); buffer++) {
        if (bytes != sizeof buffer || memcmp(value, &buffer, bytes)) continue;
        if (!first_argument) first_argument = buffer;
        last_argument = buffer;
    }
    return 0;
}

int clEnqueueNDRangeKernel(void *queue, void *kernel, uint32_t rank, void *offsets, void *items, void *group,
                           uint32_t waits, void *wait_list, int **event) {
    check_signals(__func__);
    const int refusal = outcome_at(LAUNCH), status = outcome_at(LAUNCH_EVENT);
    if (refusal) return refusal;
    for (size_t at = 0; !status && at < last_argument->bytes / sizeof(float); at++) {
        last_argument->values[at] = -first_argument->values[at];
    }
    return enqueued(status, event);
}

#pragma GCC diagnostic pop
