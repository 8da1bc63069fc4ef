#include "check/core/model/contents.h"

#include "check/core/model/svm.h"

void ck_gaps_append(struct ck_gaps **gaps, struct fy_span span)
{
    size_t count = *gaps ? (*gaps)->count : 0;
    if (fy_span_is_empty(span) || count == CK_MAX_GAPS)
        return;
    if (!(count & (count - 1)))
        *gaps = ck_resize(*gaps, sizeof **gaps + fy_max(2 * count, 1) * sizeof span);
    (*gaps)->at[count] = span;
    (*gaps)->count = count + 1;
}

/* The first that ends after `offset`; or an empty span. */
static struct fy_span gap_after(const struct ck_gaps *gaps, size_t offset)
{
    size_t count = gaps ? gaps->count : 0;
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (gaps->at[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? gaps->at[low] : (struct fy_span){0, 0};
}

static void append_within(struct ck_gaps **gaps, const struct ck_gaps *from, struct fy_span span)
{
    for (size_t i = 0; from && i < from->count; i++) {
        if (fy_spans_meet(from->at[i], span))
            ck_gaps_append(gaps, fy_span_common(from->at[i], span));
    }
}

/* Gives `span` a value, but for `gaps`, which may be NULL. */
static void set_around(struct ck_memory *root, struct fy_span span, const struct ck_gaps *gaps)
{
    ck_spans_add(&root->defined, span, CK_ROUND_UP);
    if (!gaps && !fy_spans_meet(gap_after(root->gaps, span.begin), span))
        return;
    struct ck_gaps *old = root->gaps;
    root->gaps = NULL;
    append_within(&root->gaps, old, (struct fy_span){0, span.begin});
    append_within(&root->gaps, gaps, span);
    append_within(&root->gaps, old, (struct fy_span){span.end, SIZE_MAX});
    ck_free(old);
}

void ck_mark_set(struct ck_memory *root, struct fy_span span)
{
    set_around(root, span, NULL);
}

bool ck_can_be_unset(const struct ck_memory *root)
{
    return !root->wrapper && !ck_is_fine_grain(root);
}

struct fy_span ck_first_unset(const struct ck_memory *root, struct fy_span span)
{
    for (;;) {
        struct fy_span set = ck_spans_find(&root->defined, span);
        if (fy_span_is_empty(set))
            return span;
        if (set.begin > span.begin)
            return (struct fy_span){span.begin, set.begin};
        struct fy_span gap = gap_after(root->gaps, span.begin);
        if (fy_spans_meet(gap, set))
            return fy_span_common(gap, set);
        span.begin = set.end;
    }
}

static bool copies_undefined(const struct ck_command *command, const struct ck_use *to)
{
    const struct ck_use *from = command->uses;
    return command->origin.action == CK_ACTION_TRANSFER && to != from && from->reads == CK_SURELY &&
           fy_region_is_linear(&to->bytes) && ck_can_be_unset(to->memory->root) &&
           fy_span_is_empty(ck_spans_find(&from->memory->root->defined, ck_hull(&from->bytes)));
}

/* Another thread's command may have filled some of the gaps since the launch began. */
static struct ck_gaps *still_unset(const struct ck_memory *root, const struct ck_gaps *gaps)
{
    struct ck_gaps *remaining = NULL;
    for (size_t i = 0; gaps && i < gaps->count; i++) {
        for (struct fy_span rest = gaps->at[i], run;
             !fy_span_is_empty(run = ck_first_unset(root, rest)); rest.begin = run.end)
            ck_gaps_append(&remaining, run);
    }
    return remaining;
}

void ck_update_contents(const struct ck_command *command, const struct ck_use *use)
{
    struct ck_memory *root = use->memory->root;
    if (command->discards && ck_can_be_unset(root)) {
        ck_spans_remove(&root->defined, ck_hull(&use->bytes), CK_ROUND_UP);
        root->discarded = command->origin.place;
    } else if (copies_undefined(command, use)) {
        ck_spans_remove(&root->defined, ck_hull(&use->bytes), CK_ROUND_UP);
    } else {
        struct ck_gaps *gaps = still_unset(root, use->left_unset);
        set_around(root, ck_hull(&use->bytes), gaps);
        if (gaps)
            ck_free(gaps);
    }
}
