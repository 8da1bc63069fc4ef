/* Laying out the shadow of one launch, within a budget, and giving it to the device. */
#include "check/detect/twin/twins.h"

#include "check/core/model/blind_spots.h"
#include "check/core/model/contents.h"
#include "check/report/options.h"

struct budget {
    size_t items;                  /* in the groups that are watched */
    size_t marks, cells, of_local; /* bytes: of all arguments; and of all groups' local memory */
};

/* A kernel's first launches get the second, and all do the third under --no-sampling. */
static const struct budget budgets[] = {
    {1 << 12, 8 * FY_MIB, 2 * FY_MIB, 2 * FY_MIB},
    {1 << 15, 8 * FY_MIB, 16 * FY_MIB, 8 * FY_MIB},
    {UINT32_MAX, 512 * FY_MIB, FY_GIB, FY_GIB},
};

enum { GENEROUS_LAUNCHES = 2, ALIGNMENT = 128, SHARE_OF_DEVICE = 8 };
/* Up to this size it is copied as it is made, which needs no command. */
#define LARGEST_COPIED (256 * FY_KIB)

/* Of launches that are not yet concluded. */
static CK_GUARDED size_t bytes_in_use;

/* The arguments that lie in one root. */
struct region {
    const struct ck_memory *root;
    struct fy_span span;
    size_t granule, arguments;
    bool is_written, may_race, is_counted, has_unset, is_opaque;
    struct ck_shadowed shadowed;
};

struct plan {
    struct ck_checked_launch *launch;
    const struct ck_enqueue *enqueue;
    struct budget budget;
    struct region *regions;
    size_t items, region_count, bytes, cell_bytes;
};

static size_t take(struct plan *plan, size_t bytes)
{
    size_t offset = plan->bytes;
    plan->bytes += fy_round_up(bytes, ALIGNMENT);
    return offset;
}

static struct region *region_of(struct plan *plan, const struct ck_use *use)
{
    struct region *region = plan->regions;
    while (region < plan->regions + plan->region_count && region->root != use->memory->root)
        region++;
    if (!region->root) {
        *region = (struct region){use->memory->root, use->view.extent, CK_LARGEST_GRANULE};
        plan->region_count++;
    }
    return region;
}

/* The twin's object for a use, or NULL if the twin does not follow its bytes. */
static const struct ck_twin_object *object_of(const struct ck_checked_launch *launch,
                                              const struct ck_use *use)
{
    const struct ck_twin_text *text = launch->twin->text;
    if (use->argument < 0 || use->view.type == CK_IMAGE ||
        launch->given[use->argument].foreign_bytes)
        return NULL;
    for (size_t i = 0; i < text->object_count; i++) {
        if (text->objects[i].argument == use->argument)
            return &text->objects[i];
    }
    return NULL;
}

/* Only if the model has every command that may write it before this launch runs. */
CK_LOCKED static bool knows_contents(const struct plan *plan, const struct ck_memory *root)
{
    const struct ck_enqueue *other;
    LIST_FOREACH (other, &ck_enqueues_under_way, entry) {
        for (unsigned i = 0; other != plan->enqueue && i < other->command.use_count; i++) {
            if (other->command.uses[i].memory->root == root)
                return false;
        }
    }
    return !ck_blind_spots.commands && !ck_blind_spots.order && !root->gated_uses &&
           !ck_clock_is_gated(&plan->enqueue->command.clock) &&
           !plan->enqueue->command.follows_unknown && !ck_mappings_live(root) &&
           !plan->launch->twin->text->has_unseen_accesses;
}

