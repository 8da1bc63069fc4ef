/* Mapping and unmapping buffers, images and SVM. */
#include "check/intercept/enqueue.h"

#include "check/core/model/images.h"

static enum ck_certainty reads_of(cl_map_flags flags)
{
    return flags & CL_MAP_WRITE_INVALIDATE_REGION ? CK_NEVER : CK_SURELY;
}

/* What no flags mean is not specified. */
static enum ck_certainty writes_of(cl_map_flags flags)
{
    if (!flags)
        return CK_UNKNOWN;
    return ck_map_writes(flags) ? CK_SURELY : CK_NEVER;
}

CK_GIVES_UP_LOCK static void start_map_and_unlock(struct ck_enqueue *map, const struct ck_use *use,
                                                  cl_map_flags flags)
{
    ck_enqueue_for_host(map, use, flags & CL_MAP_READ, ck_map_writes(flags));
    map->command.map_flags = flags;
    ck_enqueue_start_and_unlock(map);
}

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    cl_map_flags flags, size_t offset, size_t size, CK_WAITS,
                                    cl_int *status_out)
{
    struct ck_enqueue map;
    ck_lock_and_open_enqueue(&map, CK_ACTION_MAP, queue, blocking, wait_count, waits, event);
    start_map_and_unlock(&map,
                         ck_enqueue_use(&map, buffer, fy_region_linear(offset, size),
                                        reads_of(flags), writes_of(flags)),
                         flags);
    void *pointer = ck_driver.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size,
                                                 wait_count, waits, map.event, status_out);
    map.command.mapped = fy_region_linear((uintptr_t)pointer, size);
    ck_enqueue_finish(&map, pointer ? CL_SUCCESS : *status_out);
    return pointer;
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                   cl_map_flags flags, const size_t *origin, const size_t *region,
                                   size_t *row, size_t *slice, CK_WAITS, cl_int *status_out)
{
    struct ck_enqueue map;
    ck_lock_and_open_enqueue(&map, CK_ACTION_MAP, queue, blocking, wait_count, waits, event);
    start_map_and_unlock(
        &map, ck_enqueue_use_pixels(&map, image, origin, region, reads_of(flags), writes_of(flags)),
        flags);
    void *pointer = ck_driver.clEnqueueMapImage(queue, image, blocking, flags, origin, region, row,
                                                slice, wait_count, waits, map.event, status_out);
    struct fy_region *mapped = &map.command.mapped;
    if (pointer && map.command.use_count) {
        if (!ck_image_bytes(&map.command.uses->memory->image, NULL, region, row ? *row : 0,
                            slice ? *slice : 0, mapped))
            *mapped = fy_region_linear(0, 1);
        mapped->offset = (uintptr_t)pointer;
    }
    ck_enqueue_finish(&map, pointer ? CL_SUCCESS : *status_out);
    return pointer;
}

CK_GIVES_UP_LOCK static void start_unmap_and_unlock(struct ck_enqueue *unmap,
                                                    struct ck_memory *memory, const void *pointer)
{
    struct ck_command *command = &unmap->command;
    struct ck_mapping *mapping =
        memory ? ck_mapping_to_unmap(memory, (uintptr_t)pointer, command->origin.queue) : NULL;
    if (mapping) {
        bool writes = ck_map_writes(mapping->flags);
        command->mapping = mapping;
        ck_command_use(command, ck_use_of(memory, mapping->use.bytes, CK_NEVER,
                                          writes ? CK_SURELY : CK_NEVER));
    } else {
        command->not_mapped = memory;
    }
    ck_enqueue_start_and_unlock(unmap);
}

static cl_int CL_API_CALL unmap_object(cl_command_queue queue, cl_mem object, void *pointer,
                                       CK_WAITS)
{
    struct ck_enqueue unmap;
    ck_lock_and_open_enqueue(&unmap, CK_ACTION_UNMAP, queue, false, wait_count, waits, event);
    start_unmap_and_unlock(&unmap, ck_memory_find(object), pointer);
    return ck_enqueue_finish(&unmap, ck_driver.clEnqueueUnmapMemObject(
                                         queue, object, pointer, wait_count, waits, unmap.event));
}

/* PoCL 6.0 skips an SVM map or unmap that has no event, and crashes on an unmap that has one if it
 * skipped the map. So neither gets an event that the program did not ask for. */
static cl_int CL_API_CALL map_svm(cl_command_queue queue, cl_bool blocking, cl_map_flags flags,
                                  void *pointer, size_t size, CK_WAITS)
{
    struct ck_enqueue map;
    ck_lock_and_open_enqueue(&map, CK_ACTION_MAP, queue, blocking, wait_count, waits, event);
    map.takes_no_event = !event;
    const struct ck_use *use =
        ck_enqueue_use_svm(&map, pointer, size, reads_of(flags), writes_of(flags), true);
    if (use)
        map.command.mapped = fy_region_linear((uintptr_t)pointer, use->bytes.width);
    start_map_and_unlock(&map, use, flags);
    return ck_enqueue_finish(&map, ck_driver.clEnqueueSVMMap(queue, blocking, flags, pointer, size,
                                                             wait_count, waits, map.event));
}

static cl_int CL_API_CALL unmap_svm(cl_command_queue queue, void *pointer, CK_WAITS)
{
    struct ck_enqueue unmap;
    ck_lock_and_open_enqueue(&unmap, CK_ACTION_UNMAP, queue, false, wait_count, waits, event);
    unmap.takes_no_event = !event;
    uintptr_t address = (uintptr_t)pointer;
    if (pointer)
        CK_TELL(svm_named, (&unmap.command, (struct fy_span){address, address + 1}, true));
    const struct ck_svm *svm = ck_live_svm_at(address);
    start_unmap_and_unlock(&unmap, svm ? svm->memory : NULL, pointer);
    return ck_enqueue_finish(
        &unmap, ck_driver.clEnqueueSVMUnmap(queue, pointer, wait_count, waits, unmap.event));
}

void ck_hook_maps(cl_icd_dispatch *hooks)
{
    hooks->clEnqueueMapBuffer = map_buffer;
    hooks->clEnqueueMapImage = map_image;
    hooks->clEnqueueUnmapMemObject = unmap_object;
    hooks->clEnqueueSVMMap = map_svm;
    hooks->clEnqueueSVMUnmap = unmap_svm;
}
