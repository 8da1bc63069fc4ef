/* Whether bouncing pays, judged by the real transfers. At these sizes much depends on how they
 * follow one another, which the tuner's own cannot show. No OpenCL calls.
 *
 * Each kind of transfer has a verdict of its own. A trial times a few plain transfers and then as
 * many bounced ones, and is held again whenever their count has grown eightfold. */
#ifndef FY_VERDICTS_H
#define FY_VERDICTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FY_MOST_TRIAL_RUNS = 5 };

struct fy_verdict {
    uint64_t count, next_trial; /* of transfers */
    unsigned timed;             /* in the trial under way */
    float runs[2 * FY_MOST_TRIAL_RUNS];
    float plain, bounced; /* nanoseconds per byte; zero before the first trial */
    unsigned late_streak, to_pass_over;
    uint64_t latest_turn, next_drain; /* by `count` */
};

enum fy_plan { FY_PLAN_PLAIN, FY_PLAN_TIME_PLAIN, FY_PLAN_TIME_BOUNCE, FY_PLAN_BOUNCE };

/* Counts a transfer. */
enum fy_plan fy_verdict_plan(struct fy_verdict *verdict, size_t bytes);

void fy_verdict_learn(struct fy_verdict *verdict, enum fy_plan plan, size_t bytes, uint64_t ns);

/* Whether the latest transfer should wait for the plain ones before it to drain. A driver takes
 * those far faster than it moves them, so in a run of them no turn ever comes at once. */
bool fy_verdict_wants_drain(const struct fy_verdict *verdict);

/* A turn that is late has wasted the wait for it, so ever more transfers are then passed over. */
void fy_verdict_note_turn(struct fy_verdict *verdict, bool came_in_time);

#endif
