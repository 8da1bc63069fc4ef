#include "lib/buffer/coherence.h"

#include "base/error.h"

cl_int fy_coherence_init(struct fy_coherence *coherence, struct fy_box whole)
{
    coherence->whole = whole;
    TAILQ_INIT(&coherence->changes);
    return fy_box_map_init(&coherence->valid, whole, fy_only(FY_HOST));
}

void fy_coherence_finish(struct fy_coherence *coherence)
{
    fy_box_map_finish(&coherence->valid);
}

bool fy_coherence_is_valid(const struct fy_coherence *coherence, fy_sheet_set present)
{
    bool valid = fy_box_map_is_valid(&coherence->valid, coherence->whole);
    struct fy_box_walk walk = fy_box_walk_start(coherence->whole);
    for (struct fy_run run; valid && fy_box_map_next(&coherence->valid, &walk, &run);)
        valid = run.value != 0 && !(run.value & ~present);
    const struct fy_change *change;
    TAILQ_FOREACH (change, &coherence->changes, entry)
        valid &= fy_box_holds(coherence->whole, change->box) &&
                 fy_box_map_is_valid(&change->before, change->box);
    return valid;
}

bool fy_coherence_first_stale(const struct fy_coherence *coherence, unsigned sheet,
                              struct fy_box *rest, struct fy_run *stale)
{
    for (struct fy_box_walk walk = fy_box_walk_start(*rest);
         fy_box_map_next(&coherence->valid, &walk, stale);) {
        if (!(stale->value & fy_only(sheet))) {
            unsigned axis = coherence->valid.top_axis;
            rest->along[axis].begin = stale->box.along[axis].begin;
            return true;
        }
    }
    return false;
}

static bool is_needed(fy_sheet_set valid, const struct fy_need *need)
{
    return valid & fy_only(need->from) && !(valid & (fy_only(need->to) | need->unless));
}

cl_int fy_coherence_map_need(const struct fy_coherence *coherence, const struct fy_need *need,
                             struct fy_box_map *needed)
{
    FY_TRY(fy_box_map_init(needed, need->box, 1));
    struct fy_box_walk walk = fy_box_walk_start(need->box);
    for (struct fy_run run; fy_box_map_next(&coherence->valid, &walk, &run);) {
        if (!is_needed(run.value, need))
            FY_TRY(fy_box_map_set(needed, run.box, 0));
    }
    return CL_SUCCESS;
}

fy_sheet_set fy_coherence_suppliers(const struct fy_coherence *coherence, unsigned sheet,
                                    struct fy_box box)
{
    fy_sheet_set suppliers = 0;
    struct fy_box_walk walk = fy_box_walk_start(box);
    for (struct fy_run run; fy_box_map_next(&coherence->valid, &walk, &run);)
        suppliers |= run.value & fy_only(sheet) ? 0 : run.value;
    return suppliers;
}

bool fy_coherence_is_exclusive(const struct fy_coherence *coherence, unsigned sheet,
                               struct fy_box box)
{
    struct fy_box_walk walk = fy_box_walk_start(box);
    for (struct fy_run run; fy_box_map_next(&coherence->valid, &walk, &run);) {
        if (run.value != fy_only(sheet))
            return false;
    }
    return true;
}

static bool has_sole_bytes(const struct fy_box_map *map, struct fy_box box, unsigned sheet)
{
    struct fy_box_walk walk = fy_box_walk_start(box);
    for (struct fy_run run; fy_box_map_next(map, &walk, &run);) {
        if (run.value == fy_only(sheet))
            return true;
    }
    return false;
}

bool fy_coherence_is_dirty(const struct fy_coherence *coherence, unsigned sheet, struct fy_box box)
{
    return has_sole_bytes(&coherence->valid, box, sheet);
}

static cl_int record(struct fy_coherence *coherence, struct fy_change *change, fy_box_change apply,
                     const void *argument)
{
    FY_TRY(fy_box_map_init(&change->before, change->box, 0));
    cl_int status = CL_SUCCESS;
    struct fy_box_walk walk = fy_box_walk_start(change->box);
    struct fy_run run;
    while (status == CL_SUCCESS && fy_box_map_next(&coherence->valid, &walk, &run)) {
        if (apply(run.value, argument) != run.value)
            status = fy_box_map_set(&change->before, run.box, run.value);
    }
    if (status == CL_SUCCESS)
        status = fy_box_map_update(&coherence->valid, change->box, apply, argument);
    if (status == CL_SUCCESS)
        TAILQ_INSERT_TAIL(&coherence->changes, change, entry);
    else
        fy_box_map_finish(&change->before);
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
    *change = (struct fy_change){.sheet = need->to, .box = need->box};
    return record(coherence, change, after_move, need);
}

