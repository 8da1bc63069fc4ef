/* Commands wait here, with an event, until their times can be read. Nothing is ever waited for or
 * flushed, and no callback is set: a *sweep* after the program's own calls finds what has ended. */
#include "trace/trace.h"

#include <sys/queue.h>

enum { FEWEST_FOR_SWEEP = 256, MOST_PASSED_OVER = 16 };

struct pending {
    struct tr_command command;
    cl_event event;
    struct tr_queue *queue;
    uint64_t number;
    bool has_times;
    STAILQ_ENTRY(pending) entry;
};

STAILQ_HEAD(list, pending);

static struct list pending = STAILQ_HEAD_INITIALIZER(pending);
static size_t count, count_for_sweep = FEWEST_FOR_SWEEP;
static uint64_t sweeps, latest_number, abandoned_up_to;
static bool has_destructors;
static bool is_sweeping, must_sweep_again;

void tr_commands_forget(void)
{
    STAILQ_INIT(&pending);
    count = 0;
    is_sweeping = must_sweep_again = false;
}

cl_event *tr_open_command(struct tr_passage *passage, cl_command_queue queue, cl_event *event)
{
    passage->handle = queue;
    passage->event_out = event;
    return &passage->event;
}

void tr_close_command(struct tr_passage *passage)
{
    cl_event event = passage->event;
    if (passage->event_out)
        *passage->event_out = event;
    /* After a failure it may be one that the driver has freed again. */
    if (passage->command.call.status != CL_SUCCESS)
        return;
    struct pending *new = ck_resize(NULL, sizeof *new);
    *new = (struct pending){passage->command, event, tr_queue_of(passage->handle)};
    if (passage->event_out)
        tr_below.clRetainEvent(event);
    if (!new->queue) {
        tr_below.clReleaseEvent(event);
        ck_free(new);
        return;
    }
    pthread_mutex_lock(&tr_lock);
    new->number = ++latest_number;
    new->has_times = new->queue->has_times;
    new->command.queue = new->queue->number;
    STAILQ_INSERT_TAIL(&pending, new, entry);
    bool is_due = ++count >= count_for_sweep;
    pthread_mutex_unlock(&tr_lock);
    if (is_due)
        tr_sweep(true);
}

static bool read_time(cl_event event, cl_profiling_info name, uint64_t *time)
{
    return tr_below.clGetEventProfilingInfo(event, name, sizeof *time, time, NULL) == CL_SUCCESS;
}

static bool has_ended(struct pending *one)
{
    struct tr_command *command = &one->command;
    cl_int status = CL_INVALID_EVENT;
    tr_below.clGetEventInfo(one->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                            NULL);
    if (status == CL_COMPLETE && one->has_times &&
        !(read_time(one->event, CL_PROFILING_COMMAND_QUEUED, &command->queued) &&
          read_time(one->event, CL_PROFILING_COMMAND_START, &command->start) &&
          read_time(one->event, CL_PROFILING_COMMAND_END, &command->end)))
        command->queued = command->start = command->end = 0;
    return status <= CL_COMPLETE;
}

/* An event would keep a released queue and its context alive, so such a command goes untimed. */
static bool is_abandoned(const struct pending *one)
{
    pthread_mutex_lock(&tr_lock);
    bool is = one->number <= abandoned_up_to || !one->queue->references ||
              one->queue->number != one->command.queue;
    one->queue->stalled_in = !is && one->queue->is_in_order ? sweeps : 0;
    pthread_mutex_unlock(&tr_lock);
    return is;
}

/* Leaves the others in `taken`, in their order. */
static void sort_out(struct list *taken, struct list *done, bool thorough)
{
    struct list kept = STAILQ_HEAD_INITIALIZER(kept);
    for (size_t passed = 0; !STAILQ_EMPTY(taken) && (thorough || passed < MOST_PASSED_OVER);) {
        struct pending *one = STAILQ_FIRST(taken);
        STAILQ_REMOVE_HEAD(taken, entry);
        if (one->queue->stalled_in != sweeps && (has_ended(one) || is_abandoned(one))) {
            tr_below.clReleaseEvent(one->event);
            STAILQ_INSERT_TAIL(done, one, entry);
        } else {
            STAILQ_INSERT_TAIL(&kept, one, entry);
            passed++;
        }
    }
    STAILQ_CONCAT(&kept, taken);
    STAILQ_CONCAT(taken, &kept);
}

/* Gives up the lock meanwhile. */
static void sweep_once(bool thorough)
{
    struct list taken = STAILQ_HEAD_INITIALIZER(taken);
    struct list done = STAILQ_HEAD_INITIALIZER(done);
    STAILQ_CONCAT(&taken, &pending);
    sweeps++;
    pthread_mutex_unlock(&tr_lock);
    sort_out(&taken, &done, thorough);
    pthread_mutex_lock(&tr_lock);
    STAILQ_CONCAT(&taken, &pending);
    STAILQ_CONCAT(&pending, &taken);
    for (struct pending *one = STAILQ_FIRST(&done), *next; one; one = next) {
        next = STAILQ_NEXT(one, entry);
        tr_write(TR_COMMAND, &one->command.call.record, sizeof one->command);
        ck_free(one);
        count--;
    }
    if (thorough)
        count_for_sweep = fy_max(2 * count, FEWEST_FOR_SWEEP);
}

/* One thread at a time, so that the records of a queue stay in order. */
static void sweep_and_unlock(bool thorough)
{
    if (is_sweeping) {
        must_sweep_again |= thorough;
    } else if (count) {
        is_sweeping = true;
        do {
            thorough |= must_sweep_again;
            must_sweep_again = false;
            sweep_once(thorough);
        } while (must_sweep_again);
        is_sweeping = false;
    }
    pthread_mutex_unlock(&tr_lock);
}

void tr_sweep(bool thorough)
{
    pthread_mutex_lock(&tr_lock);
    sweep_and_unlock(thorough);
}

void tr_destructor_set(void)
{
    pthread_mutex_lock(&tr_lock);
    has_destructors = true;
    pthread_mutex_unlock(&tr_lock);
}

/* On some drivers an event keeps its command's objects alive. A program may wait for their
 * destructors with no further call, so then even the commands that still run are given up. */
void tr_before_release(void)
{
    pthread_mutex_lock(&tr_lock);
    if (has_destructors)
        abandoned_up_to = latest_number;
    sweep_and_unlock(has_destructors);
}

static bool is_pending(cl_event event)
{
    pthread_mutex_lock(&tr_lock);
    struct pending *one = STAILQ_FIRST(&pending);
    while (one && one->event != event)
        one = STAILQ_NEXT(one, entry);
    pthread_mutex_unlock(&tr_lock);
    return one;
}

static cl_int CL_API_CALL get_info(cl_event event, cl_event_info name, size_t size, void *value,
                                   size_t *size_out)
{
    cl_int status = tr_below.clGetEventInfo(event, name, size, value, size_out);
    if (name == CL_EVENT_REFERENCE_COUNT && value && status == CL_SUCCESS && is_pending(event)) {
        cl_uint references;
        memcpy(&references, value, sizeof references);
        memcpy(value, &(cl_uint){references - 1}, sizeof references);
    }
    return status;
}

void tr_hook_events(cl_icd_dispatch *hooks)
{
    hooks->clGetEventInfo = get_info;
}
