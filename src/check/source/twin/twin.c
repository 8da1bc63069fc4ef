/* Reads a program as one driver does, and writes the twin of one of its kernels. */
#include "check/source/preprocess.h"
#include "check/source/twin/rewriter.h"

#include <string.h>

enum { MOST_STEPS = 64 << 20 };

/* Returns whether one of the questions is likely to have another answer than was assumed. */
static bool collect_questions(struct ck_twin_text *twin, const struct kf_unit *unit)
{
    bool is_pressing = false;
    for (const struct kf_name *name = unit->names; name; name = name->hh.next) {
        if (!name->asked)
            continue;
        struct ck_macro_question *question = KF_NEW(&twin->pool, struct ck_macro_question);
        *question = (struct ck_macro_question){kf_text(&twin->pool, name->text, strlen(name->text)),
                                               name->asked == KF_ASKED_FOR_VALUE, twin->questions};
        twin->questions = question;
        is_pressing |= name->is_drivers || kf_may_be_drivers(name);
    }
    return is_pressing;
}

static bool is_exact(const struct kf_unit *unit)
{
    return !unit->rejected && !unit->unnamed_doubt && !unit->is_inexact;
}

static void read_units(struct kf_rewriter *r, const struct ck_twin_source *sources)
{
    bool is_understood = true;
    bool must_ask = false;
    for (size_t i = 0; i < r->unit_count; i++) {
        struct kf_unit *unit = &r->units[i].unit;
        struct kf_inputs *inputs = r->units[i].inputs = sources[i].inputs;
        kf_unit_init(unit);
        unit->pool.steps = MOST_STEPS;
        unit->driver_macros = sources[i].driver_macros;
        is_understood &= !inputs->other_language && kf_preprocess(unit, inputs) && is_exact(unit);
        must_ask |= collect_questions(r->twin, unit);
    }
    if (must_ask || (!is_understood && r->twin->questions))
        r->twin->outcome = CK_TWIN_HAS_QUESTIONS;
    else
        r->twin->outcome = is_understood ? CK_TWIN_WRITTEN : CK_TWIN_NOT_UNDERSTOOD;
}

/* A wrong assumption leaves the twin empty, where #error would make some drivers print. */
static const char *assumptions(struct kf_rewriter *r)
{
    size_t bytes = sizeof "#if 1\n";
    for (const struct ck_macro_question *at = r->twin->questions; at; at = at->next)
        bytes += sizeof " && !defined " + strlen(at->name);
    char *text = kf_alloc(&r->pool, bytes);
    char *end = stpcpy(text, "#if 1");
    for (const struct ck_macro_question *at = r->twin->questions; at; at = at->next)
        end = stpcpy(stpcpy(end, " && !defined "), at->name);
    return text;
}

struct job {
    struct kf_rewriter *rewriter;
    struct ck_twin_request request;
};

static void rewrite(void *context)
{
    const struct job *job = context;
    struct kf_rewriter *r = job->rewriter;
    for (struct kf_edited_unit *at = r->units; at < r->units + r->unit_count; at++) {
        kf_parse_declarations(&at->unit);
        at->edits = ck_alloc(at->unit.tokens.count * sizeof *at->edits);
        if (!at->unit.pool.steps)
            kf_give_up(&r->pool);
    }
    r->twin->is_deep = job->request.may_be_deep && kf_survey(r, job->request.kernel);
    kf_rewrite_routines(r, job->request.kernel);
    kf_number_paths(r);
    kf_choose_granules(r);
    kf_decide_on_votes(r, job->request.replicates_tails);
    const char *head = KF_TEXT(r, "%s\n%s", assumptions(r), kf_prelude(r));
    r->twin->units = kf_alloc(&r->twin->pool, r->unit_count * sizeof(char *));
    r->twin->unit_count = r->unit_count;
    for (size_t i = 0; i < r->unit_count; i++)
        r->twin->units[i] =
            kf_print_unit(&r->units[i], head, "\n#else\n__kernel void _ck_none(void) {}\n#endif");
}

struct ck_twin_text *ck_twin_write(const struct ck_twin_source *sources, size_t unit_count,
                                   struct ck_twin_request request)
{
    struct ck_twin_text *twin = CK_NEW(struct ck_twin_text);
    struct kf_rewriter r = {.pool.steps = MOST_STEPS,
                            .twin = twin,
                            .units = ck_alloc(unit_count * sizeof *r.units),
                            .unit_count = unit_count};
    read_units(&r, sources);
    if (twin->outcome == CK_TWIN_WRITTEN && !kf_try(&r.pool, rewrite, &(struct job){&r, request}) &&
        twin->outcome == CK_TWIN_WRITTEN)
        twin->outcome = twin->questions ? CK_TWIN_HAS_QUESTIONS : CK_TWIN_NOT_UNDERSTOOD;
    for (size_t i = 0; i < unit_count; i++) {
        ck_free(r.units[i].edits);
        kf_unit_free(&r.units[i].unit);
    }
    ck_free(r.units);
    kf_pool_free(&r.pool);
    return twin;
}

void ck_twin_drop_units(struct ck_twin_text *twin)
{
    while (twin->unit_count)
        ck_free(twin->units[--twin->unit_count]);
}

void ck_twin_free(struct ck_twin_text *twin)
{
    if (!twin)
        return;
    ck_twin_drop_units(twin);
    ck_free(twin->sites);
    ck_free(twin->objects);
    ck_free(twin->touches);
    kf_pool_free(&twin->pool);
    ck_free(twin);
}
