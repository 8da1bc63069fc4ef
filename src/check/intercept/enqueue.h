/* The path of every enqueue call. A hook opens a record, describes the command under the lock,
 * starts it, calls the driver with `event`, and finishes it. */
#ifndef CK_ENQUEUE_H
#define CK_ENQUEUE_H

#include "check/intercept/calls.h"

#define CK_WAITS cl_uint wait_count, const cl_event *waits, cl_event *event

CK_TAKES_LOCK void ck_lock_and_open_enqueue(struct ck_enqueue *enqueue, enum ck_action action,
                                            cl_command_queue queue, bool blocking, CK_WAITS);

/* `bytes` count from the start of the object. NULL if its uses are not judged. */
CK_LOCKED struct ck_use *ck_enqueue_use(struct ck_enqueue *enqueue, cl_mem handle,
                                        struct fy_region bytes, enum ck_certainty reads,
                                        enum ck_certainty writes);
CK_LOCKED struct ck_use *ck_enqueue_use_whole(struct ck_enqueue *enqueue, cl_mem handle,
                                              enum ck_certainty reads, enum ck_certainty writes);
CK_LOCKED struct ck_use *ck_enqueue_use_pixels(struct ck_enqueue *enqueue, cl_mem handle,
                                               const size_t *origin, const size_t *region,
                                               enum ck_certainty reads, enum ck_certainty writes);
/* Only as far as the allocation goes. */
CK_LOCKED struct ck_use *ck_enqueue_use_svm(struct ck_enqueue *enqueue, const void *pointer,
                                            size_t size, enum ck_certainty reads,
                                            enum ck_certainty writes, bool must_be_svm);
/* `bytes` count from `pointer`. NULL if that is NULL. */
struct ck_host_side *ck_enqueue_host(struct ck_enqueue *enqueue, const void *pointer,
                                     struct fy_region bytes, bool stores);
/* Refuses what the CL_MEM_HOST_ flags forbid. */
void ck_enqueue_for_host(struct ck_enqueue *enqueue, const struct ck_use *use, bool reads,
                         bool writes);

/* Empty for arguments that OpenCL rejects. */
struct fy_region ck_rect(const size_t *origin, const size_t *extent, size_t row_pitch,
                         size_t slice_pitch);
CK_LOCKED void ck_describe_copy(struct ck_enqueue *copy, cl_mem from, struct fy_region source,
                                cl_mem to, struct fy_region destination);
CK_LOCKED void ck_describe_image_copy(struct ck_enqueue *copy, cl_mem from,
                                      const size_t *from_origin, cl_mem to, const size_t *to_origin,
                                      const size_t *region);
CK_LOCKED void ck_describe_mixed_copy(struct ck_enqueue *copy, cl_mem image, const size_t *origin,
                                      const size_t *region, cl_mem buffer, size_t offset,
                                      bool to_buffer);
CK_LOCKED void ck_describe_svm_copy(struct ck_enqueue *transfer, void *to, const void *from,
                                    size_t size);
CK_LOCKED void ck_describe_svm_fill(struct ck_enqueue *transfer, void *pointer, size_t size);
CK_LOCKED void ck_describe_launch(struct ck_enqueue *launch, cl_kernel handle, cl_uint dimensions,
                                  const size_t *offset, const size_t *global, const size_t *local);

/* Whether a kernel can tell the host through atomics that it has started. */
bool ck_may_signal(const struct ck_command *command);
/* Whether it can reach memory that is none of its uses, and legally so. */
CK_LOCKED bool ck_may_touch_unknown(const struct ck_command *command, const struct ck_queue *queue);

/* Opens and starts a command that hands objects to or from another interface. */
CK_UNLOCKED void ck_start_handover(struct ck_enqueue *handover, cl_command_queue queue,
                                   bool gives_back, CK_WAITS);

CK_GIVES_UP_LOCK void ck_enqueue_start_and_unlock(struct ck_enqueue *enqueue);
CK_UNLOCKED cl_int ck_enqueue_finish(struct ck_enqueue *enqueue, cl_int status);

/* Places the recorded commands of a submission that the driver has accepted. */
CK_LOCKED void ck_replay_command_buffer(struct ck_command *submission);
/* For one of those, once it is placed. It is cleared. */
CK_LOCKED void ck_submit_recorded(struct ck_command *command);
/* Admits the commands that a user event has let go. */
CK_LOCKED void ck_admit_ungated(struct ck_waiter *freed, bool failed);

#endif
