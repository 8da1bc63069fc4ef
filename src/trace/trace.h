/* The layer of `clferry trace`. One lock covers the spool and all tables, and is never held over a
 * call to the driver. */
#ifndef TR_TRACE_H
#define TR_TRACE_H

#include "layer/calls.h"

#include "base/numbers.h"
#include "check/core/support/memory.h"
#include "check/report/stack.h"
#include "trace/records.h"

#include <pthread.h>
#include <string.h>
#include <uthash.h>

extern cl_icd_dispatch tr_below;
extern pthread_mutex_t tr_lock;

/* It outlives its queue, whose events may still be asked about, until the handle is used again. */
struct tr_queue {
    cl_command_queue handle;
    uint32_t number, references; /* the second are the program's */
    bool is_in_order, has_times, hides_profiling;
    cl_queue_properties *given; /* the program's list, or NULL if it had none */
    size_t given_bytes;
    uint64_t stalled_in; /* the last sweep that met an unfinished command of it */
    UT_hash_handle hh;
};

/* A call that is under way. */
struct tr_passage {
    struct tr_command command; /* only the call, unless it gets an `event` */
    const struct ck_stack *stack;
    cl_command_queue handle;
    cl_event event, *event_out; /* the second is where the program wants it, if anywhere */
};

/* spool.c. All but the first two need the lock. */
bool tr_spool_find(void);
void tr_spool_forget(void); /* in the child of a fork */
void tr_write(enum tr_kind kind, struct tr_record *record, size_t bytes);
void tr_write_text(enum tr_kind kind, uint64_t number, uint64_t value, const char *first,
                   const char *second);
void tr_write_call(struct tr_call *call);
uint32_t tr_this_thread(void);

/* names.c. The first needs the lock. */
uint32_t tr_site_number(const struct ck_stack *stack);
uint32_t tr_kernel_number(cl_kernel handle);
void tr_kernel_released(cl_kernel handle);
void tr_names_forget(void);

/* queues.c. The first is NULL for what is no queue. */
struct tr_queue *tr_queue_of(cl_command_queue handle);
void tr_hook_queues(cl_icd_dispatch *hooks);
void tr_queues_forget(void);

/* commands.c. The first returns where the driver is to put the event. */
cl_event *tr_open_command(struct tr_passage *passage, cl_command_queue queue, cl_event *event);
void tr_close_command(struct tr_passage *passage);
/* Records the commands that have ended. One that is not `thorough` may leave some for later. */
void tr_sweep(bool thorough);
void tr_destructor_set(void);
void tr_before_release(void); /* of a memory object or a kernel */
void tr_hook_events(cl_icd_dispatch *hooks);
void tr_commands_forget(void);

/* memory.c. An object that has a parent takes no bytes, but keeps the parent's. */
void tr_object_created(const void *handle, size_t bytes, const void *parent);
void tr_image_created(cl_mem image, cl_mem parent);
void tr_object_retained(const void *handle);
void tr_object_released(const void *handle);
size_t tr_image_bytes(cl_mem image, const size_t *region);
size_t tr_object_bytes(const void *handle);
void tr_mapped(const void *pointer, size_t bytes);
size_t tr_unmapped(const void *pointer);
void tr_memory_forget(void);

#endif
