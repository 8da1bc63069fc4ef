#include "check/source/describe.h"

#include "check/source/flow.h"
#include "check/source/positions.h"

#include <string.h>

enum { MOST_STEPS = 8 << 20 };

struct analysis {
    struct kf_flow flow;
    struct kf_function *kernel;
};

static enum ck_param_kind kind_of(const struct kf_type *type)
{
    switch (type->kind) {
    case KF_POINTER:
        return type->target->qualifiers.space == KF_IN_LOCAL ? CK_PARAM_LOCAL : CK_PARAM_POINTER;
    case KF_IMAGE:
        return CK_PARAM_IMAGE;
    case KF_SAMPLER:
        return CK_PARAM_SAMPLER;
    case KF_OPAQUE:
        return CK_PARAM_OTHER;
    case KF_UNKNOWN_TYPE:
        return CK_PARAM_UNKNOWN;
    default:
        return CK_PARAM_VALUE;
    }
}

static bool has_root(const struct kf_type *type)
{
    return type->kind == KF_POINTER || type->kind == KF_IMAGE;
}

static void run_kernel(void *context)
{
    struct analysis *analysis = context;
    struct kf_flow *flow = &analysis->flow;
    struct kf_function *kernel = analysis->kernel;
    struct kf_value *arguments = kf_alloc(flow->pool, kernel->parameter_count * sizeof *arguments);
    unsigned root = 0;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const struct kf_type *type = kernel->parameters[i]->type;
        arguments[i] = (struct kf_value){type};
        if (has_root(type)) {
            arguments[i].traits |= KF_AT_START;
            arguments[i].roots = root < KF_MOST_ROOTS ? (kf_roots)1 << root++ : KF_STATICS;
        } else {
            kf_fill_from_outside(flow, type);
            arguments[i].traits |= KF_SHIFTED;
            arguments[i].term = kf_term_argument(flow->terms, i, type);
        }
    }
    do {
        kf_free_summaries(flow);
        flow->cells_changed = false;
        flow->found = (struct kf_findings){0};
        flow->path = (struct kf_path){KF_TRUE};
        kf_run(flow, kernel, arguments);
    } while (flow->cells_changed);
}

static enum ck_certainty certainty(kf_term when, bool unseen)
{
    if (when != KF_FALSE)
        return when == KF_TRUE ? CK_SURELY : CK_SOMETIMES;
    return unseen ? CK_UNKNOWN : CK_NEVER;
}

/* Without `flow`, nothing is known. */
static void describe_accesses(struct ck_param_facts *param, const struct kf_flow *flow,
                              unsigned bit)
{
    if (!flow) {
        param->reads = param->writes = CK_UNKNOWN;
        param->atomics = CK_ATOMICS_UNKNOWN;
        return;
    }
    const struct kf_findings *found = &flow->found;
    kf_roots root = (kf_roots)1 << bit;
    for (unsigned kind = 0; kind < CK_ACCESS_KINDS; kind++) {
        kf_term when = kf_condition_of(flow->path.accesses, bit, kind);
        /* A call that was not followed may make the access under any other condition. */
        bool may_repeat = found->recurs && when != KF_FALSE;
        param->when[kind] = may_repeat ? kf_or(flow->terms, when, KF_UNDECIDED) : when;
    }
    param->reads_unseen = root & found->unknown_reads;
    param->writes_unseen = root & found->unknown_writes;
    param->reads = certainty(param->when[CK_READING], param->reads_unseen);
    param->writes = certainty(param->when[CK_WRITING], param->writes_unseen);
    param->by_global_id =
        (param->reads || param->writes) && param->type_bytes && !(root & found->not_by_id);
    param->is_shifted = !(root & found->not_shifted);
    param->by_parts = root & found->by_parts;
    param->plain_access = root & found->plain;
    param->atomics = found->atomics[bit];
    if (param->atomics == CK_ATOMICS_RELAXED && found->fence)
        param->atomics = found->fence;
    if (root & found->escaped && param->atomics < CK_ATOMICS_UNKNOWN)
        param->atomics = CK_ATOMICS_UNKNOWN;
    if (found->alignments[bit] && found->alignments[bit] < param->type_alignment)
        param->type_alignment = found->alignments[bit];
}

static const char *name_of(const struct kf_unit *unit, const struct kf_function *function)
{
    const struct kf_declarator *declarator = unit->declarators;
    while (declarator && declarator->body != function->text)
        declarator = declarator->earlier;
    return declarator ? declarator->name->text : "";
}

static struct ck_source_place place_of(const struct kf_flow *flow, struct kf_example example,
                                       struct kf_pool *pool)
{
    unsigned count = 0;
    for (const struct kf_spot *spot = example.spot; spot; spot = spot->callee)
        count++;
    struct ck_source_line *lines = kf_alloc(pool, count * sizeof *lines);
    unsigned index = count;
    for (const struct kf_spot *spot = example.spot; spot; spot = spot->callee) {
        struct kf_line line = kf_line_at(flow->unit, flow->inputs, spot->position);
        if (!line.number)
            return (struct ck_source_place){0};
        lines[--index] =
            (struct ck_source_line){kf_format(pool, "%s", name_of(flow->unit, spot->function)),
                                    line.file ? kf_format(pool, "%s", line.file) : NULL,
                                    kf_text(pool, line.text, line.length), line.number};
    }
    return (struct ck_source_place){lines, count, example.is_one_of_many};
}

