/* What the run's time went to. Events come in no order, so the run is cut into slots, and each slot
 * adds up the time for which it was busy, up to its own length. */
#include "cli/trace/run.h"

#include "base/numbers.h"
#include "lib/transfer/costs.h"

enum { MOST_SLOTS = 1 << 20, SHORTEST_SLOT_NS = 8000, FEWEST_POLLS = 16 };

static uint64_t slot_ns(const struct totals *totals)
{
    return fy_max((totals->end_ns - totals->begin_ns) / MOST_SLOTS, SHORTEST_SLOT_NS);
}

static size_t slot_count(const struct totals *totals)
{
    return (totals->end_ns - totals->begin_ns) / slot_ns(totals) + 1;
}

void totals_open(struct totals *totals)
{
    for (size_t i = 0; i < ACTIVITIES; i++)
        totals->busy[i] = ck_alloc(slot_count(totals) * sizeof *totals->busy[i]);
}

static void mark(struct totals *totals, enum activity activity, const struct event *event)
{
    uint64_t width = slot_ns(totals);
    uint64_t end = fy_min(event->end_ns, totals->end_ns);
    for (uint64_t at = fy_max(event->begin_ns, totals->begin_ns), step; at < end; at += step) {
        uint32_t *busy = &totals->busy[activity][(at - totals->begin_ns) / width];
        step = fy_min(end - at, width - (at - totals->begin_ns) % width);
        *busy = (uint32_t)fy_min(*busy + step, width);
    }
}

uint64_t totals_busy_ns(const struct totals *totals, enum activity activity)
{
    uint64_t ns = 0;
    for (size_t i = 0, count = slot_count(totals); i < count; i++)
        ns += totals->busy[activity][i];
    return fy_min(ns, totals->end_ns - totals->begin_ns);
}

static void add_flow(struct totals *totals, const struct event *event)
{
    uint64_t bytes = event->call->amount;
    struct flow *flow = &totals->flows[event->call->work][(bytes >= SMALLEST_MEDIUM_BYTES) +
                                                          (bytes >= FY_SMALLEST_TUNED_BYTES)];
    flow->count++;
    flow->bytes += bytes;
    flow->ns += event->end_ns - event->begin_ns;
}

void totals_add_call(struct totals *totals, const struct event *call)
{
    uint64_t count = (uint64_t)call->call->repeats + 1;
    totals->calls += count;
    call->site->count += count;
    call->site->ns += call->end_ns - call->begin_ns;
    if (call->call->work == TR_BUILD) {
        mark(totals, IN_BUILDS, call);
    } else if (call->call->work == TR_CREATION) {
        add_flow(totals, call);
        saving_add(&totals->saving, call);
    } else if (call->call->waits ||
               (call->call->function == TR_clGetEventInfo && count >= FEWEST_POLLS)) {
        mark(totals, IN_WAITS, call);
    }
}

void totals_add_command(struct totals *totals, const struct event *command)
{
    bool is_launch = command->call->work == TR_LAUNCH;
    mark(totals, ON_DEVICE, command);
    mark(totals, is_launch ? IN_KERNELS : IN_TRANSFERS, command);
    if (command->kernel) {
        command->kernel->count++;
        command->kernel->ns += command->end_ns - command->begin_ns;
    } else if (!is_launch) {
        add_flow(totals, command);
        saving_add(&totals->saving, command);
    }
}

void totals_free(struct totals *totals)
{
    for (size_t i = 0; i < ACTIVITIES; i++)
        ck_free(totals->busy[i]);
    names_free(&totals->kernels);
    names_free(&totals->sites);
}
