/* Barriers that only part of a group reaches. Entering one could hang the device, so the group
 * votes beforehand, at each branch that leads to a barrier and that its work-items may take
 * differently. If they disagree it is split until their ways join again. That is no error by
 * itself, but a barrier on the way is, and is then not entered.
 *
 * Where it cannot be told at which point they join, the twin has no votes at all. */
#include "check/source/twin/rewriter.h"

#include <inttypes.h>

enum { CONTINUES = 1, BREAKS = 2, RETURNS = 4 };

/* A loop or a switch, with the variables that hold the splits which end with it. */
struct kf_loop {
    bool is_switch, waits;
    const char *split, *round_split;
    unsigned voted_jumps;
    struct kf_loop *outer;
};

static unsigned kind_of_jump(const struct kf_node *node)
{
    if (node->form != KF_S_JUMP)
        return 0;
    return node->code == KF_RETURN ? RETURNS : node->code == KF_BREAK ? BREAKS : CONTINUES;
}

static unsigned jumps_out_of(const struct kf_node *node)
{
    if (!node)
        return 0;
    unsigned kinds = kind_of_jump(node);
    KF_EACH_CHILD (child, node)
        kinds |= jumps_out_of(child);
    if (node->form == KF_S_LOOP)
        return kinds & RETURNS;
    return node->form == KF_S_SWITCH ? kinds & ~(unsigned)BREAKS : kinds;
}

static struct kf_loop *target_of(const struct kf_rewriter *r, unsigned kind)
{
    struct kf_loop *loop = r->loop;
    while (loop && loop->is_switch && kind == CONTINUES)
        loop = loop->outer;
    return loop;
}

/* Those that can take a work-item past a barrier. */
static unsigned skipping_jumps(const struct kf_rewriter *r, const struct kf_node *node)
{
    unsigned kinds = r->waits_later ? RETURNS : 0;
    for (unsigned kind = CONTINUES; kind <= BREAKS; kind++)
        kinds |= target_of(r, kind) && target_of(r, kind)->waits ? kind : 0;
    return kinds ? kinds & jumps_out_of(node) : 0;
}

static unsigned final_jump(const struct kf_node *node)
{
    while (node->form == KF_S_BLOCK && node->a) {
        for (node = node->a; node->next;)
            node = node->next;
    }
    return kind_of_jump(node);
}

static bool varies(const struct kf_rewriter *r, const struct kf_node *test)
{
    return test && (kf_traits(r, test) & KF_VARIES);
}

static bool may_vote(const struct kf_rewriter *r)
{
    return r->twin->is_deep && r->function->waits;
}

/* An expression for the split that the test, in _ck_c, causes. */
static const char *vote(struct kf_rewriter *r, const struct kf_node *test)
{
    r->votes = true;
    r->routine->barriers++;
    kf_add_site(r, (struct ck_twin_site){CK_TWIN_BRANCHES}, test->first);
    return KF_TEXT(r, "_CK_VOTE(%s, _ck_c, %zuu)", r->split, r->twin->site_count - 1);
}

static void after_test(struct kf_rewriter *r, const struct kf_node *test, const char *statements)
{
    kf_wrap(r, test, "({ bool _ck_c = (", KF_TEXT(r, "); %s _ck_c; })", statements));
}

static const char *split_for(struct kf_rewriter *r, unsigned jumps)
{
    if (jumps & RETURNS)
        return "_ck_split";
    unsigned kind = jumps & BREAKS ? BREAKS : CONTINUES;
    struct kf_loop *loop = target_of(r, kind);
    loop->voted_jumps |= kind;
    r->cannot_vote |= loop->is_switch;
    return kind == BREAKS ? loop->split : loop->round_split;
}

static void vote_on_branch(struct kf_rewriter *r, const struct kf_node *node)
{
    unsigned jumps = 0;
    for (const struct kf_node *side = node->b; side; side = side == node->b ? node->c : NULL) {
        unsigned kinds = skipping_jumps(r, side);
        r->cannot_vote |= kinds && kinds != final_jump(side);
        jumps |= kinds;
    }
    if (jumps) {
        after_test(r, node->a, KF_TEXT(r, "%s |= %s;", split_for(r, jumps), vote(r, node->a)));
    } else if (kf_waits(r, node->b) || kf_waits(r, node->c)) {
        const char *split = kf_word(r);
        after_test(r, node->a, KF_TEXT(r, "%s = %s;", split, vote(r, node->a)));
        r->split = KF_TEXT(r, "%s | %s", r->split, split);
    }
}

