/* Control flow: which code is reached, and which surely. */
#include "check/kernel/flow.h"

static const struct kf_value unset = {&kf_unknown_type, KF_UNSET};

void kf_add_sure(struct kf_flow *flow, struct kf_sure sure)
{
    if (flow->path.reach != KF_SURE)
        return;
    flow->path.sure.reads |= sure.reads;
    flow->path.sure.writes |= sure.writes;
    flow->path.sure.first |= sure.first;
}

static enum kf_reach least(enum kf_reach a, enum kf_reach b)
{
    return a < b ? a : b;
}

static unsigned jump_count(const struct kf_frame *frame)
{
    return frame->jumps.breaks + frame->jumps.continues + frame->jumps.returns;
}

/* A jump may lead into any part of a tangled function, so nothing in one is dead. */
static bool rules_out(const struct kf_flow *flow, struct kf_value test, bool outcome)
{
    return test.traits & KF_KNOWN && (test.number != 0) != outcome &&
           !flow->frame->function->tangled;
}

/* Runs what `test` guards, and returns its path from its own start. */
static struct kf_path run_arm(struct kf_flow *flow, const struct kf_node *node,
                              struct kf_value test, struct kf_value *value)
{
    bool is_region = !(test.traits & KF_KNOWN);
    uint64_t control = flow->frame->jumps.control;
    flow->frame->jumps.control = 0;
    struct kf_path outer = flow->path;
    flow->path = (struct kf_path){KF_SURE};
    if (is_region)
        kf_enter_region(flow);
    if (node && node->form < KF_S_BLOCK)
        *value = kf_evaluate(flow, node);
    else if (node)
        kf_execute(flow, node);
    if (is_region)
        kf_leave_region(flow, kf_control(test) | flow->frame->jumps.control);
    flow->frame->jumps.control |= control;
    struct kf_path path = flow->path;
    flow->path = outer;
    return path;
}

void kf_branch(struct kf_flow *flow, struct kf_value test, const struct kf_node *const arms[2],
               struct kf_value values[2])
{
    struct kf_frame *frame = flow->frame;
    bool was_polled = frame->polled;
    unsigned jumps = jump_count(frame);
    struct kf_path paths[2] = {0};
    enum kf_reach reach = KF_DEAD;
    kf_note_test(flow, test);
    frame->polled |= (test.traits & KF_POLLED) != 0;
    for (int arm = 0; arm < 2; arm++) {
        values[arm] = unset;
        if (rules_out(flow, test, !arm))
            continue;
        paths[arm] = run_arm(flow, arms[arm], test, &values[arm]);
        bool granted = test.traits & (arm ? KF_SOME_FALSE : KF_SOME_TRUE);
        if (granted)
            kf_add_sure(flow, paths[arm].sure);
        enum kf_reach end = least(paths[arm].reach, granted ? KF_SURE : KF_MAYBE);
        reach = end > reach ? end : reach;
    }
    kf_add_sure(flow, (struct kf_sure){paths[0].sure.reads & paths[1].sure.reads,
                                       paths[0].sure.writes & paths[1].sure.writes,
                                       paths[0].sure.first & paths[1].sure.first});
    if (jump_count(frame) != jumps) {
        flow->path.reach = least(flow->path.reach, reach);
        /* What follows a jump depends on the test too: `if (!ready) continue; break;`. */
        flow->found.may_wait |= frame->polled && frame->loops;
        frame->jumps.control |= kf_control(test);
    }
    frame->polled = was_polled;
}

static void run_if(struct kf_flow *flow, const struct kf_node *node)
{
    struct kf_value values[2];
    kf_branch(flow, kf_evaluate(flow, node->a), (const struct kf_node *[]){node->b, node->c},
              values);
}

struct rounds {
    bool first;
    bool ends; /* the test may fail */
    uint64_t control;
};

