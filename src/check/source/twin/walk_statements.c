/* Finding the expressions in statements. */
#include "check/source/twin/rewriter.h"

static void walk_declaration(struct kf_rewriter *r, const struct kf_node *node)
{
    const struct kf_symbol *variable = node->symbol;
    struct kf_operand value = node->a ? kf_walk_value(r, node->a) : (struct kf_operand){0};
    if (node->a && node->a->form != KF_E_BRACES)
        kf_retype(r, &value, variable->type);
    if (node->a && kf_is_followed(variable)) {
        const char *target = kf_bounds_variable(r, variable);
        const char *bounds = kf_bounds(r, &value);
        kf_wrap(r, node->a, KF_TEXT(r, "({ __typeof__(%s) _ck_v = (", variable->name->text),
                KF_TEXT(r, "); %s = %s; _ck_v; })", target, bounds));
    }
    if (kf_is_tracked(r, variable))
        kf_declare_tracked(r, node, value.unset);
}

static void walk_test(struct kf_rewriter *r, const struct kf_node *test)
{
    struct kf_operand value = kf_walk_value(r, test);
    kf_use_value(r, &value, CK_TWIN_BRANCHES);
}

/* A search that leaves its object would never find its end among redirected reads. */
static void walk_loop_test(struct kf_rewriter *r, const struct kf_node *test)
{
    size_t sites = r->twin->site_count;
    bool outer = r->in_loop_test;
    r->in_loop_test = true;
    walk_test(r, test);
    r->in_loop_test = outer;
    if (r->twin->site_count > sites)
        kf_wrap(r, test, "({ bool _ck_in = true; bool _ck_more = (", "); _ck_more & _ck_in; })");
}

void kf_walk_statement(struct kf_rewriter *r, const struct kf_node *node)
{
    if (!node)
        return;
    switch (node->form) {
    case KF_S_BLOCK:
        kf_walk_block(r, node->a);
        break;
    case KF_S_DECLARE:
        walk_declaration(r, node);
        break;
    case KF_S_LOOP:
        if (node->a)
            walk_loop_test(r, node->a);
        kf_walk_loop_body(r, node);
        break;
    case KF_S_SWITCH:
        walk_test(r, node->a);
        kf_walk_loop_body(r, node);
        break;
    case KF_S_IF:
        walk_test(r, node->a);
        kf_walk_branches(r, node);
        break;
    case KF_S_JUMP:
        if (node->code == KF_RETURN)
            kf_rewrite_return(r, node);
        else if (node->code == KF_BREAK)
            kf_rewrite_break(r, node);
        break;
    case KF_S_ASM:
        /* Whether it reads or writes an operand is the assembler's business. */
        r->twin->has_unseen_accesses = true;
        for (const struct kf_node *operand = node->a; operand; operand = operand->next)
            kf_walk(r, operand);
        break;
    case KF_S_CASE:
    case KF_S_LABEL:
        break;
    default:
        kf_walk_value(r, node);
    }
}
