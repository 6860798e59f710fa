// Every export survives NULL or 0 for each argument in turn, and for all at once.
#include "support/call.h"

enum { SCENES = 6 };

int main(void) {
    // A driver allocates as it likes, so it loads before the cap.
    CHECK(ndpool_device_count() >= 1);
    watch_calls();
    uint64_t seed = 0;
    for (const Export *export = EXPORTS; export < EXPORTS + COUNT_OF(EXPORTS); export++) {
        for (int zeroed = ALL; zeroed < export->count; zeroed++) {
            for (int round = 0; round < SCENES && zeroed != NONE; round++) {
                begin_watched_scene(++seed);
                call_at_random(export, zeroed, seed);
                CHECK_OK(ndpool_state_set_device(NULL, 0));
                end_scene();
            }
        }
    }
    CHECK(COUNT_OF(EXPORTS) > 250);
}
