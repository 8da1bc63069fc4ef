/* Measurements on disk, a file per key. docs/tuning.md gives the format. A cache that cannot be
 * read or written is never an error. */
#ifndef FY_TUNING_CACHE_H
#define FY_TUNING_CACHE_H

#include "lib/transfer/costs.h"

/* `key` is one line that names everything the figures depend on. */
bool fy_tuning_cache_load(const char *directory, const char *key, struct fy_costs *costs);
void fy_tuning_cache_store(const char *directory, const char *key, const struct fy_costs *costs);

#endif
