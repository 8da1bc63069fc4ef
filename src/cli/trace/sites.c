/* From a site's frames to the line that a report of the checker would show. */
#include "cli/trace/run.h"

#include "base/numbers.h"
#include "check/report/backtrace.h"
#include "check/report/render.h"
#include "check/report/symbols.h"

/* Stacks are numbered from 1, and a process has room for fewer. */
enum { MOST_SITES = 1 << 20 };

struct site {
    struct ck_stack *stack;
    struct name *name; /* of the latest function that was called there */
    unsigned function;
};

static struct site *site_at(struct sites *sites, uint64_t number)
{
    number = number < MOST_SITES ? number : 0;
    if (number >= sites->count) {
        size_t count = 2 * number + 1;
        sites->at = ck_resize(sites->at, count * sizeof *sites->at);
        memset(sites->at + sites->count, 0, (count - sites->count) * sizeof *sites->at);
        sites->count = count;
    }
    if (!sites->at[number].stack)
        sites->at[number].stack = CK_NEW(struct ck_stack);
    return &sites->at[number];
}

void sites_add_frame(struct sites *sites, uint64_t number, uint64_t address, const char *module,
                     const char *function)
{
    struct site *site = site_at(sites, number);
    /* These are never the culprit, and their debug files take longer to read than many a run. */
    if (site->stack->depth == CK_MAX_DEPTH || strstr(module, "/libc.so") ||
        strstr(module, "/ld-linux"))
        return;
    struct ck_module *copy = NULL;
    if (*module) {
        copy = ck_alloc(sizeof *copy + strlen(module) + strlen(function) + 2);
        char *after_path = stpcpy(copy->path, module) + 1;
        stpcpy(after_path, function);
        copy->function = *function ? after_path : NULL;
    }
    size_t depth = site->stack->depth;
    site->stack =
        ck_resize(site->stack, sizeof *site->stack + (depth + 1) * sizeof(struct ck_call));
    site->stack->calls[site->stack->depth++] = (struct ck_call){copy, address};
}

/* Valid until the next call. Most are near the top, which spares the reading of other modules. */
static const struct ck_place *culprit_of(struct ck_stack *stack)
{
    static char buffer[2 * FY_MIB];
    static struct ck_record record;
    const struct ck_place *place = NULL;
    uint32_t whole = stack->depth;
    for (stack->depth = 0;
         stack->depth < whole && !(place && place->line && ck_place_is_own(place));) {
        stack->depth = (uint32_t)fy_min(4 * stack->depth + 1, whole);
        struct ck_text packed = CK_TEXT_IN(buffer);
        ck_symbols_pack(&packed, &(struct ck_finding){.sites = {{"", stack}}});
        place = ck_record_unpack(packed.bytes, packed.size, &record) && record.site_count
                    ? ck_culprit(record.sites)
                    : NULL;
    }
    stack->depth = whole;
    return place;
}

struct name *sites_name(struct sites *sites, const struct tr_call *call, struct name **table)
{
    struct site *site = site_at(sites, call->site);
    if (site->name && site->function == call->function)
        return site->name;
    struct ck_text words = CK_TEXT_IN((char[512]){0});
    ck_render_location(&words, culprit_of(site->stack));
    ck_text_print(&words, " %s", function_name(call));
    site->function = call->function;
    return site->name = name_in(table, words.bytes);
}

void sites_free(struct sites *sites)
{
    for (struct site *site = sites->at; site && site < sites->at + sites->count; site++) {
        for (unsigned i = 0; site->stack && i < site->stack->depth; i++)
            ck_free((void *)site->stack->calls[i].module);
        ck_free(site->stack);
    }
    ck_free(sites->at);
}
