/* Bytes that a read has brought to the host although nothing had given them a value. Bringing them
 * is no error, so the first word of them is watched for a load. */
#include "check/core/model/contents.h"
#include "check/detect/host/watch/placement.h"
#include "check/detect/host/watch/sampling.h"

enum { WORD_BYTES = 4, LARGEST_PADDING = 16 };

/* Only the latest, since it takes half of a thread's watchpoints. */
static CK_GUARDED struct readback {
    struct fy_span addresses, offsets;
    struct ck_origin origin;
    struct ck_label object;
    struct ck_reminder arrival;
    struct ck_tripwire *tripwires;
} latest;

CK_LOCKED static void forget(void)
{
    ck_reminder_cancel(&latest.arrival);
    ck_tripwires_clear(&latest.tripwires);
    latest.addresses = (struct fy_span){0, 0};
}

CK_LOCKED static void watch(__attribute__((unused)) struct ck_reminder *arrival)
{
    struct ck_tripwire_spec spec = ck_spec_for_undefined(latest.addresses, CK_RANK_RESTING);
    if (!ck_watching_is_paused())
        ck_tripwire_set(&latest.tripwires, &spec);
}

/* A short run among others may be the padding of a struct, which code copies with the rest. */
static struct fy_span telling_run(const struct ck_memory *root, struct fy_span read)
{
    struct fy_span run = ck_first_unset(root, read);
    struct fy_span rest = {run.end, read.end};
    if (fy_span_bytes(run) < WORD_BYTES || (fy_span_bytes(run) <= LARGEST_PADDING &&
                                            (fy_span_bytes(read) <= 4 * (size_t)LARGEST_PADDING ||
                                             !fy_span_is_empty(ck_first_unset(root, rest)))))
        return (struct fy_span){0, 0};
    return run;
}

void ck_note_readback(const struct ck_command *command)
{
    const struct ck_host_side *side = command->host;
    const struct ck_use *use = command->uses;
    if (!command->host_count || !side->stores)
        return;
    if (fy_spans_meet(ck_hull(&side->bytes), latest.addresses))
        forget();
    /* A frame's bytes become another's with no sign. */
    if (command->use_count != 1 || side->is_a_use || use->view.type == CK_IMAGE ||
        !fy_region_is_linear(&side->bytes) || !fy_region_is_linear(&use->bytes) ||
        ck_clock_is_gated(&command->clock) || use->memory->root->gated_uses ||
        use->memory->root->discarded.stack || fy_spans_meet(ck_hull(&side->bytes), ck_this_stack()))
        return;
    struct fy_span run = telling_run(use->memory->root, ck_hull(&use->bytes));
    if (fy_span_is_empty(run) || ck_meets_mapping(ck_hull(&side->bytes)) ||
        !ck_sample(command->origin.place.stack, 0))
        return;
    forget();
    uintptr_t begin = side->bytes.offset + (run.begin - use->bytes.offset);
    size_t base = use->view.extent.begin;
    latest = (struct readback){{begin, begin + fy_span_bytes(run)},
                               {run.begin - base, run.end - base},
                               command->origin,
                               use->view.label,
                               {watch}};
    if (ck_command_is_pending(command))
        ck_remind(&latest.arrival, command->origin.moment);
    else
        watch(NULL);
}

void ck_lose_readback(struct fy_span span)
{
    if (fy_spans_meet(span, latest.addresses))
        ck_reminder_cancel(&latest.arrival);
}

bool ck_judge_readback(const struct ck_touch *touch)
{
    if (!latest.tripwires || touch->stores || !touch->undisturbed || touch->place.call ||
        touch->by_c_library || !fy_spans_meet(ck_hull(&touch->bytes), latest.addresses))
        return false;
    ck_find(CK_UNDEFINED_CONTENTS_USED, ck_by_threads(CK_WARNING),
            "the host read what came from " CK_BYTES " of " CK_LABEL
            ", which nothing had given a value",
            CK_BYTES_OF(latest.offsets, 0), CK_LABEL_OF(latest.object));
    ck_at_touch(touch);
    ck_at_command("read back", &latest.origin);
    ck_at_creation(&latest.object);
    ck_fix("make the launches before @1 cover all that is read, or fill the buffer first");
    return true;
}