static void locate_accesses(struct ck_param_facts *param, const struct kf_flow *flow, unsigned bit,
                            struct kf_pool *pool)
{
    for (unsigned kind = 0; flow && kind < CK_ACCESS_KINDS; kind++)
        param->where[kind] = place_of(flow, kf_example_of(flow->path.accesses, bit, kind), pool);
}

static const char *copy_name(struct kf_pool *pool, const struct kf_name *name)
{
    return kf_format(pool, "%s", name ? name->text : "");
}

static void describe_type(struct ck_param_facts *param, const struct kf_type *type,
                          struct kf_pool *pool)
{
    if (type->kind == KF_IMAGE)
        param->image_access = type->qualifiers.access ? type->qualifiers.access : CK_IMAGE_READ;
    const struct kf_member *member = type->record ? type->record->unportable : NULL;
    if (member)
        param->unportable_member = kf_format(pool, "%s %s", kf_spell_type(pool, member->type),
                                             copy_name(pool, member->name));
    if (type->kind == KF_POINTER)
        type = type->target;
    param->type = kf_spell_type(pool, type);
    param->type_bytes = kf_bytes(type);
    param->type_alignment = kf_alignment(type);
}

/* What the compiler enforces holds even where the body is not understood. */
static void apply_qualifiers(struct ck_param_facts *param, const struct kf_type *type)
{
    if (param->image_access == CK_IMAGE_READ ||
        (type->kind == KF_POINTER && type->target->qualifiers.space == KF_IN_CONSTANT))
        param->writes = CK_NEVER;
    if (param->image_access == CK_IMAGE_WRITE)
        param->reads = CK_NEVER;
}

static void describe_params(struct kf_description *description, const struct kf_function *kernel,
                            const struct kf_flow *flow, struct kf_pool *pool)
{
    struct ck_param_facts *param = description->params;
    unsigned root = 0;
    for (const struct kf_member *m = kernel->type->parameters; m; m = m->next, param++) {
        const struct kf_type *type = m->type;
        *param = (struct ck_param_facts){copy_name(pool, m->name), kf_unknown_type.name};
        if (kernel->signature_doubt) {
            describe_accesses(param, NULL, 0);
            continue;
        }
        param->kind = kind_of(type);
        describe_type(param, type, pool);
        if (has_root(type)) {
            describe_accesses(param, root < KF_MOST_ROOTS ? flow : NULL, root);
            locate_accesses(param, root < KF_MOST_ROOTS ? flow : NULL, root, pool);
            root++;
        } else if (param->kind == CK_PARAM_UNKNOWN || param->kind == CK_PARAM_OTHER) {
            describe_accesses(param, NULL, 0);
        }
        apply_qualifiers(param, type);
        const struct kf_record *record = type->kind == KF_POINTER ? type->target->record : NULL;
        if (record && record->doubt) {
            kf_add_doubt(&description->doubt, record->doubt);
            param->type_bytes = param->type_alignment = 0;
            param->by_global_id = false;
        }
    }
}

struct kf_description kf_describe(struct kf_unit *unit, const struct kf_inputs *inputs,
                                  struct kf_function *kernel, struct kf_terms *terms,
                                  struct kf_pool *pool)
{
    struct kf_pool scratch = {.steps = MOST_STEPS};
    struct analysis *analysis = KF_NEW(&scratch, struct analysis);
    struct kf_flow *flow = &analysis->flow;
    kf_parse_body(unit, kernel);
    flow->unit = unit;
    flow->inputs = inputs;
    flow->pool = &scratch;
    flow->terms = terms;
    flow->doubt = kernel->doubt;
    analysis->kernel = kernel;
    bool understood = kernel->body && !flow->doubt && kf_try(&scratch, run_kernel, analysis);

    struct kf_description description = {.doubt = flow->doubt};
    struct ck_kernel_facts *facts = &description.facts;
    const struct kf_flow *trusted = understood && !flow->doubt ? flow : NULL;
    for (const struct kf_member *m = kernel->type->parameters; m; m = m->next)
        facts->param_count++;
    description.params = kf_alloc(pool, facts->param_count * sizeof *description.params);
    describe_params(&description, kernel, trusted, pool);
    facts->indirect = (struct ck_param_facts){"", kf_unknown_type.name, CK_PARAM_POINTER};
    describe_accesses(&facts->indirect, trusted, KF_INDIRECT_BIT);
    locate_accesses(&facts->indirect, trusted, KF_INDIRECT_BIT, pool);
    facts->may_wait = !trusted || flow->found.may_wait;

    kf_free_summaries(flow);
    kf_free_cells(flow);
    kf_pool_free(&scratch);
    return description;
}
