#include "check/detect/host/claims.h"

#include "check/detect/host/watch/placement.h"

enum { LINGERING_TRANSFERS = 8 };
/* Each transfer is compared with all that overlap it, so past this the oldest is forgotten. */
enum { OVERLAPPING_TRANSFERS = 128 };

struct ck_ranges ck_transfers;

static CK_GUARDED struct ck_transfer *lingering[LINGERING_TRANSFERS];

CK_LOCKED static void transfer_ended(struct ck_reminder *reminder)
{
    struct ck_transfer *transfer = CK_OWNER(reminder, struct ck_transfer, reminder);
    if (!transfer->failed && ck_seen(transfer->origin.moment, CK_WAITED)) {
        ck_transfer_remove(transfer);
        return;
    }
    static unsigned count;
    ck_tripwires_clear(&transfer->tripwires);
    struct ck_transfer **slot = &lingering[count++ % FY_COUNT(lingering)];
    if (*slot)
        ck_transfer_remove(*slot);
    *slot = transfer;
    transfer->ended = true;
    ck_watch_lingering(transfer);
}

CK_LOCKED static void add(const struct ck_transfer *transfer, const struct ck_clock *clock)
{
    struct fy_span hull = ck_hull(&transfer->bytes);
    struct ck_transfer *oldest = NULL;
    unsigned overlapping = 0;
    CK_EACH (ck_transfer, old, &ck_transfers, hull.begin, hull.end) {
        if (old->ended || (old->stores == transfer->stores && old->admitted == transfer->admitted &&
                           ck_precedes(old->origin.moment, clock) &&
                           ck_region_contains(&transfer->bytes, &old->bytes)))
            ck_transfer_remove(old);
        else if (overlapping++ == 0 || old->range.serial < oldest->range.serial)
            oldest = old;
    }
    if (overlapping >= OVERLAPPING_TRANSFERS) {
        ck_history_dropped = true;
        ck_ends_assumed |= oldest->stores && !ck_seen(oldest->origin.moment, CK_ENDED);
        ck_transfer_remove(oldest);
    }
    struct ck_transfer *added = ck_copy(transfer, sizeof *transfer);
    ck_ranges_add(&ck_transfers, &added->range, hull.begin, hull.end);
    added->reminder.run = transfer_ended;
    ck_remind(&added->reminder, added->origin.moment);
}

void ck_transfers_add(const struct ck_command *command)
{
    for (unsigned i = 0; i < command->host_count; i++) {
        struct ck_transfer transfer = {.bytes = command->host[i].bytes,
                                       .stores = command->host[i].stores,
                                       .admitted = !ck_clock_is_gated(&command->clock),
                                       .origin = command->origin,
                                       .context = command->queue->object.context,
                                       .scope = ck_host_command_find(command)->sides[i].scope};
        if (command->use_count)
            transfer.object = command->uses[0].view.label;
        add(&transfer, &command->clock);
    }
}

struct ck_transfer *ck_transfer_of(struct ck_moment moment, uintptr_t begin)
{
    CK_EACH (ck_transfer, transfer, &ck_transfers, begin, begin + 1) {
        if (transfer->range.begin == begin && ck_same_moment(transfer->origin.moment, moment))
            return transfer;
    }
    return NULL;
}

void ck_transfer_remove(struct ck_transfer *transfer)
{
    ck_tripwires_clear(&transfer->tripwires);
    for (unsigned i = 0; transfer->ended && i < FY_COUNT(lingering); i++) {
        if (lingering[i] == transfer)
            lingering[i] = NULL;
    }
    ck_reminder_cancel(&transfer->reminder);
    ck_ranges_remove(&ck_transfers, &transfer->range);
    ck_free(transfer);
}
