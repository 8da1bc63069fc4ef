/* A process with one core and no right to lock memory, which at times cannot write files. */
#include "base/system.h"
#include "faulty_driver.h"
#include "messages.h"
#include "workloads.h"

#include <dirent.h>
#include <sched.h>
#include <sys/resource.h>

#define SIZE (3 * FY_MIB + 1)

static struct rig open_rig(const ferry_link_params *params)
{
    const struct fy_driver *driver = faulty_driver();
    return (struct rig){
        .sites = {open_site(first_device, open_with(driver, first_device, params)),
                  open_site(second_device, open_with(driver, second_device, params))},
        .random = random_start(0),
        .size = SIZE,
    };
}

static void close_rig(struct rig *rig)
{
    for (size_t i = 0; i < 2; i++) {
        OK(ferry_link_finish(rig->sites[i].connection.link));
        close_site(&rig->sites[i]);
        connection_close(&rig->sites[i].connection);
    }
    assert_int_equal(faults.references, 0);
}

static void run_as(struct rig *rig, void (*workload)(struct rig *), int variant)
{
    rig->variant = variant;
    workload(rig);
}

static void run_everything(struct rig *rig)
{
    for (ferry_path path = FERRY_PATH_AUTO; path <= FERRY_PATH_STAGED; path++)
        run_as(rig, run_transfers, path);
    run_as(rig, run_buffers, 0);
    run_as(rig, run_buffers, FERRY_BUFFER_NO_ZERO_COPY);
    run_as(rig, run_stream, 0);
    run_as(rig, run_arena, FERRY_ARENA_OFFSETS);
    if (first_device->svm)
        run_as(rig, run_arena, FERRY_ARENA_AUTO);
    run_as(rig, run_channel, FERRY_BACKEND_AUTO);
}

static void everything_works_on_one_core(void **state)
{
    (void)state;
    assert_int_equal(fy_usable_cores(), 1);
    struct rig rig = open_rig(NULL);
    run_everything(&rig);
    run_pools(&rig);
    close_rig(&rig);
}

/* The CPU drivers lock nothing, so this one refuses as a driver that meets the limit does. */
static void everything_works_when_nothing_can_be_pinned(void **state)
{
    (void)state;
    struct rig rig = open_rig(NULL);
    faults.refuse_pinning = true;
    run_everything(&rig);
    assert_int_equal(stats_of(rig.sites[0].connection.link).staging_bytes, 0);
    close_rig(&rig);
}

static size_t count_files(const char *path)
{
    size_t count = 0;
    DIR *directory = opendir(path);
    assert_non_null(directory);
    for (const struct dirent *entry; (entry = readdir(directory));)
        count += entry->d_type == DT_REG;
    closedir(directory);
    return count;
}

static cl_int tune_with_room_for(ferry_link *link, rlim_t bytes)
{
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, before.rlim_max}), 0);
    cl_int status = ferry_link_tune(link);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    return status;
}

static void a_cache_that_does_not_fit_is_left_out(void **state)
{
    (void)state;
    char *directory = make_directory();
    struct connection connection =
        open_on(first_device, 0, &(ferry_link_params){.cache_directory = directory});
    OK(tune_with_room_for(connection.link, 0));
    assert_int_equal(count_files(directory), 0);
    OK(tune_with_room_for(connection.link, FY_MIB));
    assert_int_equal(count_files(directory), 1);
    connection_close(&connection);
    remove_directory(directory);
}

int main(int argc, char **argv)
{
    /* Before the driver starts its threads. */
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(sched_getcpu(), &core);
    if (sched_setaffinity(0, sizeof core, &core) != 0 ||
        setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){0, 0}) != 0)
        return EXIT_FAILURE;
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(everything_works_on_one_core),
        cmocka_unit_test(everything_works_when_nothing_can_be_pinned),
        cmocka_unit_test(a_cache_that_does_not_fit_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
