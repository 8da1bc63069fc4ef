#include "check/shim/heap.h"
#include "check/shim/listener.h"
#include "check/shim/shadow.h"
#include "check/shim/signals.h"
#include "check/shim/threads.h"
#include "layer/objects.h"
#include "layer/start_notice.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

static const struct ck_shim_listener *_Atomic current;
static atomic_bool signals_claimed;
static _Thread_local volatile bool inside_listener;

struct saved {
    int saved_errno, cancel_state;
    bool was_inside;
};

static struct saved enter(void)
{
    struct saved saved = {.saved_errno = errno, .was_inside = inside_listener};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.cancel_state);
    inside_listener = true;
    return saved;
}

static void leave(struct saved saved)
{
    inside_listener = saved.was_inside;
    pthread_setcancelstate(saved.cancel_state, NULL);
    errno = saved.saved_errno;
}

bool ck_listener_wants_news(void)
{
    return current && !inside_listener;
}

void ck_tell_losing(uintptr_t begin, size_t size, enum ck_loss how)
{
    const struct ck_shim_listener *listener = current;
    if (!listener || !listener->losing || inside_listener || size == 0)
        return;
    struct saved saved = enter();
    listener->losing(begin, size, how);
    leave(saved);
}

void ck_tell_access(const void *begin, size_t size, bool stores, const char *function)
{
    const struct ck_shim_listener *listener = current;
    if (!listener || !listener->system_access || inside_listener || !begin || size == 0)
        return;
    size_t room = UINTPTR_MAX - (uintptr_t)begin;
    struct saved saved = enter();
    listener->system_access((uintptr_t)begin, size < room ? size : room, stores, function);
    leave(saved);
}

bool ck_tell_signal(int number, siginfo_t *info, void *context)
{
    const struct ck_shim_listener *listener = current;
    if (!listener || !listener->signal || !signals_claimed)
        return false;
    struct saved saved = enter();
    bool handled = listener->signal(number, info, context);
    leave(saved);
    return handled;
}

void ck_tell_thread_started(pthread_t creator)
{
    const struct ck_shim_listener *listener = current;
    if (!listener || !listener->thread_started)
        return;
    struct saved saved = enter();
    listener->thread_started(creator);
    leave(saved);
}

static void set_listener(const struct ck_shim_listener *listener)
{
    ck_heap_is_seen();
    current = listener;
}

static void claim_signals(void)
{
    signals_claimed = true;
    ck_actions_take_over();
    ck_mask_adopt(ck_mask_detail());
}

FY_EXPORT fy_start_notice clferry_loader_starting;

void clferry_loader_starting(bool starting)
{
    static _Thread_local enum ck_runner outer;
    enum ck_runner *runner = ck_thread_runner();
    if (starting)
        outer = *runner;
    *runner = starting ? CK_DRIVER : outer;
}

FY_EXPORT const struct ck_shim clferry_shim = {
    .listen = set_listener,
    .claim_signals = claim_signals,
    .find_block = ck_heap_find,
    .mark_block = ck_shadow_mark,
    .sees_heap = ck_heap_is_seen,
    .runner = ck_thread_runner,
    .program_threads = ck_program_threads,
    .stack_base = ck_stack_base,
    .program_handles_faults = ck_program_handles_faults,
};
