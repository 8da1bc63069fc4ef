#include "base/range_map.h"

#include "base/error.h"
#include "base/numbers.h"

#include <bsd/sys/tree.h>
#include <stdlib.h>

/* The nodes tile the map's span, and neighbours differ in value. */
struct fy_range_node {
    struct fy_run run;
    RB_ENTRY(fy_range_node) entry;
};

static int compare(const struct fy_range_node *a, const struct fy_range_node *b)
{
    return (a->run.span.begin > b->run.span.begin) - (a->run.span.begin < b->run.span.begin);
}

// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the analyser loses track of removed nodes.
RB_GENERATE_INTERNAL(fy_range_tree, fy_range_node, entry, compare, __attribute__((unused)) static)

static struct fy_range_node *containing(const struct fy_range_map *map, size_t position)
{
    struct fy_range_node *node = RB_ROOT(&map->tree);
    while (position < node->run.span.begin || position >= node->run.span.end)
        node = position < node->run.span.begin ? RB_LEFT(node, entry) : RB_RIGHT(node, entry);
    return node;
}

static cl_int insert(struct fy_range_map *map, struct fy_run run)
{
    struct fy_range_node *node = malloc(sizeof *node);
    if (!node)
        return FY_OUT_OF_MEMORY();
    node->run = run;
    RB_INSERT(fy_range_tree, &map->tree, node);
    map->runs++; // NOLINT(clang-analyzer-unix.Malloc): no run begins here yet, so the tree keeps
                 // it.
    return CL_SUCCESS;
}

cl_int fy_range_map_init(struct fy_range_map *map, struct fy_span span, uint64_t value)
{
    *map = (struct fy_range_map){0};
    return insert(map, (struct fy_run){span, value});
}

void fy_range_map_finish(struct fy_range_map *map)
{
    for (struct fy_range_node *node = RB_ROOT(&map->tree), *next; node; node = next) {
        /* Rotates left children up until the tree is a list. */
        next = RB_LEFT(node, entry);
        if (next) {
            RB_LEFT(node, entry) = RB_RIGHT(next, entry);
            RB_RIGHT(next, entry) = node;
        } else {
            next = RB_RIGHT(node, entry);
            free(node);
        }
    }
    *map = (struct fy_range_map){0};
}

bool fy_range_map_next(const struct fy_range_map *map, struct fy_span *rest, struct fy_run *run)
{
    if (rest->begin >= rest->end)
        return false;
    const struct fy_run *found = &containing(map, rest->begin)->run;
    *run = (struct fy_run){{rest->begin, fy_min(found->span.end, rest->end)}, found->value};
    rest->begin = run->span.end;
    return true;
}

static cl_int split(struct fy_range_map *map, struct fy_range_node *node, size_t position)
{
    struct fy_run *run = &node->run;
    if (position <= run->span.begin || position >= run->span.end)
        return CL_SUCCESS;
    FY_TRY(insert(map, (struct fy_run){{position, run->span.end}, run->value}));
    run->span.end = position;
    return CL_SUCCESS;
}

/* Joins equal neighbours from `node` on, up to the first that ends past `end`. */
static void merge(struct fy_range_map *map, struct fy_range_node *node, size_t end)
{
    struct fy_range_node *next;
    while (node->run.span.end <= end && (next = RB_NEXT(fy_range_tree, &map->tree, node))) {
        if (next->run.value != node->run.value) {
            node = next;
            continue;
        }
        node->run.span.end = next->run.span.end;
        RB_REMOVE(fy_range_tree, &map->tree, next);
        free(next);
        map->runs--;
    }
}

cl_int fy_range_map_update(struct fy_range_map *map, struct fy_span span, fy_range_change change,
                           const void *argument)
{
    struct fy_range_node *first = containing(map, span.begin);
    struct fy_range_node *last =
        span.end <= first->run.span.end ? first : containing(map, span.end - 1);
    cl_int status = split(map, last, span.end);
    if (status == CL_SUCCESS)
        status = split(map, first, span.begin);

    for (struct fy_range_node *node = first;
         status == CL_SUCCESS && node && node->run.span.begin < span.end;
         node = RB_NEXT(fy_range_tree, &map->tree, node)) {
        if (node->run.span.begin >= span.begin)
            node->run.value = change(node->run.value, argument);
    }
    struct fy_range_node *before = RB_PREV(fy_range_tree, &map->tree, first);
    merge(map, before ? before : first, span.end);
    return status;
}

static uint64_t replace(uint64_t value, const void *replacement)
{
    (void)value;
    return *(const uint64_t *)replacement;
}

cl_int fy_range_map_set(struct fy_range_map *map, struct fy_span span, uint64_t value)
{
    return fy_range_map_update(map, span, replace, &value);
}

bool fy_range_map_is_valid(const struct fy_range_map *map, struct fy_span span)
{
    size_t runs = 0;
    const struct fy_run *previous = NULL;
    struct fy_range_node *node;
    RB_FOREACH(node, fy_range_tree, (struct fy_range_tree *)&map->tree)
    {
        if (node->run.span.begin != span.begin || fy_span_is_empty(node->run.span) ||
            (previous && previous->value == node->run.value))
            return false;
        previous = &node->run;
        span.begin = previous->span.end;
        runs++;
    }
    return span.begin == span.end && runs == map->runs;
}
