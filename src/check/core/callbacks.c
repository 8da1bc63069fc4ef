#include "check/core/callbacks.h"

#include "base/numbers.h"

#include <stdatomic.h>

/* A late callback may need a lock that the waiting thread has. After each wait that runs out, the
 * next is a quarter as long. */
#define FIRST_PATIENCE_NS FY_NS_PER_S
#define PAUSE_NS (50 * FY_NS_PER_US)

#define LINGERING_NS (20 * FY_NS_PER_MS)

static atomic_uint running, unfinished, waiters;
static CK_GUARDED struct ck_clock hastened;
static CK_GUARDED struct ck_late_callback *first, *last;
static CK_GUARDED bool has_thread;

struct ck_callback_frame ck_callback_enter(const struct ck_callback *callback)
{
    struct ck_thread *thread = ck_this_thread();
    struct ck_callback_frame frame = {thread->callback, thread->place, *thread->runner,
                                      thread->call};
    running++;
    thread->callback = callback;
    thread->place = callback->registered;
    thread->call = CK_NO_CALL;
    *thread->runner = CK_PROGRAM;
    return frame;
}

void ck_callback_leave(struct ck_callback_frame frame)
{
    struct ck_thread *thread = ck_this_thread();
    thread->callback = frame.outer;
    thread->place = frame.place;
    thread->call = frame.call;
    *thread->runner = frame.runner;
    running--;
}

bool ck_some_callback_runs(void)
{
    return running > 0;
}

void ck_note_hastened(const struct ck_clock *commands)
{
    ck_clock_join(&hastened, commands);
}

/* A blocking call would have waited for those commands anyway. */
bool ck_must_put_off(bool may_be_early)
{
    return ck_this_thread()->call == CK_NON_BLOCKING_CALL && may_be_early &&
           (unfinished || !ck_clock_seen(&hastened, CK_POLLED));
}

/* Gives the program the time to enqueue what it would have before a real device was done. Only the
 * first few do, and not once it waits. */
static void linger(void)
{
    enum { LINGERING_CALLBACKS = 4 };
    static atomic_uint count;
    if (count++ >= LINGERING_CALLBACKS)
        return;
    for (uint64_t start = fy_now_ns(); !waiters && fy_now_ns() - start < LINGERING_NS;)
        ck_sleep(PAUSE_NS);
}

static void *run_all(void *unused)
{
    ck_lock();
    while (first) {
        struct ck_late_callback *callback = first;
        first = callback->next;
        ck_unlock();
        if (callback->has_host_memory)
            linger();
        callback->run(callback);
        unfinished--;
        ck_lock();
    }
    has_thread = false;
    ck_unlock();
    return unused;
}

void ck_put_off(struct ck_late_callback *callback)
{
    ck_lock();
    unfinished++;
    callback->next = NULL;
    *(first ? &last->next : &first) = callback;
    last = callback;
    bool needs_thread = !has_thread;
    has_thread = true;
    ck_unlock();
    if (needs_thread && !ck_start_thread(run_all, NULL, 0))
        run_all(NULL);
}

void ck_await_late_callbacks(void)
{
    static _Atomic uint64_t patience_ns = FIRST_PATIENCE_NS;
    if (!unfinished || ck_this_thread()->callback)
        return;
    waiters++;
    for (uint64_t start = fy_now_ns(); unfinished && fy_now_ns() - start <= patience_ns;)
        ck_sleep(PAUSE_NS);
    if (unfinished)
        patience_ns = fy_max(patience_ns / 4, FY_NS_PER_MS);
    waiters--;
}
