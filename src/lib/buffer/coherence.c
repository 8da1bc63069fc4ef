#include "lib/buffer/coherence.h"

#include "base/error.h"
#include "base/numbers.h"

cl_int fy_coherence_init(struct fy_coherence *coherence, size_t size)
{
    coherence->whole = (struct fy_span){0, size};
    TAILQ_INIT(&coherence->changes);
    return fy_range_map_init(&coherence->valid, coherence->whole, fy_only(FY_HOST));
}

void fy_coherence_finish(struct fy_coherence *coherence)
{
    fy_range_map_finish(&coherence->valid);
}

bool fy_coherence_is_valid(const struct fy_coherence *coherence, fy_copy_set present)
{
    bool valid = fy_range_map_is_valid(&coherence->valid, coherence->whole);
    struct fy_span rest = coherence->whole;
    for (struct fy_run run; valid && fy_range_map_next(&coherence->valid, &rest, &run);)
        valid = run.value != 0 && !(run.value & ~present);
    const struct fy_change *change;
    TAILQ_FOREACH (change, &coherence->changes, entry)
        valid &= fy_span_holds(coherence->whole, change->span) &&
                 fy_range_map_is_valid(&change->before, change->span);
    return valid;
}

static bool is_needed(fy_copy_set valid, const struct fy_need *need)
{
    if (need->only_sole)
        return valid == fy_only(need->from);
    return valid & fy_only(need->from) && !(valid & fy_only(need->to));
}

bool fy_coherence_next_needed(const struct fy_coherence *coherence, const struct fy_need *need,
                              struct fy_span *rest, struct fy_span *found)
{
    bool any = false;
    for (struct fy_run run; fy_range_map_next(&coherence->valid, rest, &run);) {
        if (is_needed(run.value, need)) {
            *found = (struct fy_span){any ? found->begin : run.span.begin, run.span.end};
            any = true;
        } else if (any) {
            break;
        }
    }
    return any;
}

fy_copy_set fy_coherence_suppliers(const struct fy_coherence *coherence, unsigned copy,
                                   struct fy_span span)
{
    fy_copy_set suppliers = 0;
    for (struct fy_run run; fy_range_map_next(&coherence->valid, &span, &run);)
        suppliers |= run.value & fy_only(copy) ? 0 : run.value;
    return suppliers;
}

bool fy_coherence_is_exclusive(const struct fy_coherence *coherence, unsigned copy,
                               struct fy_span span)
{
    struct fy_run run;
    return fy_range_map_next(&coherence->valid, &span, &run) && run.value == fy_only(copy) &&
           span.begin == span.end;
}

static bool has_sole_bytes(const struct fy_range_map *map, struct fy_span rest, unsigned copy)
{
    for (struct fy_run run; fy_range_map_next(map, &rest, &run);) {
        if (run.value == fy_only(copy))
            return true;
    }
    return false;
}

bool fy_coherence_is_dirty(const struct fy_coherence *coherence, unsigned copy)
{
    return has_sole_bytes(&coherence->valid, coherence->whole, copy);
}

static cl_int record(struct fy_coherence *coherence, struct fy_change *change,
                     fy_range_change apply, const void *argument)
{
    FY_TRY(fy_range_map_init(&change->before, change->span, 0));
    cl_int status = CL_SUCCESS;
    struct fy_span rest = change->span;
    struct fy_run run;
    while (status == CL_SUCCESS && fy_range_map_next(&coherence->valid, &rest, &run)) {
        if (apply(run.value, argument) != run.value)
            status = fy_range_map_set(&change->before, run.span, run.value);
    }
    if (status == CL_SUCCESS)
        status = fy_range_map_update(&coherence->valid, change->span, apply, argument);
    if (status == CL_SUCCESS)
        TAILQ_INSERT_TAIL(&coherence->changes, change, entry);
    else
        fy_range_map_finish(&change->before);
    return status;
}

static uint64_t after_move(uint64_t valid, const void *argument)
{
    const struct fy_need *need = argument;
    return is_needed(valid, need) ? valid | fy_only(need->to) : valid;
}