CK_LOCKED static void find_regions(struct plan *plan)
{
    const struct ck_command *command = &plan->enqueue->command;
    for (const struct ck_use *use = command->uses; use < command->uses + command->use_count;
         use++) {
        struct region *region = region_of(plan, use);
        const struct ck_twin_object *object = object_of(plan->launch, use);
        region->is_opaque |= !object;
        if (!object)
            continue;
        region->span = fy_spans_hull(region->span, use->view.extent);
        region->granule = fy_min(region->granule, object->granule);
        region->is_written |= command->kernel->accesses[use->argument].writes != CK_NEVER;
        region->is_counted = ++region->arguments == 1 && use->is_counted &&
                             plan->launch->range.global[1] * plan->launch->range.global[2] == 1;
    }
    bool is_concurrent = plan->items > 1 || plan->launch->twin->text->copies;
    for (struct region *at = plan->regions; at < plan->regions + plan->region_count; at++) {
        at->may_race = at->is_written && is_concurrent && !at->is_counted;
        at->has_unset = !at->is_opaque && ck_can_be_unset(at->root) &&
                        !fy_span_is_empty(ck_first_unset(at->root, at->span)) &&
                        knows_contents(plan, at->root);
    }
}

static size_t granules_of(const struct region *region)
{
    return fy_round_up(fy_span_bytes(region->span), region->granule) / region->granule;
}

/* Each gets an equal share of what the earlier ones have left. */
static size_t share(size_t *budget, size_t rest, size_t wanted, size_t bytes_each)
{
    size_t count = fy_min(wanted, *budget / rest / bytes_each);
    *budget -= count * bytes_each;
    return count;
}

static void place_regions(struct plan *plan)
{
    size_t racing = 0;
    for (size_t i = 0; i < plan->region_count; i++) {
        struct region *at = &plan->regions[i];
        bool tells_more =
            plan->items <= plan->budget.items && !at->is_counted && !ck_is_fine_grain(at->root);
        if (!at->arguments || !(at->may_race || at->has_unset || tells_more))
            continue;
        size_t wanted = granules_of(at);
        if (!at->has_unset)
            wanted = fy_min(wanted, plan->budget.cells / plan->cell_bytes);
        size_t count =
            share(&plan->budget.marks, plan->region_count - i, wanted, sizeof(struct ck_mark));
        at->shadowed = (struct ck_shadowed){
            CK_IN_WATCHED_GROUPS | (at->has_unset ? CK_IN_EVERY_GROUP | CK_STARTS_UNSET : 0),
            __builtin_ctzll(at->granule), .marks = take(plan, count * sizeof(struct ck_mark)),
            .mark_count = count};
        racing += at->may_race;
    }
    plan->launch->shadow.read_bytes = plan->bytes;
    for (struct region *at = plan->regions; at < plan->regions + plan->region_count; at++) {
        if (!at->may_race || !at->shadowed.flags)
            continue;
        at->shadowed.cell_count =
            share(&plan->budget.cells, racing--, at->shadowed.mark_count, plan->cell_bytes);
        at->shadowed.cells = take(plan, (size_t)at->shadowed.cell_count * plan->cell_bytes);
    }
}

/* A granule that is partly set counts as set. */
static void mark_set_bytes(const struct region *region, struct ck_mark *marks)
{
    size_t count = region->shadowed.mark_count;
    size_t begin = region->span.begin;
    size_t marked = 0;
    for (struct fy_span rest = region->span; marked < count;) {
        struct fy_span unset = ck_first_unset(region->root, rest);
        if (fy_span_is_empty(unset))
            unset = (struct fy_span){region->span.end, region->span.end};
        size_t first = fy_round_up(unset.begin - begin, region->granule) / region->granule;
        for (; marked < fy_min(first, count); marked++)
            marks[marked].contents = CK_SET_BEFORE;
        marked = fy_max(marked, (unset.end - begin) / region->granule);
        rest.begin = unset.end;
    }
}

static size_t first_mark_of(const struct region *region, size_t start)
{
    bool only_shows_reads = !region->is_written && !region->has_unset;
    if (!only_shows_reads || region->shadowed.mark_count < granules_of(region) ||
        start % region->granule || fy_span_bytes(region->span) > INT32_MAX)
        return 0;
    return region->shadowed.marks + start / region->granule * sizeof(struct ck_mark);
}