static struct kf_value loop_test(struct kf_flow *flow, const struct kf_node *loop,
                                 struct rounds *rounds)
{
    struct kf_value test = loop->a ? kf_evaluate(flow, loop->a) : kf_known((struct kf_number){1});
    flow->found.may_wait |= (test.traits & KF_POLLED) != 0;
    kf_note_test(flow, test);
    rounds->ends |= !rules_out(flow, test, false);
    rounds->control |= test.traits & KF_COUNTING ? 0 : kf_control(test);
    return test;
}

/* Returns whether another round may follow. */
static bool run_round(struct kf_flow *flow, const struct kf_node *loop, struct rounds *rounds)
{
    struct kf_value test = kf_known((struct kf_number){1});
    if (loop->code != KF_DO)
        test = loop_test(flow, loop, rounds);
    if (rules_out(flow, test, true))
        return false;
    unsigned continues = flow->frame->jumps.continues;
    /* The body is a region of its own, since continue leaves it before the step. */
    struct kf_value ignored = {&kf_int_type, KF_SOME_TRUE};
    struct kf_path body = run_arm(flow, loop->b, ignored, &ignored);
    if (rounds->first && test.traits & (KF_SOME_TRUE | KF_COUNTING))
        kf_add_sure(flow, body.sure);
    if (body.reach == KF_DEAD && flow->frame->jumps.continues == continues)
        return false;
    flow->frame->jumps.continues = continues;
    flow->path.reach = KF_MAYBE;
    if (loop->c)
        kf_evaluate(flow, loop->c);
    if (loop->code == KF_DO)
        test = loop_test(flow, loop, rounds);
    return !rules_out(flow, test, true);
}

static void run_loop(struct kf_flow *flow, const struct kf_node *loop)
{
    struct kf_frame *frame = flow->frame;
    struct kf_jumps before = frame->jumps;
    struct kf_path outer = flow->path;
    struct rounds rounds = {.first = true};
    bool repeats = false;
    bool is_loop = loop->code != KF_DO || loop->a->form != KF_E_NUMBER || loop->a->number.value;
    flow->path = (struct kf_path){KF_SURE};
    frame->loops += is_loop;
    frame->jumps.control = 0;
    for (bool again = true; again; rounds.first = false) {
        kf_enter_region(flow);
        again = run_round(flow, loop, &rounds);
        repeats |= again;
        again &= kf_leave_region(flow, rounds.control | frame->jumps.control);
        flow->path.reach = KF_MAYBE;
    }
    frame->loops -= is_loop;
    struct kf_sure sure = flow->path.sure;
    /* A read may be skipped in the first round, and follow the store of an earlier one. */
    if (repeats)
        sure.first &= ~flow->found.stores;
    flow->path = outer;
    kf_add_sure(flow, sure);
    bool returns = frame->jumps.returns != before.returns;
    if (returns || (!rounds.ends && frame->jumps.breaks == before.breaks))
        flow->path.reach = least(outer.reach, KF_MAYBE);
    frame->jumps.control = before.control | (returns ? frame->jumps.control | rounds.control : 0);
    frame->jumps.breaks = before.breaks;
}

/* The case that a known value selects: NULL for none, and `node` if that cannot be told. */
static const struct kf_node *chosen_case(struct kf_flow *flow, const struct kf_node *node,
                                         struct kf_value value)
{
    if (!(value.traits & KF_KNOWN) || flow->frame->function->tangled)
        return node;
    const struct kf_node *fallback = NULL;
    for (const struct kf_node *item = node->b->a; item; item = item->next) {
        kf_spend(flow->arena, 1);
        if (item->form != KF_S_CASE)
            continue;
        if (!item->a)
            fallback = item;
        else if (item->a->form != KF_E_NUMBER)
            return node;
        else if (kf_binary(flow, KF_EQUAL, value, kf_known(item->a->number)).number)
            return item;
    }
    return fallback;
}

