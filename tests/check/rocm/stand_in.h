/* A layer that makes PoCL pass for an AMD GPU under ROCm. It lies below the checker, which cannot
 * tell it from the driver.
 *
 * ROCm registers host pages with the kernel's GPU driver. If a registered page then loses any
 * access, all GPU queues of the process stop until it is given back. Here the process is killed
 * instead, after a line on standard error and in the file that ROCM_STAND_IN_LOG names. */
#ifndef ROCM_STAND_IN_H
#define ROCM_STAND_IN_H

#include "layer/calls.h"

#include <stdbool.h>

#define WAITS cl_uint count, const cl_event *waits, cl_event *event

extern cl_icd_dispatch driver;

void add_identity(cl_icd_dispatch *layer);
void add_pinning(cl_icd_dispatch *layer);
void add_maps(cl_icd_dispatch *layer);

/* Exits with 77 where seccomp has no user notification. */
void start_supervisor(void);

/* The pages stay registered until they are unmapped, since `free` tells a driver nothing. */
enum device_access { DEVICE_READS, DEVICE_WRITES };
void register_pages(const void *start, size_t size, enum device_access access);

#endif
