/* Functions and their calls. A helper gets hidden parameters: the work-item's state, the path that
 * led to it, its group's split, and each argument's origin and bounds. The kernel gets the log, the
 * shadow and its arguments' extents. */
#include "check/source/twin/rewriter.h"

#include <stdio.h>
#include <string.h>

enum { MOST_ARGUMENTS = 1024 };

struct kf_function *kf_functions_named(struct kf_edited_unit *edited, const char *text)
{
    const struct kf_name *name = kf_find_name(&edited->unit, text, strlen(text));
    return name && name->symbol ? name->symbol->function : NULL;
}

static size_t count_parameters(const struct kf_type *function)
{
    size_t count = 0;
    for (const struct kf_member *member = function->parameters; member; member = member->next)
        count++;
    return count;
}

/* We do not resolve overloads, so all that take as many arguments get the same hidden ones. */
struct candidates {
    size_t count;
    const struct kf_function *last;
    const struct kf_type **carriers; /* for each position: a parameter that has bounds, or NULL */
    bool *may_be_unset;              /* likewise */
    bool waits;
};

static struct candidates find_candidates(struct kf_rewriter *r, const char *name, size_t count)
{
    struct candidates found = {.carriers = kf_alloc(&r->pool, count * sizeof(void *)),
                               .may_be_unset = kf_alloc(&r->pool, count)};
    for (size_t i = 0; i < r->unit_count; i++) {
        for (struct kf_function *f = kf_functions_named(&r->units[i], name); f; f = f->overload) {
            kf_spend(&r->pool, 1 + count);
            if (!f->text || count_parameters(f->type) != count)
                continue;
            found.count++;
            found.last = f;
            found.waits |= f->waits;
            for (size_t p = 0; r->twin->is_deep && p < f->parameter_count; p++)
                found.may_be_unset[p] |= f->parameters[p]->traits & KF_MAY_BE_UNSET;
            const struct kf_type **carrier = found.carriers;
            for (const struct kf_member *m = f->type->parameters; m; m = m->next, carrier++)
                *carrier = kf_carries_bounds(m->type) ? m->type : *carrier;
        }
    }
    return found;
}

static struct kf_routine *find_routine(struct kf_rewriter *r, const char *name, bool adds)
{
    struct kf_routine **link = &r->kernel;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    if (!*link && adds) {
        *link = KF_NEW(&r->twin->pool, struct kf_routine);
        (*link)->name = kf_text(&r->twin->pool, name, strlen(name));
    }
    return *link;
}

static unsigned add_call(struct kf_rewriter *r, const struct kf_node *node)
{
    struct kf_routine *callee = find_routine(r, node->name->text, true);
    struct kf_call *call = KF_NEW(&r->twin->pool, struct kf_call);
    *call = (struct kf_call){r->routine, kf_twin_line(r, node->first->used, r->routine->name),
                             r->call_count++, .next = callee->calls};
    callee->calls = call;
    return call->number;
}

static bool returns_unset(const struct kf_function *function)
{
    enum kf_kind kind = function->type->target->kind;
    return (function->result_traits & KF_MAY_BE_UNSET) && kind >= KF_BOOL && kind <= KF_VECTOR;
}

static struct kf_operand call_helper(struct kf_rewriter *r, const struct kf_node *call,
                                     struct kf_operand *arguments, size_t count,
                                     struct candidates callees)
{
    const char *hidden = KF_TEXT(r, "%s _ck, _CK_CALL%u", count ? "," : "", add_call(r, call));
    if (callees.waits)
        hidden = KF_TEXT(r, "%s, %s", hidden, r->split);
    for (size_t i = 0; i < count; i++) {
        if (callees.may_be_unset[i])
            hidden = KF_TEXT(r, "%s, %s", hidden, arguments[i].unset ? arguments[i].unset : "0");
        if (!callees.carriers[i])
            continue;
        if (callees.count == 1)
            kf_retype(r, &arguments[i], callees.carriers[i]);
        hidden = KF_TEXT(r, "%s, %s", hidden, kf_bounds(r, &arguments[i]));
    }
    kf_edit(r, call->last)->instead = KF_TEXT(r, "%s)", hidden);
    const struct kf_type *type = callees.count == 1 ? callees.last->type->target : &kf_unknown_type;
    struct kf_operand result = {call, type};
    if (type->kind == KF_POINTER) {
        result.space = type->target->qualifiers.space;
        result.bounds = "_ck->returned";
        const char *kept = kf_temporary(r);
        kf_store_bounds(r, &result, kept);
        result.bounds = kept;
    }
    if (callees.count == 1 && returns_unset(callees.last)) {
        result.unset = kf_word(r);
        kf_after_value(r, call, KF_TEXT(r, "%s = _ck->returned_unset;", result.unset));
    }
    return result;
}

