/* Each workload runs once for every N, on new links, with the Nth event of one kind failing. A run
 * ends with the right bytes, any error has a message, and the library keeps no OpenCL object. */
#include "lib/transfer/link.h"
#include "refusals.h"
#include "workloads.h"

#include <stdio.h>

/* Enough for a staged transfer to have several batches, and for a move to need a job. */
#define TRANSFER_SIZE (FY_MIB / 2 + 3)
#define SIZE (130 * FY_KIB + 3)

static const struct fault {
    const char *name;
    atomic_long *countdown;
} kinds[] = {
    {"allocation", &refuse_allocation}, {"shortage", &begin_shortage},
    {"refusal", &faults.refuse_call},   {"query", &refuse_other_call},
    {"transfer", &faults.fail_command}, {"kernel", &faults.fail_launch},
};

static const struct workload {
    const char *name;
    void (*run)(struct rig *);
    int variant;
    unsigned needs; /* of SVM */
    uint64_t link_flags;
} workloads[] = {
    {"transfers-plain", run_transfers, FERRY_PATH_PLAIN},
    {"transfers-map", run_transfers, FERRY_PATH_MAP},
    {"transfers-in-place", run_transfers, FERRY_PATH_IN_PLACE},
    {"transfers-staged", run_transfers, FERRY_PATH_STAGED},
    {"transfers-gated", run_transfers, FERRY_PATH_STAGED, 0, FERRY_LINK_ALLOW_GATING},
    {"tuning", run_tuning},
    {"pools", run_pools},
    {"buffers-shared", run_buffers},
    {"buffers-copied", run_buffers, FERRY_BUFFER_NO_ZERO_COPY},
    {"buffers-gated", run_buffers, FERRY_BUFFER_NO_ZERO_COPY, 0, FERRY_LINK_ALLOW_GATING},
    {"tiles", run_tiles},
    {"stream", run_stream},
    {"stream-piped", run_piped_stream, 3},
    {"arena-coarse", run_arena, FERRY_ARENA_COARSE, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER},
    {"arena-fine", run_arena, FERRY_ARENA_FINE, CL_DEVICE_SVM_FINE_GRAIN_BUFFER},
    {"arena-offsets", run_arena, FERRY_ARENA_OFFSETS},
    {"channel-batched", run_channel, FERRY_BACKEND_BATCHED},
    {"channel-running", run_channel, FERRY_BACKEND_SVM_ATOMICS, CL_DEVICE_SVM_ATOMICS},
};

struct walk {
    char name[64];
    const struct workload *workload;
    const struct fault *fault;
    long nth;
};

static struct site sites[2];

static void run_once(const struct walk *walk, struct rig *rig)
{
    const struct fy_driver *driver = refusing_driver();
    ferry_link_params params = {.flags = walk->workload->link_flags,
                                .path = FERRY_PATH_STAGED,
                                .staging_budget_bytes = FY_MIB};
    if (walk->workload->run == run_buffers)
        params.device_budget_bytes = SIZE + SIZE / 2;
    if (walk->workload->run == run_tiles)
        params.device_budget_bytes = SIZE / 2;
    *walk->fault->countdown = walk->nth;
    for (size_t i = 0; i < FY_COUNT(sites); i++) {
        struct connection *connection = &rig->sites[i].connection;
        rig->sites[i] = sites[i];
        /* A new queue, since a driver may fail all that follows a failed command. */
        connection->queue = clCreateCommandQueue(connection->context, sites[i].device->id, 0, NULL);
        STEP(rig, fy_link_create(driver, connection->queue, &params, &connection->link));
    }
    walk->workload->run(rig);
    for (size_t i = 0; i < FY_COUNT(sites); i++) {
        STEP(rig, ferry_link_try_destroy(rig->sites[i].connection.link));
        OK(clFinish(rig->sites[i].connection.queue));
        OK(clReleaseCommandQueue(rig->sites[i].connection.queue));
    }
}

static void walk_every_n(void **state)
{
    struct walk *walk = *state;
    if ((first_device->svm & walk->workload->needs) != walk->workload->needs)
        skip();
    unsigned failures = 0;
    faults.references = 0;
    for (bool struck = true; struck;) {
        /* A measurement makes thousands of calls, most of them alike. */
        walk->nth += walk->workload->run == run_tuning ? 1 + walk->nth / 2 : 1;
        struct rig rig = {.random = random_start(0),
                          .size = walk->workload->run == run_transfers ? TRANSFER_SIZE : SIZE,
                          .variant = walk->workload->variant,
                          .countdown = walk->fault->countdown,
                          .lasting = &starving};
        run_once(walk, &rig);
        struck = atomic_exchange(walk->fault->countdown, 0) <= 0;
        starving = false;
        failures += rig.failures > 0;
        assert_int_equal(faults.references, 0);
    }
    /* Some workloads have no transfer, and a running channel may absorb every fault by falling
     * back. */
    if (walk->fault->countdown != &faults.fail_command)
        assert_true(walk->workload->run == run_channel ? walk->nth > 1 : failures > 0);
}

static int say_how_far(void **state)
{
    struct walk *walk = *state;
    *walk->fault->countdown = 0;
    starving = false;
    printf("%s ended at N = %ld\n", walk->name, walk->nth);
    return 0;
}

int main(int argc, char **argv)
{
    static struct walk walks[FY_COUNT(kinds) * FY_COUNT(workloads)];
    struct CMUnitTest tests[FY_COUNT(walks)];
    size_t count = 0;
    select_devices(argc, argv);
    for (size_t i = 0; i < FY_COUNT(walks); i++) {
        struct walk *walk = &walks[i];
        walk->fault = &kinds[i / FY_COUNT(workloads)];
        walk->workload = &workloads[i % FY_COUNT(workloads)];
        snprintf(walk->name, sizeof walk->name, "%s/%s", walk->fault->name, walk->workload->name);
        /* Only channels launch kernels of the library's own. */
        if (walk->fault->countdown != &faults.fail_launch || walk->workload->run == run_channel)
            tests[count++] = (struct CMUnitTest){walk->name, walk_every_n, NULL, say_how_far, walk};
    }
    sites[0] = open_site(first_device, open_on(first_device, 0, NULL));
    sites[1] = open_site(second_device, open_on(second_device, 0, NULL));
    for (size_t i = 0; i < FY_COUNT(sites); i++) {
        ferry_link_destroy(sites[i].connection.link);
        sites[i].connection.link = NULL;
    }
    int failed = _cmocka_run_group_tests("walks", tests, count, NULL, NULL);
    for (size_t i = 0; i < FY_COUNT(sites); i++) {
        close_site(&sites[i]);
        connection_close(&sites[i].connection);
    }
    return failed;
}
