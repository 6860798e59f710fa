// GNU's OpenMP runtime pins the main thread as it loads. Helpers get the CPUs that the process had before that.
#include <omp.h>
#include <sys/wait.h>

#include "support/helpers.h"

// Starts this program again with the affinity `cpus`, as `taskset` would, and with one more variable.
static void run_bound(const char *program, cpu_set_t cpus, char *variable) {
    const pid_t child = fork();
    if (child == 0) {
        CHECK(!sched_setaffinity(0, sizeof cpus, &cpus));
        // It is told the default count and the CPUs as they are before OpenMP pins anything.
        char threads[16], list[CPU_SETSIZE + 1] = "";
        sprintf(threads, "%d", ndpool_state_threads(NULL));
        for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) strcat(list, CPU_ISSET(cpu, &cpus) ? "1" : "0");
        CHECK(!putenv(variable) && !execl(program, program, threads, list, (char *)NULL));
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(int count, char **arguments) {
    cpu_set_t cpus = cpus_of(0);
    if (count == 1) {
        CHECK(!unsetenv("NDPOOL_NUM_THREADS") && omp_get_num_places() == 0);
        if (CPU_COUNT(&cpus) == 1) puts("one CPU: OpenMP had nothing to pin the main thread away from");
        run_bound(arguments[0], cpus, "OMP_PROC_BIND=true");
        run_bound(arguments[0], cpus, "OMP_PLACES=threads");
        run_bound(arguments[0], pin_to_one_cpu(), "OMP_PROC_BIND=true");
        return 0;
    }
    CHECK(CPU_COUNT(&cpus) == 1 && omp_get_num_places() > 0);
    CHECK(ndpool_state_threads(NULL) == atoi(arguments[1]));
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (arguments[2][cpu] == '1') CPU_SET(cpu, &cpus);
    }
    CHECK_OK(ndpool_state_set_threads(NULL, 3));
    check_helpers(2, cpus);
}
