/* The path of every enqueue call. A hook opens a record, describes the command under the lock,
 * starts it, calls the driver with `event`, and finishes it. */
#ifndef CK_ENQUEUE_H
#define CK_ENQUEUE_H

#include "check/intercept/calls.h"

#define CK_WAITS cl_uint wait_count, const cl_event *waits, cl_event *event

struct ck_enqueue {
    struct ck_command command;
    struct ck_step step;
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event; /* for the driver: the program's, our own, or NULL */
    cl_event own_event;
    bool needs_event, confirms_end;
    bool refused;          /* the driver is going to reject it, so it is not judged */
    bool follows_unknown;  /* it waits for an event of unknown origin */
    bool reveals_progress; /* the host can tell that it has started, without a call */
};

/* Takes the lock. */
void ck_enqueue_open(struct ck_enqueue *enqueue, enum ck_action action, cl_command_queue queue,
                     bool blocking, CK_WAITS);

/* `bytes` count from the start of the object. NULL if its uses are not judged. */
struct ck_use *ck_enqueue_use(struct ck_enqueue *enqueue, cl_mem handle, struct fy_region bytes,
                              enum ck_certainty reads, enum ck_certainty writes);
struct ck_use *ck_enqueue_use_whole(struct ck_enqueue *enqueue, cl_mem handle,
                                    enum ck_certainty reads, enum ck_certainty writes);
struct ck_use *ck_enqueue_use_pixels(struct ck_enqueue *enqueue, cl_mem handle,
                                     const size_t *origin, const size_t *region,
                                     enum ck_certainty reads, enum ck_certainty writes);
/* Only as far as the allocation goes. */
struct ck_use *ck_enqueue_use_svm(struct ck_enqueue *enqueue, const void *pointer, size_t size,
                                  enum ck_certainty reads, enum ck_certainty writes,
                                  bool must_be_svm);
/* `bytes` count from `pointer`. NULL if that is NULL. */
struct ck_host_side *ck_enqueue_host(struct ck_enqueue *enqueue, const void *pointer,
                                     struct fy_region bytes, bool stores);
/* Refuses what the CL_MEM_HOST_ flags forbid. */
void ck_enqueue_for_host(struct ck_enqueue *enqueue, const struct ck_use *use, bool reads,
                         bool writes);

/* Gives up the lock. */
void ck_enqueue_start(struct ck_enqueue *enqueue);
cl_int ck_enqueue_finish(struct ck_enqueue *enqueue, cl_int status);

/* With the lock: judges and records the commands that no user event holds back any more. */
void ck_admit_ungated(const struct ck_event *gate);

#endif
