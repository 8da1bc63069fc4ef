/* What a deep twin must know before it is written: which functions wait for their group, which
 * values may differ within a group, and which may have come from something unset. An answer that
 * errs only costs a check that was not needed, or loses a finding. */
#include "check/source/twin/rewriter.h"

#include <string.h>

/* The compiler's time grows faster than the source. */
enum { MOST_NODES = 12000, MOST_FUNCTIONS = 1024 };

struct survey {
    struct kf_rewriter *r;
    struct kf_function **functions, *current;
    size_t function_count, nodes;
    bool has_changed;
};

struct kf_function *kf_next_callee(const struct kf_rewriter *r, const char *name, size_t *unit,
                                   const struct kf_function *previous)
{
    struct kf_function *function = previous ? previous->overload : NULL;
    for (;; function = function->overload) {
        while (!function && *unit < r->unit_count)
            function = kf_functions_named(&r->units[(*unit)++], name);
        if (!function || function->text)
            return function;
    }
}

bool kf_is_collective(const char *name)
{
    return kf_listed(name, "barrier work_group_* async_work_group_* wait_group_events");
}

bool kf_waits(const struct kf_rewriter *r, const struct kf_node *node)
{
    if (!node)
        return false;
    if (node->form == KF_E_CALL && !node->name->symbol && kf_is_collective(node->name->text))
        return true;
    if (node->form == KF_E_CALL && node->name->symbol) {
        KF_EACH_CALLEE (callee, r, node->name->text) {
            if (callee->waits)
                return true;
        }
    }
    KF_EACH_CHILD (child, node) {
        if (kf_waits(r, child))
            return true;
    }
    return false;
}

static bool has_jump(const struct kf_node *node)
{
    bool found = node->form == KF_S_JUMP;
    KF_EACH_CHILD (child, node)
        found |= has_jump(child);
    return found;
}

static bool is_conditional(const struct kf_node *node)
{
    enum kf_form form = node->form;
    return form == KF_S_LOOP || form == KF_S_IF || form == KF_S_SWITCH || form == KF_E_CHOICE ||
           form == KF_E_LOGICAL;
}

static bool surely_waits(struct kf_rewriter *r, const struct kf_node *call)
{
    bool waits = call->name->symbol ? kf_waits(r, call) : kf_is_collective(call->name->text);
    kf_descend(&r->pool);
    KF_EACH_CALLEE (callee, r, call->name->text)
        waits = waits && callee->body && kf_sure_wait(r, callee->body);
    kf_ascend(&r->pool);
    return waits;
}

const struct kf_node *kf_sure_wait(struct kf_rewriter *r, const struct kf_node *node)
{
    if (is_conditional(node))
        return NULL;
    KF_EACH_CHILD (child, node) {
        const struct kf_node *call = kf_sure_wait(r, child);
        if (call || has_jump(child))
            return call;
    }
    return node->form == KF_E_CALL && surely_waits(r, node) ? node : NULL;
}

static unsigned traits_of_variable(const struct kf_symbol *variable)
{
    const struct kf_type *type = variable->type;
    if (variable->role == KF_IS_STATIC)
        return 0;
    if (type->qualifiers.space == KF_IN_LOCAL)
        return type->kind == KF_ARRAY ? 0 : KF_MAY_BE_UNSET;
    bool is_private_memory =
        variable->addressed || type->kind == KF_ARRAY ||
        (type->kind == KF_POINTER && type->target->qualifiers.space == KF_IN_PRIVATE);
    return variable->traits | (is_private_memory ? KF_VARIES : 0);
}

unsigned kf_traits(const struct kf_rewriter *r, const struct kf_node *node)
{
    if (node->form == KF_E_VARIABLE)
        return traits_of_variable(node->symbol);
    unsigned traits = node->form == KF_E_INDEX || node->form == KF_E_POINTEE ? KF_MAY_BE_UNSET : 0;
    KF_EACH_CHILD (child, node)
        traits |= kf_traits(r, child);
    if (node->form != KF_E_CALL)
        return traits;
    const char *name = node->name->text;
    if (node->name->symbol) {
        KF_EACH_CALLEE (callee, r, name)
            traits |= callee->result_traits;
        return traits;
    }
    if (kf_listed(name, "work_group_all work_group_any work_group_broadcast work_group_reduce_*"))
        return 0;
    if (strstr(name, "sub_group") ||
        kf_listed(name, "get_global_id get_local_id get_global_linear_id get_local_linear_id "
                        "work_group_scan_* atomic_* atom_*"))
        traits |= KF_VARIES;
    return traits | (kf_listed(name, "vload*") ? KF_MAY_BE_UNSET : 0);
}

