#include "check/core/model/order.h"

#include "check/core/support/memory.h"

#include <assert.h>
#include <string.h>

struct chain {
    uint64_t tail, seen[CK_WAITED + 1];
    const struct ck_queue_order *order;
    bool in_use;
    uint32_t next_free;
    TAILQ_HEAD(reminders, ck_reminder) reminders; /* in order of tick */
};

bool ck_history_dropped, ck_ends_assumed;

static CK_GUARDED struct chain **chains; /* 0 is the zero moment's, and is never looked at */
static uint32_t chain_count = 1;
static CK_GUARDED uint32_t first_free, chains_in_use, reminder_count;

/* The room of the last small clock that was freed, which spares the allocator. */
enum { SPARE_MOMENTS = 8 };
static CK_GUARDED struct ck_clock spare;

bool ck_seen(struct ck_moment moment, enum ck_evidence evidence)
{
    return moment.tick == 0 || moment.tick <= chains[moment.chain]->seen[evidence];
}

CK_LOCKED static void advance(struct ck_moment moment, enum ck_evidence evidence)
{
    struct chain *chain = chains[moment.chain];
    for (unsigned level = 0; level <= evidence; level++) {
        if (chain->seen[level] < moment.tick)
            chain->seen[level] = moment.tick;
    }
    if (chain->in_use && chain->seen[CK_POLLED] == chain->tail) {
        chains_in_use--;
        chain->in_use = false;
        chain->next_free = first_free;
        first_free = moment.chain;
    }
}

CK_LOCKED static void run_reminders(uint32_t index)
{
    struct ck_reminder *due;
    while ((due = TAILQ_FIRST(&chains[index]->reminders)) && ck_seen(due->moment, CK_POLLED)) {
        ck_reminder_cancel(due);
        due->run(due);
    }
}

void ck_learn(const struct ck_clock *clock, enum ck_evidence evidence)
{
    for (uint32_t i = 0; i < clock->count; i++)
        advance(clock->at[i], evidence);
    for (uint32_t i = 0; i < clock->count; i++)
        run_reminders(clock->at[i].chain);
}

bool ck_everything_seen(enum ck_evidence evidence)
{
    for (uint32_t i = 1; i < chain_count; i++) {
        if (chains[i]->seen[evidence] < chains[i]->tail)
            return false;
    }
    return true;
}

void ck_learn_everything(void)
{
    struct ck_clock everything = {0};
    ck_clock_add_everything(&everything);
    ck_learn(&everything, CK_WAITED);
    ck_clock_free(&everything);
}

