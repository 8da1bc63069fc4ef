#include "check/core/model/gates.h"

#include "check/core/support/memory.h"

#include <assert.h>
#include <sys/queue.h>
#include <utlist.h>

struct input {
    struct ck_gate *from, *junction; /* `from` is NULL once that has opened */
    LIST_ENTRY(input) sibling;
};

struct ck_gate {
    uint32_t references; /* a junction has one to each of its closed inputs */
    bool closed, failed;
    struct input inputs[2];
    LIST_HEAD(, input) outputs;
    struct ck_waiter *waiters;
    struct ck_gate *next; /* in a list of work, since junctions nest too deeply for recursion */
};

static CK_GUARDED size_t unset_events;

static struct ck_gate *create(void)
{
    struct ck_gate *gate = CK_NEW(struct ck_gate);
    gate->references = 1;
    gate->closed = true;
    return gate;
}

struct ck_gate *ck_gate_create(void)
{
    unset_events++;
    return create();
}

bool ck_gate_is_closed(const struct ck_gate *gate)
{
    return gate && gate->closed;
}

bool ck_gate_has_failed(const struct ck_gate *gate)
{
    return gate && gate->failed;
}

bool ck_some_gate_is_closed(void)
{
    return unset_events > 0;
}

void ck_gate_release(struct ck_gate *gate)
{
    if (!gate || --gate->references)
        return;
    for (gate->next = NULL; gate;) {
        struct ck_gate *unused = gate->next;
        for (struct input *input = gate->inputs; input < gate->inputs + 2; input++) {
            if (!input->from)
                continue;
            LIST_REMOVE(input, sibling);
            if (--input->from->references == 0)
                LL_PREPEND(unused, input->from);
        }
        ck_free(gate);
        gate = unused;
    }
}

/* Passes over a few junctions that have only one closed input left, so that they can be freed. */
static struct ck_gate *shortened(struct ck_gate *gate)
{
    enum { MOST_STEPS = 4 };
    if (!ck_gate_is_closed(gate))
        return NULL;
    for (unsigned i = 0; i < MOST_STEPS && !gate->inputs[0].from != !gate->inputs[1].from; i++)
        gate = gate->inputs[!gate->inputs[0].from].from;
    return gate;
}

static bool covers(const struct ck_gate *gate, const struct ck_gate *other)
{
    return !other || gate == other ||
           (gate && (gate->inputs[0].from == other || gate->inputs[1].from == other));
}

void ck_gate_join(struct ck_gate **gate, struct ck_gate *other)
{
    struct ck_gate *both[] = {shortened(*gate), shortened(other)};
    struct ck_gate *joined;
    if (covers(both[0], both[1]) || covers(both[1], both[0])) {
        joined = both[!covers(both[0], both[1])];
        if (joined)
            joined->references++;
    } else {
        joined = create();
        for (unsigned i = 0; i < 2; i++) {
            joined->inputs[i] = (struct input){both[i], joined};
            LIST_INSERT_HEAD(&both[i]->outputs, &joined->inputs[i], sibling);
            both[i]->references++;
        }
    }
    ck_gate_release(*gate);
    *gate = joined;
}

void ck_gate_add_waiter(struct ck_gate *gate, struct ck_waiter *waiter)
{
    static uint64_t serials;
    waiter->serial = ++serials;
    LL_PREPEND(gate->waiters, waiter);
}

struct ck_waiter *ck_gate_find_waiter(const struct ck_gate *gate)
{
    /* A command that lists the event itself is near, and is the one worth naming. */
    enum { MOST_SEARCHED = 64 };
    const struct ck_gate *found[MOST_SEARCHED] = {gate};
    for (unsigned i = 0, count = 1; i < count; i++) {
        struct ck_waiter *oldest = found[i]->waiters;
        while (oldest && oldest->next)
            oldest = oldest->next;
        if (oldest)
            return oldest;
        for (const struct input *output = LIST_FIRST(&found[i]->outputs);
             output && count < MOST_SEARCHED; output = LIST_NEXT(output, sibling))
            found[count++] = output->junction;
    }
    return NULL;
}

/* Adds the junctions that open with `gate` to `*opening`. Each gate there has a reference. */
static void open_outputs(struct ck_gate *gate, struct ck_gate **opening)
{
    for (struct input *input; (input = LIST_FIRST(&gate->outputs));) {
        struct ck_gate *junction = input->junction;
        LIST_REMOVE(input, sibling);
        input->from = NULL;
        gate->references--;
        junction->failed |= gate->failed;
        if (!junction->inputs[0].from && !junction->inputs[1].from) {
            junction->references++;
            LL_PREPEND(*opening, junction);
        }
    }
}

static int by_serial(const struct ck_waiter *a, const struct ck_waiter *b)
{
    return a->serial < b->serial ? -1 : 1;
}

struct ck_waiter *ck_gate_open(struct ck_gate *gate, bool failed)
{
    struct ck_waiter *freed = NULL;
    unset_events--;
    gate->failed = failed;
    gate->references++;
    for (gate->next = NULL; gate;) {
        struct ck_gate *opening = gate->next;
        gate->closed = false;
        open_outputs(gate, &opening);
        LL_CONCAT(gate->waiters, freed);
        freed = gate->waiters;
        gate->waiters = NULL;
        ck_gate_release(gate);
        gate = opening;
    }
    LL_SORT(freed, by_serial);
    return freed;
}

void ck_gate_check(const struct ck_gate *gate)
{
    if (!gate)
        return;
    __attribute__((unused)) uint32_t outputs = 0;
    const struct input *output;
    LIST_FOREACH (output, &gate->outputs, sibling) {
        assert(output->from == gate && output->junction->closed);
        outputs++;
    }
    assert(gate->references > outputs && (gate->closed || (!outputs && !gate->waiters)));
    for (unsigned i = 0; i < 2; i++)
        assert(!gate->inputs[i].from || (gate->closed && gate->inputs[i].from->closed));
}
