#include "lib/transfer/verdicts.h"

#include "base/numbers.h"

#include <stdlib.h>

/* A tray and the threads cost about as much as bouncing saves on these. */
#define BYTES_WORTH_A_TRIAL (16 * FY_MIB)

/* One of these is timed well enough, and five plain ones would cost too much. */
#define BYTES_TIMED_ONCE (32 * FY_MIB)

enum { GROWTH_BETWEEN_TRIALS = 8, LONGEST_LATE_STREAK = 8 };

static const float required_gain = 1.3F;

static unsigned trial_runs(size_t bytes)
{
    return bytes < BYTES_TIMED_ONCE ? FY_MOST_TRIAL_RUNS : 1;
}

static enum fy_plan next_in_trial(const struct fy_verdict *verdict, size_t bytes)
{
    return verdict->timed < trial_runs(bytes) ? FY_PLAN_TIME_PLAIN : FY_PLAN_TIME_BOUNCE;
}

enum fy_plan fy_verdict_plan(struct fy_verdict *verdict, size_t bytes)
{
    if (++verdict->count < BYTES_WORTH_A_TRIAL / bytes)
        return FY_PLAN_PLAIN;
    if (verdict->to_pass_over > 0) {
        verdict->to_pass_over--;
        return FY_PLAN_PLAIN;
    }
    if (verdict->count >= verdict->next_trial)
        return next_in_trial(verdict, bytes);
    return verdict->bounced * required_gain < verdict->plain ? FY_PLAN_BOUNCE : FY_PLAN_PLAIN;
}

static int compare_runs(const void *left, const void *right)
{
    float a = *(const float *)left;
    float b = *(const float *)right;
    return (a > b) - (a < b);
}

static float median(float *runs, unsigned count)
{
    qsort(runs, count, sizeof *runs, compare_runs);
    return runs[count / 2];
}

void fy_verdict_learn(struct fy_verdict *verdict, enum fy_plan plan, size_t bytes, uint64_t ns)
{
    /* Another thread may have moved the trial on since this one was given its plan. */
    if (verdict->count < verdict->next_trial || plan != next_in_trial(verdict, bytes))
        return;
    verdict->runs[verdict->timed++] = (float)ns / (float)bytes;
    unsigned runs = trial_runs(bytes);
    if (verdict->timed < 2 * runs)
        return;
    verdict->plain = median(verdict->runs, runs);
    verdict->bounced = median(verdict->runs + runs, runs);
    verdict->timed = 0;
    verdict->next_trial = verdict->count * GROWTH_BETWEEN_TRIALS;
}

bool fy_verdict_wants_drain(const struct fy_verdict *verdict)
{
    return verdict->count > verdict->latest_turn + 1 && verdict->count >= verdict->next_drain;
}

void fy_verdict_note_turn(struct fy_verdict *verdict, bool came_in_time)
{
    if (came_in_time)
        verdict->latest_turn = verdict->count;
    else if (fy_verdict_wants_drain(verdict))
        verdict->next_drain = verdict->count * GROWTH_BETWEEN_TRIALS;
    verdict->late_streak = came_in_time ? 0 : fy_min(verdict->late_streak + 1, LONGEST_LATE_STREAK);
    verdict->to_pass_over = (1U << verdict->late_streak) / 2;
}
