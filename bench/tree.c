/* Building a balanced search tree, with each allocator, until a kernel could be launched on it. */
#include "bench.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { NODES = 1000000, SVM_NODES = 500, REPEATS = 7 };

struct node {
    struct node *children[2];
    cl_ulong key, value;
};

struct builder {
    const struct connection *connection;
    enum { BY_MALLOC, BY_ARENA, BY_SVM_ALLOC } way;
    size_t nodes;
    bool coarse;
    ferry_arena *arena;
    struct node *root;
};

static struct node *new_node(struct builder *builder, struct node contents)
{
    void *node;
    cl_command_queue queue = builder->connection->queue;
    if (builder->way == BY_MALLOC)
        node = bench_allocate(sizeof contents);
    else if (builder->way == BY_ARENA)
        OK(ferry_arena_alloc(builder->arena, sizeof contents, 0, &node));
    else
        node = clSVMAlloc(builder->connection->context,
                          CL_MEM_READ_WRITE | (builder->coarse ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER),
                          sizeof contents, 0);
    if (!node)
        exit(EXIT_FAILURE);
    if (builder->coarse)
        OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, node, sizeof contents, 0,
                           NULL, NULL));
    *(struct node *)node = contents;
    if (builder->coarse)
        OK(clEnqueueSVMUnmap(queue, node, 0, NULL, NULL));
    return node;
}

// NOLINTNEXTLINE(misc-no-recursion): twenty levels deep
static struct node *subtree(struct builder *builder, size_t first, size_t count)
{
    if (count == 0)
        return NULL;
    size_t key = first + count / 2;
    struct node *left = subtree(builder, first, count / 2);
    struct node *right = subtree(builder, key + 1, count - count / 2 - 1);
    return new_node(builder, (struct node){{left, right}, key, 3 * key + 1});
}

static void build(void *state)
{
    struct builder *builder = state;
    ferry_arena_hold hold;
    if (builder->way == BY_ARENA && !builder->arena)
        OK(ferry_arena_create(builder->connection->link, NULL, &builder->arena));
    if (builder->way == BY_ARENA)
        OK(ferry_arena_acquire(builder->arena, FERRY_ACCESS_OVERWRITE, NULL, FERRY_TO_END, &hold));
    builder->root = subtree(builder, 0, builder->nodes);
    if (builder->way == BY_ARENA)
        OK(ferry_arena_release(&hold));
    if (builder->coarse)
        OK(clFinish(builder->connection->queue));
}

/* Returns the next key in order, and frees nodes that are not the arena's. */
// NOLINTNEXTLINE(misc-no-recursion): twenty levels deep
static size_t verify(struct builder *builder, struct node *node, size_t key)
{
    if (!node)
        return key;
    struct node contents;
    if (builder->coarse)
        OK(clEnqueueSVMMemcpy(builder->connection->queue, CL_TRUE, &contents, node, sizeof contents,
                              0, NULL, NULL));
    else
        contents = *node;
    if (builder->way == BY_MALLOC)
        free(node);
    else if (builder->way == BY_SVM_ALLOC)
        clSVMFree(builder->connection->context, node);
    key = verify(builder, contents.children[0], key);
    VERIFY(contents.key == key && contents.value == 3 * key + 1);
    return verify(builder, contents.children[1], key + 1);
}

static void verify_and_empty(void *state)
{
    struct builder *builder = state;
    ferry_arena_hold hold;
    if (builder->way == BY_ARENA)
        OK(ferry_arena_acquire(builder->arena, FERRY_ACCESS_READ, NULL, FERRY_TO_END, &hold));
    VERIFY(verify(builder, builder->root, 0) == builder->nodes);
    if (builder->way == BY_ARENA) {
        OK(ferry_arena_release(&hold));
        OK(ferry_arena_reset(builder->arena));
    }
}

/* So that the next tree starts on memory that the process does not have yet. */
static void verify_and_give_back(void *state)
{
    struct builder *builder = state;
    verify_and_empty(builder);
    OK(ferry_arena_destroy(builder->arena));
    builder->arena = NULL;
    malloc_trim(0);
}

static void compare(struct bench *bench, const char *title, void (*after)(void *state),
                    const struct variant *one_by_one)
{
    struct builder builders[] = {{&bench->connection, BY_MALLOC, NODES},
                                 {&bench->connection, BY_ARENA, NODES}};
    struct variant variants[] = {
        {"malloc", &builders[0], NULL, build, after},
        {"ferry_arena_alloc", &builders[1], NULL, build, after},
    };
    compare_variants(variants, FY_COUNT(variants), REPEATS);
    OK(ferry_arena_destroy(builders[1].arena));
    printf("\nA tree of %d nodes, per node: %s\n", NODES, title);
    print_per_operation(one_by_one, NODES);
    for (size_t i = 0; i < FY_COUNT(variants); i++)
        print_per_operation(&variants[i], NODES);
    print_ratio(&variants[1], one_by_one, 20);
    print_limit("times malloc's time", variants[1].median.seconds / variants[0].median.seconds,
                1.5);
}

void bench_tree(struct bench *bench)
{
    if (!bench->device->svm) {
        puts("\nA tree: skipped, since the device has no SVM");
        return;
    }
    /* Each node is several driver calls, so a small tree is timed and scaled up. */
    struct builder builder = {&bench->connection, BY_SVM_ALLOC, SVM_NODES,
                              !(bench->device->svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER)};
    struct variant one_by_one = {"clSVMAlloc, from a tree of 500", &builder, NULL, build,
                                 verify_and_empty};
    compare_variants(&one_by_one, 1, 3);
    one_by_one.median.seconds *= (double)NODES / SVM_NODES;
    one_by_one.median.cpu_seconds *= (double)NODES / SVM_NODES;
    compare(bench, "in new memory", verify_and_give_back, &one_by_one);
    compare(bench, "in memory used before", verify_and_empty, &one_by_one);
}
