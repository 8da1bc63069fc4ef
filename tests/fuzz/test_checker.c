/* What the checker reads: suppressions, options, and journals that a wild store has damaged.
 * usage: fuzz_checker CLFERRY */
#include "check/report/options.h"
#include "check/report/render.h"
#include "check/report/suppressions.h"
#include "mutation.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static char *tool;
static char path[PATH_MAX];
static struct input input;
static struct ck_record record;
static char output[CK_RENDERED_BYTES];

/* Also unpacks it into `record`. */
static struct ck_text pack_finding(const char *function, enum ck_severity severity)
{
    static char bytes[2 * MOST_INPUT_BYTES];
    struct ck_text packed = CK_TEXT_IN(bytes);
    ck_pack_head(&packed, &(struct ck_finding){0, severity, "a race", "wait at @0", {"scale"}});
    for (unsigned site = 0; site < 2; site++) {
        ck_pack_site(&packed, &(struct ck_site){"enqueued", NULL, "queue #1"}, site);
        ck_pack_place(&packed, &(struct ck_place){function, "/src/app.c", "/bin/app", 41, 4096});
    }
    assert_true(ck_record_unpack(packed.bytes, packed.size, &record));
    return packed;
}

static void assert_is_complaint(const char *text)
{
    assert_memory_equal(text, "clferry: ", strlen("clferry: "));
    for (; *text; text++)
        assert_true(*text == '\n' || !iscntrl((unsigned char)*text));
}

static void suppressions_load_or_are_refused_in_plain_text(void **state)
{
    (void)state;
    static const char text[] = "version: 1\n# ours\nrule: *\nfunction: st?p\nfile: src/*.c\n"
                               "\nrule: svm-race\nkernel: scale\nmodule: app\n";
    static const char *const words[] = {"rule:", "version:", "file:", "[!a-", "\xef\xbb\xbf", NULL};
    struct random random = random_start(0);
    size_t matched = 0;
    pack_finding("step", CK_ERROR);
    for (size_t left = case_count(5000); left > 0; left--) {
        struct ck_suppressions suppressions;
        struct ck_text problem = CK_TEXT_IN(output);
        mutate(&random, text, strlen(text), words, &input);
        save(path, &input);
        bool loaded = ck_suppressions_load(&suppressions, path, &problem);
        bool matches = ck_suppressions_match(&suppressions, &record);
        if (!loaded)
            assert_is_complaint(output);
        assert_true(loaded ? problem.size == 0 : !matches);
        matched += matches;
        ck_suppressions_free(&suppressions);
    }
    assert_true(matched > 0);
}

static void a_written_suppression_matches_whatever_the_name(void **state)
{
    (void)state;
    static const char name[] = "ns::step<int>(float*) #2";
    static const char *const words[] = {"]", "?", " #", ":", "operator()", NULL};
    struct random random = random_start(1);
    for (size_t left = case_count(3000); left > 0; left--) {
        struct ck_suppressions suppressions;
        mutate(&random, name, strlen(name), words, &input);
        pack_finding(input.bytes, CK_ERROR);
        struct ck_text block = CK_TEXT_IN(input.bytes);
        ck_text_print(&block, CK_SUPPRESSIONS_HEAD);
        ck_suppression_for(&block, &record, true);
        input.size = block.size;
        save(path, &input);
        struct ck_text problem = CK_TEXT_IN(output);
        if (!ck_suppressions_load(&suppressions, path, &problem) ||
            !ck_suppressions_match(&suppressions, &record))
            fail_msg("this does not match its finding:\n%s%s", input.bytes, output);
        ck_suppressions_free(&suppressions);
    }
}

