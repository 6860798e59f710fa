// .npy files: round trips, damaged files, and what a failed save leaves behind.
#define _XOPEN_SOURCE 700
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

static const char *const PATH = "a.npy";

static void write_file(const void *bytes, size_t count) {
    FILE *file = fopen(PATH, "wb");
    CHECK(file && fwrite(bytes, 1, count, file) == count && fclose(file) == 0);
}

// A file of version 1.0 with this header, and the bytes 0, 1, 2 and 3.
static void write_npy(const char *header) {
    char bytes[4096] = "\x93NUMPY\1";
    const size_t length = strlen(header);
    bytes[8] = (char)(length & 255), bytes[9] = (char)(length >> 8);
    memcpy(bytes + 10, header, length);
    memcpy(bytes + 10 + length, "\0\1\2\3", 4);
    write_file(bytes, 14 + length);
}

#define CHECK_NOT_LOADED(path, status, words) CHECK_FAILS(!tensor_load_npy(NULL, path), status, words)

static void headers(void) {
    write_npy("{'descr': '>u2', 'fortran_order': False, 'shape': (2L,), }\n");
    ndpool_tensor *swapped = tensor_load_npy(NULL, PATH);
    CHECK(tensor_get1d(NULL, swapped, 0) == 0x0001 && tensor_get1d(NULL, swapped, 1) == 0x0203);
    tensor_release(swapped);
    write_npy("{'descr': '|b1', 'fortran_order': True, 'shape': (2, 2), }\n");
    CHECK_NEW(tensor_load_npy(NULL, PATH), "[2 x 2] by 1 2 at 0");
    write_npy("{'descr': '<f4', 'fortran_order': False, 'shape': (), }\n");
    CHECK_NEW(tensor_load_npy(NULL, PATH), "[1] by 1 at 0");

    write_npy("{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000000,), }\n");
    CHECK_NOT_LOADED(PATH, NDPOOL_ERROR_ARGUMENT, "needs 8000000000000 bytes, but 4 follow");
    write_npy("{'descr': '<f8', 'fortran_order': False, 'shape': (4294967296, 4294967296), }\n");
    CHECK_NOT_LOADED(PATH, NDPOOL_ERROR_OVERFLOW, "a.npy");
    write_npy("{'descr': '<f8', 'fortran_order': False, 'shape': (-1,), }\n");
    CHECK_NOT_LOADED(PATH, NDPOOL_ERROR_ARGUMENT, "negative");
    char nested[3000] = "";
    memset(nested, '(', sizeof nested - 1);
    write_npy(nested);
    CHECK_NOT_LOADED(PATH, NDPOOL_ERROR_ARGUMENT, "nested");
    write_file("\x93NUMPY\2\0\xff\xff\xff\xff", 12);
    CHECK_NOT_LOADED(PATH, NDPOOL_ERROR_ARGUMENT, "limit of 10000");
    write_file("\x93NUMPY\1\0\x40\0{", 11);
    CHECK_NOT_LOADED(PATH, NDPOOL_ERROR_ARGUMENT, "inside its header");
    write_file("\x93NUMPY\4\0", 8);
    CHECK_NOT_LOADED(PATH, NDPOOL_ERROR_ARGUMENT, "version 4.0");
    CHECK_NOT_LOADED("missing.npy", NDPOOL_ERROR_FILE, "missing.npy");
    CHECK_NOT_LOADED(".", NDPOOL_ERROR_FILE, "directory");
    CHECK(mkfifo("pipe", 0600) == 0);
    CHECK_NOT_LOADED("pipe", NDPOOL_ERROR_FILE, "regular file");
}

static void saving(void) {
    ndpool_tensor *x = numbered(tensor_new_with_size2d(NULL, NDPOOL_FLOAT32, 2, 3));
    ndpool_tensor *turned = tensor_new_transpose(NULL, x, 0, 1), *none = tensor_new(NULL, NDPOOL_INT8);
    CHECK_OK(tensor_save_npy(NULL, none, PATH));
    CHECK_NEW(tensor_load_npy(NULL, PATH), "[0] by 1 at 0");

    // A link and the permissions stay.
    struct stat status;
    CHECK(chmod(PATH, 0640) == 0 && symlink(PATH, "link") == 0);
    CHECK_OK(tensor_save_npy(NULL, turned, "link"));
    CHECK(stat(PATH, &status) == 0 && (status.st_mode & 0777) == 0640);

    ndpool_tensor *halves = tensor_new_with_size1d(NULL, NDPOOL_BFLOAT16, 1);
    CHECK_REFUSED(tensor_save_npy(NULL, halves, PATH), NDPOOL_ERROR_DTYPE, "bfloat16");
    CHECK_REFUSED(tensor_save_npy(NULL, x, "missing/a.npy"), NDPOOL_ERROR_FILE, "missing/a.npy");
    CHECK_REFUSED(tensor_save_npy(NULL, x, "pipe"), NDPOOL_ERROR_FILE, "regular file");
    struct rlimit old;
    CHECK(getrlimit(RLIMIT_FSIZE, &old) == 0 && setrlimit(RLIMIT_FSIZE, &(struct rlimit){90, old.rlim_max}) == 0);
    CHECK_REFUSED(tensor_save_npy(NULL, x, PATH), NDPOOL_ERROR_FILE, "limit of 90");
    CHECK(setrlimit(RLIMIT_FSIZE, &old) == 0);

    ndpool_tensor *back = tensor_load_npy(NULL, PATH);
    CHECK(has_view(back, "[3 x 2] by 2 1 at 0") && tensor_get2d(NULL, back, 1, 1) == 4);
    tensor_release(x), tensor_release(turned), tensor_release(none), tensor_release(halves), tensor_release(back);
}

int main(void) {
    char folder[] = "/tmp/ndpool-XXXXXX";
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
    headers();
    saving();
    // The folder is then empty, so no save left a file of its own.
    CHECK(remove(PATH) == 0 && remove("link") == 0 && remove("pipe") == 0 && rmdir(folder) == 0);
}
