/* Test data in which a byte that is missing, stale or out of place shows. */
#ifndef PROBE_PATTERN_H
#define PROBE_PATTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No byte is zero. */
void pattern_fill(void *bytes, size_t size, uint64_t seed);
bool pattern_matches(const void *bytes, size_t size, uint64_t seed);

#endif
