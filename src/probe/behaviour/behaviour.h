/* Finds out what a driver really does, by running experiments in child processes. Those within the
 * specification share a child for as long as it lasts. Each of the others has its own. */
#ifndef PROBE_BEHAVIOUR_H
#define PROBE_BEHAVIOUR_H

#include "probe/behaviour/experiments.h"

#include <jansson.h>

/* The probe's first argument in a child. It is no part of the tool's interface. */
#define BEHAVIOUR_CHILD_FLAG "--experiment-child"

struct behaviour_choices {
    const struct device_list *devices;
    char **environment; /* for the children */
    bool named[EXPERIMENT_COUNT];
    bool only_named;
    bool outside_spec;
    double limit_seconds; /* for a child to start, and for each experiment */
    /* Either may be NULL. */
    void (*on_start)(const struct device *device, const char *experiment, double share_done);
    void (*on_row)(const json_t *row);
};

/* An array with a row for each experiment, or for each device that it pairs this one with.
 * docs/probe.md lists the fields. NULL if memory ran out. */
json_t *behaviour_run(const struct behaviour_choices *choices, const struct device *device);

bool row_has_status(const json_t *row, const char *status);

/* The child's side. `request` is JSON from behaviour_run. Returns an exit code. */
int behaviour_serve(const char *request);

#endif
