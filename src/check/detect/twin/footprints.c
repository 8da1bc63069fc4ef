/* Gives the rules about the host the bytes that a launch really read and wrote. */
#include "check/detect/twin/twins.h"

#include "check/core/model/contents.h"

struct marks {
    const struct ck_mark *at;
    size_t count;
    unsigned granule_bits;
    struct fy_span extent; /* of the object in its root, where the first mark stands */
};

enum test { IS_READ, IS_WRITTEN, IS_UNSET };

/* Some bytes of a root. The first run of them has no gap. */
struct footprint {
    struct fy_span hull, first_run;
};

static bool passes(struct ck_mark mark, enum test test)
{
    if (test == IS_READ)
        return mark.is_read;
    return mark.contents >= CK_SPOILT ||
           mark.contents == (test == IS_WRITTEN ? CK_WRITTEN : CK_UNTOUCHED);
}

static struct fy_span bytes_of(const struct marks *marks, size_t first, size_t end)
{
    size_t begin = marks->extent.begin;
    return (struct fy_span){fy_min(begin + (first << marks->granule_bits), marks->extent.end),
                            fy_min(begin + (end << marks->granule_bits), marks->extent.end)};
}

/* Advances `index` past the run. Empty after the last. */
static struct fy_span next_run(const struct marks *marks, size_t *index, enum test test)
{
    size_t first = *index;
    while (first < marks->count && !passes(marks->at[first], test))
        first++;
    for (*index = first; *index < marks->count && passes(marks->at[*index], test);)
        ++*index;
    return bytes_of(marks, first, *index);
}

static struct footprint footprint_of(const struct marks *marks, enum test test)
{
    size_t index = 0;
    struct fy_span first = next_run(marks, &index, test);
    size_t end = marks->count;
    while (end > index && !passes(marks->at[end - 1], test))
        end--;
    if (fy_span_is_empty(first))
        return (struct footprint){0};
    return (struct footprint){{first.begin, bytes_of(marks, end, end).end}, first};
}

static void narrow(struct ck_use *use, struct footprint footprint, bool reads, bool writes)
{
    use->reads = reads ? CK_SURELY : CK_NEVER;
    use->writes = writes ? CK_SURELY : CK_NEVER;
    use->reads_first = false; /* the twin has judged that */
    if (!reads && !writes)
        return;
    use->bytes = ck_region_of(footprint.hull);
    use->pointed_at = footprint.hull.begin;
    use->is_counted = footprint.first_run.end != footprint.hull.end;
    use->counted = footprint.first_run;
    use->precision = use->is_counted ? CK_AT_MOST : CK_EXACTLY;
}

CK_LOCKED static void apply(struct ck_command *command, unsigned index, const struct marks *marks,
                            bool tracks_unset)
{
    struct footprint read = footprint_of(marks, IS_READ);
    struct footprint written = footprint_of(marks, IS_WRITTEN);
    bool reads = !fy_span_is_empty(read.hull);
    bool writes = !fy_span_is_empty(written.hull);
    if (reads && writes && memcmp(&read, &written, sizeof read) != 0) {
        narrow(ck_command_use(command, command->uses[index]), read, true, false);
        reads = false;
    }
    struct ck_use *use = &command->uses[index];
    narrow(use, writes ? written : read, reads, writes);
    for (size_t at = 0; writes && tracks_unset && at < marks->count;)
        ck_gaps_append(&use->left_unset, next_run(marks, &at, IS_UNSET));
}

void ck_apply_footprints(const struct ck_checked_launch *launch, struct ck_command *command)
{
    const struct ck_shadow_head *head = launch->shadow.head;
    if (head->is_blind || launch->twin->text->has_unseen_accesses)
        return;
    for (unsigned i = 0, count = command->use_count; i < count; i++) {
        const struct ck_use *use = &command->uses[i];
        const struct ck_given *given = use->argument < 0 ? NULL : &launch->given[use->argument];
        /* The host may be taking part, in ways that depend on timing. */
        if (!given || !given->is_alone || given->is_known_unset || ck_is_fine_grain(use->memory))
            continue;
        const struct ck_shadowed *object = given->shadowed;
        if (!object->flags || object->lacked_marks ||
            !((object->flags & CK_IN_EVERY_GROUP) || ck_watched_every_group(head)))
            continue;
        struct marks marks = {(const struct ck_mark *)((const char *)head + object->marks),
                              object->mark_count, object->granule_bits, use->view.extent};
        apply(command, i, &marks, object->flags & CK_STARTS_UNSET);
    }
}
