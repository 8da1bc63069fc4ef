#include "check/core/phases.h"

#include <assert.h>

typedef void (*phase)(void);
enum { PHASES = sizeof(struct ck_detector) / sizeof(phase) };

struct ck_detector ck_subscribers[CK_MAX_DETECTORS + 1];

void ck_detectors_start(const struct ck_detector *const *detectors)
{
    unsigned counts[PHASES] = {0};
    for (; *detectors; detectors++) {
        phase phases[PHASES];
        memcpy(phases, *detectors, sizeof phases);
        for (unsigned i = 0; i < PHASES; i++) {
            assert(counts[i] < CK_MAX_DETECTORS);
            if (phases[i])
                memcpy((phase *)&ck_subscribers[counts[i]++] + i, &phases[i], sizeof(phase));
        }
    }
    CK_TELL_UNLOCKED(start, ());
}