struct kf_operand kf_walk_call(struct kf_rewriter *r, const struct kf_node *call)
{
    size_t count = 0;
    for (const struct kf_node *argument = call->a; argument; argument = argument->next)
        count++;
    if (count > MOST_ARGUMENTS)
        kf_give_up(&r->pool);
    struct kf_operand *arguments = kf_alloc(&r->pool, count * sizeof *arguments);
    count = 0;
    for (const struct kf_node *argument = call->a; argument; argument = argument->next)
        arguments[count++] = kf_walk_value(r, argument);
    struct candidates callees = {0};
    if (call->name->symbol)
        callees = find_candidates(r, call->name->text, count);
    /* A body that was not read may use anything. */
    if (call->name->is_unread && !callees.count)
        kf_give_up(&r->pool);
    return callees.count ? call_helper(r, call, arguments, count, callees)
                         : kf_check_builtin(r, call, arguments, count);
}

void kf_rewrite_return(struct kf_rewriter *r, const struct kf_node *jump)
{
    const struct kf_type *type = r->function->type->target;
    struct kf_operand result = jump->a ? kf_walk_value(r, jump->a) : (struct kf_operand){0};
    if (r->put_off_return) {
        kf_edit(r, jump->first)->instead = "{";
        kf_edit(r, jump->last)->after =
            KF_TEXT(r, "%s = 1; goto %s_join; }", r->put_off_return, r->put_off_return);
    } else if (r->routine == r->kernel) {
        kf_edit(r, jump->first)->instead = "{";
        kf_edit(r, jump->last)->after = "goto _ck_end; }";
    } else if (jump->a && type->kind == KF_POINTER && result.is_null) {
        kf_wrap(r, jump, "{ _ck->returned = _ck_null();", "}");
    } else if (jump->a && type->kind == KF_POINTER) {
        kf_retype(r, &result, type);
        kf_store_bounds(r, &result, "_ck->returned");
    } else if (jump->a && returns_unset(r->function)) {
        kf_after_value(r, jump->a,
                       KF_TEXT(r, "_ck->returned_unset = %s;", result.unset ? result.unset : "0"));
    }
}

static const char *bounds_of_argument(struct kf_rewriter *r, const struct kf_symbol *parameter)
{
    const struct kf_type *type = parameter->type;
    size_t index = parameter->index;
    if (type->kind == KF_SAMPLER)
        return KF_TEXT(r, "_ck_object(0, _ck_e%zu.y, 0, 1)", index);
    enum kf_space space = type->kind == KF_POINTER ? type->target->qualifiers.space : KF_IN_GLOBAL;
    unsigned object = kf_add_object(r, parameter, space, (int)index);
    if (type->kind == KF_IMAGE)
        return KF_TEXT(r, "_ck_object(_ck_e%zu.x, _ck_e%zu.y, %u, 1)", index, index, object);
    const char *bits =
        space == KF_IN_LOCAL ? "_CK_LOCAL_BITS" : KF_TEXT(r, "_CK_ARGUMENT_BITS(%u)", object);
    const char *bounds =
        KF_TEXT(r, "_ck_object(%s - _ck_e%zu.x, _ck_e%zu.y, %u | %s, 128)",
                kf_address_text(r, space, parameter->name->text), index, index, object, bits);
    bounds = KF_TEXT(r, "_CK_WITH_MARKS(%s, _ck_marks_of(_ck, %u))", bounds, object);
    if (space != KF_IN_GLOBAL)
        return bounds;
    return KF_TEXT(r, "_CK_LIST(%u, %s)", r->listed_arguments++, bounds);
}

