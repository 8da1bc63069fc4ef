/* Reads and writes between an object and host memory. */
#include "generator.h"

static cl_int enqueue(const struct command *c, const struct object *object, bool reads,
                      struct rows rows, uint8_t *host, size_t host_pitch)
{
    cl_command_queue queue = c->queue->handle;
    if (is_svm(object)) {
        uint8_t *svm = object->host + rows.offset;
        return clEnqueueSVMMemcpy(queue, c->blocking, reads ? host : svm, reads ? svm : host,
                                  rows.size, WAITS_OF(c));
    }
    if (rows.count == 1)
        return reads ? clEnqueueReadBuffer(queue, object->mem, c->blocking, rows.offset, rows.size,
                                           host, WAITS_OF(c))
                     : clEnqueueWriteBuffer(queue, object->mem, c->blocking, rows.offset, rows.size,
                                            host, WAITS_OF(c));
    const size_t origin[] = {rows.offset % rows.pitch, rows.offset / rows.pitch, 0};
    const size_t zero[3] = {0}, region[] = {rows.size, rows.count, 1};
    return reads ? clEnqueueReadBufferRect(queue, object->mem, c->blocking, origin, zero, region,
                                           rows.pitch, 0, host_pitch, 0, host, WAITS_OF(c))
                 : clEnqueueWriteBufferRect(queue, object->mem, c->blocking, origin, zero, region,
                                            rows.pitch, 0, host_pitch, 0, host, WAITS_OF(c));
}

static struct command *begin_transfer(struct object *object, bool reads, struct rows rows)
{
    static const cl_command_type types[2][2] = {
        {CL_COMMAND_WRITE_BUFFER, CL_COMMAND_WRITE_BUFFER_RECT},
        {CL_COMMAND_READ_BUFFER, CL_COMMAND_READ_BUFFER_RECT}};
    trace("%s object %d: %zu rows of %zu from %zu, pitch %zu", reads ? "reads" : "writes",
          (int)(object - NOW->objects), rows.count, rows.size, rows.offset, rows.pitch);
    struct command *command = begin_command(
        is_svm(object) ? CL_COMMAND_SVM_MEMCPY : types[reads][rows.count > 1], object, NULL);
    allow_blocking(command);
    return command;
}

static void transfer(struct object *object, bool reads, struct rows rows)
{
    prepare_for_command(object, !reads);
    struct rows host_rows = rows;
    host_rows.pitch = rows.size + (one_in(3) ? 0 : one_in(3) ? 2 * PAGE : below(300));
    struct block *block = new_block(reads ? TARGET : SOURCE, &host_rows);
    struct region *region = &block->region;
    for (size_t row = 0; row < rows.count; row++) {
        uint8_t *ours = region->expected + host_rows.offset + row * host_rows.pitch;
        uint8_t *theirs = object->expected + rows.offset + row * rows.pitch;
        memcpy(reads ? ours : theirs, reads ? theirs : ours, rows.size);
    }
    if (!reads)
        mark_stale(object, rows, true);

    struct command *command = begin_transfer(object, reads, rows);
    region->borrowers = command->blocking ? 0 : command->self;
    if (reads && one_in(3)) { /* a callback may load it at any time from now on */
        command->target = region;
        block->stays = true;
        region->returned_access = LOADS;
    }
    end_command(command, enqueue(command, object, reads, rows, region->bytes + host_rows.offset,
                                 host_rows.pitch));
}

void read_rows(struct object *object, struct rows rows)
{
    transfer(object, true, rows);
}

void write_rows(struct object *object, struct rows rows)
{
    transfer(object, false, rows);
}

static struct rows random_rectangle(const struct object *object)
{
    if (is_svm(object))
        return random_range(object->size);
    size_t height = 2 + below(7), pitch = object->size / height;
    size_t left = below(pitch), top = below(height - 1);
    return (struct rows){.offset = top * pitch + left,
                         .size = 1 + below(pitch - left),
                         .count = 2 + below(height - top - 1),
                         .pitch = pitch};
}

void read_range(void)
{
    struct object *object = random_object();
    read_rows(object, random_range(object->size));
}

void write_range(void)
{
    struct object *object = random_object();
    write_rows(object, random_range(object->size));
}

void read_rectangle(void)
{
    struct object *object = random_object();
    read_rows(object, random_rectangle(object));
}

void write_rectangle(void)
{
    struct object *object = random_object();
    write_rows(object, random_rectangle(object));
}

/* A transfer with a wrapped buffer's own pointer. Before a write, the host stores to the range. */
static void synchronise_storage(bool reads)
{
    struct object *object = random_object();
    for (int i = 0; object->kind != WRAPPED && i < NOW->object_count; i++)
        object = &NOW->objects[i];
    if (object->kind != WRAPPED)
        return;
    unmap(object);
    struct rows rows = random_range(object->size);
    if (!reads) {
        wait_for(object->users);
        store_new_bytes(object->host + rows.offset, object->expected + rows.offset, rows.size);
    }
    mark_stale(object, rows, false);
    struct command *command = begin_transfer(object, reads, rows);
    end_command(command, enqueue(command, object, reads, rows, object->host + rows.offset, 0));
}

void refresh_storage(void)
{
    synchronise_storage(true);
}

void publish_storage(void)
{
    synchronise_storage(false);
}

/* With nothing else under way, boost has no reason to leave these to the driver. */
void transfer_on_idle_queue(void)
{
    uint8_t *sent = me->scratch, *received = sent + LARGEST;
    cl_mem mem = BUFFER(CL_MEM_READ_WRITE, LARGEST, NULL);
    randomise(sent, LARGEST);
    OK(clEnqueueWriteBuffer(q, mem, CL_TRUE, 0, LARGEST, sent, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(q, mem, CL_TRUE, 0, LARGEST, received, 0, NULL, NULL));
    compare(received, sent, LARGEST);
    OK(clReleaseMemObject(mem));
}
