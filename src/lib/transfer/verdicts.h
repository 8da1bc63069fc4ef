/* Whether bouncing pays, judged by the real transfers. At these sizes much depends on how they
 * follow one another, which the tuner's own cannot show. No OpenCL calls.
 *
 * Each kind of transfer has a verdict of its own. A trial times five plain transfers and then five
 * bounced ones, and is held again whenever their count has grown eightfold. */
#ifndef FY_VERDICTS_H
#define FY_VERDICTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FY_TRIAL_RUNS = 5 };

struct fy_verdict {
    uint64_t count, next_trial; /* of transfers */
    unsigned timed;             /* in the trial under way */
    float runs[2 * FY_TRIAL_RUNS];
    float plain, bounced; /* nanoseconds per byte; zero before the first trial */
    unsigned late_streak, to_pass_over;
};

enum fy_plan { FY_PLAN_PLAIN, FY_PLAN_TIME_PLAIN, FY_PLAN_TIME_BOUNCE, FY_PLAN_BOUNCE };

/* Counts a transfer. */
enum fy_plan fy_verdict_plan(struct fy_verdict *verdict, size_t bytes);

void fy_verdict_learn(struct fy_verdict *verdict, enum fy_plan plan, size_t bytes, uint64_t ns);

/* A turn that is late has wasted the wait for it, so ever more transfers are then passed over. */
void fy_verdict_note_turn(struct fy_verdict *verdict, bool came_in_time);

#endif
