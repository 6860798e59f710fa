// No kernel strays from its operands: each lies against a page that may not be touched, at every length of tail.
//
// A call is made with the operands after such a page, then again with them before one, and must give the same bits.
// The third and fourth time, each row lies against a page of its own, which shows any touch of the gaps between rows.
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/export.h"
#include "support/fingerprint.h"
#include "support/operations.h"
#include "support/random.h"
#include "support/scale.h"

// Two vectors of the narrowest lanes, and one lane more.
enum { LONGEST = 129, DENSE_BYTES = 1 << 18, ROWS = 24, ARENAS = 4 };
enum { AT_THE_END = 1, BY_ROWS = 2, PLACEMENTS = 4 };

static const int BYTES[] = {4, 8, 8, 16, 8, 4, 2, 1, 1, 2, 2, 2};

// Each arena is a dense stretch and then rows of one page, with a guard around each.
static char *arenas[ARENAS];
static int64_t page;

static char *row_of(int arena, int row) { return arenas[arena] + DENSE_BYTES + (2 * row + 1) * page; }

static void map_arenas(void) {
    page = sysconf(_SC_PAGESIZE);
    int ends[2];
    CHECK(!pipe(ends));
    for (int arena = 0; arena < ARENAS; arena++) {
        char *mapping = mmap(NULL, DENSE_BYTES + (2 * ROWS + 2) * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(mapping != MAP_FAILED && !mprotect(arenas[arena] = mapping + page, DENSE_BYTES, PROT_READ | PROT_WRITE));
        for (int row = 0; row < ROWS; row++) CHECK(!mprotect(row_of(arena, row), page, PROT_READ | PROT_WRITE));
        CHECK(write(ends[1], arenas[arena] + DENSE_BYTES, 1) == -1 && errno == EFAULT);
    }
}

// By rows, as many inner axes as fit a page make a row. The values follow from the seed and the sizes alone.
static ndpool_tensor *guarded(int arena, int placement, ndpool_dtype dtype, int rank, const int64_t *sizes,
                              uint64_t seed) {
    int64_t strides[4], inner = 1, rows = 1, width = BYTES[dtype];
    for (int axis = rank - 1; axis >= 0; axis--) {
        int is_outer = placement & BY_ROWS && axis < rank - 1 &&
                       (axis < rank / 2 || rows > 1 || inner * sizes[axis] * width > page);
        strides[axis] = is_outer ? rows * 2 * page / width : inner;
        *(is_outer ? &rows : &inner) *= sizes[axis];
    }
    int64_t bytes = inner * width, room = placement & BY_ROWS ? page : DENSE_BYTES;
    CHECK(bytes <= room && rows <= ROWS);
    char *data = (placement & BY_ROWS ? row_of(arena, 0) : arenas[arena]) + (placement & AT_THE_END ? room - bytes : 0);
    // Odd seeds give NaN and overflows, which have paths of their own.
    random_state = seed + arena;
    for (int64_t at = 0; at < rows * bytes; at++)
        data[at / bytes * 2 * page + at % bytes] = random_bits() & (seed % 2 ? 0xff : 0xbb);
    ndpool_tensor *tensor = tensor_new_with_data(NULL, dtype, data, rank, sizes, strides, NULL, NULL);
    CHECK(tensor);
    return tensor;
}

static uint64_t hash_of(const ndpool_tensor *tensor) {
    ndpool_tensor *copy = tensor_new_clone(NULL, tensor);
    uint64_t hash = hash_of_values(tensor_storage(NULL, copy));
    tensor_release(copy);
    return hash;
}

// One kernel on one dtype. `variant` picks among a family of calls.
typedef uint64_t Probe(int placement, ndpool_dtype dtype, int length, int variant);

// At a small scale, only some of the cases run.
static void sweep(Probe *probe, ndpool_dtype dtype, int variant, int longest) {
    static uint64_t cases;
    for (int length = 1; length <= longest; length++) {
        random_state = cases++;
        if (between(1, 1000) > scaled(1000)) continue;
        for (int placement = 0; placement < PLACEMENTS; placement += 2) {
            CHECK(probe(placement, dtype, length, variant) == probe(placement | AT_THE_END, dtype, length, variant));
        }
    }
}

static uint64_t elementwise(int placement, ndpool_dtype dtype, int length, int variant) {
    ndpool_tensor *operands[3];
    for (int operand = 0; operand < 3; operand++) {
        operands[operand] =
            guarded(operand, placement, dtype, 2, INT64S(placement & BY_ROWS ? 2 : 1, length), length / 3);
    }
    CHECK_OK(apply(&EXPORTS[variant], operands[0], operands[1], operands[2]));
    uint64_t hash = hash_of(operands[0]);
    for (int operand = 0; operand < 3; operand++) tensor_release(operands[operand]);
    return hash;
}

// The variant is the other dtype. Copies straight, transposed each way, and fills.
static uint64_t copies(int placement, ndpool_dtype dtype, int length, int variant) {
    uint64_t hash = 0;
    int rows = placement & BY_ROWS ? 2 + length % 19 : length % 2 ? 1 : 1 + length % 37;
    for (int way = 0; way < 3; way++) {
        if (way > 0 && placement & BY_ROWS && length > ROWS) break;
        ndpool_tensor *to = guarded(0, placement, dtype, 2, way == 1 ? INT64S(length, rows) : INT64S(rows, length), 0);
        ndpool_tensor *from =
            guarded(1, placement, variant, 2, way == 2 ? INT64S(length, rows) : INT64S(rows, length), length / 3);
        if (way > 0) CHECK_OK(tensor_transpose(NULL, way == 1 ? to : from, NULL, 0, 1));
        CHECK_OK(tensor_copy(NULL, to, from));
        hash = mixed(hash, hash_of(to));
        CHECK_OK(tensor_fill(NULL, to, 1));
        tensor_release(to);
        tensor_release(from);
    }
    return hash;
}

// The length is the channels of wide pixels, the width of rows of narrow ones, or the width of planes.
static uint64_t pooling(int placement, ndpool_dtype dtype, int length, int variant) {
    Operands on = {.window = WINDOWS[variant / 3]};
    on.window.layout = variant % 3 == 2;
    const int64_t shapes[][4] = {
        {1, 3, 4, length}, {1, 3, length + 1, 1 + length % 3}, {1, 1 + length % 2, 3, length + 1}};
    int64_t pooled[4];
    on.input = guarded(0, placement, dtype, 4, shapes[variant % 3], length / 3);
    on.result = guarded(1, placement, dtype, 4, shapes[variant % 3], 0);
    CHECK_OK(tensor_pool_sizes(NULL, pooled, on.input, &on.window));
    on.pooled = guarded(2, placement, dtype, 4, pooled, 0);
    int has_taps = length / 2 % 2 && on.window.mode != NDPOOL_ADAPTIVE;
    on.indices = guarded(3, placement, has_taps ? NDPOOL_UINT8 : NDPOOL_INT64, 4, pooled, 0);
    uint64_t hash = 0;
    for (Operation operation = 0; operation < OPERATIONS; operation++) {
        // A small call that is repeated takes a shorter way.
        for (int times = applies(operation, dtype) * (operation < LP ? 2 : 1); times > 0; times--) {
            CHECK_OK(perform(NULL, operation, &on));
        }
        hash = mixed(hash, hash_of(written_by(operation, &on)));
    }
    tensor_release(on.input);
    release_results(&on);
    return hash;
}

// The variant is a reduction and its axis. The length is that of a few rows, or the count of short ones.
static uint64_t reductions(int placement, ndpool_dtype dtype, int length, int variant) {
    uint64_t hash = 0;
    for (int is_short = 0; is_short < (placement & BY_ROWS ? 1 : 2); is_short++) {
        const int64_t *sizes = is_short ? INT64S(2 * length, 1 + length % 9) : INT64S(1 + length % 11, 2 * length);
        ndpool_tensor *x = guarded(0, placement, dtype, 2, sizes, length / 3);
        ndpool_tensor *out = variant / 2 >= SOFTMAX ? guarded(1, placement, dtype, 2, sizes, 0) : NULL;
        ndpool_tensor *weight = guarded(2, placement, dtype, 1, sizes + 1, 0);
        if (!out) out = tensor_new(NULL, variant / 2 == ARGMIN ? NDPOOL_INT64 : dtype);
        CHECK_OK(reduce(NULL, variant / 2, out, x, variant % 2, weight));
        hash = mixed(hash, hash_of(out));
        tensor_release(x), tensor_release(out), tensor_release(weight);
    }
    return hash;
}

// The variant is the side of a median's window. The input is large enough for its inside to be read where it lies.
static uint64_t medians(int placement, ndpool_dtype dtype, int length, int variant) {
    const int64_t *sizes = INT64S(ROWS, placement & BY_ROWS ? 256 + length : 1400 + length);
    ndpool_tensor *x = guarded(0, placement, dtype, 2, sizes, length / 3), *out = guarded(1, placement, dtype, 2, sizes, 0);
    ndpool_filter filter = {.size = {variant, variant}, .border = length % 6};
    CHECK_OK(tensor_median_filter(NULL, out, x, &filter));
    uint64_t hash = hash_of(out);
    tensor_release(x), tensor_release(out);
    return hash;
}

int main(void) {
    map_arenas();
    int functions = 0;
    for (ndpool_dtype dtype = 0; dtype < COUNT_OF(BYTES); dtype++) {
        int longest = (LONGEST - 1) / (BYTES[dtype] < 4 ? BYTES[dtype] : 4) + 1;
        for (int variant = 0; variant < 3 * COUNT_OF(WINDOWS); variant++) sweep(pooling, dtype, variant, longest);
        for (ndpool_dtype from = 0; from < COUNT_OF(BYTES); from++) {
            int loses_a_part = (from == NDPOOL_COMPLEX32 || from == NDPOOL_COMPLEX64) && dtype != NDPOOL_COMPLEX32 &&
                               dtype != NDPOOL_COMPLEX64;
            if (!loses_a_part) sweep(copies, dtype, from, BYTES[from] == 1 ? LONGEST : longest);
        }
        for (int variant = 0; variant < 2 * REDUCTIONS; variant++) {
            if (reduces(variant / 2, dtype)) sweep(reductions, dtype, variant, longest);
        }
        for (int side = 3; side <= 5 && BYTES[dtype] <= 4; side += 2) sweep(medians, dtype, side, 6);
        for (int place = 0; place < COUNT_OF(EXPORTS); place++) {
            int takes_integers = is(EXPORTS[place].name, "tensor_add_scalar") || is(EXPORTS[place].name, "tensor_where");
            int is_taken = applies(MULTIPLY, dtype) || (takes_integers && applies(HALF_AWAY_AVERAGE, dtype));
            if (!is_taken || !is_elementwise(&EXPORTS[place])) continue;
            sweep(elementwise, dtype, place, LONGEST / 2 + 1);
            functions++;
        }
    }
    CHECK(functions >= 4 * 60);
}
