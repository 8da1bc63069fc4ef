/* Calls of the program's own functions. Each runs once for each list of abstract arguments. */
#include "check/source/flow.h"

enum { MOST_ARGUMENTS = 1024, MOST_VARIANTS = 16 };

struct kf_summary {
    struct kf_value result;
    struct kf_accesses *accesses;
    unsigned variants; /* in the summary without arguments: how many others the function has */
    bool done;
    UT_hash_handle hh;
    struct kf_value key[]; /* the function's type, which is its own, and the arguments */
};

void kf_free_summaries(struct kf_flow *flow)
{
    HASH_CLEAR(hh, flow->summaries);
}

static void run_body(struct kf_flow *flow, const struct kf_value *arguments)
{
    struct kf_frame *frame = flow->frame;
    const struct kf_function *function = frame->function;
    frame->variables = kf_alloc(flow->pool, function->variable_count * sizeof *frame->variables);
    for (size_t i = 0; i < function->variable_count; i++)
        frame->variables[i].value = (struct kf_value){&kf_unknown_type, KF_UNSET};
    for (size_t i = 0; i < function->parameter_count; i++) {
        struct kf_place place = kf_place_of(flow, function->parameters[i]);
        kf_store(flow, &place, arguments[i], KF_WRITE);
    }
    /* With goto, the whole body may be a loop. */
    frame->loops = function->tangled;
    do {
        frame->unsettled = false;
        flow->path = (struct kf_path){KF_TRUE};
        kf_execute(flow, function->body);
    } while (frame->unsettled);
    if (function->tangled)
        kf_forget_first_reads(flow, flow->path.accesses);
}

static struct kf_summary *summary_of(struct kf_flow *flow, const struct kf_value *key, size_t count)
{
    struct kf_summary *summary = NULL;
    size_t bytes = count * sizeof *key;
    HASH_FIND(hh, flow->summaries, key, bytes, summary);
    if (!summary) {
        summary = kf_alloc(flow->pool, sizeof *summary + bytes);
        memcpy(summary->key, key, bytes);
        HASH_ADD_KEYPTR(hh, flow->summaries, summary->key, bytes, summary);
    }
    return summary;
}

/* The result of a call that is still running: it may be any of its arguments. */
static struct kf_value recur(struct kf_flow *flow, const struct kf_function *function,
                             const struct kf_value *arguments)
{
    struct kf_value result = kf_data(function->type->target);
    kf_roots roots = 0;
    for (size_t i = 0; i < function->parameter_count; i++)
        roots |= arguments[i].roots;
    flow->found.stores |= roots;
    flow->found.recurs = true;
    if (result.type->kind == KF_POINTER)
        kf_give_up(flow->pool);
    return result;
}

struct kf_value kf_run(struct kf_flow *flow, struct kf_function *function,
                       const struct kf_value *arguments)
{
    size_t count = function->parameter_count;
    struct kf_value *key = kf_alloc(flow->pool, (count + 1) * sizeof *key);
    key->number = (intptr_t)function;
    key->traits = KF_UNSET;
    struct kf_summary *all = summary_of(flow, key, 1);
    key->traits = 0;
    for (size_t i = 0; i < count; i++) {
        key[i + 1] = kf_convert(flow, arguments[i], function->parameters[i]->type);
        /* Constants would give no end of variants, but flags decide what is reached. */
        if (all->variants > MOST_VARIANTS && (uint64_t)key[i + 1].number > 1)
            key[i + 1] = kf_data(key[i + 1].type);
        if (all->variants > MOST_VARIANTS)
            key[i + 1].term = KF_UNDECIDED;
    }
    struct kf_summary *summary = summary_of(flow, key, count + 1);
    if (!summary->variants++) {
        struct kf_frame frame = {function, .result = {function->type->target, KF_UNSET}};
        struct kf_frame *caller = flow->frame;
        struct kf_path path = flow->path;
        all->variants++;
        flow->frame = &frame;
        run_body(flow, key + 1);
        summary->accesses = flow->path.accesses;
        summary->result =
            frame.result.traits & KF_UNSET ? kf_data(frame.result.type) : frame.result;
        if (!(summary->result.traits & KF_KNOWN) && frame.jumps.returns > 1)
            summary->result.traits |= frame.jumps.control;
        summary->done = true;
        flow->frame = caller;
        flow->path = path;
    } else if (summary->done) {
        kf_forget_first_reads(flow, summary->accesses);
    } else {
        return recur(flow, function, key + 1);
    }
    kf_add_callee(flow, summary->accesses);
    return summary->result;
}

