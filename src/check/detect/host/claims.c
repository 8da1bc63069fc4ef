#include "check/detect/host/claims.h"

#include "check/detect/host/host.h"
#include "check/detect/host/watch/snapshots.h"

bool ck_host_is_in_transfer(struct fy_span span)
{
    return ck_ranges_first(&ck_transfers, span.begin, span.end);
}

bool ck_host_may_be_filling(struct fy_span span)
{
    CK_EACH (ck_transfer, transfer, &ck_transfers, span.begin, span.end) {
        if (transfer->stores)
            return true;
    }
    return false;
}

static bool is_shared(struct fy_span span)
{
    return ck_meets_mapping(span) || ck_ranges_first(&ck_host_buffers, span.begin, span.end) ||
           ck_ranges_first(&ck_svm_allocations, span.begin, span.end);
}

bool ck_host_is_ordinary(uintptr_t address)
{
    return !is_shared((struct fy_span){address, address + 1});
}

bool ck_is_claimed(struct fy_span span)
{
    return ck_host_is_in_transfer(span) || is_shared(span);
}

static void finalise_command(void *state)
{
    struct ck_host_command *command = state;
    for (unsigned i = 0; i < FY_COUNT(command->before); i++)
        ck_snapshot_free(command->before[i]);
}

static const struct ck_state_class command_class = {sizeof(struct ck_host_command),
                                                    finalise_command};

struct ck_host_command *ck_host_command_of(struct ck_command *command)
{
    return ck_state_of(&command->states, &command_class);
}

const struct ck_host_command *ck_host_command_find(const struct ck_command *command)
{
    static const struct ck_host_command none;
    const struct ck_host_command *found = ck_state_find(command->states, &command_class);
    return found ? found : &none;
}
