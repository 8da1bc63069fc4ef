/* The checker's disk cache. */
#include "check/core/cache.h"
#include "check/core/support/memory.h"
#include "check/report/options.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#define FOLDER "deep/cache/check"

static char scratch[PATH_MAX];

static int enter_scratch(void **state)
{
    (void)state;
    static char directory[PATH_MAX + sizeof "/deep/cache"];
    const char *temporary = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/clferry-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(scratch))
        return -1;
    snprintf(directory, sizeof directory, "%s/deep/cache", scratch);
    ck_options.cache_directory = directory;
    return chdir(scratch);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_scratch(void **state)
{
    (void)state;
    return nftw(scratch, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

static struct ck_key key_of(const char *name)
{
    struct ck_key key = {0};
    ck_key_add(&key, name, strlen(name));
    return key;
}

static void store(const char *name, const char *text)
{
    struct ck_key key = key_of(name);
    ck_cache_store("text", &key, text, strlen(text));
}

/* With NULL, whether there is no such entry. */
static bool holds(const char *name, const char *text)
{
    struct ck_key key = key_of(name);
    size_t size = 0;
    char *found = ck_cache_load("text", &key, &size);
    bool is_right = found && text ? size == strlen(text) && !strcmp(found, text) : found == text;
    ck_free(found);
    return is_right;
}

static size_t count_files(char first[PATH_MAX])
{
    glob_t found;
    if (glob(FOLDER "/*", 0, NULL, &found) != 0)
        return 0;
    size_t count = found.gl_pathc;
    if (first)
        snprintf(first, PATH_MAX, "%s", found.gl_pathv[0]);
    globfree(&found);
    return count;
}

static void keys_tell_parts_apart(void **state)
{
    (void)state;
    struct ck_key split = key_of("ab");
    struct ck_key other = key_of("a");
    ck_key_add(&split, "c", 1);
    ck_key_add(&other, "bc", 2);
    assert_false(ck_keys_equal(split, other));
    assert_false(ck_keys_equal(split, key_of("abc")));
    assert_false(ck_keys_equal(key_of(""), (struct ck_key){0}));
}

static void entries_come_back_and_are_private(void **state)
{
    (void)state;
    errno = EDOM;
    assert_true(holds("a", NULL));
    store("a", "first");
    store("a", "second");
    assert_int_equal(errno, EDOM);
    char path[PATH_MAX];
    struct stat status;
    assert_int_equal(count_files(path), 1);
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    store("empty", "");
    assert_true(holds("a", "second") && holds("empty", ""));
    struct ck_key key = key_of("a");
    assert_null(ck_cache_load("other", &key, &(size_t){0}));

    assert_int_equal(chmod(path, 0660), 0);
    assert_true(holds("a", NULL));
    assert_int_equal(chmod(FOLDER, 0770), 0);
    store("b", "unsafe");
    assert_true(holds("empty", NULL));
    assert_int_equal(count_files(NULL), 2);
}

static void any_damage_is_noticed(void **state)
{
    (void)state;
    char path[PATH_MAX];
    store("a", "some text");
    count_files(path);
    int file = open(path, O_RDWR);
    off_t size = lseek(file, 0, SEEK_END);
    for (off_t at = 0; at < size; at++) {
        char byte;
        assert_int_equal(pread(file, &byte, 1, at), 1);
        assert_int_equal(pwrite(file, &(char){(char)(byte ^ 1)}, 1, at), 1);
        assert_true(holds("a", NULL));
        assert_int_equal(pwrite(file, &byte, 1, at), 1);
    }
    assert_true(holds("a", "some text"));
    while (size-- > 0) {
        assert_int_equal(ftruncate(file, size), 0);
        assert_true(holds("a", NULL));
    }
    close(file);
    store("a", "again");
    assert_true(holds("a", "again"));
}

static void failing_to_store_leaves_nothing(void **state)
{
    (void)state;
    store("a", "kept");
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){40, before.rlim_max});
    store("a", "this is too long for the limit on the size of files");
    setrlimit(RLIMIT_FSIZE, &before);
    assert_true(holds("a", "kept"));
    assert_int_equal(count_files(NULL), 1);

    ck_options.cache_directory = "/dev/null/cache";
    store("b", "nowhere");
    assert_true(holds("b", NULL));
}

static void make_old_file(const char *path, off_t size, time_t used)
{
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    if (size)
        assert_int_equal(ftruncate(file, size), 0);
    assert_int_equal(futimens(file, (struct timespec[]){{used}, {used}}), 0);
    close(file);
}

static void the_least_recently_used_go(void **state)
{
    (void)state;
    char path[PATH_MAX];
    store("used", "stays");
    count_files(path);
    make_old_file(path, 0, 1000);
    make_old_file(FOLDER "/older", CK_CACHE_BYTES / 2, 2000);
    make_old_file(FOLDER "/newer", CK_CACHE_BYTES / 2, 3000);
    assert_true(holds("used", "stays"));
    for (int i = 0; i < CK_CACHE_ENTRIES / 8; i++)
        store("new", "text");
    assert_true(holds("used", "stays"));
    assert_int_not_equal(access(FOLDER "/older", F_OK), 0);
    assert_int_equal(access(FOLDER "/newer", F_OK), 0);
}

/* Returns NULL if every load was whole. */
static void *store_and_load(void *letter)
{
    enum { SIZE = 20000 };
    struct ck_key key = key_of("shared");
    char *own = memset(ck_alloc(SIZE), *(char *)letter, SIZE);
    bool is_whole = true;
    for (int i = 0; i < 100; i++) {
        ck_cache_store("text", &key, own, SIZE);
        size_t size = 0;
        char *found = ck_cache_load("text", &key, &size);
        is_whole &= found && size == SIZE && memcmp(found, found + 1, SIZE - 1) == 0;
        ck_free(found);
    }
    ck_free(own);
    return is_whole ? NULL : letter;
}

static void writers_may_race(void **state)
{
    (void)state;
    static char letters[] = "abc";
    pthread_t threads[3];
    store("other", "makes the folder");
    for (size_t i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, store_and_load, &letters[i]);
    for (size_t i = 0; i < 3; i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
    assert_int_equal(count_files(NULL), 2);
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, remove_scratch)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_tell_parts_apart), IN_SCRATCH(entries_come_back_and_are_private),
        IN_SCRATCH(any_damage_is_noticed),       IN_SCRATCH(failing_to_store_leaves_nothing),
        IN_SCRATCH(the_least_recently_used_go),  IN_SCRATCH(writers_may_race)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
