/* A treap ordered by start, in which each node knows the last end below it. BSD's tree macros do
 * not keep such a summary right when a node is removed. */
#include "check/core/support/ranges.h"

#include "base/numbers.h"

#include <assert.h>
#include <stdbool.h>

static uint64_t serials;

static uint64_t priority(const struct ck_range *range)
{
    uint64_t mixed = range->serial * 0x9e3779b97f4a7c15U;
    return (mixed ^ (mixed >> 31)) * 0xbf58476d1ce4e5b9U;
}

static bool is_after(const struct ck_range *range, uintptr_t begin, uint64_t serial)
{
    return range->begin != begin ? range->begin > begin : range->serial > serial;
}

static struct ck_range *summed(struct ck_range *node)
{
    node->last_end_below = fy_max(node->end, fy_max(node->left ? node->left->last_end_below : 0,
                                                    node->right ? node->right->last_end_below : 0));
    return node;
}

/* NOLINTBEGIN(misc-no-recursion): the depth is logarithmic */
static void split(struct ck_range *node, const struct ck_range *at, struct ck_range **low,
                  struct ck_range **high)
{
    if (!node) {
        *low = *high = NULL;
    } else if (is_after(node, at->begin, at->serial)) {
        split(node->left, at, low, &node->left);
        *high = summed(node);
    } else {
        split(node->right, at, &node->right, high);
        *low = summed(node);
    }
}

static struct ck_range *joined(struct ck_range *low, struct ck_range *high)
{
    if (!low || !high)
        return low ? low : high;
    if (priority(low) > priority(high)) {
        low->right = joined(low->right, high);
        return summed(low);
    }
    high->left = joined(low, high->left);
    return summed(high);
}

static struct ck_range *without(struct ck_range *node, const struct ck_range *range)
{
    if (node == range)
        return joined(node->left, node->right);
    if (is_after(node, range->begin, range->serial))
        node->left = without(node->left, range);
    else
        node->right = without(node->right, range);
    return summed(node);
}

static struct ck_range *first_unseen(struct ck_range *node, const struct ck_range_search *search)
{
    if (!node || node->last_end_below <= search->begin)
        return NULL;
    if (is_after(node, search->last_begin, search->last_serial)) {
        struct ck_range *found = first_unseen(node->left, search);
        if (found || node->begin >= search->end)
            return found;
        if (node->end > search->begin)
            return node;
    }
    return first_unseen(node->right, search);
}

/* Returns how many there are. `previous` is the last in order before them. */
static size_t check_below(const struct ck_range *node, const struct ck_range **previous)
{
    if (!node)
        return 0;
    size_t count = check_below(node->left, previous) + 1;
    assert(node->serial && (!*previous || is_after(node, (*previous)->begin, (*previous)->serial)));
    assert(!node->left || priority(node->left) <= priority(node));
    assert(!node->right || priority(node->right) <= priority(node));
    assert(summed(&(struct ck_range){.end = node->end, .left = node->left, .right = node->right})
               ->last_end_below == node->last_end_below);
    *previous = node;
    return count + check_below(node->right, previous);
}
/* NOLINTEND(misc-no-recursion) */

void ck_ranges_check(const struct ck_ranges *set)
{
    const struct ck_range *previous = NULL;
    __attribute__((unused)) size_t count = check_below(set->root, &previous);
    assert(count == set->count);
}

void ck_ranges_add(struct ck_ranges *set, struct ck_range *range, uintptr_t begin, uintptr_t end)
{
    *range = (struct ck_range){begin, end, ++serials, end};
    struct ck_range *low;
    struct ck_range *high;
    split(set->root, range, &low, &high);
    set->root = joined(joined(low, range), high);
    set->count++;
}

void ck_ranges_remove(struct ck_ranges *set, struct ck_range *range)
{
    if (!range->serial)
        return;
    set->root = without(set->root, range);
    set->count--;
    range->serial = 0;
}

void *ck_ranges_next(struct ck_range_search *search)
{
    struct ck_range *found = first_unseen(search->set->root, search);
    if (found) {
        search->last_begin = found->begin;
        search->last_serial = found->serial;
    }
    return found;
}