static uint32_t position_of(const struct ck_clock *clock, uint32_t chain)
{
    uint32_t low = 0;
    for (uint32_t high = clock->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (clock->at[middle].chain < chain)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool ck_clock_has(const struct ck_clock *clock, struct ck_moment moment)
{
    uint32_t i = position_of(clock, moment.chain);
    return i < clock->count && clock->at[i].chain == moment.chain &&
           clock->at[i].tick >= moment.tick;
}

CK_LOCKED static void make_room(struct ck_clock *clock)
{
    if (!clock->at && spare.at) {
        clock->at = spare.at;
        clock->capacity = spare.capacity;
        spare.at = NULL;
        return;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; clock->at && i < clock->count; i++) {
        if (!ck_seen(clock->at[i], CK_WAITED))
            clock->at[kept++] = clock->at[i];
    }
    clock->count = kept;
    if (2 * kept >= clock->capacity) {
        clock->capacity = 2 * kept + 2;
        clock->at = ck_resize(clock->at, clock->capacity * sizeof *clock->at);
    }
}

void ck_clock_add(struct ck_clock *clock, struct ck_moment moment)
{
    if (ck_seen(moment, CK_WAITED))
        return;
    if (clock->count == clock->capacity)
        make_room(clock);
    uint32_t i = position_of(clock, moment.chain);
    if (i == clock->count || clock->at[i].chain != moment.chain) {
        if (i < clock->count)
            memmove(&clock->at[i + 1], &clock->at[i], (clock->count - i) * sizeof moment);
        clock->count++;
        clock->at[i] = moment;
    } else if (clock->at[i].tick < moment.tick) {
        clock->at[i] = moment;
    }
}

void ck_clock_join(struct ck_clock *clock, const struct ck_clock *other)
{
    for (uint32_t i = 0; i < other->count; i++)
        ck_clock_add(clock, other->at[i]);
    if (other->gate || clock->gate)
        ck_gate_join(&clock->gate, other->gate);
}

void ck_clock_add_everything(struct ck_clock *clock)
{
    for (uint32_t i = 1; i < chain_count; i++)
        ck_clock_add(clock, (struct ck_moment){i, chains[i]->tail});
}

void ck_clock_free(struct ck_clock *clock)
{
    if (spare.at || clock->capacity > SPARE_MOMENTS)
        ck_free(clock->at);
    else
        spare = *clock;
    if (clock->gate)
        ck_gate_release(clock->gate);
    *clock = (struct ck_clock){0};
}

bool ck_clock_seen(const struct ck_clock *clock, enum ck_evidence evidence)
{
    for (uint32_t i = 0; i < clock->count; i++) {
        if (!ck_seen(clock->at[i], evidence))
            return false;
    }
    return true;
}

CK_LOCKED static struct ck_moment start_chain(const struct ck_queue_order *order)
{
    uint32_t index = first_free;
    if (index) {
        first_free = chains[index]->next_free;
    } else {
        index = chain_count++;
        chains = ck_resize(chains, chain_count * sizeof(struct chain *));
        chains[index] = CK_NEW(struct chain);
        TAILQ_INIT(&chains[index]->reminders);
    }
    chains[index]->order = order;
    chains[index]->in_use = true;
    chains_in_use++;
    return (struct ck_moment){index, ++chains[index]->tail};
}

void ck_queue_order_predecessors(const struct ck_queue_order *order, bool gathers,
                                 struct ck_clock *clock)
{
    ck_clock_join(clock, gathers || order->in_order ? &order->all : &order->barrier);
}

CK_LOCKED static void stay_within_limits(void)
{
    static uint32_t victim;
    while (chains_in_use >= CK_MAX_CHAINS || reminder_count >= CK_MAX_REMINDERS) {
        victim = victim % (chain_count - 1) + 1;
        ck_history_dropped = ck_ends_assumed = true;
        struct ck_moment tail = {victim, chains[victim]->tail};
        ck_learn(&(struct ck_clock){1, 1, &tail}, CK_WAITED);
    }
}

CK_LOCKED static struct ck_moment next_moment(const struct ck_queue_order *order,
                                              const struct ck_clock *clock)
{
    for (uint32_t i = 0; i < clock->count; i++) {
        struct chain *chain = chains[clock->at[i].chain];
        if (chain->in_use && chain->order == order && chain->tail == clock->at[i].tick)
            return (struct ck_moment){clock->at[i].chain, ++chain->tail};
    }
    return start_chain(order);
}

struct ck_moment ck_queue_order_append(struct ck_queue_order *order, bool is_barrier,
                                       struct ck_clock *clock)
{
    stay_within_limits();
    order->appended++;
    struct ck_moment moment = next_moment(order, clock);
    ck_clock_add(clock, moment);
    ck_clock_join(&order->all, clock);
    if (is_barrier)
        ck_clock_join(&order->barrier, clock);
    return moment;
}

void ck_queue_order_free(struct ck_queue_order *order)
{
    ck_clock_free(&order->barrier);
    ck_clock_free(&order->all);
}

void ck_remind(struct ck_reminder *reminder, struct ck_moment moment)
{
    ck_reminder_cancel(reminder);
    reminder->moment = moment;
    reminder->set = true;
    reminder_count++;
    struct reminders *list = &chains[moment.chain]->reminders;
    struct ck_reminder *before = TAILQ_LAST(list, reminders);
    while (before && before->moment.tick > moment.tick)
        before = TAILQ_PREV(before, reminders, entry);
    if (before)
        TAILQ_INSERT_AFTER(list, before, reminder, entry);
    else
        TAILQ_INSERT_HEAD(list, reminder, entry);
}

void ck_reminder_cancel(struct ck_reminder *reminder)
{
    if (!reminder->set)
        return;
    TAILQ_REMOVE(&chains[reminder->moment.chain]->reminders, reminder, entry);
    reminder->set = false;
    reminder_count--;
}

void ck_clock_check(const struct ck_clock *clock)
{
    assert(clock->count <= clock->capacity);
    for (uint32_t i = 0; i < clock->count; i++) {
        assert(clock->at[i].chain > (i ? clock->at[i - 1].chain : 0));
        assert(clock->at[i].tick <= chains[clock->at[i].chain]->tail);
    }
    ck_gate_check(clock->gate);
}

void ck_chains_check(void)
{
    __attribute__((unused)) uint32_t in_use = 0;
    __attribute__((unused)) uint32_t reminders = 0;
    for (uint32_t i = 1; i < chain_count; i++) {
        const struct chain *chain = chains[i];
        in_use += chain->in_use;
        assert(chain->seen[CK_WAITED] <= chain->seen[CK_POLLED]);
        assert(chain->seen[CK_POLLED] <= chain->seen[CK_ENDED] &&
               chain->seen[CK_ENDED] <= chain->tail);
        assert(chain->in_use == (chain->seen[CK_POLLED] < chain->tail));
        __attribute__((unused)) uint64_t tick = chain->seen[CK_POLLED] + 1;
        const struct ck_reminder *reminder;
        TAILQ_FOREACH (reminder, &chain->reminders, entry) {
            assert(reminder->set && reminder->moment.chain == i && reminder->moment.tick >= tick);
            tick = reminder->moment.tick;
            reminders++;
        }
    }
    assert(in_use == chains_in_use && reminders == reminder_count);
}
