#include "check/core/findings.h"

#include "check/core/model/blind_spots.h"
#include "check/core/thread.h"
#include "check/report/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { DETAIL_BYTES = 448 };

struct ck_draft {
    struct ck_finding finding;
    unsigned site_count, later_count;
    struct ck_site later[4]; /* shown last, so that the fix can count on its sites */
    char message[640], fix[320];
    char details[CK_MAX_SITES][DETAIL_BYTES];
    struct ck_draft *next;
};

static CK_GUARDED struct ck_draft *first, *last;

struct ck_draft *ck_take_drafts(void)
{
    struct ck_draft *drafts = first;
    first = last = NULL;
    if (ck_history_dropped && !(ck_tally->limits & CK_HISTORY_DROPPED))
        ck_tally->limits |= CK_HISTORY_DROPPED;
    return drafts;
}

void ck_report_drafts(struct ck_draft *draft)
{
    while (draft) {
        struct ck_draft *next = draft->next;
        for (unsigned i = 0; i < draft->later_count && draft->site_count < CK_MAX_SITES; i++)
            draft->finding.sites[draft->site_count++] = draft->later[i];
        ck_report(&draft->finding);
        ck_free(draft);
        draft = next;
    }
}

void ck_find(enum ck_rule rule, enum ck_severity severity, const char *format, ...)
{
    ck_assert_locked();
    struct ck_draft *draft = CK_NEW(struct ck_draft);
    draft->finding = (struct ck_finding){rule, severity, draft->message, draft->fix};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(draft->message, sizeof draft->message, format, arguments);
    va_end(arguments);
    *(last ? &last->next : &first) = draft;
    last = draft;
}

CK_LOCKED static char *add_site(const char *role, const struct ck_stack *stack)
{
    unsigned index = last->site_count++;
    last->finding.sites[index] = (struct ck_site){role, stack, last->details[index]};
    return last->details[index];
}

CK_LOCKED static void add_later(struct ck_site site)
{
    if (site.stack && last->later_count < FY_COUNT(last->later))
        last->later[last->later_count++] = site;
}

void ck_at_access(const struct ck_kernel_access *access, bool writes)
{
    const char *others = writes ? "or another of its writes" : "or another of its reads";
    add_later((struct ck_site){writes ? "kernel write" : "kernel read", access->stack,
                               access->is_one_of_many ? others : NULL});
}

void ck_at_use(const struct ck_use *use)
{
    if (use->writes >= CK_SOMETIMES)
        ck_at_access(&use->write, true);
    else if (use->reads >= CK_SOMETIMES)
        ck_at_access(&use->read, false);
}

void ck_at(const char *role, struct ck_where place)
{
    if (last->site_count == CK_MAX_SITES)
        return;
    char *detail = add_site(role, place.stack);
    if (place.call)
        snprintf(detail, DETAIL_BYTES, "%s", place.call);
    else
        last->finding.sites[last->site_count - 1].detail = NULL;
}

void ck_at_command(const char *role, const struct ck_origin *origin)
{
    if (last->site_count == CK_MAX_SITES)
        return;
    snprintf(add_site(role, origin->place.stack), DETAIL_BYTES, "%s%s%s, queue #%lu",
             origin->place.call, origin->kernel ? ", kernel " : "",
             origin->kernel ? origin->kernel : "", origin->queue);
    add_later((struct ck_site){"recorded", origin->recorded});
    if (origin->kernel)
        last->finding.kernels[last->finding.kernels[0] != NULL] = origin->kernel;
}

struct ck_phrase ck_size_and_flags(const struct ck_label *label)
{
    static const char *const names[] = {"READ_WRITE",
                                        "WRITE_ONLY",
                                        "READ_ONLY",
                                        "USE_HOST_PTR",
                                        "ALLOC_HOST_PTR",
                                        "COPY_HOST_PTR",
                                        NULL,
                                        "HOST_WRITE_ONLY",
                                        "HOST_READ_ONLY",
                                        "HOST_NO_ACCESS",
                                        "SVM_FINE_GRAIN_BUFFER",
                                        "SVM_ATOMICS"};
    struct ck_phrase result;
    struct ck_text text = CK_TEXT_IN(result.text);
    if (label->bytes)
        ck_text_print(&text, ", %zu bytes", label->bytes);
    const char *separator = ", ";
    for (size_t bit = 0; bit < FY_COUNT(names); bit++) {
        if (!names[bit] || !(label->flags >> bit & 1))
            continue;
        ck_text_print(&text, "%sCL_MEM_%s", separator, names[bit]);
        separator = " | ";
    }
    return result;
}

void ck_at_creation(const struct ck_label *label)
{
    if (label->created.stack)
        ck_at_place("created", label->created.stack, "%s, " CK_LABEL "%s", label->created.call,
                    CK_LABEL_OF(*label), ck_size_and_flags(label).text);
}

void ck_of_leak(const char *noun, uint64_t count)
{
    last->finding.leaked = noun;
    last->finding.repeats = count - 1;
}

void ck_at_place(const char *role, const struct ck_stack *stack, const char *format, ...)
{
    if (last->site_count == CK_MAX_SITES)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(add_site(role, stack), DETAIL_BYTES, format, arguments);
    va_end(arguments);
}

void ck_of_kernel(const char *name)
{
    const char **kernels = last->finding.kernels;
    if (!kernels[0] || strcmp(kernels[0], name) != 0)
        kernels[kernels[0] != NULL] = name;
}

void ck_fix(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last->fix, sizeof last->fix, format, arguments);
    va_end(arguments);
}

struct ck_phrase ck_argument_text(const char *kernel, unsigned index, const char *name)
{
    struct ck_phrase result;
    snprintf(result.text, sizeof result.text, "argument %u%s%s%s of kernel %s", index,
             name ? " (" : "", name ? name : "", name ? ")" : "", kernel);
    return result;
}

struct ck_phrase ck_actor(const struct ck_origin *origin, const struct ck_use *use)
{
    struct ck_phrase result;
    if (!origin->kernel)
        snprintf(result.text, sizeof result.text, "%s", origin->place.call);
    else if (!use || use->argument < 0)
        snprintf(result.text, sizeof result.text, "kernel %s", origin->kernel);
    else
        snprintf(result.text, sizeof result.text, "kernel %s (argument %d%s%s)", origin->kernel,
                 use->argument, use->argument_name ? ", " : "",
                 use->argument_name ? use->argument_name : "");
    return result;
}

const char *ck_verb(const struct ck_use *use)
{
    if (use->writes >= CK_SOMETIMES)
        return use->writes == CK_SURELY ? "writes" : "may write";
    if (use->reads >= CK_SOMETIMES)
        return use->reads == CK_SURELY ? "reads" : "may read";
    return "may use";
}

static enum ck_severity lowered_if(bool is_doubtful, enum ck_severity severity)
{
    return is_doubtful && severity != CK_NOTE ? severity - 1 : severity;
}

enum ck_severity ck_by_order(enum ck_severity severity)
{
    return lowered_if(ck_blind_spots.order, severity);
}

enum ck_severity ck_by_arguments(enum ck_severity severity)
{
    return lowered_if(ck_blind_spots.arguments, severity);
}

enum ck_severity ck_by_threads(enum ck_severity severity)
{
    return lowered_if(ck_program_has_threads(), severity);
}
