/* Describing the objects and the host memory that a command uses. */
#include "check/intercept/enqueue.h"

#include "check/core/model/images.h"

CK_LOCKED static struct ck_memory *memory_for(struct ck_enqueue *enqueue, cl_mem handle)
{
    struct ck_memory *memory = ck_memory_find(handle);
    const struct ck_object *context = enqueue->command.queue->object.context;
    if (!memory || !context || !memory->object.context || memory->object.context == context)
        return memory;
    enqueue->command.is_refused = true;
    ck_explain_failure(CK_LABEL " belongs to another context than the queue",
                       CK_LABEL_OF(memory->view.label));
    return NULL;
}

CK_LOCKED static struct ck_use *add_use(struct ck_enqueue *enqueue, struct ck_memory *memory,
                                        struct fy_region bytes, enum ck_certainty reads,
                                        enum ck_certainty writes)
{
    size_t size = memory->view.extent.end - memory->view.extent.begin;
    if (bytes.width == 0 || !fy_fits(bytes.offset, fy_region_span(&bytes), size)) {
        enqueue->command.is_refused = true;
        ck_explain_failure("it names %zu bytes from offset %zu of " CK_LABEL ", which has %zu",
                           fy_region_span(&bytes), bytes.offset, CK_LABEL_OF(memory->view.label),
                           size);
        return NULL;
    }
    bytes.offset += memory->view.extent.begin;
    return ck_command_use(&enqueue->command, ck_use_of(memory, bytes, reads, writes));
}

struct ck_use *ck_enqueue_use(struct ck_enqueue *enqueue, cl_mem handle, struct fy_region bytes,
                              enum ck_certainty reads, enum ck_certainty writes)
{
    struct ck_memory *memory = memory_for(enqueue, handle);
    enqueue->command.is_refused |= memory && memory->view.type == CK_IMAGE;
    return memory ? add_use(enqueue, memory, bytes, reads, writes) : NULL;
}

struct ck_use *ck_enqueue_use_whole(struct ck_enqueue *enqueue, cl_mem handle,
                                    enum ck_certainty reads, enum ck_certainty writes)
{
    ck_check_handle(handle, CK_KIND_MEMORY);
    struct ck_memory *memory = memory_for(enqueue, handle);
    if (!memory)
        return NULL;
    return ck_command_use(&enqueue->command,
                          ck_use_of(memory, ck_region_of(memory->view.extent), reads, writes));
}

struct ck_use *ck_enqueue_use_pixels(struct ck_enqueue *enqueue, cl_mem handle,
                                     const size_t *origin, const size_t *region,
                                     enum ck_certainty reads, enum ck_certainty writes)
{
    struct ck_memory *memory = memory_for(enqueue, handle);
    struct fy_region bytes;
    if (!memory)
        return NULL;
    const struct ck_image_layout *image = &memory->image;
    if (origin && region &&
        ck_image_bytes(image, origin, region, image->row_pitch, image->slice_pitch, &bytes))
        return add_use(enqueue, memory, bytes, reads, writes);
    enqueue->command.is_refused = true;
    if (memory->view.type == CK_IMAGE)
        ck_explain_failure(
            "the region is empty, or not within the %zu x %zu x %zu pixels of " CK_LABEL,
            image->size[0], image->size[1], image->size[2], CK_LABEL_OF(memory->view.label));
    return NULL;
}

struct ck_host_side *ck_enqueue_host(struct ck_enqueue *enqueue, const void *pointer,
                                     struct fy_region bytes, bool stores)
{
    uintptr_t address = (uintptr_t)pointer;
    if (!pointer || !bytes.width ||
        !fy_fits(bytes.offset, fy_region_span(&bytes), UINTPTR_MAX - address)) {
        enqueue->command.is_refused = true;
        return NULL;
    }
    bytes.offset += address;
    struct ck_host_side *side = &enqueue->command.host[enqueue->command.host_count++];
    *side = (struct ck_host_side){bytes, stores};
    return side;
}

void ck_enqueue_for_host(struct ck_enqueue *enqueue, const struct ck_use *use, bool reads,
                         bool writes)
{
    cl_mem_flags against = CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : 0) |
                           (writes ? CL_MEM_HOST_READ_ONLY : 0);
    if (use && (use->memory->flags & against)) {
        enqueue->command.is_refused = true;
        ck_explain_failure("a CL_MEM_HOST_ flag of " CK_LABEL " forbids it",
                           CK_LABEL_OF(use->view.label));
    }
}