cl_int fy_coherence_move(struct fy_coherence *coherence, const struct fy_need *need,
                         struct fy_change *change)
{
    *change = (struct fy_change){.copy = need->to, .span = need->span};
    return record(coherence, change, after_move, need);
}

static uint64_t after_write(uint64_t valid, const void *copy)
{
    (void)valid;
    return fy_only(*(const unsigned *)copy);
}

cl_int fy_coherence_write(struct fy_coherence *coherence, unsigned copy, struct fy_span span,
                          struct fy_change *change)
{
    *change = (struct fy_change){.copy = copy, .span = span, .is_write = true};
    return record(coherence, change, after_write, &copy);
}

void fy_coherence_confirm(struct fy_coherence *coherence, struct fy_change *change)
{
    TAILQ_REMOVE(&coherence->changes, change, entry);
    fy_range_map_finish(&change->before);
}

struct retreat {
    fy_copy_set spoiled;
    fy_copy_set last_good;
    bool *lost;
};

static uint64_t after_retreat(uint64_t valid, const void *argument)
{
    const struct retreat *retreat = argument;
    if (valid != retreat->spoiled)
        return valid & ~retreat->spoiled;
    *retreat->lost = true;
    return retreat->last_good ? retreat->last_good : valid;
}

/* Takes the failed change out of `map`, within `span`. Sets `touched` if it had bytes there. */
static cl_int retract(const struct fy_change *failed, struct fy_range_map *map, struct fy_span span,
                      bool *touched, bool *lost)
{
    fy_copy_set spoiled = fy_only(failed->copy);
    struct retreat retreat = {.spoiled = spoiled};
    retreat.lost = lost;
    for (struct fy_run run; fy_range_map_next(&failed->before, &span, &run);) {
        if (run.value == 0)
            continue;
        *touched = true;
        retreat.last_good = run.value & ~spoiled;
        FY_TRY(fy_range_map_update(map, run.span, after_retreat, &retreat));
    }
    return CL_SUCCESS;
}

/* Bytes that a later write replaced are that write's to restore, if it fails too. */
static cl_int hand_on(struct fy_change *failed, const struct fy_change *write, struct fy_span span)
{
    for (struct fy_run run; fy_range_map_next(&write->before, &span, &run);) {
        if (run.value != 0)
            FY_TRY(fy_range_map_set(&failed->before, run.span, 0));
    }
    return CL_SUCCESS;
}

cl_int fy_coherence_undo(struct fy_coherence *coherence, struct fy_change *change, bool *lost)
{
    bool touched;
    for (struct fy_change *later = change; (later = TAILQ_NEXT(later, entry));) {
        struct fy_span span = fy_span_common(change->span, later->span);
        touched = false;
        FY_TRY(retract(change, &later->before, span, &touched, lost));
        if (touched && later->is_write) {
            later->doomed |= later->copy == change->copy;
            FY_TRY(hand_on(change, later, span));
        }
    }
    FY_TRY(retract(change, &coherence->valid, change->span, &touched, lost));
    fy_coherence_confirm(coherence, change);
    return CL_SUCCESS;
}

cl_int fy_coherence_cancel(struct fy_coherence *coherence, struct fy_change *change)
{
    struct fy_span rest = change->span;
    for (struct fy_run run; fy_range_map_next(&change->before, &rest, &run);) {
        if (run.value != 0)
            FY_TRY(fy_range_map_set(&coherence->valid, run.span, run.value));
    }
    fy_coherence_confirm(coherence, change);
    return CL_SUCCESS;
}

static uint64_t without(uint64_t valid, const void *copy)
{
    return valid & ~fy_only(*(const unsigned *)copy);
}

void fy_coherence_drop(struct fy_coherence *coherence, unsigned copy)
{
    fy_range_map_update(&coherence->valid, coherence->whole, without, &copy);
    struct fy_change *change;
    TAILQ_FOREACH (change, &coherence->changes, entry) {
        change->lost_its_past |= has_sole_bytes(&change->before, change->span, copy);
        fy_range_map_update(&change->before, change->span, without, &copy);
    }
}
