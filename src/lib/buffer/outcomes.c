#include "lib/buffer/outcomes.h"

#include "lib/buffer/sheets.h"

#include <stdlib.h>

static void free_outcome(ferry_buffer *buffer, struct fy_outcome *outcome)
{
    if (outcome->event)
        buffer->cl->clReleaseEvent(outcome->event);
    free(outcome);
}

static void confirm(ferry_buffer *buffer, struct fy_change *change)
{
    fy_coherence_confirm(&buffer->coherence, change);
    free_outcome(buffer, (struct fy_outcome *)change);
}

static void note_loss(ferry_buffer *buffer, struct fy_box box)
{
    struct fy_box *lost = &buffer->lost;
    if (fy_box_is_empty(*lost))
        *lost = box;
    else if (!fy_box_is_empty(box))
        *lost = fy_boxes_hull(*lost, box);
}

/* Returns whether one had failed. */
static bool forget_ended_uses(ferry_buffer *buffer, struct fy_box box)
{
    bool any_failed = false;
    struct fy_copy_walk walk = fy_copy_walk_start(buffer, box);
    for (struct fy_copy *copy; (copy = fy_next_copy(buffer, &walk));) {
        struct fy_box failed_write = {0};
        if (copy->uses.count > 0 && fy_uses_prune(buffer->cl, &copy->uses, &failed_write)) {
            any_failed = true;
            note_loss(buffer, failed_write);
        }
    }
    return any_failed;
}

static cl_int undo(ferry_buffer *buffer, struct fy_change *change)
{
    /* Or a tile that is looked at later would tell of the same loss again. */
    forget_ended_uses(buffer, change->box);
    bool lost = false;
    cl_int status = fy_coherence_undo(&buffer->coherence, change, &lost);
    if (lost)
        note_loss(buffer, change->box);
    FY_TRY(status);
    buffer->stats.failures++;
    free_outcome(buffer, (struct fy_outcome *)change);
    return CL_SUCCESS;
}

/* Positive while it is unknown. */
static cl_int status_of(const ferry_buffer *buffer, const struct fy_outcome *outcome)
{
    if (outcome->change.doomed)
        return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    cl_int status = fy_event_status(buffer->cl, outcome->event);
    return status > CL_COMPLETE ? status
                                : fy_event_wait(buffer->cl, outcome->event, outcome->must_poll);
}

cl_int fy_outcomes_settle(ferry_buffer *buffer, struct fy_box box, bool thorough)
{
    FY_ASSERT_LOCKED(&buffer->lock);
    /* Uses come first, so that one is never forgotten as failed while its change still stands. */
    bool any_failed = forget_ended_uses(buffer, box);
    bool any_unfinished = false;
    struct fy_change *next = TAILQ_FIRST(&buffer->coherence.changes);
    for (struct fy_change *change; (change = next);) {
        next = TAILQ_NEXT(change, entry);
        const struct fy_outcome *outcome = (struct fy_outcome *)change;
        if (!outcome->is_scheduled ||
            (any_unfinished && !any_failed && !fy_boxes_meet(box, change->box)))
            continue;
        cl_int status = status_of(buffer, outcome);
        any_failed |= status < 0;
        any_unfinished |= status > 0;
        if (status == CL_COMPLETE)
            confirm(buffer, change);
        else if (status < 0)
            FY_TRY(undo(buffer, change));
        else if (!thorough && !any_failed)
            break;
    }
    return CL_SUCCESS;
}

cl_int fy_outcomes_report_loss(ferry_buffer *buffer)
{
    struct fy_box lost = buffer->lost;
    if (fy_box_is_empty(lost))
        return CL_SUCCESS;
    buffer->lost = (struct fy_box){0};
    return FY_FAIL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                   "%s: a write within %s was lost, because it or something that it needed "
                   "failed; the next call finds the last good copy",
                   buffer->label, fy_box_text(&buffer->shape, lost, (char[FY_BOX_TEXT_BYTES]){0}));
}

/* Frees the outcome unless it was put on record. */
static cl_int keep(struct fy_outcome *outcome, cl_int status, struct fy_outcome **out)
{
    if (status == CL_SUCCESS)
        *out = outcome;
    else
        free(outcome);
    return status;
}

cl_int fy_outcomes_expect_move(ferry_buffer *buffer, const struct fy_need *need,
                               struct fy_outcome **out)
{
    struct fy_outcome *outcome = calloc(1, sizeof *outcome);
    if (!outcome)
        return FY_OUT_OF_MEMORY();
    return keep(outcome, fy_coherence_move(&buffer->coherence, need, &outcome->change), out);
}

cl_int fy_outcomes_expect_write(ferry_buffer *buffer, struct fy_hold *hold)
{
    struct fy_coherence *coherence = &buffer->coherence;
    unsigned sheet = hold->copy->sheet;
    if (fy_coherence_is_exclusive(coherence, sheet, hold->part.box))
        return CL_SUCCESS;
    struct fy_outcome *outcome = calloc(1, sizeof *outcome);
    if (!outcome)
        return FY_OUT_OF_MEMORY();
    return keep(outcome, fy_coherence_write(coherence, sheet, hold->part.box, &outcome->change),
                &hold->outcome);
}

void fy_outcomes_attach(ferry_buffer *buffer, struct fy_outcome *outcome, cl_event event,
                        bool must_poll)
{
    outcome->must_poll = must_poll;
    outcome->is_scheduled = true;
    outcome->event = event;
    if (event)
        buffer->cl->clRetainEvent(event);
    else if (!outcome->change.doomed)
        confirm(buffer, &outcome->change);
}

void fy_outcomes_cancel(ferry_buffer *buffer, struct fy_outcome *outcome)
{
    if (outcome->change.lost_its_past)
        note_loss(buffer, outcome->change.box);
    /* Without the memory to take it back now, it is left as a failure for the next call to undo. */
    if (fy_coherence_cancel(&buffer->coherence, &outcome->change) == CL_SUCCESS)
        free_outcome(buffer, outcome);
    else
        outcome->is_scheduled = outcome->change.doomed = true;
}

void fy_outcomes_discard(ferry_buffer *buffer)
{
    struct fy_change *next = TAILQ_FIRST(&buffer->coherence.changes);
    for (struct fy_change *change; (change = next);) {
        next = TAILQ_NEXT(change, entry);
        confirm(buffer, change);
    }
}
