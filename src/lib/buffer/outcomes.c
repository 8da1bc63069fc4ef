#include "lib/buffer/outcomes.h"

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

static void note_loss(ferry_buffer *buffer, struct fy_span span)
{
    struct fy_span *lost = &buffer->lost;
    if (fy_span_bytes(*lost) == 0)
        *lost = span;
    else if (fy_span_bytes(span) > 0)
        *lost = fy_spans_hull(*lost, span);
}

static cl_int undo(ferry_buffer *buffer, struct fy_change *change)
{
    bool lost = false;
    cl_int status = fy_coherence_undo(&buffer->coherence, change, &lost);
    if (lost)
        note_loss(buffer, change->span);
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

cl_int fy_outcomes_settle(ferry_buffer *buffer, bool thorough)
{
    FY_ASSERT_LOCKED(&buffer->lock);
    /* Uses come first, so that one is never forgotten as failed while its change still stands. */
    fy_copy_set rest = buffer->present;
    for (struct fy_copy *copy; (copy = fy_next_copy(buffer, &rest));) {
        struct fy_span failed_write = {0};
        if (copy->uses.count > 0 && fy_uses_prune(buffer->cl, &copy->uses, &failed_write)) {
            thorough = true;
            note_loss(buffer, failed_write);
        }
    }
    struct fy_change *next = TAILQ_FIRST(&buffer->coherence.changes);
    for (struct fy_change *change; (change = next);) {
        next = TAILQ_NEXT(change, entry);
        const struct fy_outcome *outcome = (struct fy_outcome *)change;
        if (!outcome->is_scheduled)
            continue;
        cl_int status = status_of(buffer, outcome);
        thorough |= status < 0;
        if (status == CL_COMPLETE)
            confirm(buffer, change);
        else if (status < 0)
            FY_TRY(undo(buffer, change));
        else if (!thorough)
            break;
    }
    return CL_SUCCESS;
}

cl_int fy_outcomes_report_loss(ferry_buffer *buffer)
{
    struct fy_span lost = buffer->lost;
    if (fy_span_bytes(lost) == 0)
        return CL_SUCCESS;
    buffer->lost = (struct fy_span){0};
    return FY_FAIL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                   "%s: a write within bytes %zu-%zu was lost, because it or something that it "
                   "needed failed; the next call finds the last good copy",
                   buffer->label, lost.begin, lost.end - 1);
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
    unsigned copy = hold->copy->index;
    if (fy_coherence_is_exclusive(coherence, copy, hold->span))
        return CL_SUCCESS;
    struct fy_outcome *outcome = calloc(1, sizeof *outcome);
    if (!outcome)
        return FY_OUT_OF_MEMORY();
    return keep(outcome, fy_coherence_write(coherence, copy, hold->span, &outcome->change),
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
        note_loss(buffer, outcome->change.span);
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