static void add_traits(struct survey *s, unsigned *traits, unsigned more)
{
    s->has_changed |= (more & ~*traits) != 0;
    *traits |= more;
}

static void add_function(struct survey *s, struct kf_function *function, size_t unit)
{
    for (size_t i = 0; i < s->function_count; i++) {
        if (s->functions[i] == function)
            return;
    }
    kf_parse_body(&s->r->units[unit].unit, function);
    if (!function->body || s->function_count == MOST_FUNCTIONS)
        s->nodes = MOST_NODES;
    else
        s->functions[s->function_count++] = function;
}

static void find_functions(struct survey *s, const struct kf_node *node)
{
    if (++s->nodes >= MOST_NODES)
        return;
    if (node->form == KF_E_CALL && node->name->symbol) {
        KF_EACH_CALLEE (callee, s->r, node->name->text)
            add_function(s, callee, unit - 1);
    }
    KF_EACH_CHILD (child, node)
        find_functions(s, child);
}

static struct kf_symbol *variable_under(const struct kf_node *place)
{
    while (place->form == KF_E_MEMBER ||
           (place->form == KF_E_INDEX &&
            (place->a->form != KF_E_VARIABLE || place->a->symbol->type->kind != KF_POINTER)))
        place = place->a;
    return place->form == KF_E_VARIABLE ? place->symbol : NULL;
}

static void pass_arguments(struct survey *s, const struct kf_node *call)
{
    KF_EACH_CALLEE (callee, s->r, call->name->text) {
        size_t i = 0;
        for (const struct kf_node *at = call->a; at && i < callee->parameter_count; at = at->next)
            add_traits(s, &callee->parameters[i++]->traits, kf_traits(s->r, at));
    }
}

static bool has_varying_exit(const struct survey *s, const struct kf_node *node, bool may_vary)
{
    if (node->form == KF_S_JUMP)
        return may_vary && node->code != KF_RETURN;
    may_vary |= node->form == KF_S_IF && (kf_traits(s->r, node->a) & KF_VARIES);
    KF_EACH_CHILD (child, node) {
        if (child->form != KF_S_LOOP && has_varying_exit(s, child, may_vary))
            return true;
    }
    return false;
}

static bool may_part_group(const struct survey *s, const struct kf_node *node)
{
    if (node->form == KF_S_LOOP && has_varying_exit(s, node, false))
        return true;
    return is_conditional(node) && node->a && (kf_traits(s->r, node->a) & KF_VARIES);
}

/* `partings` counts the branches around it that only part of a group may take. */
static void spread(struct survey *s, const struct kf_node *node, unsigned partings)
{
    bool assigns = node->form == KF_E_ASSIGN || node->form == KF_E_POSTFIX;
    struct kf_symbol *variable = assigns ? variable_under(node->a) : NULL;
    if (variable) {
        add_traits(s, &variable->traits,
                   kf_traits(s->r, node) | (partings > variable->partings ? KF_VARIES : 0));
    } else if (node->form == KF_S_DECLARE) {
        node->symbol->partings = partings;
        add_traits(s, &node->symbol->traits, node->a ? kf_traits(s->r, node->a) : KF_MAY_BE_UNSET);
    } else if (node->form == KF_S_JUMP && node->a) {
        add_traits(s, &s->current->result_traits,
                   kf_traits(s->r, node->a) | (partings ? KF_VARIES : 0));
    } else if (node->form == KF_E_CALL && node->name->symbol) {
        pass_arguments(s, node);
    } else if (node->form == KF_S_ASM) {
        s->current->has_assembly = true;
    }
    partings += may_part_group(s, node);
    KF_EACH_CHILD (child, node)
        spread(s, child, partings);
}

bool kf_survey(struct kf_rewriter *r, const char *kernel)
{
    struct survey s = {r, kf_alloc(&r->pool, MOST_FUNCTIONS * sizeof(void *))};
    KF_EACH_CALLEE (function, r, kernel)
        add_function(&s, function, unit - 1);
    for (size_t i = 0; i < s.function_count; i++)
        find_functions(&s, s.functions[i]->body);
    if (s.nodes >= MOST_NODES)
        return false;
    do {
        s.has_changed = false;
        kf_spend(&r->pool, s.nodes);
        for (size_t i = 0; i < s.function_count; i++) {
            s.current = s.functions[i];
            spread(&s, s.current->body, 0);
            if (!s.current->waits && kf_waits(r, s.current->body))
                s.current->waits = s.has_changed = true;
        }
    } while (s.has_changed);
    kf_find_openers(r, kernel, s.functions, s.function_count);
    return true;
}