static uint64_t after_write(uint64_t valid, const void *sheet)
{
    (void)valid;
    return fy_only(*(const unsigned *)sheet);
}

cl_int fy_coherence_write(struct fy_coherence *coherence, unsigned sheet, struct fy_box box,
                          struct fy_change *change)
{
    *change = (struct fy_change){.sheet = sheet, .box = box, .is_write = true};
    return record(coherence, change, after_write, &sheet);
}

void fy_coherence_confirm(struct fy_coherence *coherence, struct fy_change *change)
{
    TAILQ_REMOVE(&coherence->changes, change, entry);
    fy_box_map_finish(&change->before);
}

struct retreat {
    fy_sheet_set spoiled;
    fy_sheet_set last_good;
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

/* Takes the failed change out of `map`, within `box`. Sets `touched` if it had bytes there. */
static cl_int retract(const struct fy_change *failed, struct fy_box_map *map, struct fy_box box,
                      bool *touched, bool *lost)
{
    fy_sheet_set spoiled = fy_only(failed->sheet);
    struct retreat retreat = {.spoiled = spoiled};
    retreat.lost = lost;
    struct fy_box_walk walk = fy_box_walk_start(box);
    for (struct fy_run run; fy_box_map_next(&failed->before, &walk, &run);) {
        if (run.value == 0)
            continue;
        *touched = true;
        retreat.last_good = run.value & ~spoiled;
        FY_TRY(fy_box_map_update(map, run.box, after_retreat, &retreat));
    }
    return CL_SUCCESS;
}

/* Bytes that a later write replaced are that write's to restore, if it fails too. */
static cl_int hand_on(struct fy_change *failed, const struct fy_change *write, struct fy_box box)
{
    struct fy_box_walk walk = fy_box_walk_start(box);
    for (struct fy_run run; fy_box_map_next(&write->before, &walk, &run);) {
        if (run.value != 0)
            FY_TRY(fy_box_map_set(&failed->before, run.box, 0));
    }
    return CL_SUCCESS;
}

cl_int fy_coherence_undo(struct fy_coherence *coherence, struct fy_change *change, bool *lost)
{
    bool touched;
    for (struct fy_change *later = change; (later = TAILQ_NEXT(later, entry));) {
        struct fy_box box = fy_box_common(change->box, later->box);
        touched = false;
        FY_TRY(retract(change, &later->before, box, &touched, lost));
        if (touched && later->is_write) {
            later->doomed |= later->sheet == change->sheet;
            FY_TRY(hand_on(change, later, box));
        }
    }
    FY_TRY(retract(change, &coherence->valid, change->box, &touched, lost));
    fy_coherence_confirm(coherence, change);
    return CL_SUCCESS;
}

cl_int fy_coherence_cancel(struct fy_coherence *coherence, struct fy_change *change)
{
    struct fy_box_walk walk = fy_box_walk_start(change->box);
    for (struct fy_run run; fy_box_map_next(&change->before, &walk, &run);) {
        if (run.value != 0)
            FY_TRY(fy_box_map_set(&coherence->valid, run.box, run.value));
    }
    fy_coherence_confirm(coherence, change);
    return CL_SUCCESS;
}

static uint64_t without(uint64_t valid, const void *sheet)
{
    return valid & ~fy_only(*(const unsigned *)sheet);
}

cl_int fy_coherence_drop(struct fy_coherence *coherence, unsigned sheet, struct fy_box box)
{
    struct fy_change *change;
    TAILQ_FOREACH (change, &coherence->changes, entry) {
        struct fy_box common = fy_box_common(box, change->box);
        if (fy_box_is_empty(common))
            continue;
        change->lost_its_past |= has_sole_bytes(&change->before, common, sheet);
        FY_TRY(fy_box_map_update(&change->before, common, without, &sheet));
    }
    return fy_box_map_update(&coherence->valid, box, without, &sheet);
}
