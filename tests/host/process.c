// What the helper threads do to a process. Each test runs in a child of a process that has started none.
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support/helpers.h"
#include "support/workload.h"

static uint64_t expected;
static int default_threads;
static atomic_int refuses_threads, refusals, is_over;

// The library's calls come here too.
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument) {
    int (*create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *) = dlsym(RTLD_NEXT, "pthread_create");
    refusals += refuses_threads;
    return refuses_threads ? EAGAIN : create(thread, attributes, body, argument);
}

static void work(void) { CHECK(run_job(NULL, 0) == expected); }

static void in_a_child(void (*test)(void)) {
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        test();
        exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void helpers_start_on_demand(void) {
    CHECK(thread_count() == 1);
    work();
    CHECK(thread_count() > 1);
}

static void *keep_working(void *unused) {
    while (!is_over) work();
    return unused;
}

static void start_helpers_and_fork_again(void) {
    helpers_start_on_demand();
    in_a_child(helpers_start_on_demand);
}

// The first forks race with the start of the helpers, and the later ones catch them at work.
static void a_fork_in_mid_call_leaves_a_child_that_works(void) {
    pthread_t busy = start_small_thread(keep_working, NULL);
    for (int forks = 0; forks < 12; forks++) in_a_child(start_helpers_and_fork_again);
    is_over = 1;
    finish(busy);
}

// The parent has counted its own CPUs, which a child must not take for its own.
static void by_default_one_cpu_starts_no_helper(void) {
    CHECK_OK(ndpool_state_set_threads(NULL, 0));
    check_helpers(0, pin_to_one_cpu());
}

static void three_threads_stay_on_the_one_cpu_of_a_pinned_process(void) {
    CHECK_OK(ndpool_state_set_threads(NULL, 3));
    check_helpers(2, pin_to_one_cpu());
    work();
}

static void *call_while_pinned(void *unused) {
    pin_to_one_cpu();
    CHECK_OK(ndpool_state_set_threads(NULL, 0));
    CHECK(ndpool_state_threads(NULL) == default_threads);
    CHECK_OK(ndpool_state_set_threads(NULL, 8));
    check_helpers(7, cpus_of(getpid()));
    work();
    return unused;
}

static void eight_threads_spread_out_from_a_pinned_caller(void) { finish(start_small_thread(call_while_pinned, NULL)); }

static void a_huge_count_is_cut_to_the_limit(void) {
    CHECK(ndpool_state_set_threads(NULL, 256) == NDPOOL_OK && ndpool_state_threads(NULL) == 256);
    CHECK(ndpool_state_set_threads(NULL, INT32_MAX) == NDPOOL_OK && ndpool_state_threads(NULL) == 256);
    long_call();
    CHECK(thread_count() > 8 && thread_count() <= 256);
}

static void the_variable_sets_the_default(void) {
    CHECK(!setenv("NDPOOL_NUM_THREADS", "5", 1));
    check_helpers(4, cpus_of(0));
}

static void the_variable_is_cut_to_the_limit(void) {
    CHECK(!setenv("NDPOOL_NUM_THREADS", "100000", 1) && ndpool_state_threads(NULL) == 256);
}

static void the_caller_works_alone_until_a_thread_can_start(void) {
    refuses_threads = 1;
    work();
    CHECK(refusals > 0);
    refuses_threads = 0;
    helpers_start_on_demand();
}

static long microseconds(struct timeval time) { return time.tv_sec * 1000000 + time.tv_usec; }

// A helper that spun would use the CPU, and one that polled would be switched in and out.
static void idle_helpers_sleep(void) {
    helpers_start_on_demand();
    for (int tries = 0;; tries++) {
        struct rusage before, after;
        getrusage(RUSAGE_SELF, &before);
        usleep(100000);
        getrusage(RUSAGE_SELF, &after);
        long used = microseconds(after.ru_utime) + microseconds(after.ru_stime) - microseconds(before.ru_utime) -
                    microseconds(before.ru_stime);
        if (used < 1000 && after.ru_nvcsw + after.ru_nivcsw - before.ru_nvcsw - before.ru_nivcsw <= 2) return;
        CHECK(tries < 50);
    }
}

static void wait_for_a_signal(void) {
    sigset_t mask, awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGTERM);
    CHECK(!pthread_sigmask(SIG_BLOCK, &awaited, &mask) && !sigismember(&mask, SIGTERM));
    int received;
    CHECK(!kill(getpid(), SIGTERM) && !usleep(10000) && !sigwait(&awaited, &received));
}

static void helpers_take_no_signal(void) {
    helpers_start_on_demand();
    wait_for_a_signal();
}

// With whatever driver is installed. driver.c checks each call into one.
static void a_drivers_threads_take_no_signal(void) {
    CHECK(ndpool_device_count() >= 1);
    wait_for_a_signal();
}

int main(void) {
    CHECK(!unsetenv("NDPOOL_NUM_THREADS"));
    in_a_child(the_variable_sets_the_default);
    in_a_child(the_variable_is_cut_to_the_limit);

    default_threads = ndpool_state_threads(NULL);
    if (default_threads == 1) puts("one CPU: no test here could tell a pinned helper from a free one");
    fflush(stdout);
    make_workload_inputs();
    CHECK_OK(ndpool_state_set_threads(NULL, 1));
    expected = run_job(NULL, 0);
    CHECK_OK(ndpool_state_set_threads(NULL, 4));

    in_a_child(a_fork_in_mid_call_leaves_a_child_that_works);
    in_a_child(by_default_one_cpu_starts_no_helper);
    in_a_child(three_threads_stay_on_the_one_cpu_of_a_pinned_process);
    in_a_child(eight_threads_spread_out_from_a_pinned_caller);
    in_a_child(a_huge_count_is_cut_to_the_limit);
    in_a_child(the_caller_works_alone_until_a_thread_can_start);
    in_a_child(idle_helpers_sleep);
    in_a_child(helpers_take_no_signal);
    in_a_child(a_drivers_threads_take_no_signal);
}
