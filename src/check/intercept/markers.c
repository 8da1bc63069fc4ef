/* Commands that move no data between places that the program can name. */
#include "check/intercept/enqueue.h"

static void start_plain(struct ck_enqueue *enqueue, enum ck_action action, cl_command_queue queue,
                        CK_WAITS)
{
    ck_lock_and_open_enqueue(enqueue, action, queue, false, wait_count, waits, event);
    ck_enqueue_start_and_unlock(enqueue);
}

static cl_int CL_API_CALL marker_with_list(cl_command_queue queue, CK_WAITS)
{
    struct ck_enqueue marker;
    start_plain(&marker, CK_ACTION_MARKER, queue, wait_count, waits, event);
    return ck_enqueue_finish(
        &marker, ck_driver.clEnqueueMarkerWithWaitList(queue, wait_count, waits, event));
}

static cl_int CL_API_CALL barrier_with_list(cl_command_queue queue, CK_WAITS)
{
    struct ck_enqueue barrier;
    start_plain(&barrier, CK_ACTION_BARRIER, queue, wait_count, waits, event);
    return ck_enqueue_finish(
        &barrier, ck_driver.clEnqueueBarrierWithWaitList(queue, wait_count, waits, event));
}

static cl_int CL_API_CALL old_marker(cl_command_queue queue, cl_event *event)
{
    struct ck_enqueue marker;
    start_plain(&marker, CK_ACTION_MARKER, queue, 0, NULL, event);
    return ck_enqueue_finish(&marker, ck_driver.clEnqueueMarker(queue, event));
}

static cl_int CL_API_CALL old_barrier(cl_command_queue queue)
{
    struct ck_enqueue barrier;
    start_plain(&barrier, CK_ACTION_BARRIER, queue, 0, NULL, NULL);
    return ck_enqueue_finish(&barrier, ck_driver.clEnqueueBarrier(queue));
}

static cl_int CL_API_CALL old_wait(cl_command_queue queue, cl_uint count, const cl_event *waits)
{
    struct ck_enqueue barrier;
    start_plain(&barrier, CK_ACTION_BARRIER, queue, count, waits, NULL);
    return ck_enqueue_finish(&barrier, ck_driver.clEnqueueWaitForEvents(queue, count, waits));
}

static cl_int CL_API_CALL migrate(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                                  cl_mem_migration_flags flags, CK_WAITS)
{
    struct ck_enqueue move;
    ck_lock_and_open_enqueue(&move, CK_ACTION_MIGRATE, queue, false, wait_count, waits, event);
    move.command.discards = flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    for (cl_uint i = 0; objects && i < count; i++)
        ck_enqueue_use_whole(&move, objects[i], CK_SURELY,
                             move.command.discards ? CK_SURELY : CK_NEVER);
    ck_enqueue_start_and_unlock(&move);
    return ck_enqueue_finish(&move,
                             ck_driver.clEnqueueMigrateMemObjects(queue, count, objects, flags,
                                                                  wait_count, waits, move.event));
}

void ck_hook_markers(cl_icd_dispatch *hooks)
{
    hooks->clEnqueueMarkerWithWaitList = marker_with_list;
    hooks->clEnqueueBarrierWithWaitList = barrier_with_list;
    hooks->clEnqueueMarker = old_marker;
    hooks->clEnqueueBarrier = old_barrier;
    hooks->clEnqueueWaitForEvents = old_wait;
    hooks->clEnqueueMigrateMemObjects = migrate;
}
