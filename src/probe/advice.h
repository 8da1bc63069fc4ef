#ifndef PROBE_ADVICE_H
#define PROBE_ADVICE_H

#include "probe/survey.h"

struct advice {
    char text[1024]; /* sentences, a line each */
};

/* What a programmer should do on this device, judged at the largest size measured. */
struct advice advise(const struct survey *survey);

#endif
