/* What the library reads: its tuning cache and its environment variables. */
#include "base/settings.h"
#include "lib/transfer/config.h"
#include "lib/transfer/tuning_cache.h"
#include "mutation.h"

#include <ctype.h>
#include <glob.h>
#include <stdio.h>

static struct input input;

static void a_damaged_cache_never_gives_other_figures(void **state)
{
    (void)state;
    static const char *const words[] = {"\ncommand ", "key ", "checksum ", "write staged ", NULL};
    struct random random = random_start(0);
    struct fy_costs stored = {.command_ns = 9000};
    for (size_t size = 0; size < FY_TUNED_SIZES; size++)
        stored.ns[FY_READ][FERRY_PATH_STAGED][size] = 123456 << size;
    char *directory = make_directory();
    fy_tuning_cache_store(directory, "a device", &stored);

    char text[MOST_INPUT_BYTES];
    glob_t files;
    snprintf(text, sizeof text, "%s/*", directory);
    assert_int_equal(glob(text, 0, NULL, &files), 0);
    FILE *file = fopen(files.gl_pathv[0], "re");
    assert_non_null(file);
    size_t size = fread(text, 1, sizeof text, file);
    fclose(file);

    size_t accepted = 0;
    for (size_t left = case_count(5000); left > 0; left--) {
        struct fy_costs loaded;
        mutate(&random, text, size, words, &input);
        save(files.gl_pathv[0], &input);
        if (fy_tuning_cache_load(directory, "a device", &loaded)) {
            assert_memory_equal(&loaded, &stored, sizeof stored);
            accepted++;
        }
    }
    assert_in_range(accepted, 1, case_count(100));
    globfree(&files);
    remove_directory(directory);
}

static void a_variable_is_taken_or_named(void **state)
{
    (void)state;
    static const char *const words[] = {"K", "MiB", "t", "b", "all", "off", "staged", "9", NULL};
    struct random random = random_start(1);
    size_t refused = 0;
    for (size_t left = case_count(20000); left > 0; left--) {
        const struct fy_setting_row *row = &fy_settings[random_below(&random, FY_SETTING_COUNT)];
        mutate(&random, row->default_text, strlen(row->default_text), words, &input);
        assert_int_equal(setenv(row->name, input.bytes, 1), 0);
        struct fy_config config;
        cl_int status = fy_config_load(NULL, &config);
        if (status == CL_SUCCESS) {
            assert_non_null(ferry_path_name(config.path));
            assert_true(config.threads > 0);
            assert_non_null(memchr(config.cache_directory, '\0', sizeof config.cache_directory));
        } else {
            FAILS(status, CL_INVALID_VALUE, row->name);
            refused++;
        }
        unsetenv(row->name);
    }
    assert_in_range(refused, 1, case_count(19000));
}

static void a_size_that_is_taken_has_its_value(void **state)
{
    (void)state;
    static const char *const words[] = {"K", "G", "t", "iB", "16777216", "9", NULL};
    struct random random = random_start(2);
    for (size_t left = case_count(20000); left > 0; left--) {
        size_t bytes;
        mutate(&random, "64 M", strlen("64 M"), words, &input);
        if (!fy_parse_bytes(input.bytes, &bytes))
            continue;
        long double wanted = 0;
        for (const char *next = input.bytes; *next; next++) {
            const char *unit = strchr(" kmgt", tolower((unsigned char)*next));
            if (isdigit((unsigned char)*next))
                wanted = 10 * wanted + (*next - '0');
            for (; unit && *unit != ' '; unit--)
                wanted *= 1024;
        }
        assert_true(wanted == (long double)bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_damaged_cache_never_gives_other_figures),
        cmocka_unit_test(a_variable_is_taken_or_named),
        cmocka_unit_test(a_size_that_is_taken_has_its_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
