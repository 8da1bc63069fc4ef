/* Copies of a launch's arguments from before and after it, taken through a queue of our own. */
#ifndef CK_CAPTURES_H
#define CK_CAPTURES_H

#include "check/core/waits.h"

enum ck_capture_time { CK_BEFORE, CK_AFTER };

struct ck_capture {
    unsigned index;
    struct ck_param_facts param;
    struct ck_memory *memory; /* NULL for a value */
    uintptr_t svm;
    size_t size;
    void *data[2];          /* at each time; NULL if it could not be read */
    unsigned long commands; /* on its root when it was first read, or 0 if another one used it */
};

struct ck_captures {
    struct ck_state state;
    struct ck_capture *at;
    unsigned count;
    struct ck_patience patience;
    cl_command_queue queue;
};

/* Whether waiting for the launch is safe. */
CK_LOCKED bool ck_may_capture(const struct ck_enqueue *launch);
/* Of all of an argument. False if it is neither memory nor a value. */
CK_LOCKED bool ck_capture_describe(const struct ck_kernel *kernel, unsigned index,
                                   struct ck_capture *capture);
CK_LOCKED void ck_captures_add(struct ck_captures *captures, struct ck_enqueue *launch,
                               struct ck_capture capture);

/* Each waits, and returns whether it then tried to read. The second must follow the first. */
CK_LOCKED bool ck_capture_before_unlocking(struct ck_captures *captures, struct ck_enqueue *launch);
CK_LOCKED bool ck_capture_after_unlocking(struct ck_captures *captures, struct ck_enqueue *launch);

/* The `finalise` of a state that begins with a ck_captures. */
CK_LOCKED void ck_captures_finalise(void *captures);

#endif
