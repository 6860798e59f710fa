// Random sequences of calls: `fuzz FIRST_SEED SEEDS [SECONDS]`. Each seed is one scene, and repeats on its own.
// NDPOOL_TEST_TRACE=1 prints each call.
#include <time.h>

#include "support/call.h"
#include "support/threads.h"

enum { CALLS_A_SCENE = 60, SEEDS_THAT_REACH_EVERY_EXPORT = 5000 };

// Devices have their own tests: a driver's compiler would take all the time.
static int is_fuzzed(const Export *export) { return !has(export->name, "device"); }

// Pooling is few of the exports and most of the code, so it gets more than its share.
static const Export *draw_export(void) {
    const char *topics[] = {"", "", "", "_pool", "_pool", "expr_to_tensor", "tensor_copy"};
    const char *topic = topics[between(0, COUNT_OF(topics) - 1)], *family = "";
    if (one_in(100)) topic = "load_npy";
    // A flat function suits one dtype and one rank.
    if (scene.dtype <= NDPOOL_COMPLEX64 && scene.window.rank > 1 && !scene.window.layout && one_in(2)) {
        topic = (const char *[]){"float32", "float64", "complex32", "complex64"}[scene.dtype];
        family = scene.window.rank == 2 ? "spatial" : "cuboid";
    }
    for (;;) {
        const Export *export = &EXPORTS[between(0, COUNT_OF(EXPORTS) - 1)];
        if (is_fuzzed(export) && has(export->name, topic) && has(export->name, family)) return export;
    }
}

static void *fuzz(void *command) {
    char **words = command;
    uint64_t first = strtoull(words[1], NULL, 10), seeds = strtoull(words[2], NULL, 10), seed = first, successes = 0;
    time_t start = time(NULL), seconds = words[3] ? atol(words[3]) : INT32_MAX;
    static char has_succeeded[COUNT_OF(EXPORTS)];
    watch_calls();
    for (; seed - first < seeds && time(NULL) - start < seconds; seed++) {
        begin_watched_scene(seed);
        for (int call = 0; call < CALLS_A_SCENE; call++) {
            const Export *export = draw_export();
            if (call_at_random(export, one_in(20) ? between(0, export->count) : NONE, seed)) {
                has_succeeded[export - EXPORTS] = 1;
                successes++;
            }
        }
        end_scene();
    }
    printf("%s: seeds %llu to %llu, %llu calls, %llu succeeded, %ld s\n", ndpool_isa(), (unsigned long long)first,
           (unsigned long long)seed - 1, (unsigned long long)(seed - first) * CALLS_A_SCENE,
           (unsigned long long)successes, (long)(time(NULL) - start));
    for (int place = 0; place < COUNT_OF(EXPORTS) && seed - first >= SEEDS_THAT_REACH_EVERY_EXPORT; place++) {
        snprintf(running, sizeof running, "%s", EXPORTS[place].name);
        require(has_succeeded[place] || !is_fuzzed(&EXPORTS[place]), "no call got past its checks", NULL);
    }
    return NULL;
}

int main(int count, char **words) {
    CHECK(count == 3 || count == 4);
    finish(start_small_thread(fuzz, words));
}
