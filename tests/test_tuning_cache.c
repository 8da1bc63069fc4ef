/* The cost model, and its form on disk. */
#include "lib/transfer/tuning_cache.h"
#include "support.h"

#include <glob.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

static const char key[] =
    "Some GPU 9000 | OpenCL 3.0 | driver 1.2 | threads 12 | ring 1 | in-place 0";

/* Format 1 as released. Every later version must read it. */
static const char version_1_name[] = "8d3333de33930637.tuning";
static const char version_1[] =
    "clferry-tuning 1\n"
    "key Some GPU 9000 | OpenCL 3.0 | driver 1.2 | threads 12 | ring 1 | in-place 0\n"
    "command 10000\n"
    "write plain 200000 400000 800000 3200000\n"
    "write map 0 0 0 0\n"
    "write in-place 0 0 0 0\n"
    "write staged 250000 270000 290000 770000\n"
    "read plain 100000 200000 0 0\n"
    "read map 90000 180000 0 0\n"
    "read in-place 0 0 0 0\n"
    "read staged 0 0 0 0\n"
    "checksum 647657fe1839a5a8\n";

static const struct fy_costs costs = {
    .command_ns = 10000,
    .ns[FY_WRITE][FERRY_PATH_PLAIN] = {200000, 400000, 800000, 3200000},
    .ns[FY_WRITE][FERRY_PATH_STAGED] = {250000, 270000, 290000, 770000},
    .ns[FY_READ][FERRY_PATH_PLAIN] = {100000, 200000},
    .ns[FY_READ][FERRY_PATH_MAP] = {90000, 180000},
};

static void estimates_follow_the_measured_points(void **state)
{
    (void)state;
    assert_int_equal(fy_costs_estimate(&costs, FY_WRITE, FERRY_PATH_STAGED, 4 * FY_MIB), 270000);
    assert_int_equal(fy_costs_estimate(&costs, FY_WRITE, FERRY_PATH_STAGED, 5 * FY_MIB), 275000);
    assert_int_equal(fy_costs_estimate(&costs, FY_WRITE, FERRY_PATH_STAGED, 64 * FY_MIB), 1540000);
    assert_int_equal(fy_costs_estimate(&costs, FY_READ, FERRY_PATH_PLAIN, 20 * FY_MIB), 1000000);
    struct fy_costs with_gap = {.ns[FY_READ][FERRY_PATH_MAP] = {0, 400, 0, 3200}};
    assert_int_equal(fy_costs_estimate(&with_gap, FY_READ, FERRY_PATH_MAP, 8 * FY_MIB), 800);
    assert_true(isinf(fy_costs_estimate(&costs, FY_READ, FERRY_PATH_STAGED, FY_GIB)));
}

static void only_a_clear_gain_beats_the_plain_call(void **state)
{
    (void)state;
    const unsigned all = ~0U;
    assert_int_equal(fy_costs_choose(&costs, FY_WRITE, 4 * FY_MIB, (struct fy_options){all, true}),
                     FERRY_PATH_PLAIN);
    assert_int_equal(fy_costs_choose(&costs, FY_WRITE, 5 * FY_MIB, (struct fy_options){all, true}),
                     FERRY_PATH_STAGED);
    assert_int_equal(fy_costs_choose(&costs, FY_WRITE, 5 * FY_MIB, (struct fy_options){all, false}),
                     FERRY_PATH_PLAIN);
    assert_int_equal(fy_costs_choose(&costs, FY_WRITE, FY_GIB, (struct fy_options){all, false}),
                     FERRY_PATH_STAGED);
    assert_int_equal(fy_costs_choose(&costs, FY_WRITE, FY_GIB, (struct fy_options){0, true}),
                     FERRY_PATH_PLAIN);
    assert_int_equal(fy_costs_choose(&costs, FY_READ, FY_GIB, (struct fy_options){all, true}),
                     FERRY_PATH_PLAIN);
    assert_int_equal(
        fy_costs_choose(&(struct fy_costs){0}, FY_READ, FY_GIB, (struct fy_options){all, true}),
        FERRY_PATH_PLAIN);
}

static void the_released_format_opens_whole(void **state)
{
    (void)state;
    char *directory = make_directory();
    struct fy_costs loaded;
    write_text(directory, version_1_name, version_1);
    assert_true(fy_tuning_cache_load(directory, key, &loaded));
    assert_memory_equal(&loaded, &costs, sizeof costs);
    assert_false(fy_tuning_cache_load(directory, "another driver", &loaded));
    remove_directory(directory);
}

static void storing_makes_directories_and_leaves_one_file(void **state)
{
    (void)state;
    char *directory = make_directory();
    char path[PATH_MAX];
    struct fy_costs loaded;
    snprintf(path, sizeof path, "%s/not yet/there", directory);
    fy_tuning_cache_store(path, key, &(struct fy_costs){0});
    struct fy_costs stored = costs;
    memcpy(stored.device_copy_ns, (fy_cost_row){11000, 0, 15000, 33000}, sizeof(fy_cost_row));
    fy_tuning_cache_store(path, key, &stored);
    assert_true(fy_tuning_cache_load(path, key, &loaded));
    assert_memory_equal(&loaded, &stored, sizeof stored);

    glob_t files;
    snprintf(path, sizeof path, "%s/*/*/*", directory);
    assert_int_equal(glob(path, 0, NULL, &files), 0);
    assert_int_equal(files.gl_pathc, 1);
    globfree(&files);
    remove_directory(directory);
}

static void any_damage_is_noticed(void **state)
{
    (void)state;
    char *directory = make_directory();
    struct random random = random_start(1);
    struct fy_costs loaded;
    for (size_t at = 0; at < strlen(version_1); at++) {
        char text[sizeof version_1];
        memcpy(text, version_1, sizeof text);
        text[at] = (char)(text[at] ^ 1 << random_below(&random, 8));
        write_text(directory, version_1_name, text);
        assert_false(fy_tuning_cache_load(directory, key, &loaded));
        text[at] = '\0';
        write_text(directory, version_1_name, text);
        assert_false(fy_tuning_cache_load(directory, key, &loaded));
    }
    remove_directory(directory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(estimates_follow_the_measured_points),
        cmocka_unit_test(only_a_clear_gain_beats_the_plain_call),
        cmocka_unit_test(the_released_format_opens_whole),
        cmocka_unit_test(storing_makes_directories_and_leaves_one_file),
        cmocka_unit_test(any_damage_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
