/* Device memory for coherent buffers and streams, within each device's budget. */
#ifndef FY_BUDGET_H
#define FY_BUDGET_H

#include "base/span.h"

#include <clferry/link.h>

size_t fy_budget_bytes(const ferry_link *link);

/* Commands that use the memory must wait for `touched`. */
cl_int fy_budget_allocate(ferry_link *link, size_t bytes, cl_mem *mem, cl_event *touched);
void fy_budget_free(ferry_link *link, cl_mem mem, size_t bytes);

/* Fills bytes that no command uses with zeros, on a side queue. Blocks. */
cl_int fy_clear_memory(ferry_link *link, cl_mem mem, struct fy_span span);

#endif
