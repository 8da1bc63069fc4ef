/* Random programs of queues, events, markers, barriers, user events and waits: the model's clocks
 * against a search of the graph that the specification's edges make. */
#include "check/core/model/order.h"
#include "support.h"

enum { PROGRAMS = 150, NODES = 120, QUEUES = 4, NONE = -1 };

enum kind { PLAIN, MARKER, BARRIER, GATE };

struct node {
    enum kind kind;
    int queue;
    bool after[NODES]; /* direct edges */
    bool is_open, was_waited_for, was_reminded, is_waiting;
    struct ck_waiter waiter;
    struct ck_moment moment;
    struct ck_clock clock;
    struct ck_reminder reminder;
};

struct program {
    struct random random;
    struct ck_queue_order orders[QUEUES];
    struct node nodes[NODES];
    int count;
};

/* Edges lead only to earlier nodes, so one backward sweep is a full search. */
static void find_ancestors(const struct program *program, int start, bool reached[NODES])
{
    memset(reached, 0, NODES);
    reached[start] = true;
    for (int node = start; node >= 0; node--) {
        for (int earlier = 0; reached[node] && earlier < node; earlier++)
            reached[earlier] |= program->nodes[node].after[earlier];
    }
}

static bool is_gated(const struct program *program, int node)
{
    bool reached[NODES];
    find_ancestors(program, node, reached);
    for (int i = 0; i <= node; i++) {
        if (reached[i] && program->nodes[i].kind == GATE && !program->nodes[i].is_open)
            return true;
    }
    return false;
}

static void remind(struct ck_reminder *reminder)
{
    struct node *node = CK_OWNER(reminder, struct node, reminder);
    assert_false(node->was_reminded);
    node->was_reminded = true;
}

static void enqueue(struct program *program, enum kind kind)
{
    struct node *node = &program->nodes[program->count];
    *node =
        (struct node){kind, (int)random_below(&program->random, QUEUES), .reminder.run = remind};
    struct ck_queue_order *order = &program->orders[node->queue];
    size_t waits =
        program->count && random_below(&program->random, 2) ? random_below(&program->random, 4) : 0;
    bool gathers = kind != PLAIN && waits == 0;
    for (int i = 0; i < program->count; i++) {
        const struct node *earlier = &program->nodes[i];
        node->after[i] = earlier->queue == node->queue &&
                         (order->in_order || gathers || earlier->kind == BARRIER);
    }
    ck_queue_order_predecessors(order, gathers, &node->clock);
    while (waits--) {
        size_t awaited = random_below(&program->random, (size_t)program->count);
        node->after[awaited] = true;
        ck_clock_join(&node->clock, &program->nodes[awaited].clock);
    }
    node->moment = ck_queue_order_append(order, kind == BARRIER, &node->clock);
    ck_remind(&node->reminder, node->moment);
    node->is_waiting = ck_clock_is_gated(&node->clock);
    if (node->is_waiting)
        ck_gate_add_waiter(node->clock.gate, &node->waiter);
    program->count++;
}

static void create_gate(struct program *program)
{
    struct node *node = &program->nodes[program->count++];
    *node = (struct node){GATE, NONE, .clock.gate = ck_gate_create()};
}

static void mark_waited_for(struct program *program, int node)
{
    bool reached[NODES];
    find_ancestors(program, node, reached);
    for (int i = 0; i <= node; i++)
        program->nodes[i].was_waited_for |= reached[i];
}

/* Exactly the commands that it leaves ungated come out, in the order of their calls. */
static void open_gate(struct program *program, struct node *gate)
{
    if (gate->is_open)
        return;
    gate->is_open = gate->was_waited_for = true;
    const struct ck_waiter *freed = ck_gate_open(gate->clock.gate, false);
    for (int i = 0; i < program->count; i++) {
        struct node *node = &program->nodes[i];
        if (node->is_waiting && !is_gated(program, i)) {
            assert_ptr_equal(freed, &node->waiter);
            freed = node->waiter.next;
            node->is_waiting = false;
        }
    }
    assert_null(freed);
}

static void wait_or_open(struct program *program, int index)
{
    struct node *node = &program->nodes[index];
    if (node->kind == GATE) {
        open_gate(program, node);
    } else if (!is_gated(program, index)) {
        mark_waited_for(program, index);
        ck_learn(&node->clock, CK_WAITED);
    }
}

