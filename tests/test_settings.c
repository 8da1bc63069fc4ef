/* Parameters, environment variables and the count of usable cores. */
#include "base/settings.h"
#include "base/sized_struct.h"
#include "base/system.h"
#include "lib/transfer/config.h"
#include "support.h"

#include <stdio.h>
#include <sys/stat.h>

static int clear_environment(void **state)
{
    (void)state;
    for (size_t i = 0; i < FY_SETTING_COUNT; i++)
        unsetenv(fy_settings[i].name);
    return 0;
}

static struct fy_config load(const ferry_link_params *params)
{
    struct fy_config config;
    OK(fy_config_load(params, &config));
    return config;
}

static void sizes_are_read_as_people_write_them(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        size_t bytes;
    } good[] = {{"0", 0},
                {"4096", 4096},
                {"12B", 12},
                {"64k", 64 * FY_KIB},
                {" 128 MiB\r", 128 * FY_MIB},
                {"2gb", 2 * FY_GIB}};
    static const char *const bad[] = {"",     "M",  "-1",  "1.5G", "1,024",
                                      "12iB", "1X", "1MM", "0x10", "99999999999T"};
    size_t bytes;
    for (size_t i = 0; i < FY_COUNT(good); i++) {
        assert_true(fy_parse_bytes(good[i].text, &bytes));
        assert_int_equal(bytes, good[i].bytes);
    }
    for (size_t i = 0; i < FY_COUNT(bad); i++)
        assert_false(fy_parse_bytes(bad[i], &bytes));
}

static void parameters_override_the_environment_and_that_the_defaults(void **state)
{
    (void)state;
    assert_int_equal(load(NULL).staging_budget_bytes, 128 * FY_MIB);
    assert_int_equal(load(NULL).gating, FY_GATING_LAST_RESORT);
    setenv("CLFERRY_GATING", "on", 1);
    assert_int_equal(load(NULL).gating, FY_GATING_ALLOWED);
    assert_int_equal(load(&(ferry_link_params){.flags = FERRY_LINK_NO_GATING}).gating,
                     FY_GATING_NEVER);
    setenv("CLFERRY_STAGING_BUDGET", "8M", 1);
    setenv("CLFERRY_PATH", " Staged ", 1);
    setenv("CLFERRY_GATING", "OFF", 1);
    setenv("CLFERRY_THREADS", "1", 1);
    struct fy_config config = load(&(ferry_link_params){0});
    assert_int_equal(config.staging_budget_bytes, 8 * FY_MIB);
    assert_int_equal(config.path, FERRY_PATH_STAGED);
    assert_int_equal(config.threads, 1);
    assert_int_equal(config.gating, FY_GATING_NEVER);

    config = load(&(ferry_link_params){
        .path = FERRY_PATH_MAP, .staging_budget_bytes = 5, .max_threads = 100000});
    assert_int_equal(config.staging_budget_bytes, 5);
    assert_int_equal(config.path, FERRY_PATH_MAP);
    assert_int_equal(config.threads, fy_usable_cores());
}

static void a_bad_variable_is_named(void **state)
{
    struct fy_config config;
    for (size_t i = 0; i < FY_SETTING_COUNT; i++) {
        if (i == FY_SETTING_CACHE || i == FY_SETTING_ARENA || i == FY_SETTING_CHANNEL)
            continue;
        clear_environment(state);
        setenv(fy_settings[i].name, "%s lots", 1);
        FAILS(fy_config_load(NULL, &config), CL_INVALID_VALUE, fy_settings[i].name);
        assert_non_null(strstr(ferry_last_error(), "\"%s lots\""));
    }
}

static void the_cache_directory_follows_xdg(void **state)
{
    (void)state;
    setenv("HOME", "/home/someone", 1);
    setenv("XDG_CACHE_HOME", "relative/is/invalid", 1);
    assert_string_equal(load(NULL).cache_directory, "/home/someone/.cache/clferry");
    setenv("XDG_CACHE_HOME", "/cache", 1);
    assert_string_equal(load(NULL).cache_directory, "/cache/clferry");
    setenv("CLFERRY_CACHE", "/else where", 1);
    assert_string_equal(load(NULL).cache_directory, "/else where");
    assert_string_equal(load(&(ferry_link_params){.flags = FERRY_LINK_NO_CACHE}).cache_directory,
                        "");
    setenv("CLFERRY_CACHE", "off", 1);
    assert_string_equal(load(NULL).cache_directory, "");
    assert_string_equal(load(&(ferry_link_params){.cache_directory = "mine"}).cache_directory,
                        "mine");
}

static void structs_of_other_versions_work(void **state)
{
    (void)state;
    struct {
        ferry_link_params known;
        uint64_t added_later;
    } newer = {{.struct_size = sizeof newer, .path = FERRY_PATH_MAP}};
    struct fy_config config;
    assert_int_equal(load(&newer.known).path, FERRY_PATH_MAP);
    newer.added_later = 1;
    FAILS(fy_config_load(&newer.known, &config), CL_INVALID_VALUE, "does not know");
    FAILS(fy_config_load(&(ferry_link_params){.struct_size = 3}, &config), CL_INVALID_VALUE,
          "struct_size is 3");
    FAILS(fy_config_load(&(ferry_link_params){.flags = 1 << 20}, &config), CL_INVALID_VALUE,
          "0x100000");

    const size_t ours[] = {3 * sizeof(size_t), 11, 22};
    size_t older[] = {2 * sizeof(size_t), 9, 9};
    size_t later[] = {4 * sizeof(size_t), 9, 9, 9};
    OK(fy_struct_export(ours, sizeof ours, older[0], older));
    OK(fy_struct_export(ours, sizeof ours, older[0], later));
    assert_memory_equal(older, ((size_t[]){2 * sizeof(size_t), 11, 9}), sizeof older);
    assert_memory_equal(later, ((size_t[]){4 * sizeof(size_t), 11, 22, 0}), sizeof later);
}

static void the_tightest_cgroup_quota_counts(void **state)
{
    (void)state;
    char *root = make_directory();
    char path[PATH_MAX];
    static const char *const groups[] = {"a", "a/b"};
    for (size_t i = 0; i < FY_COUNT(groups); i++) {
        snprintf(path, sizeof path, "%s/%s", root, groups[i]);
        assert_int_equal(mkdir(path, S_IRWXU), 0);
    }
    write_text(root, "a/b/cpu.max", "max 100000\n");
    assert_int_equal(fy_cgroup_cores(root, "/a/b"), UINT_MAX);
    write_text(root, "cpu.max", "800000 100000\n");
    write_text(root, "a/cpu.max", "250000 100000\n");
    assert_int_equal(fy_cgroup_cores(root, "/a/b"), 3);
    assert_int_equal(fy_cgroup_cores(root, "/"), 8);
    remove_directory(root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_read_as_people_write_them),
        cmocka_unit_test_setup(parameters_override_the_environment_and_that_the_defaults,
                               clear_environment),
        cmocka_unit_test_setup(a_bad_variable_is_named, clear_environment),
        cmocka_unit_test_setup(the_cache_directory_follows_xdg, clear_environment),
        cmocka_unit_test_setup(structs_of_other_versions_work, clear_environment),
        cmocka_unit_test(the_tightest_cgroup_quota_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
