/* A survey, for people and for programs. docs/probe.md lists the JSON fields. */
#ifndef PROBE_REPORT_H
#define PROBE_REPORT_H

#include "probe/survey.h"

#include <stdio.h>

void report_text(FILE *out, const struct survey *survey);

/* False if memory ran out. */
bool report_json(FILE *out, const struct survey *surveys, size_t count);

#endif
