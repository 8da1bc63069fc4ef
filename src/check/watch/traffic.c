#include "check/watch/traffic.h"

struct ck_steps ck_steps_in_progress;

bool ck_is_used_elsewhere(const struct ck_memory *root, const struct ck_step *step)
{
    const struct ck_step *other;
    LIST_FOREACH (other, &ck_steps_in_progress, link) {
        for (unsigned i = 0; other != step && i < other->command->use_count; i++) {
            if (other->command->uses[i].memory->root == root)
                return true;
        }
    }
    return ck_memory_pending(root, CK_ENDED);
}

bool ck_is_busy(const struct ck_memory *root)
{
    return ck_is_used_elsewhere(root, NULL);
}

enum ck_traffic ck_traffic_on(struct ck_span span)
{
    /* Commands that were taken for finished may not be. */
    bool written = ck_ends_assumed;
    bool read = false;
    CK_EACH (ck_transfer, transfer, &ck_transfers, span.begin, span.end) {
        if (!ck_seen(transfer->origin.moment, CK_ENDED))
            *(transfer->stores ? &written : &read) = true;
    }
    const struct ck_step *step;
    LIST_FOREACH (step, &ck_steps_in_progress, link) {
        for (unsigned i = 0; i < step->command->host_count; i++)
            written |= ck_spans_meet(span, ck_hull(&step->command->host[i].bytes));
    }
    unsigned mappings = 0;
    CK_EACH (ck_mapping, mapping, &ck_live_mappings, span.begin, span.end) {
        if (ck_is_busy(mapping->root) || ++mappings > CK_MAX_OVERLAPPING_MAPPINGS)
            return CK_DRIVER_WRITES;
    }
    CK_EACH (ck_mapping, mapping, &ck_unmapped_mappings, span.begin, span.end)
        written |= ck_is_busy(mapping->root);
    CK_EACH (ck_host_buffer, buffer, &ck_host_buffers, span.begin, span.end)
        written |= ck_is_busy(buffer->memory->root);
    CK_EACH (ck_svm, svm, &ck_svm_allocations, span.begin, span.end)
        written |= ck_is_busy(svm->memory);
    return written ? CK_DRIVER_WRITES : read ? CK_DRIVER_READS : CK_CALM;
}

bool ck_is_calm(struct ck_span span)
{
    return ck_traffic_on(span) == CK_CALM;
}
