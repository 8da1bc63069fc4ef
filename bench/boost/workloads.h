/* A plain OpenCL program for run.sh. It prints one line for each figure: seconds, and a name. */
#ifndef BENCH_BOOST_WORKLOADS_H
#define BENCH_BOOST_WORKLOADS_H

#include "base/numbers.h"
#include "probe/devices.h"
#include "probe/pattern.h"
#include "probe/stopwatch.h"

#define MUST(call) require((call) == CL_SUCCESS, #call)

extern struct connection cl;

void require(bool condition, const char *what);
cl_mem new_buffer(size_t bytes);

/* Creations, maps, SVM copies and runs of medium transfers. */
void ways(void);
/* Writes from one array, from fresh ones, and from pinned memory, which is the ceiling. */
void arrays(void);

#endif