static enum ck_twin_parameter kind_of_parameter(const struct kf_type *type)
{
    if (type->kind == KF_IMAGE)
        return CK_TWIN_IMAGE;
    if (type->kind != KF_POINTER)
        return type->kind == KF_SAMPLER ? CK_TWIN_SAMPLER : CK_TWIN_PLAIN;
    return type->target->qualifiers.space == KF_IN_LOCAL ? CK_TWIN_LOCAL : CK_TWIN_BUFFER;
}

static const char *kernel_prologue(struct kf_rewriter *r, const struct kf_function *kernel)
{
    const char *text = "_CK_BEGIN";
    for (size_t i = 0; r->twin->is_deep && i < r->twin->object_count; i++) {
        size_t object = CK_FIRST_OBJECT + i;
        if (r->twin->objects[i].space == KF_IN_LOCAL)
            text = KF_TEXT(r, "%s uint2 _ck_m%zu = _ck_marks_of(_ck, %zu);", text, object, object);
    }
    r->twin->parameter_count = kernel->parameter_count;
    r->twin->parameters =
        kf_alloc(&r->twin->pool, kernel->parameter_count * sizeof *r->twin->parameters);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const struct kf_symbol *parameter = kernel->parameters[i];
        r->twin->parameters[i] = kind_of_parameter(parameter->type);
        if (kf_carries_bounds(parameter->type) && parameter->name)
            text = KF_TEXT(r, "%s\n_ck_bounds _ck_b%zu = %s;", text, i,
                           bounds_of_argument(r, parameter));
    }
    return text;
}

static const char *numbered(struct kf_rewriter *r, const char *type, char letter, const char *value,
                            unsigned count)
{
    size_t each = strlen(type) + strlen(value) + sizeof "  _ck_t4294967295 = ;";
    char *text = kf_alloc(&r->pool, count * each + 1);
    char *end = text;
    for (unsigned i = 0; i < count; i++)
        end += sprintf(end, " %s _ck_%c%u = %s;", type, letter, i, value);
    return text;
}

/* The variables that the body has been found to need. */
static const char *declarations(struct kf_rewriter *r, const struct kf_function *function)
{
    const char *text = "";
    for (size_t i = 0; i < function->variable_count; i++) {
        bool is_parameter = i < function->parameter_count;
        if (r->has_bounds[i] && !is_parameter)
            text = KF_TEXT(r, "%s _CK_NEW(b%zu)", text, i);
        if (r->is_tracked[i] && (!is_parameter || r->routine == r->kernel))
            text = KF_TEXT(r, "%s uint _ck_u%zu = 0;", text, i);
        if (r->is_tracked[i])
            text = KF_TEXT(r, "%s _ck_held _ck_h%zu = {0};", text, i);
        if (r->is_tracked[i] && is_parameter)
            text =
                KF_TEXT(r, "%s %s;", text,
                        kf_start_tracking(r, function->parameters[i], KF_TEXT(r, "_ck_u%zu", i)));
    }
    return KF_TEXT(r, "%s%s%s%s", text, numbered(r, "_ck_bounds", 't', "_ck_any()", r->temporaries),
                   numbered(r, "uint", 'w', "0", r->words),
                   numbered(r, "uint2", 's', "0", r->spots));
}

static void rewrite_body(struct kf_rewriter *r, struct kf_function *function)
{
    kf_parse_body(&r->edited->unit, function);
    if (!function->body || function->uses_unread)
        kf_give_up(&r->pool);
    r->function = function;
    r->has_bounds = kf_alloc(&r->pool, function->variable_count);
    r->is_tracked = kf_alloc(&r->pool, function->variable_count);
    r->temporaries = r->words = r->spots = 0;
    r->split = "_ck_split";
    r->cannot_vote |= function->waits && function->tangled;
    kf_walk_statement(r, function->body);
    const char *text = r->routine == r->kernel ? kernel_prologue(r, function) : "";
    kf_edit(r, function->text)->after = KF_TEXT(r, "%s%s", text, declarations(r, function));
}

