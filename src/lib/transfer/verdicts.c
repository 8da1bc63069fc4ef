#include "lib/transfer/verdicts.h"

#include "base/numbers.h"

#include <stdlib.h>

/* A tray and the threads cost about as much as bouncing saves on these. */
#define BYTES_WORTH_A_TRIAL (16 * FY_MIB)

enum { GROWTH_BETWEEN_TRIALS = 8, LONGEST_LATE_STREAK = 8 };

static const float required_gain = 1.3F;

enum fy_plan fy_verdict_plan(struct fy_verdict *verdict, size_t bytes)
{
    if (++verdict->count < BYTES_WORTH_A_TRIAL / bytes)
        return FY_PLAN_PLAIN;
    if (verdict->to_pass_over > 0) {
        verdict->to_pass_over--;
        return FY_PLAN_PLAIN;
    }
    if (verdict->count >= verdict->next_trial)
        return verdict->timed < FY_TRIAL_RUNS ? FY_PLAN_TIME_PLAIN : FY_PLAN_TIME_BOUNCE;
    return verdict->bounced * required_gain < verdict->plain ? FY_PLAN_BOUNCE : FY_PLAN_PLAIN;
}

static int compare_runs(const void *left, const void *right)
{
    float a = *(const float *)left;
    float b = *(const float *)right;
    return (a > b) - (a < b);
}

static float median(float *runs)
{
    qsort(runs, FY_TRIAL_RUNS, sizeof *runs, compare_runs);
    return runs[FY_TRIAL_RUNS / 2];
}

void fy_verdict_learn(struct fy_verdict *verdict, enum fy_plan plan, size_t bytes, uint64_t ns)
{
    /* Another thread may have moved the trial on since this one was given its plan. */
    if (verdict->count < verdict->next_trial ||
        plan != (verdict->timed < FY_TRIAL_RUNS ? FY_PLAN_TIME_PLAIN : FY_PLAN_TIME_BOUNCE))
        return;
    verdict->runs[verdict->timed++] = (float)ns / (float)bytes;
    if (verdict->timed < FY_COUNT(verdict->runs))
        return;
    verdict->plain = median(verdict->runs);
    verdict->bounced = median(verdict->runs + FY_TRIAL_RUNS);
    verdict->timed = 0;
    verdict->next_trial = verdict->count * GROWTH_BETWEEN_TRIALS;
}

void fy_verdict_note_turn(struct fy_verdict *verdict, bool came_in_time)
{
    verdict->late_streak = came_in_time ? 0 : fy_min(verdict->late_streak + 1, LONGEST_LATE_STREAK);
    verdict->to_pass_over = (1U << verdict->late_streak) / 2;
}
