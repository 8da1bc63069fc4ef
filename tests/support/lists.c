#include "lists.h"

#include <stdio.h>

static const char source[] =
    "struct node { ferry_ref next; ulong value; };"
    "struct heads { ferry_ref first[2]; };"
    "kernel void k(global void *base, struct heads heads, global ulong *sum) {"
    /* rusticl 22.3 misreads an argument at an index that is not a constant. */
    "    ulong total = 0, first = heads.first[0], second = heads.first[1];"
    "    for (int list = 0; list < 2; list++)"
    "        for (ferry_ref at = list ? second : first; at != FERRY_NO_REF;) {"
    /* The id is 0. Without it llvmpipe 26.1 loads from the address even if the list is empty. */
    "            global struct node *node = FERRY_AT(struct node, base, at + get_global_id(0));"
    "            total += node->value++;"
    "            at = node->next;"
    "        }"
    "    *sum = total;"
    "}";

cl_kernel new_list_kernel(const struct connection *connection)
{
    char *text;
    cl_kernel kernel;
    assert_true(asprintf(&text, "%s%s", ferry_offset_source(), source) > 0);
    OK(connection_build_kernel(connection, text, &kernel));
    free(text);
    return kernel;
}

ferry_arena *new_arena(const struct list_scene *scene, uint64_t flags)
{
    ferry_arena *arena;
    ferry_arena_params params = {
        .flags = flags, .kind = scene->kind, .slab_bytes = 1, .name = "it"};
    OK(ferry_arena_create(scene->connection.link, &params, &arena));
    return arena;
}

struct list_scene open_list_scene(ferry_arena_kind kind, cl_command_queue_properties properties)
{
    static const cl_device_svm_capabilities needs[FERRY_ARENA_OFFSETS + 1] = {
        0, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
        CL_DEVICE_SVM_FINE_GRAIN_SYSTEM};
    if ((first_device->svm & needs[kind]) != needs[kind])
        skip();
    struct list_scene scene = {open_on(first_device, properties, NULL), kind};
    scene.arena = new_arena(&scene, 0);
    scene.kernel = new_list_kernel(&scene.connection);
    return scene;
}

void close_list_scene(struct list_scene *scene)
{
    OK(ferry_arena_destroy(scene->arena));
    OK(clReleaseKernel(scene->kernel));
    connection_close(&scene->connection);
}

ferry_arena_stats arena_stats(ferry_arena *arena)
{
    ferry_arena_stats stats = {.struct_size = sizeof stats};
    OK(ferry_arena_get_stats(arena, &stats));
    return stats;
}

ferry_arena_hold hold_all(ferry_arena *arena, ferry_access access)
{
    ferry_arena_hold hold;
    OK(ferry_arena_acquire(arena, access, NULL, FERRY_TO_END, &hold));
    return hold;
}

void *new_block(ferry_arena *arena, size_t size)
{
    void *block;
    OK(ferry_arena_alloc(arena, size, 0, &block));
    return block;
}

ferry_ref prepend(ferry_arena *arena, ferry_ref next, size_t count)
{
    ferry_arena_hold hold = hold_all(arena, FERRY_ACCESS_WRITE);
    for (size_t i = 1; i <= count; i++) {
        struct node *node = new_block(arena, sizeof *node);
        *node = (struct node){next, i};
        next = FERRY_REF(ferry_arena_base(arena), node);
    }
    OK(ferry_arena_release(&hold));
    return next;
}

uint64_t sum_on_host(ferry_arena *arena, ferry_ref first)
{
    uint64_t sum = 0;
    ferry_arena_hold hold = hold_all(arena, FERRY_ACCESS_READ);
    for (ferry_ref at = first; at != FERRY_NO_REF;) {
        const struct node *node = FERRY_AT(struct node, ferry_arena_base(arena), at);
        sum += node->value;
        at = node->next;
    }
    OK(ferry_arena_release(&hold));
    return sum;
}

uint64_t sum_on_device(ferry_link *link, cl_kernel kernel, ferry_arg base, struct heads heads,
                       const void *declared)
{
    cl_ulong sum = 0;
    ferry_buffer *buffer;
    OK(ferry_buffer_adopt(&sum, sizeof sum, NULL, &buffer));
    ferry_arg args[] = {base, FERRY_VALUE(heads), ferry_out(buffer), ferry_declare(declared)};
    OK(ferry_launch(link, kernel, &(ferry_ndrange){{1}}, declared ? 4 : 3, args, NULL));
    OK(ferry_buffer_destroy(buffer));
    return sum;
}
