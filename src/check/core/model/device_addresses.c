#include "check/core/model/device_addresses.h"

#include "check/core/support/ranges.h"

enum { FEWEST_SWEPT = 256 };

struct placement {
    struct ck_range range;
    struct ck_memory *buffer;
};

static struct ck_ranges placements;

CK_LOCKED static void forget_released(uintptr_t begin, uintptr_t end)
{
    CK_EACH (placement, old, &placements, begin, end) {
        if (ck_object_is_alive(&old->buffer->object))
            continue;
        ck_ranges_remove(&placements, &old->range);
        ck_unref(old->buffer);
        ck_free(old);
    }
}

void ck_device_address_add(struct ck_memory *buffer, uintptr_t address)
{
    static size_t sweep_at = FEWEST_SWEPT;
    if (placements.count >= sweep_at) {
        forget_released(0, UINTPTR_MAX);
        sweep_at = FEWEST_SWEPT + 2 * placements.count;
    }
    uintptr_t end = address + (buffer->view.extent.end - buffer->view.extent.begin);
    forget_released(address, end);
    struct placement *placement = CK_NEW(struct placement);
    placement->buffer = ck_ref(buffer);
    ck_ranges_add(&placements, &placement->range, address, end);
}

static void count_as_defined(struct ck_memory *buffer)
{
    ck_spans_add(&buffer->root->defined, buffer->view.extent, CK_ROUND_UP);
}

struct ck_addressed ck_device_address_find(const struct ck_object *context, uintptr_t address)
{
    struct ck_addressed live = {0};
    struct ck_addressed released = {0};
    bool is_ambiguous = false;
    CK_EACH (placement, at, &placements, address, address + 1) {
        struct ck_addressed here = {at->buffer, address - at->range.begin};
        if (at->buffer->object.context != context)
            continue;
        if (!ck_object_is_alive(&at->buffer->object)) {
            released = here;
        } else if (!live.buffer) {
            live = here;
        } else if (live.buffer != here.buffer || live.offset != here.offset) {
            /* What is written through an address that is not judged is not "never written". */
            count_as_defined(live.buffer);
            count_as_defined(here.buffer);
            is_ambiguous = true;
        }
    }
    if (is_ambiguous)
        return (struct ck_addressed){0};
    return live.buffer ? live : released;
}
