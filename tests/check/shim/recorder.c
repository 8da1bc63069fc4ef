#include "recorder.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_NEWS = 16 };

struct news {
    uintptr_t begin;
    size_t size;
    int kind;
    const char *function;
};

const struct ck_shim *shim;
_Thread_local void (*while_listening)(void);

static _Thread_local struct news news[MOST_NEWS];
static _Thread_local size_t told, taken;

static void note(struct news item)
{
    if (told < MOST_NEWS)
        news[told++] = item;
    if (while_listening)
        while_listening();
    errno = EDOM;
}

static void losing(uintptr_t begin, size_t size, enum ck_loss how)
{
    note((struct news){begin, size, how, ""});
}

static void system_access(uintptr_t begin, size_t size, bool stores, const char *function)
{
    note((struct news){begin, size, stores, function});
}

void recorder_start(void)
{
    static const struct ck_shim_listener listener = {losing, system_access};
    shim = require_shim();
    shim->listen(&listener);
}

void forget_news(void)
{
    told = taken = 0;
}

static void expect(struct news wanted)
{
    assert_true(taken < told);
    struct news got = news[taken++];
    if (taken == told)
        forget_news();
    assert_string_equal(got.function, wanted.function);
    assert_int_equal(got.begin, wanted.begin);
    assert_int_equal(got.size, wanted.size);
    assert_int_equal(got.kind, wanted.kind);
}

void expect_loss(uintptr_t begin, size_t size, enum ck_loss how)
{
    expect((struct news){begin, size, how, ""});
}

void expect_access(const void *begin, size_t size, bool stores, const char *function)
{
    expect((struct news){(uintptr_t)begin, size, stores, function});
}

void expect_no_news(void)
{
    assert_int_equal(told, taken);
}

void expect_in_child(bool (*body)(void))
{
    pid_t child = fork();
    if (child == 0)
        _exit(!body());
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}
