/* The event of a staged transfer is that of its stamp, which moves one byte. Its end is right, but
 * its earlier times are put back to where the whole transfer had them. The event of one of our maps
 * or unmaps is that of another kind of command. */
#include "boost/boost.h"

#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct disguise {
    cl_event event;
    size_t references;    /* the program's, and its callbacks' */
    cl_command_type type; /* if not zero, then the times stand */
    cl_ulong queued, start;
    UT_hash_handle hh;
};

static struct disguise *table;
static atomic_size_t count;

static bool read_time(cl_event event, cl_profiling_info name, cl_ulong *time)
{
    return bo_below.clGetEventProfilingInfo(event, name, sizeof *time, time, NULL) == CL_SUCCESS;
}

static void add(struct disguise wanted)
{
    struct disguise *disguise = malloc(sizeof *disguise);
    if (!disguise)
        return;
    *disguise = wanted;
    pthread_mutex_lock(&bo_lock);
    HASH_ADD_PTR(table, event, disguise);
    if (disguise->hh.tbl)
        count++;
    else
        free(disguise);
    pthread_mutex_unlock(&bo_lock);
}

void bo_events_retype(cl_event event, cl_command_type type)
{
    add((struct disguise){event, 1, type});
}

void bo_events_retime(cl_event head, cl_event stamp, uint64_t waited_ns, uint64_t ran_ns)
{
    cl_ulong turn;
    cl_ulong stamp_start;
    cl_ulong end;
    if (!read_time(stamp, CL_PROFILING_COMMAND_START, &stamp_start) ||
        !read_time(stamp, CL_PROFILING_COMMAND_END, &end) || end < waited_ns + ran_ns)
        return;
    cl_ulong start = end - ran_ns;
    /* The host's clock is not the device's, and the transfer must not seem to precede its turn. */
    if (read_time(head, CL_PROFILING_COMMAND_END, &turn) && turn > start)
        start = turn;
    if (start > stamp_start)
        start = stamp_start;
    cl_ulong queued;
    if (!read_time(head, CL_PROFILING_COMMAND_QUEUED, &queued) || queued == 0 || queued > start)
        queued = start > waited_ns ? start - waited_ns : start;
    add((struct disguise){stamp, 1, 0, queued, start});
}

/* Returns a copy of the entry, whose event is NULL if there is none. */
static struct disguise look_up(cl_event event, int reference_change)
{
    struct disguise copy = {0};
    if (count == 0)
        return copy;
    pthread_mutex_lock(&bo_lock);
    struct disguise *disguise;
    HASH_FIND_PTR(table, &event, disguise);
    if (disguise) {
        copy = *disguise;
        disguise->references += (size_t)reference_change;
    }
    if (disguise && disguise->references == 0) {
        HASH_DEL(table, disguise);
        count--;
        free(disguise);
    }
    pthread_mutex_unlock(&bo_lock);
    return copy;
}

void bo_events_retain(cl_event event)
{
    look_up(event, 1);
}

void bo_events_release(cl_event event)
{
    look_up(event, -1);
}

static cl_int CL_API_CALL retain_event(cl_event event)
{
    bo_events_retain(event);
    return bo_below.clRetainEvent(event);
}

static cl_int CL_API_CALL release_event(cl_event event)
{
    bo_events_release(event);
    return bo_below.clReleaseEvent(event);
}

static cl_int CL_API_CALL get_profiling_info(cl_event event, cl_profiling_info name, size_t size,
                                             void *value, size_t *size_out)
{
    cl_int status = bo_below.clGetEventProfilingInfo(event, name, size, value, size_out);
    bool is_start = name == CL_PROFILING_COMMAND_START;
    if (status != CL_SUCCESS || !value ||
        !(is_start || name == CL_PROFILING_COMMAND_QUEUED || name == CL_PROFILING_COMMAND_SUBMIT))
        return status;
    struct disguise disguise = look_up(event, 0);
    if (disguise.event && !disguise.type)
        memcpy(value, is_start ? &disguise.start : &disguise.queued, sizeof(cl_ulong));
    return status;
}

static cl_int CL_API_CALL get_info(cl_event event, cl_event_info name, size_t size, void *value,
                                   size_t *size_out)
{
    cl_int status = bo_below.clGetEventInfo(event, name, size, value, size_out);
    if (status != CL_SUCCESS || !value || name != CL_EVENT_COMMAND_TYPE)
        return status;
    cl_command_type type = look_up(event, 0).type;
    if (type)
        memcpy(value, &type, sizeof type);
    return status;
}

void bo_hook_events(cl_icd_dispatch *hooks)
{
    hooks->clRetainEvent = retain_event;
    hooks->clReleaseEvent = release_event;
    hooks->clGetEventInfo = get_info;
    hooks->clGetEventProfilingInfo = get_profiling_info;
}
