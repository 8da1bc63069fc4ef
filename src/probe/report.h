/* What the probe found, for people and for programs. docs/probe.md lists the JSON fields. */
#ifndef PROBE_REPORT_H
#define PROBE_REPORT_H

#include "probe/survey.h"

#include <jansson.h>
#include <stdio.h>

struct device_report {
    const struct device *device;
    const struct survey *survey; /* NULL if transfers were left out */
    json_t *behaviour;           /* from behaviour_run; NULL if that was left out */
};

void report_capabilities(FILE *out, const struct device *device);
void report_transfers(FILE *out, const struct survey *survey, bool verbose);
void report_behaviour_row(FILE *out, const json_t *row);
void report_behaviour_line(FILE *out, const json_t *row);
void report_behaviour_end(FILE *out, const json_t *rows, bool verbose);

/* False if memory ran out. */
bool report_json(FILE *out, const struct device_report *reports, size_t count);

#endif