static void describe_arguments(struct plan *plan, struct ck_shadow_head *head)
{
    const struct ck_command *command = &plan->enqueue->command;
    for (const struct ck_use *use = command->uses; use < command->uses + command->use_count;
         use++) {
        const struct region *region = region_of(plan, use);
        const struct ck_twin_object *object = object_of(plan->launch, use);
        if (!object)
            continue;
        struct ck_given *given = &plan->launch->given[use->argument];
        size_t start = use->view.extent.begin - region->span.begin;
        given->shadowed =
            &head->objects[CK_FIRST_OBJECT + (object - plan->launch->twin->text->objects)];
        *given->shadowed = region->shadowed;
        given->shadowed->start = fy_min(start, UINT32_MAX);
        given->shadowed->first_mark = first_mark_of(region, start);
        given->is_alone = region->arguments == 1 && !region->is_opaque;
        if (!region->has_unset)
            continue;
        given->unset = ck_first_unset(region->root, use->view.extent);
        given->is_known_unset =
            given->is_alone && use->reads_first &&
            fy_span_is_empty(ck_spans_find(&region->root->defined, region->span));
        given->unset.begin -= use->view.extent.begin;
        given->unset.end -= use->view.extent.begin;
    }
    for (const struct region *at = plan->regions; at < plan->regions + plan->region_count; at++) {
        if (at->has_unset)
            mark_set_bytes(at, (struct ck_mark *)((char *)head + at->shadowed.marks));
    }
}

static size_t most_groups_of(const struct ck_ndrange *range, size_t items)
{
    size_t groups = 1;
    size_t size = 1;
    for (size_t i = 0; i < CK_DIMENSIONS; i++) {
        size_t local = fy_max(range->local[i], 1);
        groups *= fy_round_up(range->global[i], local) / local;
        size *= local;
    }
    return fy_min(groups, fy_max(items / size, 2));
}

static void place_groups(struct plan *plan, struct ck_shadow_head *head)
{
    const struct ck_twin_text *text = plan->launch->twin->text;
    size_t first = plan->bytes;
    for (size_t i = 0; i < text->object_count; i++) {
        const struct ck_twin_object *object = &text->objects[i];
        if (object->space != KF_IN_LOCAL)
            continue;
        size_t bytes = object->argument < 0 ? object->bytes
                                            : plan->launch->given[object->argument].extent.bytes;
        size_t count = fy_min(fy_round_up(bytes, object->granule) / object->granule,
                              plan->budget.of_local / 2 / plan->cell_bytes);
        struct ck_shadowed *shadowed = &head->objects[CK_FIRST_OBJECT + i];
        *shadowed = (struct ck_shadowed){
            CK_IN_WATCHED_GROUPS | CK_STARTS_UNSET, __builtin_ctzll(object->granule),
            .marks = take(plan, count * sizeof(struct ck_mark)), .mark_count = count};
        shadowed->cells = take(plan, count * plan->cell_bytes);
        shadowed->cell_count = count;
        shadowed->first_mark = count && count * object->granule >= bytes ? shadowed->marks : 0;
    }
    size_t stride = plan->bytes - first;
    size_t each = stride + (text->acquires ? CK_GROUP_BYTES : 0);
    size_t groups = fy_min(most_groups_of(&plan->launch->range, plan->budget.items), UINT32_MAX);
    head->most_items = plan->budget.items;
    head->most_groups = each ? fy_min(groups, plan->budget.of_local / each) : groups;
    for (size_t i = 0; i < text->object_count; i++)
        head->objects[CK_FIRST_OBJECT + i].group_stride =
            text->objects[i].space == KF_IN_LOCAL ? stride : 0;
    plan->bytes = first + stride * head->most_groups;
    /* Groups that are not watched share the first words. */
    head->group_words = take(plan, text->acquires ? (head->most_groups + 1) * CK_GROUP_BYTES : 0);
}

CK_LOCKED static struct budget budget_for(const struct ck_checked_launch *launch)
{
    struct budget budget =
        budgets[!ck_options.sampling ? 2 : launch->subject->shadows++ < GENEROUS_LAUNCHES];
    size_t most = launch->twin->device_bytes / SHARE_OF_DEVICE;
    size_t room = most - fy_min(most, bytes_in_use);
    budget.marks = fy_min(budget.marks, room / 4);
    budget.cells = fy_min(budget.cells, room / 2);
    budget.of_local = fy_min(budget.of_local, room / 4);
    return budget;
}

