/* Calls that are under way, as the interception describes them to the detectors. */
#ifndef CK_RECORDS_H
#define CK_RECORDS_H

#include "check/core/model/command.h"

/* The next layer. It is never called with the lock held. */
extern cl_icd_dispatch ck_driver;

/* A command, for as long as the call that enqueues it lasts. */
struct ck_enqueue {
    struct ck_command command;
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event;     /* for the driver: the program's, our own, or NULL */
    bool takes_no_event; /* asking for one would change what the driver does */
    bool is_accepted;
    /* Detectors set these before the driver is called. */
    bool wants_event; /* to wait for it. A blocking call is then waited for after it returns. */
    bool wants_time;
    cl_kernel substitute; /* launched in place of the kernel; NULL again if it is refused */
    uint64_t driver_ns;

    /* The rest is the interception's. */
    cl_event own_event;
    uint64_t appended; /* to its queue, when the call began */
    LIST_ENTRY(ck_enqueue) entry;
};

/* From before_enqueue until after_enqueue. The model may not have their commands yet. */
extern CK_GUARDED LIST_HEAD(ck_enqueues, ck_enqueue) ck_enqueues_under_way;

/* Whether the driver may be working on `root` for any command but that of `own`, which may be NULL.
 */
CK_LOCKED bool ck_is_used_elsewhere(const struct ck_memory *root, const struct ck_enqueue *own);

/* A call that creates a buffer or an image. */
struct ck_memory_request {
    cl_context context;
    cl_mem_flags flags;
    void *host;
    size_t size;
    const cl_image_format *format; /* NULL for a buffer */
    const cl_image_desc *desc;
    bool is_opaque;
    struct ck_image_layout image;
    uint64_t driver_ns;
    struct ck_state *states;
};

struct ck_svm_free {
    uintptr_t address;
    const struct ck_object *context;
    enum { CK_FREES_NOW, CK_FREES_WHEN_IDLE, CK_FREES_IN_QUEUE } when;
    struct ck_svm *svm; /* NULL unless that context may free that address */
    bool is_put_off;    /* a detector will tell the driver later */
};

#endif
