/* Reads a program under each answer of the driver that matters to a kernel, and keeps what holds
 * under all of them. */
#include "check/source/describe.h"
#include "check/source/preprocess.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_UNIT_STEPS = 32 << 20,
    MOST_READINGS = 32,           /* for one kernel */
    MOST_READING_STEPS = 32 << 20 /* for them together, and for those that are kept */
};

/* A unit under some answers, and under one more where it leaves a question open. */
struct reading {
    struct kf_unit unit;
    struct kf_answer answer; /* the last of them */
    size_t cost;
    bool usable, parsed;
    struct reading *children, *sibling;
};

struct known_kernel {
    const char *name;
    struct kf_description description;
    UT_hash_handle hh;
};

struct ck_program_facts {
    struct kf_pool pool;
    struct kf_inputs inputs;
    struct reading first;
    struct known_kernel *kernels;
    size_t kept_cost;
    /* For the kernel at hand. */
    size_t readings_left;
    struct kf_terms terms;
};

static void read_program(struct ck_program_facts *program, struct reading *reading)
{
    kf_unit_init(&reading->unit);
    reading->unit.pool.steps = MOST_UNIT_STEPS;
    reading->usable =
        !program->inputs.other_language && kf_preprocess(&reading->unit, &program->inputs);
    reading->cost = MOST_UNIT_STEPS - reading->unit.pool.steps + (64 << 10);
}

static void free_children(struct reading *reading)
{
    while (reading->children) {
        struct reading *child = reading->children;
        reading->children = child->sibling;
        free_children(child);
        kf_unit_free(&child->unit);
        ck_free(child);
    }
}

static struct reading *assume(struct ck_program_facts *program, struct reading *parent,
                              kf_doubt doubt, bool yes)
{
    uint64_t question = parent->unit.questions[doubt];
    struct reading *child = parent->children;
    while (child && (child->answer.question != question || child->answer.yes != yes))
        child = child->sibling;
    if (!child) {
        child = CK_NEW(struct reading);
        child->answer = (struct kf_answer){question, yes, parent->unit.answers};
        child->unit.answers = &child->answer;
        child->sibling = parent->children;
        parent->children = child;
        read_program(program, child);
        program->kept_cost += child->cost;
    }
    return child;
}

/* One branch's SOMETIMES is no access in the source that another driver compiles. */
static enum ck_certainty merge_certainty(enum ck_certainty a, enum ck_certainty b)
{
    if (a == b)
        return a;
    return a >= CK_SOMETIMES && b >= CK_SOMETIMES ? CK_SOMETIMES : CK_UNKNOWN;
}

static void merge_place(struct ck_source_place *a, const struct ck_source_place *b)
{
    if (!a->count)
        *a = *b;
    else if (b->count)
        a->is_one_of_many |= b->is_one_of_many || a->lines->number != b->lines->number ||
                             strcmp(a->lines->text, b->lines->text) != 0;
}

static void merge_param(struct kf_terms *terms, struct ck_param_facts *a,
                        const struct ck_param_facts *b)
{
    a->type = strcmp(a->type, b->type) == 0 ? a->type : kf_unknown_type.name;
    a->kind = a->kind == b->kind ? a->kind : CK_PARAM_UNKNOWN;
    a->image_access = a->image_access == b->image_access ? a->image_access : CK_IMAGE_NONE;
    a->reads = merge_certainty(a->reads, b->reads);
    a->writes = merge_certainty(a->writes, b->writes);
    a->atomics = a->atomics == b->atomics ? a->atomics : CK_ATOMICS_UNKNOWN;
    a->type_bytes = a->type_bytes == b->type_bytes ? a->type_bytes : 0;
    a->type_alignment = a->type_alignment == b->type_alignment ? a->type_alignment : 0;
    a->plain_access &= b->plain_access;
    a->reads_unseen |= b->reads_unseen;
    a->writes_unseen |= b->writes_unseen;
    for (size_t kind = 0; kind < CK_ACCESS_KINDS; kind++) {
        a->when[kind] = kf_either(terms, KF_UNDECIDED, a->when[kind], b->when[kind]);
        merge_place(&a->where[kind], &b->where[kind]);
    }
    a->is_shifted &= b->is_shifted;
    a->by_parts |= b->by_parts;
    a->by_global_id &= b->by_global_id && a->type_bytes;
    a->unportable_member = b->unportable_member ? a->unportable_member : NULL;
}

static struct kf_description merge(struct kf_terms *terms, struct kf_description a,
                                   struct kf_description b)
{
    if (!a.params || !b.params || a.facts.param_count != b.facts.param_count)
        return (struct kf_description){0};
    for (size_t i = 0; i < a.facts.param_count; i++)
        merge_param(terms, &a.params[i], &b.params[i]);
    merge_param(terms, &a.facts.indirect, &b.facts.indirect);
    a.facts.may_wait |= b.facts.may_wait;
    return a;
}