void kf_walk_branches(struct kf_rewriter *r, const struct kf_node *node)
{
    const char *outer = r->split;
    if (may_vote(r) && varies(r, node->a))
        vote_on_branch(r, node);
    kf_walk_statement(r, node->b);
    kf_walk_statement(r, node->c);
    r->split = outer;
}

/* Without its barriers a loop might never end, so one that is split ends after a finding. */
static void vote_on_loop(struct kf_rewriter *r, const struct kf_node *node, struct kf_loop *loop)
{
    const char *text = KF_TEXT(r, "%s = 0;", loop->round_split);
    if (varies(r, node->a)) {
        loop->voted_jumps |= BREAKS;
        text = KF_TEXT(r, "%s %s |= %s;", text, loop->split, vote(r, node->a));
    }
    /* PoCL takes each round of such a loop for a barrier, so a split group must not begin one. */
    const struct kf_node *wait = kf_sure_wait(r, node->b);
    if (wait)
        text = KF_TEXT(r, "%s _ck_c &= !%s;", text,
                       kf_is_alone(r, wait, KF_TEXT(r, "_ck_c ? %s : 0", r->split)));
    after_test(
        r, node->a,
        KF_TEXT(r, "%s _ck_c &= _CK_MAY_GO_ON(%s); %s *= _ck_c;", text, r->split, loop->split));
}

/* An expression that numbers the way on which _ck_v enters a switch. Labels with no barrier and no
 * break between them are one way. NULL if it is only in some runs that two are. */
static const char *way_into(struct kf_rewriter *r, const struct kf_node *body)
{
    const char *cases = "";
    unsigned way = 1;
    unsigned default_way = 0;
    bool parts = false;
    bool may_part = false;
    for (const struct kf_node *inner = body->a; inner; inner = inner->next) {
        if (inner->form != KF_S_CASE) {
            parts |= final_jump(inner) || kf_sure_wait(r, inner);
            may_part |= jumps_out_of(inner) || kf_waits(r, inner);
            continue;
        }
        if ((may_part && !parts) || (inner->a && inner->a->form != KF_E_NUMBER))
            return NULL;
        way += parts;
        parts = may_part = false;
        if (inner->a)
            cases = KF_TEXT(r, "%s_ck_v == (__typeof__(+_ck_v))%" PRIu64 "ul ? %uu : ", cases,
                            (uint64_t)inner->a->number.value, way);
        else
            default_way = way;
    }
    return KF_TEXT(r, "%s%uu", cases, default_way);
}

static void vote_on_switch(struct kf_rewriter *r, const struct kf_node *node, const char *split)
{
    const char *way = node->b->form == KF_S_BLOCK ? way_into(r, node->b) : NULL;
    r->cannot_vote |= !way;
    if (way)
        kf_after_value(r, node->a,
                       KF_TEXT(r, "uint _ck_c = %s; %s = %s;", way, split, vote(r, node->a)));
}

static const char *rejoining(struct kf_rewriter *r, const struct kf_loop *loop)
{
    return KF_TEXT(r, "%s = %s = 0;", loop->split, loop->round_split);
}

/* After a finding, those that stayed follow those that jumped out. The loop may have no test, and
 * PoCL would not let them reach it. */
static void end_round(struct kf_rewriter *r, const struct kf_node *body, const char *outer)
{
    if (body->last && skipping_jumps(r, body) & ~(unsigned)CONTINUES)
        kf_wrap(r, body, "{",
                KF_TEXT(r, "if (!_CK_MAY_GO_ON(%s | %s)) { %s break; } }", outer, r->loop->split,
                        rejoining(r, r->loop)));
}

/* Work-items that have left a loop would not learn of the jumps that the others take later. */
static bool joins_after(const struct kf_loop *loop, const struct kf_node *node, unsigned jumps)
{
    if (loop->voted_jumps & CONTINUES)
        return node->a && !(jumps & ~(unsigned)CONTINUES);
    return !loop->voted_jumps || !(jumps & RETURNS);
}

