/* The program's callbacks. The checker's own waits make commands end sooner than they would have,
 * and a driver then runs their callbacks at once, inside whatever call the program is making,
 * perhaps under a lock that the callback takes. Such a callback is put off to a thread of ours. */
#ifndef CK_CALLBACKS_H
#define CK_CALLBACKS_H

#include "check/core/model/order.h"
#include "check/core/thread.h"

/* Around a callback of the program. */
struct ck_callback_frame {
    const struct ck_callback *outer;
    struct ck_where place;
    enum ck_runner runner;
    enum ck_call_kind call;
};

struct ck_callback_frame ck_callback_enter(const struct ck_callback *callback);
void ck_callback_leave(struct ck_callback_frame frame);
bool ck_some_callback_runs(void);

/* Before the checker waits for those commands on its own account. */
CK_LOCKED void ck_note_hastened(const struct ck_clock *commands);

/* Once the driver has called back. `may_be_early`: the program has not seen the end
 * of the commands that the callback is for. */
CK_LOCKED bool ck_must_put_off(bool may_be_early);

struct ck_late_callback {
    void (*run)(struct ck_late_callback *callback);
    bool has_host_memory;
    struct ck_late_callback *next;
};

/* They run in the order in which they come. */
CK_UNLOCKED void ck_put_off(struct ck_late_callback *callback);
/* Waits a bounded time for those that were put off. */
CK_UNLOCKED void ck_await_late_callbacks(void);

#endif
