#include "generator.h"

static void prepare_for_empty_command(void)
{
    if (!driver.ends_empty_commands_early)
        return;
    wait_for(~(commands)0);
    set_gate();
}

static void await_unmaps_of_other_sizes(const struct object *object, struct rows rows)
{
    for (struct command *each = NOW->commands; each < NOW->commands + NOW->command_count; each++) {
        if (each->type == CL_COMMAND_UNMAP_MEM_OBJECT && (each->self & object->users) &&
            each->unmapped.offset == rows.offset && each->unmapped.size != rows.size)
            wait_for(each->self);
    }
}

void map_range(void)
{
    static const cl_map_flags choices[] = {CL_MAP_READ, CL_MAP_READ, CL_MAP_WRITE,
                                           CL_MAP_READ | CL_MAP_WRITE,
                                           CL_MAP_WRITE_INVALIDATE_REGION};
    cl_map_flags flags = choices[below(sizeof choices / sizeof *choices)];
    struct object *object = random_object();
    struct rows rows = random_range(object->size);
    unmap(object);
    if (driver.drops_resized_mappings)
        await_unmaps_of_other_sizes(object, rows);
    if (flags == CL_MAP_WRITE_INVALIDATE_REGION)
        prepare_for_empty_command();

    trace("maps %zu bytes from %zu of object %d with flags %d", rows.size, rows.offset,
          (int)(object - NOW->objects), (int)flags);
    struct command *c =
        begin_command(is_svm(object) ? CL_COMMAND_SVM_MAP : CL_COMMAND_MAP_BUFFER, object, NULL);
    allow_blocking(c);
    cl_int status;
    uint8_t *view = object->host ? object->host + rows.offset : NULL;
    if (is_svm(object)) {
        status =
            clEnqueueSVMMap(c->queue->handle, c->blocking, flags, view, rows.size, WAITS_OF(c));
    } else {
        view = clEnqueueMapBuffer(c->queue->handle, object->mem, c->blocking, flags, rows.offset,
                                  rows.size, WAITS_OF(c), &status);
    }
    end_command(c, status);
    REQUIRE(!object->host || view == object->host + rows.offset);

    mark_stale(object, rows, false);
    object->view_is_undefined = flags == CL_MAP_WRITE_INVALIDATE_REGION;
    object->view =
        (struct region){.bytes = view,
                        .expected = object->expected + rows.offset,
                        .size = rows.size,
                        .borrowers = c->self,
                        .lent = {0, rows.size, 1},
                        .returned_access = flags == CL_MAP_READ ? LOADS : LOADS_AND_STORES};
}

void unmap(struct object *object)
{
    struct region *view = &object->view;
    if (!view->bytes)
        return;
    /* Now and then a view is given up before it could be used. */
    if (object->view_is_undefined || driver.cannot_unmap_early || (!NOW->gate && !one_in(4))) {
        wait_for(view->borrowers);
        touch_object(object);
    }
    if (view->returned_access == LOADS && is_svm(object))
        prepare_for_empty_command();
    trace("unmaps object %d", (int)(object - NOW->objects));
    struct command *c = begin_command(
        is_svm(object) ? CL_COMMAND_SVM_UNMAP : CL_COMMAND_UNMAP_MEM_OBJECT, object, NULL);
    c->unmapped = (struct rows){view->expected - object->expected, view->size};
    end_command(c, is_svm(object) ? clEnqueueSVMUnmap(c->queue->handle, view->bytes, WAITS_OF(c))
                                  : clEnqueueUnmapMemObject(c->queue->handle, object->mem,
                                                            view->bytes, WAITS_OF(c)));
    view->bytes = NULL;
}

void prepare_for_command(struct object *object, bool command_writes)
{
    if (command_writes || object->view.returned_access != LOADS)
        unmap(object);
}
