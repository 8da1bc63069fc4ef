/* A search tree that the host builds with ordinary pointers, and that a kernel walks.
 *
 * The tempting way is a clSVMAlloc for each node, with the roots in a struct. That is undefined
 * unless every allocation is declared to the kernel, and slow. An arena has a few large slabs, and
 * the launch declares them. A device without SVM cannot follow pointers at all; this program links
 * nodes by ferry_ref, which is the address itself under SVM and an offset elsewhere. */
#include "example.h"

#include <inttypes.h>

enum { KEYS = 100000, QUERIES = 2 * KEYS };

struct node {
    ferry_ref children[2];
    cl_uint key, value;
};

/* The roots of a tree of even keys and of a tree of odd ones. */
struct forest {
    ferry_ref even, odd;
};

static const char source[] =
    "struct node { ferry_ref children[2]; uint key, value; };\n"
    "struct forest { ferry_ref even, odd; };\n"
    "kernel void find(global const void *base, struct forest forest, global uint *values) {\n"
    "    uint key = (uint)get_global_id(0) * 2654435761u, value = 0;\n"
    "    ferry_ref even = forest.even, odd = forest.odd;\n"
    "    for (ferry_ref at = key % 2 ? odd : even; at != FERRY_NO_REF && value == 0;) {\n"
    "        global const struct node *node = FERRY_AT(const struct node, base, at);\n"
    "        value = node->key == key ? node->value : 0;\n"
    "        at = node->children[key > node->key];\n"
    "    }\n"
    "    values[get_global_id(0)] = value;\n"
    "}\n";

static void insert(ferry_arena *arena, struct forest *forest, cl_uint key, cl_uint value)
{
    void *base = ferry_arena_base(arena);
    ferry_ref *place = key % 2 ? &forest->odd : &forest->even;
    while (*place != FERRY_NO_REF) {
        struct node *parent = FERRY_AT(struct node, base, *place);
        place = &parent->children[key > parent->key];
    }
    void *node;
    FERRY(ferry_arena_alloc(arena, sizeof(struct node), 0, &node));
    *(struct node *)node = (struct node){.key = key, .value = value};
    *place = FERRY_REF(base, node);
}

/* The first half of the queries are for keys that were inserted. */
static size_t count_wrong(ferry_buffer *values)
{
    ferry_hold hold;
    FERRY(ferry_buffer_acquire_host(values, FERRY_ACCESS_READ, 0, FERRY_TO_END, &hold));
    size_t wrong = 0;
    for (cl_uint i = 0; i < QUERIES; i++)
        wrong += ((cl_uint *)hold.host)[i] != (i < KEYS ? i + 1 : 0);
    FERRY(ferry_buffer_release(&hold, NULL));
    return wrong;
}

int main(void)
{
    struct gpu gpu = open_gpu(0);
    char *text;
    if (asprintf(&text, "%s%s", ferry_offset_source(), source) < 0)
        return EXIT_FAILURE;
    cl_kernel find = build_kernel(&gpu, text, "find");
    free(text);

    ferry_link *link;
    ferry_arena *arena;
    ferry_buffer *values;
    ferry_arena_params params = {.flags = FERRY_ARENA_ALLOW_OFFSETS, .slab_bytes = 1 << 20};
    FERRY(ferry_link_create(gpu.queue, NULL, &link));
    FERRY(ferry_arena_create(link, &params, &arena));
    FERRY(ferry_buffer_create(QUERIES * sizeof(cl_uint), NULL, &values));

    struct forest forest = {0};
    ferry_arena_hold hold;
    FERRY(ferry_arena_acquire(arena, FERRY_ACCESS_WRITE, NULL, FERRY_TO_END, &hold));
    for (cl_uint i = 0; i < KEYS; i++)
        insert(arena, &forest, i * 2654435761U, i + 1);
    FERRY(ferry_arena_release(&hold));

    FERRY(FERRY_LAUNCH(link, find, QUERIES, ferry_arena_in(arena), FERRY_VALUE(forest),
                       ferry_out(values)));
    size_t wrong = count_wrong(values);

    ferry_arena_stats stats = {.struct_size = sizeof stats};
    FERRY(ferry_arena_get_stats(arena, &stats));
    printf("%" PRIu64 " nodes in %" PRIu64 " slabs of the kind \"%s\" on %s\n", stats.blocks,
           stats.slabs, ferry_arena_kind_name(stats.kind), gpu.name);
    printf("%zu of %d answers are wrong\n", wrong, QUERIES);

    FERRY(ferry_buffer_destroy(values));
    FERRY(ferry_arena_destroy(arena));
    ferry_link_destroy(link);
    CL(clReleaseKernel(find));
    close_gpu(&gpu);
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