void ck_plan_shadow(struct ck_checked_launch *launch, const struct ck_enqueue *enqueue)
{
    const struct ck_command *command = &enqueue->command;
    const size_t *global = launch->range.global;
    struct ck_shadow *shadow = &launch->shadow;
    struct plan plan = {launch, enqueue, budget_for(launch),
                        ck_alloc(command->use_count * sizeof *plan.regions)};
    plan.cell_bytes = launch->twin->text->cell_bytes;
    plan.items = global[0] * global[1] * global[2];
    take(&plan, sizeof *shadow->head + (CK_FIRST_OBJECT + launch->twin->text->object_count) *
                                           sizeof *shadow->head->objects);
    shadow->read_bytes = plan.bytes;
    /* A recorded launch would find the shadow of its last run, and a callback must not wait. */
    bool has_shadow = !command->is_template && !ck_this_thread()->callback;
    if (has_shadow) {
        find_regions(&plan);
        place_regions(&plan);
    }
    shadow->head = ck_alloc(shadow->read_bytes);
    if (has_shadow) {
        describe_arguments(&plan, shadow->head);
        place_groups(&plan, shadow->head);
    } else {
        shadow->head->group_words = take(&plan, CK_GROUP_BYTES);
    }
    shadow->bytes = plan.bytes;
    shadow->needs_queue = has_shadow && plan.bytes > LARGEST_COPIED;
    bytes_in_use += plan.bytes;
    ck_free(plan.regions);
}

void ck_forget_shadow(struct ck_shadow *shadow)
{
    bytes_in_use -= shadow->bytes;
    ck_free(shadow->head);
}

static bool clear_on_queue(struct ck_shadow *shadow, cl_command_queue queue)
{
    static const cl_uint4 zeros;
    size_t rest = shadow->bytes - shadow->read_bytes;
    cl_event written;
    if (rest && ck_driver.clEnqueueFillBuffer(queue, shadow->buffer, &zeros, sizeof zeros,
                                              shadow->read_bytes, rest, 0, NULL, NULL))
        return false;
    return ck_driver.clEnqueueWriteBuffer(queue, shadow->buffer, CL_FALSE, 0, shadow->read_bytes,
                                          shadow->head, 0, NULL, &written) == CL_SUCCESS &&
           ck_finish_own(queue, written);
}

bool ck_create_shadow(struct ck_shadow *shadow, cl_context context, cl_command_queue queue)
{
    if (shadow->needs_queue) {
        shadow->buffer = ck_driver.clCreateBuffer(context, 0, shadow->bytes, NULL, NULL);
        return shadow->buffer && queue && clear_on_queue(shadow, queue);
    }
    char *contents = memcpy(ck_alloc(shadow->bytes), shadow->head, shadow->read_bytes);
    shadow->buffer =
        ck_driver.clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, shadow->bytes, contents, NULL);
    ck_free(contents);
    return shadow->buffer;
}

bool ck_watched_every_group(const struct ck_shadow_head *head)
{
    return head->watched_groups &&
           head->watched_groups == (uint64_t)head->groups[0] * head->groups[1] * head->groups[2];
}

bool ck_was_checked_whole(const struct ck_checked_launch *launch)
{
    const struct ck_twin_text *text = launch->twin->text;
    const struct ck_shadow_head *head = launch->shadow.head;
    if (!text->is_deep)
        return ck_options.kernel_checks == CK_BOUNDS_ONLY;
    bool is_whole = !text->lacks_votes && !head->ran_out_of_epochs;
    for (size_t i = 0; i < text->object_count; i++) {
        const struct ck_shadowed *object = &head->objects[CK_FIRST_OBJECT + i];
        bool may_race = object->cells || text->objects[i].space == KF_IN_LOCAL;
        is_whole &= !may_race || (ck_watched_every_group(head) && !object->lacked_cells);
        is_whole &= !(may_race || (object->flags & CK_STARTS_UNSET)) || !object->lacked_marks;
    }
    return is_whole && head->most_items;
}
