/* Control flow: under what condition each statement is reached. */
#include "check/source/flow.h"

static const struct kf_value unset = {&kf_unknown_type, KF_UNSET};

static unsigned jump_count(const struct kf_frame *frame)
{
    return frame->jumps.breaks + frame->jumps.continues + frame->jumps.returns;
}

/* A jump may lead into any part of a tangled function, so no test in one rules anything out. */
static kf_term condition(struct kf_flow *flow, struct kf_value test)
{
    if (flow->frame->function->tangled)
        return KF_UNDECIDED;
    return kf_truth_of(flow->terms, kf_term_of(flow, test));
}

static void narrow_reach(struct kf_flow *flow, kf_term when)
{
    flow->path.reach = kf_and(flow->terms, flow->path.reach, when);
}

/* Runs the code that `test` chooses `when` it does, and returns its path from its own start. */
static struct kf_path run_arm(struct kf_flow *flow, const struct kf_node *node,
                              struct kf_value test, kf_term when, struct kf_value *value)
{
    struct kf_frame *frame = flow->frame;
    bool is_region = !(test.traits & KF_KNOWN);
    unsigned jumps = jump_count(frame);
    uint32_t control = frame->jumps.control;
    frame->jumps.control = 0;
    struct kf_path outer = flow->path;
    flow->path = (struct kf_path){KF_TRUE};
    if (is_region)
        kf_enter_region(flow);
    if (node && node->form < KF_S_BLOCK)
        *value = kf_evaluate(flow, node);
    else if (node)
        kf_execute(flow, node);
    if (is_region)
        kf_leave_region(flow, kf_control(test) | frame->jumps.control,
                        jump_count(frame) == jumps ? when : KF_UNDECIDED);
    frame->jumps.control |= control;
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
    kf_term passes = condition(flow, test);
    struct kf_path paths[2] = {{KF_FALSE}, {KF_FALSE}};
    frame->polled |= (test.traits & KF_POLLED) != 0;
    for (int arm = 0; arm < 2; arm++) {
        kf_term when = arm ? kf_not(flow->terms, passes) : passes;
        values[arm] = unset;
        if (when != KF_FALSE)
            paths[arm] = run_arm(flow, arms[arm], test, when, &values[arm]);
    }
    kf_add_accesses(flow, kf_either_accesses(flow, passes, paths[0].accesses, paths[1].accesses),
                    KF_TRUE);
    if (jump_count(frame) != jumps) {
        narrow_reach(flow, kf_either(flow->terms, passes, paths[0].reach, paths[1].reach));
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

/* The first round has the values from before the loop, so its conditions are exact. The rounds
 * after it stand for any number, and are reached only if the first came to its end. */
struct rounds {
    bool first;
    bool ends; /* the test may fail */
    kf_term entered;
    uint32_t control;
};

static kf_term loop_test(struct kf_flow *flow, const struct kf_node *loop, struct rounds *rounds)
{
    if (!loop->a)
        return KF_TRUE;
    struct kf_value test = kf_evaluate(flow, loop->a);
    kf_term passes = condition(flow, test);
    flow->found.may_wait |= (test.traits & KF_POLLED) != 0;
    rounds->ends |= passes != KF_TRUE;
    rounds->control |= kf_control(test);
    return passes;
}

/* Returns whether another round may follow. */
static bool run_round(struct kf_flow *flow, const struct kf_node *loop, struct rounds *rounds)
{
    kf_term passes = loop->code == KF_DO ? KF_TRUE : loop_test(flow, loop, rounds);
    if (rounds->first)
        rounds->entered = passes;
    if (passes == KF_FALSE)
        return false;
    unsigned continues = flow->frame->jumps.continues;
    /* The body is a region of its own, since continue leaves it before the step. */
    struct kf_value ignored = kf_data(&kf_int_type);
    struct kf_path body = run_arm(flow, loop->b, ignored, KF_TRUE, &ignored);
    kf_add_accesses(flow, body.accesses, passes);
    kf_term goes_on = flow->frame->jumps.continues == continues ? body.reach : KF_TRUE;
    if (goes_on == KF_FALSE)
        return false;
    flow->frame->jumps.continues = continues;
    if (rounds->first)
        narrow_reach(flow, kf_and(flow->terms, kf_and(flow->terms, passes, goes_on), KF_UNDECIDED));
    if (loop->c)
        kf_evaluate(flow, loop->c);
    return loop->code != KF_DO || loop_test(flow, loop, rounds) != KF_FALSE;
}

static void run_loop(struct kf_flow *flow, const struct kf_node *loop)
{
    struct kf_frame *frame = flow->frame;
    struct kf_jumps before = frame->jumps;
    struct kf_path outer = flow->path;
    struct rounds rounds = {.first = true};
    bool repeats = false;
    bool is_loop = loop->code != KF_DO || loop->a->form != KF_E_NUMBER || loop->a->number.value;
    flow->path = (struct kf_path){KF_TRUE};
    frame->loops += is_loop;
    frame->jumps.control = 0;
    for (bool again = true; again; rounds.first = false) {
        kf_enter_region(flow);
        again = run_round(flow, loop, &rounds);
        repeats |= again;
        again &= kf_leave_region(flow, rounds.control | frame->jumps.control, KF_UNDECIDED);
    }
    frame->loops -= is_loop;
    struct kf_accesses *accesses = flow->path.accesses;
    /* A read may be skipped in the first round, and follow the store of an earlier one. */
    if (repeats)
        kf_forget_first_reads(flow, accesses);
    flow->path = outer;
    kf_add_accesses(flow, accesses, KF_TRUE);
    bool returns = frame->jumps.returns != before.returns;
    if (returns || (!rounds.ends && frame->jumps.breaks == before.breaks))
        narrow_reach(flow, kf_either(flow->terms, rounds.entered, KF_UNDECIDED, KF_TRUE));
    frame->jumps.control = before.control | (returns ? frame->jumps.control | rounds.control : 0);
    frame->jumps.breaks = before.breaks;
}

/* The condition under which a switch on `value` goes to `label`. */
static kf_term selects(struct kf_flow *flow, const struct kf_node *node, struct kf_value value,
                       const struct kf_node *label)
{
    kf_spend(flow->pool, 1);
    if (label->a && label->a->form != KF_E_NUMBER)
        return KF_UNDECIDED;
    if (label->a)
        return condition(flow, kf_binary(flow, KF_EQUAL, value, kf_known(label->a->number)));
    kf_term any = flow->frame->function->tangled ? KF_UNDECIDED : KF_FALSE;
    for (const struct kf_node *item = node->b->a; item; item = item->next) {
        if (item->form == KF_S_CASE && item->a)
            any = kf_or(flow->terms, any, selects(flow, node, value, item));
    }
    return kf_not(flow->terms, any);
}

static void run_switch(struct kf_flow *flow, const struct kf_node *node)
{
    struct kf_frame *frame = flow->frame;
    struct kf_value value = kf_evaluate(flow, node->a);
    struct kf_jumps before = frame->jumps;
    kf_term entry = flow->path.reach;
    bool was_polled = frame->polled;
    frame->polled |= (value.traits & KF_POLLED) != 0;
    flow->path.reach = frame->function->tangled ? KF_UNDECIDED : KF_FALSE;
    kf_enter_region(flow);
    for (const struct kf_node *item = node->b->a; item; item = item->next) {
        kf_term chosen = item->form == KF_S_CASE ? selects(flow, node, value, item) : KF_FALSE;
        if (item->form != KF_S_CASE) {
            kf_execute(flow, item);
        } else if (chosen != KF_FALSE) {
            kf_leave_region(flow, kf_control(value), KF_UNDECIDED);
            kf_enter_region(flow);
            flow->path.reach =
                kf_or(flow->terms, flow->path.reach, kf_and(flow->terms, entry, chosen));
        }
    }
    kf_leave_region(flow, kf_control(value), KF_UNDECIDED);
    frame->jumps.breaks = before.breaks;
    bool left =
        frame->jumps.returns != before.returns || frame->jumps.continues != before.continues;
    flow->path.reach = kf_and(flow->terms, entry, left ? KF_UNDECIDED : KF_TRUE);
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
    flow->path.reach = frame->function->tangled ? KF_UNDECIDED : KF_FALSE;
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
    kf_escape(flow, (struct kf_value){&kf_unknown_type, .roots = KF_INDIRECT});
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
    kf_descend(flow->pool);
    if (flow->path.reach == KF_FALSE || node->form == KF_S_LABEL) {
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
    kf_ascend(flow->pool);
}