/* False if the kernel cannot have been built under these answers. */
static bool describe(struct ck_program_facts *program, struct reading *reading, const char *text,
                     struct kf_description *out)
{
    struct kf_unit *unit = &reading->unit;
    *out = (struct kf_description){0};
    if (unit->rejected || !reading->usable)
        return !unit->rejected;
    if (!reading->parsed)
        kf_parse_declarations(unit);
    reading->parsed = true;
    const struct kf_name *name = kf_find_name(unit, text, strlen(text));
    struct kf_function *kernel = name && name->symbol ? name->symbol->function : NULL;
    if (kernel && kernel->text && !kernel->overload) {
        *out = kf_describe(unit, &program->inputs, kernel, &program->terms, &program->pool);
        if (!kernel->is_kernel)
            out->params = NULL;
    } else {
        out->doubt = name ? name->symbol_doubt : 0;
        kf_add_doubt(&out->doubt, unit->unnamed_doubt);
        if (!out->doubt)
            return name && name->in_output;
    }
    if (!out->doubt || out->doubt == KF_LOST || program->readings_left < 2)
        return true;
    program->readings_left -= 2;
    struct kf_description yes;
    struct kf_description no;
    bool if_yes = describe(program, assume(program, reading, out->doubt, true), text, &yes);
    bool if_no = describe(program, assume(program, reading, out->doubt, false), text, &no);
    *out = if_yes ? yes : no;
    if (if_yes && if_no)
        *out = merge(&program->terms, yes, no);
    return if_yes || if_no;
}

struct ck_program_facts *ck_analyse_with_headers(struct ck_field source, const char *options,
                                                 const struct ck_header *headers, size_t count)
{
    int error = errno;
    struct ck_program_facts *program = CK_NEW(struct ck_program_facts);
    kf_inputs_init(&program->inputs, source.bytes, source.size, options);
    for (size_t i = 0; i < count; i++)
        kf_inputs_embed(&program->inputs, headers[i].name, headers[i].text);
    read_program(program, &program->first);
    program->inputs.sealed = true;
    errno = error;
    return program;
}

struct ck_program_facts *ck_analyse(const char *source, size_t length, const char *options)
{
    return ck_analyse_with_headers((struct ck_field){source, length}, options, NULL, 0);
}

void ck_save_inputs(const struct ck_program_facts *program, struct ck_row *row)
{
    kf_inputs_save(&program->inputs, row);
}

/* It is read when a kernel is first asked for. */
struct ck_program_facts *ck_analyse_saved(struct ck_field saved)
{
    struct ck_program_facts *program = CK_NEW(struct ck_program_facts);
    if (kf_inputs_restore(&program->inputs, saved))
        return program;
    ck_program_facts_free(program);
    return NULL;
}

const char *ck_options_of(const struct ck_program_facts *program)
{
    return program->inputs.all_options;
}

const struct ck_kernel_facts *ck_facts_of_kernel(struct ck_program_facts *program, const char *name)
{
    struct known_kernel *kernel = NULL;
    HASH_FIND_STR(program->kernels, name, kernel);
    if (!kernel) {
        int error = errno;
        kernel = KF_NEW(&program->pool, struct known_kernel);
        kernel->name = kf_text(&program->pool, name, strlen(name));
        HASH_ADD_STR(program->kernels, name, kernel);
        if (!program->first.cost)
            read_program(program, &program->first);
        size_t affordable = MOST_READING_STEPS / program->first.cost;
        program->readings_left = affordable < MOST_READINGS ? affordable : MOST_READINGS;
        kf_terms_init(&program->terms);
        describe(program, &program->first, name, &kernel->description);
        if (kernel->description.params)
            kf_terms_keep(&program->terms, &kernel->description.facts, kernel->description.params,
                          &program->pool);
        kf_terms_free(&program->terms);
        kernel->description.facts.name = kernel->name;
        kernel->description.facts.params = kernel->description.params;
        if (program->kept_cost > MOST_READING_STEPS / 4) {
            free_children(&program->first);
            program->kept_cost = 0;
        }
        errno = error;
    }
    return kernel->description.params ? &kernel->description.facts : NULL;
}

struct kf_inputs *ck_inputs_of(struct ck_program_facts *program)
{
    return &program->inputs;
}

void ck_program_facts_free(struct ck_program_facts *program)
{
    if (!program)
        return;
    HASH_CLEAR(hh, program->kernels);
    free_children(&program->first);
    kf_unit_free(&program->first.unit);
    kf_inputs_free(&program->inputs);
    kf_pool_free(&program->pool);
    ck_free(program);
}

struct ck_term *ck_copy_terms(const struct ck_kernel_facts *facts)
{
    return ck_copy(facts->terms, facts->term_count * sizeof *facts->terms);
}
