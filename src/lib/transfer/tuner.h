/* Finds out what the paths cost on a link: from another link, from the cache, or by measuring. */
#ifndef FY_TUNER_H
#define FY_TUNER_H

#include "lib/transfer/costs.h"

/* Takes figures that already exist, if there are any. Measures nothing. */
void fy_tuner_recall(ferry_link *link);

/* Blocks until the link has figures. If measuring fails they choose the plain call. */
void fy_tuner_ensure(ferry_link *link);

/* fy_costs_choose with the link's figures; FERRY_PATH_AUTO while it has none. */
ferry_path fy_tuner_choose(ferry_link *link, enum fy_direction direction, size_t bytes,
                           struct fy_options options);

/* Tells how long a real transfer took. Figures that are contradicted for long are given up, so that
 * the next transfer measures again. */
void fy_tuner_observe(ferry_link *link, enum fy_direction direction, ferry_path path, size_t bytes,
                      uint64_t ns);

/* Whether the latest transfer contradicted the figures. */
bool fy_tuner_has_doubts(ferry_link *link, enum fy_direction direction);

#endif