static const char *hidden_parameters(struct kf_rewriter *r, const struct kf_declarator *declarator,
                                     size_t count)
{
    if (strcmp(declarator->name->text, r->kernel->name) == 0) {
        const char *text = "__global uchar *_ck_log";
        if (r->twin->is_deep)
            text = KF_TEXT(r, "%s, __global uchar *_ck_shadow", text);
        for (size_t i = 0; i < r->twin->parameter_count; i++)
            text = r->twin->parameters[i] ? KF_TEXT(r, "%s, ulong2 _ck_e%zu", text, i) : text;
        return text;
    }
    struct candidates callees = find_candidates(r, declarator->name->text, count);
    const char *text = callees.count ? "_ck_state *_ck, uint _ck_path" : NULL;
    text = callees.waits ? KF_TEXT(r, "%s, uint _ck_split", text) : text;
    for (size_t i = 0; text && i < count; i++) {
        text = callees.may_be_unset[i] ? KF_TEXT(r, "%s, uint _ck_u%zu", text, i) : text;
        text = callees.carriers[i] ? KF_TEXT(r, "%s, _ck_bounds _ck_b%zu", text, i) : text;
    }
    return text;
}

/* A kernel that is called is a helper like any other. */
static void unmake_kernel(struct kf_rewriter *r, const struct kf_declarator *declarator)
{
    const struct kf_token *end = declarator->body ? declarator->body : declarator->last + 1;
    for (const struct kf_token *at = declarator->first; at < end; at++) {
        if (kf_code(*at) == KF_KERNEL)
            kf_drop(r, at, at);
        else if (kf_listed(at->name->text,
                           "reqd_work_group_size work_group_size_hint vec_type_hint "
                           "intel_reqd_sub_group_size") &&
                 kf_code(at[1]) == '(') {
            const struct kf_token *last = kf_separator(at + 2);
            while (kf_code(*last) == ',')
                last = kf_separator(last + 1);
            kf_drop(r, at, last);
        }
    }
}

static void end_kernel(struct kf_rewriter *r, const struct kf_declarator *declarator)
{
    bool sets_width = false;
    for (const struct kf_token *at = declarator->first; at < declarator->body; at++)
        sets_width |= kf_listed(at->name->text, "intel_reqd_sub_group_size intel_vec_len_hint");
    if (!sets_width)
        kf_edit(r, declarator->first)->before = "_CK_HINT";
    kf_edit(r, declarator->last)->instead = "_ck_end: _ck_finish(_ck); }";
}

static void rewrite_declarator(struct kf_rewriter *r, const struct kf_declarator *declarator)
{
    const struct kf_routine *routine = find_routine(r, declarator->name->text, false);
    if (!routine && declarator->body) {
        /* The driver would spend time on it. */
        kf_drop(r, declarator->body, declarator->last);
        kf_edit(r, declarator->last)->instead = ";";
    }
    size_t count = count_parameters(declarator->type);
    const char *hidden = routine ? hidden_parameters(r, declarator, count) : NULL;
    if (!hidden)
        return;
    const struct kf_token *end = declarator->type->parameters_end;
    if (!count && kf_code(end[-1]) != '(')
        kf_drop(r, end - 1, end - 1);
    kf_edit(r, end)->instead = KF_TEXT(r, "%s %s)", count ? "," : "", hidden);
    if (routine != r->kernel)
        unmake_kernel(r, declarator);
    else if (declarator->body)
        end_kernel(r, declarator);
}

void kf_rewrite_routines(struct kf_rewriter *r, const char *kernel)
{
    size_t kernels = 0;
    for (r->routine = find_routine(r, kernel, true); r->routine; r->routine = r->routine->next) {
        for (r->edited = r->units; r->edited < r->units + r->unit_count; r->edited++) {
            struct kf_function *function = kf_functions_named(r->edited, r->routine->name);
            for (; function; function = function->overload) {
                if (function->text)
                    rewrite_body(r, function);
                kernels += function->text && r->routine == r->kernel;
            }
        }
    }
    if (kernels != 1 || r->kernel->calls)
        kf_give_up(&r->pool);
    for (r->edited = r->units; r->edited < r->units + r->unit_count; r->edited++) {
        for (const struct kf_declarator *at = r->edited->unit.declarators; at; at = at->earlier)
            rewrite_declarator(r, at);
    }
}
