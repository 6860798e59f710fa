/* Pools a volume that is split into slabs of planes, one for each MPI rank. Only halos cross between ranks: the planes
   that a rank's windows read and another rank owns. Each rank writes its own part of the result to FILE.

   mpicc slabs.c $(pkg-config --cflags --libs ndpool) -o slabs && mpiexec -n 3 ./slabs FILE [DEPTH] */
#include <mpi.h>
#include <ndpool.h>
#include <stdio.h>
#include <stdlib.h>

/* The volume is [depth, ROWS, COLS, CHANNELS]. */
enum { ROWS = 20, COLS = 24, CHANNELS = 4, PLANE = ROWS * COLS * CHANNELS, KERNEL = 5, STRIDE = 2, PAD = 2 };

static const ndpool_window whole = {
    .rank = 3, .kernel = {KERNEL, 3, 3}, .stride = {STRIDE, 2, 2}, .pad_begin = {PAD, 1, 1}, .pad_end = {PAD, 1, 1}};

/* The planes from `first` up to `end`. */
typedef struct {
    int first, end;
} span;

static int length(span planes) { return planes.end > planes.first ? planes.end - planes.first : 0; }

static span common(span a, span b) {
    return (span){a.first > b.first ? a.first : b.first, a.end < b.end ? a.end : b.end};
}

static int depth, ranks;

static span outputs(int rank) {
    int64_t count = (depth + 2 * PAD - KERNEL) / STRIDE + 1;
    return (span){(int)(count * rank / ranks), (int)(count * (rank + 1) / ranks)};
}

/* A rank owns the planes from the centre of its first window up to the centre of the next rank's. */
static span owned(int rank) {
    return common((span){outputs(rank).first * STRIDE, outputs(rank).end * STRIDE}, (span){0, depth});
}

/* The planes under a rank's windows, those of the padding included. */
static span reach(int rank) {
    span out = outputs(rank);
    return length(out) ? (span){out.first * STRIDE - PAD, (out.end - 1) * STRIDE - PAD + KERNEL} : (span){0, 0};
}

static void require(int holds, const char *message) {
    if (holds) return;
    fprintf(stderr, "%s\n", message);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void check(int succeeded) { require(succeeded, ndpool_last_error(NULL)); }

/* Stands in for reading a slab from disk. */
static void load(float *values, span planes) {
    for (int64_t i = 0; i < (int64_t)length(planes) * PLANE; i++) {
        uint32_t place = (uint32_t)((int64_t)planes.first * PLANE + i);
        values[i] = (float)(place * place * 2654435761u >> 20);
    }
}

/* `slab` starts at plane `first`. A halo may come from beyond the next rank, when slabs are thin. */
static void exchange_halos(float *slab, int first, int rank) {
    for (int shift = 1; shift < ranks; shift++) {
        int to = (rank + shift) % ranks, from = (rank + ranks - shift) % ranks;
        span sent = common(owned(rank), reach(to)), received = common(owned(from), reach(rank));
        float *source = length(sent) ? slab + (int64_t)(sent.first - first) * PLANE : NULL;
        float *target = length(received) ? slab + (int64_t)(received.first - first) * PLANE : NULL;
        MPI_Sendrecv(source, length(sent) * PLANE, MPI_FLOAT, source ? to : MPI_PROC_NULL, 0, target,
                     length(received) * PLANE, MPI_FLOAT, target ? from : MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
}

static void pool_slab(MPI_File file, int rank) {
    span held = common(reach(rank), (span){0, depth});
    int64_t sizes[] = {length(held), ROWS, COLS, CHANNELS};
    ndpool_tensor *slab = tensor_new_with_size_nd(NULL, NDPOOL_FLOAT32, 4, sizes, NULL);
    ndpool_tensor *pooled = tensor_new(NULL, NDPOOL_FLOAT32);
    check(slab && pooled);
    float *values = tensor_data(NULL, slab);
    load(values + (int64_t)(owned(rank).first - held.first) * PLANE, owned(rank));
    exchange_halos(values, held.first, rank);

    /* Only the ends of the whole volume are padded. */
    ndpool_window window = whole;
    window.pad_begin[0] = held.first - reach(rank).first;
    window.pad_end[0] = reach(rank).end - held.end;
    check(tensor_avg_pool(NULL, pooled, slab, &window) == NDPOOL_OK);

    MPI_Offset offset = outputs(rank).first * tensor_stride(NULL, pooled, 0) * (MPI_Offset)sizeof(float);
    int count = (int)tensor_n_element(NULL, pooled);
    MPI_File_write_at(file, offset, tensor_data(NULL, pooled), count, MPI_FLOAT, MPI_STATUS_IGNORE);
    tensor_free(NULL, pooled);
    tensor_free(NULL, slab);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    depth = argc > 2 ? atoi(argv[2]) : 50;
    require(argc > 1 && depth > 0 && depth <= 1000000, "usage: slabs FILE [DEPTH, from 1 to 1000000]");

    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_set_size(file, 0);
    if (length(outputs(rank)) > 0) pool_slab(file, rank);
    MPI_File_close(&file);
    MPI_Finalize();
    return 0;
}
