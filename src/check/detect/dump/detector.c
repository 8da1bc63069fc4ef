/* Saving the arguments of the kernels that --dump-kernel names. */
#include "check/core/phases.h"
#include "check/detect/dump/npy.h"
#include "check/report/options.h"

#include <fnmatch.h>

enum { DUMPED_LAUNCHES = 100 };

struct dump {
    struct ck_captures captures;
    unsigned number;
};

static const struct ck_state_class dump_class = {sizeof(struct dump), ck_captures_finalise};

CK_LOCKED static void save_unlocking(const struct dump *dump, const struct ck_enqueue *launch,
                                     enum ck_capture_time time)
{
    const struct ck_captures *captures = &dump->captures;
    ck_unlock();
    for (const struct ck_capture *at = captures->at; at < captures->at + captures->count; at++) {
        if (at->memory || time == CK_BEFORE)
            ck_save_npy(at, time, launch->command.origin.kernel, dump->number);
    }
    ck_lock();
}

CK_LOCKED static void before_enqueue_unlocking(struct ck_enqueue *launch)
{
    static unsigned launches;
    const struct ck_kernel *kernel = launch->command.kernel;
    if (!ck_options.dump_kernel || !kernel ||
        fnmatch(ck_options.dump_kernel, kernel->signature->name, 0) != 0)
        return;
    unsigned number = ++launches;
    bool possible = ck_may_capture(launch);
    if (number == DUMPED_LAUNCHES + 1 || (!possible && number <= DUMPED_LAUNCHES)) {
        ck_unlock();
        ck_report_problem("clferry: launch %u of %s is not saved: %s\n", number,
                          kernel->signature->name,
                          possible ? "only the first 100 are" : "it may be waiting for the host");
        ck_lock();
    }
    if (!possible || number > DUMPED_LAUNCHES)
        return;
    struct dump *dump = ck_state_of(&launch->command.states, &dump_class);
    dump->number = number;
    dump->captures.patience.is_requested = true;
    for (unsigned i = 0; i < kernel->signature->count; i++) {
        struct ck_capture capture;
        if (ck_capture_describe(kernel, i, &capture))
            ck_captures_add(&dump->captures, launch, capture);
    }
    if (ck_capture_before_unlocking(&dump->captures, launch))
        save_unlocking(dump, launch, CK_BEFORE);
}

CK_LOCKED static void enqueue_returned_unlocking(struct ck_enqueue *launch)
{
    struct dump *dump = ck_state_find(launch->command.states, &dump_class);
    if (dump && ck_capture_after_unlocking(&dump->captures, launch))
        save_unlocking(dump, launch, CK_AFTER);
}

const struct ck_detector ck_dump_detector = {
    .before_enqueue_unlocking = before_enqueue_unlocking,
    .enqueue_returned_unlocking = enqueue_returned_unlocking,
};