void kf_walk_loop_body(struct kf_rewriter *r, const struct kf_node *node)
{
    const char *outer = r->split;
    bool waited_later = r->waits_later;
    struct kf_loop loop = {node->form == KF_S_SWITCH, may_vote(r) && kf_waits(r, node),
                           .outer = r->loop};
    bool is_varying_switch = may_vote(r) && loop.is_switch && varies(r, node->a);
    if (is_varying_switch || (may_vote(r) && !loop.is_switch && !loop.waits))
        r->cannot_vote |= skipping_jumps(r, node) != 0;
    if (loop.waits) {
        loop.split = kf_word(r);
        loop.round_split = kf_word(r);
        if (is_varying_switch)
            vote_on_switch(r, node, loop.split);
        r->split = KF_TEXT(r, "%s | %s", outer, loop.split);
        r->waits_later = true;
    }
    if (loop.waits && !loop.is_switch && node->a)
        vote_on_loop(r, node, &loop);
    r->loop = &loop;
    kf_walk_statement(r, node->c);
    if (loop.waits)
        r->split = KF_TEXT(r, "%s | %s", r->split, loop.round_split);
    kf_walk_statement(r, node->b);
    if (loop.waits && !loop.is_switch)
        end_round(r, node->b, outer);
    r->cannot_vote |= loop.waits && !joins_after(&loop, node, skipping_jumps(r, node->b));
    r->loop = loop.outer;
    r->split = outer;
    r->waits_later = waited_later;
}

/* Whether some return is decided at a place that only part of the group may reach. */
static bool hides_return(const struct kf_rewriter *r, const struct kf_node *node)
{
    if (!(jumps_out_of(node) & RETURNS))
        return false;
    if (node->form == KF_S_LOOP || node->form == KF_S_SWITCH)
        return true;
    bool parts = node->form == KF_S_IF && varies(r, node->a);
    KF_EACH_CHILD (child, node) {
        if (parts ? jumps_out_of(child) && !final_jump(child) : hides_return(r, child))
            return true;
    }
    return false;
}

static bool must_put_off_returns(const struct kf_rewriter *r, const struct kf_node *node)
{
    return may_vote(r) && node->last && node->form >= KF_S_BLOCK &&
           r->function->type->target->kind == KF_VOID && skipping_jumps(r, node) == RETURNS &&
           !kf_waits(r, node) && hides_return(r, node);
}

/* Those that return go to the end of the statement first, where the whole group can vote. */
static void put_off_returns(struct kf_rewriter *r, const struct kf_node *node)
{
    const char *returns = r->put_off_return = kf_word(r);
    r->waits_later = false;
    kf_walk_statement(r, node);
    r->put_off_return = NULL;
    kf_wrap(r, node, "",
            KF_TEXT(r, "%s_join: { bool _ck_c = %s; _ck_split |= %s; if (_ck_c) %s; }", returns,
                    returns, vote(r, node), r->routine == r->kernel ? "goto _ck_end" : "return"));
}

void kf_walk_block(struct kf_rewriter *r, const struct kf_node *first)
{
    const struct kf_node *last_wait = NULL;
    for (const struct kf_node *inner = first; inner && may_vote(r); inner = inner->next)
        last_wait = kf_waits(r, inner) ? inner : last_wait;
    bool waited_later = r->waits_later;
    for (const struct kf_node *inner = first; inner; inner = inner->next) {
        last_wait = inner == last_wait ? NULL : last_wait;
        r->waits_later = waited_later || last_wait;
        if (must_put_off_returns(r, inner))
            put_off_returns(r, inner);
        else
            kf_walk_statement(r, inner);
    }
    r->waits_later = waited_later;
}

void kf_rewrite_break(struct kf_rewriter *r, const struct kf_node *jump)
{
    if (r->loop && r->loop->waits)
        kf_wrap(r, jump, KF_TEXT(r, "{ %s", rejoining(r, r->loop)), "}");
}

void kf_note_conditional(struct kf_rewriter *r, const struct kf_node *node)
{
    if (may_vote(r) && varies(r, node->a))
        r->cannot_vote |= kf_waits(r, node->b) || kf_waits(r, node->c);
}

void kf_decide_on_votes(struct kf_rewriter *r, bool replicates_tails)
{
    /* Votes put every barrier under a condition, and each such can double the code after it. */
    enum { MOST_REPLICATED = 10 };
    uint64_t barriers = 0;
    for (const struct kf_routine *routine = r->kernel; routine; routine = routine->next)
        barriers += routine->barriers * routine->path_count;
    r->twin->lacks_votes =
        r->cannot_vote || (r->votes && replicates_tails && barriers > MOST_REPLICATED);
}
