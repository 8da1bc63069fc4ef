/* Eight threads share the links of three contexts, and run workloads chosen at random.
 * CLFERRY_SOAK_SECONDS gives the long form, and CLFERRY_TEST_SEED another sequence. */
#include "faulty_driver.h"
#include "lib/transfer/link.h"
#include "workloads.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { THREADS = 8, CONTEXTS = 3, SHORT_ROUNDS = 12 };

static const struct workload {
    const char *name;
    void (*run)(struct rig *);
    int variants[4];
} workloads[] = {
    {"transfers",
     run_transfers,
     {FERRY_PATH_AUTO, FERRY_PATH_PLAIN, FERRY_PATH_MAP, FERRY_PATH_STAGED}},
    {"pools", run_pools},
    {"buffers", run_buffers, {0, FERRY_BUFFER_NO_ZERO_COPY, FERRY_BUFFER_NO_ZERO_COPY}},
    {"tiles", run_tiles},
    {"streams", run_stream},
    {"piped streams", run_piped_stream, {0, 1, 5}},
    {"arenas",
     run_arena,
     {FERRY_ARENA_OFFSETS, FERRY_ARENA_OFFSETS, FERRY_ARENA_COARSE, FERRY_ARENA_AUTO}},
    {"channels", run_channel, {FERRY_BACKEND_BATCHED, FERRY_BACKEND_BATCHED}},
};

static atomic_ulong runs[FY_COUNT(workloads)];
static time_t deadline;

static void run_one(struct rig *rig, size_t which)
{
    const struct workload *workload = &workloads[which];
    for (size_t i = 0; i < 2; i++) {
        size_t other = i + random_below(&rig->random, CONTEXTS - i);
        struct site swapped = rig->sites[i];
        rig->sites[i] = rig->sites[other];
        rig->sites[other] = swapped;
    }
    rig->size = random_size(&rig->random, 3 * FY_MIB);
    rig->variant = workload->variants[random_below(&rig->random, FY_COUNT(workload->variants))];
    if (workload->run == run_arena && !rig->sites[0].device->svm)
        rig->variant = FERRY_ARENA_OFFSETS;
    workload->run(rig);
    assert_true(fy_link_is_valid(rig->sites[0].connection.link));
    runs[which]++;
}

/* Each thread first takes every workload in turn, so that even the short form has them all. */
static void *soak(void *argument)
{
    struct rig *rig = argument;
    size_t count = FY_COUNT(workloads);
    size_t first = random_below(&rig->random, count);
    for (size_t round = 0; round < SHORT_ROUNDS || time(NULL) < deadline; round++)
        run_one(rig, round < count ? (first + round) % count : random_below(&rig->random, count));
    return NULL;
}

static void threads_mix_everything(void **state)
{
    (void)state;
    const struct fy_driver *driver = faulty_driver();
    const struct device *devices[CONTEXTS] = {first_device, second_device, first_device};
    struct connection connections[CONTEXTS];
    for (size_t i = 0; i < CONTEXTS; i++)
        connections[i] =
            open_with(driver, devices[i],
                      &(ferry_link_params){.flags = i == 1 ? FERRY_LINK_ALLOW_GATING : 0,
                                           .staging_budget_bytes = 8 * FY_MIB});
    struct rig rigs[THREADS];
    for (size_t t = 0; t < THREADS; t++) {
        rigs[t] = (struct rig){.random = random_start(t)};
        for (size_t i = 0; i < CONTEXTS; i++)
            rigs[t].sites[i] = open_site(devices[i], connections[i]);
    }

    const char *seconds = getenv("CLFERRY_SOAK_SECONDS");
    deadline = seconds ? time(NULL) + strtol(seconds, NULL, 10) : 0;
    pthread_t threads[THREADS];
    for (size_t t = 0; t < THREADS; t++)
        assert_int_equal(pthread_create(&threads[t], NULL, soak, &rigs[t]), 0);
    for (size_t t = 0; t < THREADS; t++) {
        pthread_join(threads[t], NULL);
        for (size_t i = 0; i < CONTEXTS; i++)
            close_site(&rigs[t].sites[i]);
    }

    for (size_t i = 0; i < CONTEXTS; i++) {
        OK(ferry_link_finish(connections[i].link));
        connection_close(&connections[i]);
    }
    assert_int_equal(faults.references, 0);
    for (size_t i = 0; i < FY_COUNT(workloads); i++)
        printf("%s: %lu runs\n", workloads[i].name, runs[i]);
}

int main(int argc, char **argv)
{
    /* cmocka cannot unwind a failure on another thread. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_mix_everything)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