static void an_option_is_taken_or_named(void **state)
{
    (void)state;
    static const char *const words[] = {"|", "on", "HALT", "never", "%p", "%%", NULL};
    struct random random = random_start(2);
    for (size_t left = case_count(5000); left > 0; left--) {
        const char *flags[FY_ROW_COUNT] = {0};
        size_t option = 0;
        while (fy_settings[option].reader != FY_CHECK)
            option = random_below(&random, FY_ROW_COUNT);
        const struct fy_setting_row *row = &fy_settings[option];
        const char *usual = row->default_text ? row->default_text : "log-%p";
        mutate(&random, usual, strlen(usual), words, &input);
        flags[option] = input.bytes;
        struct ck_text problems = CK_TEXT_IN(output);
        if (!ck_options_load(flags, &problems)) {
            assert_is_complaint(output);
            assert_non_null(strstr(output, row->flag));
        }
        assert_true(ck_options.on_error <= CK_TRAP && ck_options.notes <= CK_NO_NOTES &&
                    ck_options.colour <= CK_COLOUR_NEVER);
        char expanded[64];
        struct ck_text short_path = CK_TEXT_IN(expanded);
        ck_expand_path(&short_path, input.bytes);
        assert_int_equal(strlen(expanded), short_path.size);
    }
}

static void damage_journal(struct random *random)
{
    static const char *const words[] = {"site", "place", "@9", "@", NULL};
    static struct ck_journal *journal;
    if (!journal) {
        journal = ck_journal_create(NULL, NULL, &(bool){false});
        for (enum ck_severity severity = 0; severity <= CK_ERROR; severity++) {
            struct ck_text packed = pack_finding("step", severity);
            ck_journal_add(journal, &record, &packed)->count = 1;
        }
        journal->tally.calls = 100;
    }
    size_t size = sizeof *journal + journal->used;
    mutate(random, journal, size, words, &input);
    input.size = fy_max(input.size, size);
}

static void damaged_entries_stay_inside_their_journal(void **state)
{
    (void)state;
    struct random random = random_start(3);
    size_t unpacked = 0;
    for (size_t left = case_count(20000); left > 0; left--) {
        damage_journal(&random);
        struct ck_journal *journal = memcpy(allocate(input.size), input.bytes, input.size);
        journal->used = fy_min(journal->used, input.size - sizeof *journal);
        for (struct ck_entry *entry = NULL; (entry = ck_journal_next(journal, entry));) {
            assert_true(entry->packed + entry->size <= (char *)journal + input.size);
            if (!ck_record_unpack(entry->packed, entry->size, &record))
                continue;
            struct ck_text text = CK_TEXT_IN(output);
            ck_render_record(&text, &record, true);
            ck_suppression_for(&text, &record, true);
            unpacked++;
        }
        free(journal);
    }
    assert_true(unpacked > 0);
}

/* The checked program leaves the file as its journal. */
static int run_tool(void)
{
    static char plant[] = "cp \"$0\" \"$" CK_RUN_VARIABLE "/" CK_JOURNAL_PREFIX "1\"";
    char *command[] = {tool, "check", "--json=/dev/null", "--sarif=/dev/null", "sh", "-c", plant,
                       path, NULL};
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int status;
    assert_int_equal(posix_spawn(&child, tool, &quiet, NULL, command, environ), 0);
    posix_spawn_file_actions_destroy(&quiet);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void the_tool_survives_a_damaged_journal(void **state)
{
    (void)state;
    /* A sanitizer's own exit code is one of the tool's. */
    setenv("ASAN_OPTIONS", "abort_on_error=1", 1);
    setenv("UBSAN_OPTIONS", "abort_on_error=1", 1);
    struct random random = random_start(4);
    size_t errors_found = 0;
    for (size_t left = case_count(50); left > 0; left--) {
        damage_journal(&random);
        save(path, &input);
        errors_found += run_tool() == CK_EXIT_ERROR_FOUND;
    }
    assert_true(errors_found > 0);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    tool = argv[1];
    char *directory = make_directory();
    snprintf(path, sizeof path, "%s/input", directory);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(suppressions_load_or_are_refused_in_plain_text),
        cmocka_unit_test(a_written_suppression_matches_whatever_the_name),
        cmocka_unit_test(an_option_is_taken_or_named),
        cmocka_unit_test(damaged_entries_stay_inside_their_journal),
        cmocka_unit_test(the_tool_survives_a_damaged_journal),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    remove_directory(directory);
    return failed;
}
