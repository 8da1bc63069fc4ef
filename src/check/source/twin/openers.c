/* Which barriers may have opened the epoch of local memory in which an expression runs. Two touches
 * with no opener in common are never in one epoch, so a read that shares none with any write cannot
 * race. Such reads are most of what a tiled kernel does, and they need leave no stamp.
 *
 * A set has a bit for each barrier. One that is too large only costs time. */
#include "check/source/twin/rewriter.h"

#define CALLERS_OPENERS 1U /* in a node: those with which its function was entered */
#define KERNELS_START 2U
#define ANY_OPENER (~(uint64_t)0)

enum { FIRST_BARRIER_BIT = 2, BARRIER_BITS = 62 };

struct search {
    struct kf_rewriter *r;
    const struct kf_node *barriers[BARRIER_BITS];
    size_t barrier_count;
    struct kf_function *function;
    uint64_t at_switch, breaks, continues; /* of the innermost statements that take them */
    bool has_changed;
};

static uint64_t follow(struct search *s, struct kf_node *node, uint64_t before);

static void add(struct search *s, uint64_t *openers, uint64_t more)
{
    s->has_changed |= (more & ~*openers) != 0;
    *openers |= more;
}

static uint64_t with_callers(uint64_t openers, uint64_t callers)
{
    return openers & CALLERS_OPENERS ? (openers & ~(uint64_t)CALLERS_OPENERS) | callers : openers;
}

/* The last bit serves for all further barriers. */
static uint64_t bit_of(struct search *s, const struct kf_node *barrier)
{
    size_t i = 0;
    while (i < s->barrier_count && s->barriers[i] != barrier)
        i++;
    if (i == s->barrier_count && i < BARRIER_BITS - 1)
        s->barriers[s->barrier_count++] = barrier;
    return (uint64_t)1 << (FIRST_BARRIER_BIT + i);
}

static uint64_t after_call(struct search *s, const struct kf_node *call, uint64_t before)
{
    if (!call->name->symbol)
        return kf_is_local_barrier(call) ? bit_of(s, call) : before;
    uint64_t after = 0;
    bool may_be_built_in = true;
    KF_EACH_CALLEE (callee, s->r, call->name->text) {
        may_be_built_in = callee->overloadable;
        add(s, &callee->entering_openers, with_callers(before, s->function->entering_openers));
        after |= with_callers(callee->leaving_openers, before);
    }
    return may_be_built_in ? after | before : after;
}

/* The parts of an expression run in no certain order, so each gets the openers of all. */
static uint64_t mingle(struct search *s, struct kf_node *node, uint64_t openers)
{
    add(s, &node->openers, openers);
    if (node->form >= KF_S_BLOCK)
        return openers | follow(s, node, openers);
    uint64_t after = node->form == KF_E_CALL ? openers | after_call(s, node, openers) : openers;
    KF_EACH_CHILD (child, node)
        after |= mingle(s, (struct kf_node *)child, openers);
    return after;
}

static uint64_t follow_parts(struct search *s, struct kf_node *node, uint64_t before)
{
    add(s, &node->openers, before);
    KF_EACH_CHILD (child, node)
        add(s, &node->openers, mingle(s, (struct kf_node *)child, node->openers));
    return node->openers;
}

/* Its own set is that at the start of a round. The body may come before the test or after it. */
static uint64_t follow_loop(struct search *s, struct kf_node *loop, uint64_t before)
{
    uint64_t outer_breaks = s->breaks;
    uint64_t outer_continues = s->continues;
    s->breaks = s->continues = 0;
    add(s, &loop->openers, before);
    uint64_t tested = follow(s, loop->a, loop->openers);
    uint64_t ended = follow(s, loop->b, loop->openers | tested);
    add(s, &loop->openers, follow(s, loop->c, ended | s->continues));
    uint64_t after = tested | s->breaks;
    s->breaks = outer_breaks;
    s->continues = outer_continues;
    return after;
}

static uint64_t follow_switch(struct search *s, struct kf_node *node, uint64_t before)
{
    uint64_t tested = follow(s, node->a, before);
    uint64_t outer_switch = s->at_switch;
    uint64_t outer_breaks = s->breaks;
    s->at_switch = tested;
    s->breaks = 0;
    uint64_t after = tested | follow(s, node->b, tested);
    after |= s->breaks;
    s->at_switch = outer_switch;
    s->breaks = outer_breaks;
    return after;
}

static uint64_t follow_jump(struct search *s, struct kf_node *jump, uint64_t before)
{
    uint64_t openers = follow_parts(s, jump, before);
    if (jump->code == KF_RETURN)
        add(s, &s->function->leaving_openers, openers);
    else if (jump->code == KF_BREAK)
        s->breaks |= openers;
    else if (jump->code == KF_CONTINUE)
        s->continues |= openers;
    return 0;
}

/* Returns the openers after a statement, which may be NULL. */
static uint64_t follow(struct search *s, struct kf_node *node, uint64_t before)
{
    if (!node)
        return before;
    switch (node->form) {
    case KF_S_BLOCK:
        for (struct kf_node *inner = node->a; inner; inner = inner->next)
            before = follow(s, inner, before);
        return before;
    case KF_S_IF:
        before = follow(s, node->a, before);
        return follow(s, node->b, before) | follow(s, node->c, before);
    case KF_S_LOOP:
        return follow_loop(s, node, before);
    case KF_S_SWITCH:
        return follow_switch(s, node, before);
    case KF_S_CASE:
        return before | s->at_switch;
    case KF_S_LABEL:
        return ANY_OPENER;
    case KF_S_JUMP:
        return follow_jump(s, node, before);
    case KF_E_CALL:
        return after_call(s, node, follow_parts(s, node, before));
    default:
        return follow_parts(s, node, before);
    }
}

void kf_find_openers(struct kf_rewriter *r, const char *kernel, struct kf_function **functions,
                     size_t count)
{
    struct search s = {r};
    KF_EACH_CALLEE (function, r, kernel)
        function->entering_openers = KERNELS_START;
    do {
        s.has_changed = false;
        for (size_t i = 0; i < count; i++) {
            s.function = functions[i];
            uint64_t at_end = follow(&s, s.function->body, CALLERS_OPENERS);
            add(&s, &s.function->leaving_openers, at_end);
        }
    } while (s.has_changed);
}

uint64_t kf_openers_of(const struct kf_function *function, const struct kf_node *node)
{
    uint64_t openers = with_callers(node->openers, function->entering_openers);
    return openers ? openers : ANY_OPENER;
}