static struct kf_value call_unknown(struct kf_flow *flow, const struct kf_type *result,
                                    const struct kf_value *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++)
        kf_escape(flow, arguments[i]);
    kf_escape(flow, (struct kf_value){&kf_unknown_type, .roots = KF_INDIRECT});
    kf_lose_contents(flow, result);
    flow->found.may_wait = true;
    flow->found.fence = flow->found.fence ? flow->found.fence : CK_ATOMICS_UNKNOWN;
    return (struct kf_value){result, KF_BLURRED,
                             .roots = result->kind == KF_POINTER ? KF_INDIRECT : 0};
}

static struct kf_value call_function(struct kf_flow *flow, struct kf_function *function,
                                     const struct kf_value *arguments, size_t count)
{
    kf_parse_body(flow->unit, function);
    kf_add_doubt(&flow->doubt, function->doubt);
    if (function->body && function->parameter_count == count)
        return kf_run(flow, function, arguments);
    return call_unknown(flow, function->type->target, arguments, count);
}

static bool is_arithmetic(const struct kf_type *type)
{
    return type->kind != KF_POINTER && type->kind != KF_IMAGE && !type->record;
}

/* Only pointers, images and structs are compared: the types of arithmetic are not followed. */
static bool may_take(const struct kf_function *function, const struct kf_value *arguments,
                     size_t count, bool exactly)
{
    const struct kf_member *parameter = function->type->parameters;
    for (; parameter && count; parameter = parameter->next, arguments++, count--) {
        const struct kf_type *wanted = parameter->type;
        const struct kf_type *given = arguments->type;
        if (!exactly || (is_arithmetic(wanted) && is_arithmetic(given)))
            continue;
        if (!kf_same_type(wanted, given))
            return false;
        if (given->kind == KF_POINTER &&
            wanted->target->qualifiers.space != given->target->qualifiers.space &&
            wanted->target->qualifiers.space && given->target->qualifiers.space)
            return false;
    }
    return !parameter && !count;
}

/* Runs every overload that may be meant. What all of them surely do is sure. */
static size_t call_overloads(struct kf_flow *flow, struct kf_function *function,
                             const struct kf_value *arguments, size_t count, bool exactly,
                             struct kf_value *result)
{
    struct kf_path outer = flow->path;
    struct kf_accesses *all = NULL;
    size_t called = 0;
    for (; function; function = function->overload) {
        kf_spend(flow->pool, 1 + count);
        kf_add_doubt(&flow->doubt, function->signature_doubt);
        if (!may_take(function, arguments, count, exactly))
            continue;
        flow->path = (struct kf_path){KF_TRUE};
        struct kf_value value = call_function(flow, function, arguments, count);
        all = called ? kf_either_accesses(flow, KF_UNDECIDED, all, flow->path.accesses)
                     : flow->path.accesses;
        if (called++ && !kf_same_type(value.type, result->type)) {
            kf_escape(flow, value);
            kf_escape(flow, *result);
            *result = kf_data(&kf_unknown_type);
        } else {
            *result = kf_join(*result, value);
        }
    }
    flow->path = outer;
    kf_add_accesses(flow, all, exactly ? KF_TRUE : KF_UNDECIDED);
    return called;
}

struct kf_value kf_call(struct kf_flow *flow, const struct kf_node *call)
{
    size_t count = 0;
    for (const struct kf_node *argument = call->a; argument; argument = argument->next)
        if (++count > MOST_ARGUMENTS)
            kf_give_up(flow->pool);
    struct kf_value *arguments = kf_alloc(flow->pool, count * sizeof *arguments);
    count = 0;
    for (const struct kf_node *argument = call->a; argument; argument = argument->next)
        arguments[count++] = kf_evaluate(flow, argument);

    struct kf_name *name = call->name;
    struct kf_function *function = name->symbol ? name->symbol->function : NULL;
    if (!function)
        return kf_call_builtin(flow, name, arguments, count);
    if (!function->text || function->overloadable) {
        kf_add_doubt(&flow->doubt, name->symbol_doubt);
        kf_add_doubt(&flow->doubt, flow->unit->unnamed_doubt);
    }
    if (!function->overload && !function->overloadable)
        return call_function(flow, function, arguments, count);
    struct kf_value result = {&kf_unknown_type, KF_UNSET};
    if (call_overloads(flow, function, arguments, count, true, &result)) {
        /* A built-in of the same name may be meant, where only arithmetic types differ. */
        if (is_arithmetic(result.type))
            result = (struct kf_value){result.type, result.traits & KF_POLLED};
        return result;
    }
    /* It takes a conversion, or is a built-in of the same name. */
    call_overloads(flow, function, arguments, count, false, &result);
    kf_escape(flow, result);
    kf_call_builtin(flow, name, arguments, count);
    return kf_data(&kf_unknown_type);
}
