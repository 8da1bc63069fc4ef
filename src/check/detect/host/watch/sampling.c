#include "check/detect/host/watch/sampling.h"

#include "base/numbers.h"
#include "check/core/support/memory.h"
#include "check/report/options.h"
#include "check/report/report.h"

#include <string.h>

/* After n executions a site may have spent FIRST + GROWTH * sqrt(n). */
enum { FIRST = 32, GROWTH = 4, ALWAYS = 2, BYTES_PER_UNIT = 256 << 10 };

static struct site {
    uint64_t runs, spent;
} * sites;
static size_t site_count;

bool ck_sample(const struct ck_stack *site, size_t copied)
{
    size_t number = ck_stack_number(site);
    if (number >= site_count) {
        sites = ck_resize(sites, (2 * number + 1) * sizeof *sites);
        memset(sites + site_count, 0, (2 * number + 1 - site_count) * sizeof *sites);
        site_count = 2 * number + 1;
    }
    struct site *row = &sites[number];
    uint64_t excess = row->spent > FIRST ? row->spent - FIRST : 0;
    bool chosen = ++row->runs <= ALWAYS || excess * excess <= GROWTH * GROWTH * row->runs ||
                  !ck_options.sampling;
    if (chosen && row->runs > ALWAYS)
        row->spent += 1 + copied / BYTES_PER_UNIT;
    ck_tally->watchable++;
    ck_tally->watched += chosen;
    return chosen;
}
