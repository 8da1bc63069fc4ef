/* Queues of ours for logs and shadows, since the program's may be held up by its other threads. */
#include "check/detect/twin/twins.h"

static CK_GUARDED struct ck_reader *readers;

CK_LOCKED static struct ck_reader *reader_for_unlocking(const struct ck_twin *twin)
{
    struct ck_reader *reader = readers;
    while (reader && (reader->context != twin->context || reader->device != twin->device))
        reader = reader->next;
    if (reader)
        return reader;
    reader = CK_NEW(struct ck_reader);
    ck_unlock();
    cl_command_queue queue = ck_driver.clCreateCommandQueue(twin->context, twin->device, 0, NULL);
    ck_lock();
    *reader = (struct ck_reader){twin->context, twin->device, queue, .next = readers};
    return readers = reader;
}

cl_command_queue ck_own_queue_unlocking(struct ck_twin *twin)
{
    struct ck_reader *reader = twin->reader ? twin->reader : reader_for_unlocking(twin);
    /* Another thread may have given the twin one meanwhile. */
    if (!twin->reader) {
        twin->reader = reader;
        reader->users++;
    }
    return twin->reader->queue;
}

void ck_release_idle_readers_unlocking(void)
{
    for (struct ck_reader **link = &readers; *link;) {
        struct ck_reader *reader = *link;
        if (reader->users) {
            link = &reader->next;
            continue;
        }
        *link = reader->next;
        ck_unlock();
        if (reader->queue)
            ck_driver.clReleaseCommandQueue(reader->queue);
        ck_free(reader);
        ck_lock();
        link = &readers;
    }
}

bool ck_finish_own(cl_command_queue queue, cl_event event)
{
    ck_driver.clFlush(queue);
    bool has_ended = ck_driver.clWaitForEvents(1, &event) == CL_SUCCESS;
    ck_driver.clReleaseEvent(event);
    return has_ended;
}

/* Not a blocking call, which another thread's flush cuts short on some drivers. */
bool ck_read_own(cl_command_queue queue, cl_mem buffer, void *contents, size_t bytes)
{
    cl_event event;
    return ck_driver.clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, bytes, contents, 0, NULL,
                                         &event) == CL_SUCCESS &&
           ck_finish_own(queue, event);
}
