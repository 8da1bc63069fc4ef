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
    uint64_t called_ns; /* when the driver got it, if it is timed */
    uint64_t appended;  /* to its lane, when the call began */
    bool needs_event, confirms_end;
    bool by_marker;        /* asking for its event would change what the driver does */
    bool refused;          /* the driver is going to reject it, so it is not judged */
    bool follows_unknown;  /* it waits for an event of unknown origin */
    bool reveals_progress; /* the host can tell that it has started, without a call */
    bool runs_host_code;
    bool touches_unknown; /* host memory that it does not name */
    /* Both are called with the lock once the driver has accepted it: the first before it gets its
     * place in the order, and the second after. Either may be NULL. */
    void (*expand)(struct ck_enqueue *enqueue);
    void (*placed)(struct ck_enqueue *enqueue);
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

/* Empty for arguments that OpenCL rejects. */
struct fy_region ck_rect(const size_t *origin, const size_t *extent, size_t row_pitch,
                         size_t slice_pitch);
void ck_describe_copy(struct ck_enqueue *copy, cl_mem from, struct fy_region source, cl_mem to,
                      struct fy_region destination);
void ck_describe_image_copy(struct ck_enqueue *copy, cl_mem from, const size_t *from_origin,
                            cl_mem to, const size_t *to_origin, const size_t *region);
void ck_describe_mixed_copy(struct ck_enqueue *copy, cl_mem image, const size_t *origin,
                            const size_t *region, cl_mem buffer, size_t offset, bool to_buffer);
void ck_describe_svm_copy(struct ck_enqueue *transfer, void *to, const void *from, size_t size);
void ck_describe_svm_fill(struct ck_enqueue *transfer, void *pointer, size_t size);
void ck_describe_launch(struct ck_enqueue *launch, cl_kernel handle, cl_uint dimensions,
                        const size_t *offset, const size_t *global, const size_t *local);

/* Whether a kernel can tell the host through atomics that it has started. */
bool ck_may_signal(const struct ck_command *command);
/* Whether it can reach memory that is none of its uses, and legally so. */
bool ck_may_touch_unknown(const struct ck_command *command, const struct ck_queue *queue);

/* Opens and starts a command that hands objects to or from another interface. */
void ck_start_handover(struct ck_enqueue *handover, cl_command_queue queue, bool gives_back,
                       CK_WAITS);

/* Gives up the lock. */
void ck_enqueue_start(struct ck_enqueue *enqueue);
cl_int ck_enqueue_finish(struct ck_enqueue *enqueue, cl_int status);

/* With the lock: judges and records a placed command of a command buffer, and clears it. */
void ck_submit_recorded(struct ck_command *command);
/* With the lock: judges and records the commands that no user event holds back any more. */
void ck_admit_ungated(struct ck_waiter *freed, bool failed);

#endif
