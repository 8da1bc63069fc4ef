#include "check/detect/host/watch/traffic.h"

CK_LOCKED static bool is_busy(struct fy_span span, const struct ck_enqueue *own)
{
    const struct ck_enqueue *other;
    LIST_FOREACH (other, &ck_enqueues_under_way, entry) {
        for (unsigned i = 0; other != own && i < other->command.host_count; i++) {
            if (fy_spans_meet(span, ck_hull(&other->command.host[i].bytes)))
                return true;
        }
    }
    unsigned mappings = 0;
    CK_EACH_MAPPING (mapping, span) {
        if (ck_is_used_elsewhere(mapping->root, own) || ++mappings > CK_MAX_OVERLAPPING_MAPPINGS)
            return true;
    }
    bool busy = false;
    CK_EACH_FORMER_MAPPING (former, span)
        busy |= ck_is_used_elsewhere(former->mapping->root, own);
    CK_EACH (ck_host_buffer, buffer, &ck_host_buffers, span.begin, span.end)
        busy |= ck_is_used_elsewhere(buffer->memory->root, own);
    CK_EACH (ck_svm, svm, &ck_svm_allocations, span.begin, span.end)
        busy |= ck_is_used_elsewhere(svm->memory, own);
    return busy;
}

enum ck_traffic ck_traffic_on(struct fy_span span, const struct ck_enqueue *own)
{
    /* Commands that were taken for finished may not be. */
    bool written = ck_ends_assumed || is_busy(span, own);
    bool read = false;
    CK_EACH (ck_transfer, transfer, &ck_transfers, span.begin, span.end) {
        if (!ck_seen(transfer->origin.moment, CK_ENDED))
            *(transfer->stores ? &written : &read) = true;
    }
    return written ? CK_DRIVER_WRITES : read ? CK_DRIVER_READS : CK_CALM;
}
