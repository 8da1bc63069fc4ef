#include "check/detect/advice/advice.h"

/* Timing a smaller transfer would say more about the call than about its bytes. */
#define SMALLEST_BYTES (64 * FY_KIB)

static bool is_worth_advice(const struct ck_command *command)
{
    return command->host_count == 1 && command->use_count == 1 &&
           fy_region_bytes(&command->host[0].bytes) >= SMALLEST_BYTES;
}

CK_LOCKED static void before_enqueue(struct ck_enqueue *enqueue)
{
    if (!is_worth_advice(&enqueue->command))
        return;
    enqueue->wants_time = true;
    ck_advice_compare_upload(&enqueue->command);
}

CK_LOCKED static void after_enqueue_unlocking(struct ck_enqueue *enqueue)
{
    const struct ck_command *command = &enqueue->command;
    if (!enqueue->wants_time || !enqueue->is_accepted || ck_clock_is_gated(&command->clock) ||
        !is_worth_advice(command))
        return;
    ck_advise_on_upload(command, enqueue->driver_ns);
    ck_advice_count_transfer_unlocking(command, enqueue->driver_ns);
}

CK_LOCKED static void finish(void)
{
    ck_advise_on_paths();
    ck_advise_on_churn();
}

const struct ck_detector ck_advice_detector = {
    .finish = finish,
    .memory_created = ck_advice_count_creation,
    .memory_released = ck_advice_count_release,
    .before_enqueue_unlocking = before_enqueue,
    .after_enqueue_unlocking = after_enqueue_unlocking,
};