static void finish(struct program *program, int queue)
{
    for (int i = 0; i < program->count; i++) {
        if (program->nodes[i].queue == queue && is_gated(program, i))
            return;
    }
    for (int i = 0; i < program->count; i++) {
        if (program->nodes[i].queue == queue)
            mark_waited_for(program, i);
    }
    ck_learn(&program->orders[queue].all, CK_WAITED);
}

static void compare(const struct program *program, int index)
{
    const struct node *node = &program->nodes[index];
    bool reached[NODES];
    find_ancestors(program, index, reached);
    ck_chains_check();
    ck_clock_check(&node->clock);
    assert_int_equal(ck_clock_is_gated(&node->clock), is_gated(program, index));
    for (int i = 0; i < program->count; i++) {
        const struct node *other = &program->nodes[i];
        if (other->kind == GATE) {
            assert_int_equal(ck_gate_is_closed(other->clock.gate), !other->is_open);
            continue;
        }
        assert_int_equal(ck_seen(other->moment, CK_WAITED), other->was_waited_for);
        assert_int_equal(ck_precedes(other->moment, &node->clock),
                         reached[i] || other->was_waited_for);
        assert_int_equal(other->was_reminded, other->was_waited_for);
    }
}

static void end_program(struct program *program)
{
    for (int i = 0; i < program->count; i++) {
        if (program->nodes[i].kind == GATE)
            open_gate(program, &program->nodes[i]);
    }
    ck_learn_everything();
    assert_true(ck_everything_seen(CK_WAITED));
    for (int i = 0; i < program->count; i++)
        ck_clock_free(&program->nodes[i].clock);
    for (int i = 0; i < QUEUES; i++)
        ck_queue_order_free(&program->orders[i]);
}

static void clocks_agree_with_a_graph_search(void **state)
{
    (void)state;
    static struct program program;
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        program = (struct program){.random = random_start(seed)};
        for (int i = 0; i < QUEUES; i++)
            program.orders[i].in_order = random_below(&program.random, 2);
        enqueue(&program, PLAIN);
        while (program.count < NODES) {
            size_t choice = random_below(&program.random, 24);
            if (choice < 18)
                enqueue(&program, choice < 14 ? PLAIN : MARKER + choice % 2);
            else if (choice == 18)
                create_gate(&program);
            else if (choice == 19)
                finish(&program, (int)random_below(&program.random, QUEUES));
            else
                wait_or_open(&program, (int)random_below(&program.random, (size_t)program.count));
            compare(&program, program.count - 1);
            compare(&program, (int)random_below(&program.random, (size_t)program.count));
        }
        end_program(&program);
    }
    assert_false(ck_history_dropped);
}

static void what_only_the_checker_saw_orders_nothing(void **state)
{
    (void)state;
    struct ck_queue_order order = {0};
    struct ck_clock clock = {0};
    struct ck_moment moment = ck_queue_order_append(&order, false, &clock);
    ck_learn(&clock, CK_ENDED);
    assert_true(ck_seen(moment, CK_ENDED));
    assert_false(ck_precedes(moment, &(struct ck_clock){0}));
    ck_learn(&clock, CK_POLLED);
    assert_true(ck_precedes(moment, &(struct ck_clock){0}));
    assert_false(ck_seen(moment, CK_WAITED));
    ck_clock_free(&clock);
    ck_queue_order_free(&order);
}

static void a_program_that_never_waits_stays_within_the_limit(void **state)
{
    (void)state;
    struct ck_queue_order order = {0};
    for (int i = 0; i < 20 * CK_MAX_CHAINS; i++) {
        assert_int_equal(ck_history_dropped, i > CK_MAX_CHAINS);
        struct ck_clock clock = {0};
        assert_in_range(ck_queue_order_append(&order, false, &clock).chain, 1, CK_MAX_CHAINS);
        ck_clock_free(&clock);
    }
    assert_in_range(order.all.count, 1, CK_MAX_CHAINS);
    ck_queue_order_free(&order);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clocks_agree_with_a_graph_search),
        cmocka_unit_test(what_only_the_checker_saw_orders_nothing),
        cmocka_unit_test(a_program_that_never_waits_stays_within_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