static void run_switch(struct kf_flow *flow, const struct kf_node *node)
{
    struct kf_frame *frame = flow->frame;
    struct kf_value value = kf_evaluate(flow, node->a);
    const struct kf_node *chosen = chosen_case(flow, node, value);
    struct kf_jumps before = frame->jumps;
    enum kf_reach entry = flow->path.reach;
    bool was_polled = frame->polled;
    frame->polled |= (value.traits & KF_POLLED) != 0;
    flow->path.reach = frame->function->tangled ? KF_MAYBE : KF_DEAD;
    kf_enter_region(flow);
    for (const struct kf_node *item = node->b->a; item; item = item->next) {
        if (item->form != KF_S_CASE) {
            kf_execute(flow, item);
        } else if (item == chosen || chosen == node) {
            kf_leave_region(flow, kf_control(value));
            kf_enter_region(flow);
            flow->path.reach = item == chosen ? entry : KF_MAYBE;
        }
    }
    kf_leave_region(flow, kf_control(value));
    frame->jumps.breaks = before.breaks;
    bool left =
        frame->jumps.returns != before.returns || frame->jumps.continues != before.continues;
    flow->path.reach = least(entry, left ? KF_MAYBE : KF_SURE);
    frame->jumps.control = left ? frame->jumps.control | kf_control(value) : before.control;
    flow->found.may_wait |= left && frame->polled && frame->loops;
    frame->polled = was_polled;
}

static void jump(struct kf_flow *flow, const struct kf_node *node)
{
    struct kf_frame *frame = flow->frame;
    if (node->a) {
        struct kf_value value = kf_evaluate(flow, node->a);
        value = kf_convert(flow, value, frame->function->type->target);
        frame->result = kf_join(frame->result, value);
    }
    if (node->code == KF_BREAK)
        frame->jumps.breaks++;
    else if (node->code == KF_CONTINUE)
        frame->jumps.continues++;
    else
        frame->jumps.returns++;
    flow->path.reach = frame->function->tangled ? KF_MAYBE : KF_DEAD;
}

static void declare(struct kf_flow *flow, const struct kf_node *node)
{
    struct kf_place place = kf_place_of(flow, node->symbol);
    if (place.variable && !flow->frame->function->tangled)
        *place.variable = (struct kf_variable){unset, flow->frame->region};
    if (node->a)
        kf_initialise(flow, &place, node->a);
}

static void run_asm(struct kf_flow *flow, const struct kf_node *node)
{
    kf_escape(flow, (struct kf_value){&kf_unknown_type, 0, KF_INDIRECT});
    for (const struct kf_node *operand = node->a; operand; operand = operand->next) {
        struct kf_place place = kf_locate(flow, operand);
        if (place.kind != KF_TEMPORARY)
            kf_escape(flow, kf_address(flow, &place));
        place.address.traits |= KF_BLURRED;
        kf_escape(flow, kf_load(flow, &place));
    }
}

void kf_execute(struct kf_flow *flow, const struct kf_node *node)
{
    kf_descend(flow->arena);
    if (flow->path.reach == KF_DEAD || node->form == KF_S_LABEL) {
        /* Nothing happens. */
    } else if (node->form == KF_S_BLOCK) {
        for (const struct kf_node *item = node->a; item; item = item->next)
            kf_execute(flow, item);
    } else if (node->form == KF_S_DECLARE) {
        declare(flow, node);
    } else if (node->form == KF_S_IF) {
        run_if(flow, node);
    } else if (node->form == KF_S_LOOP) {
        run_loop(flow, node);
    } else if (node->form == KF_S_SWITCH) {
        run_switch(flow, node);
    } else if (node->form == KF_S_JUMP) {
        jump(flow, node);
    } else if (node->form == KF_S_ASM) {
        run_asm(flow, node);
    } else {
        kf_evaluate(flow, node);
    }
    kf_ascend(flow->arena);
}
