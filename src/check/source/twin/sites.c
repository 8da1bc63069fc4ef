/* The tables by which the numbers in a twin's log become lines of the source.
 *
 * A fault's number is ((path * sites + site) + 1) * CK_FAULT_KINDS + kind. Each call adds a
 * constant to the path, so that the number is a constant wherever the compiler inlines. */
#include "check/source/positions.h"
#include "check/source/twin/rewriter.h"

#include <string.h>

#define MOST_NUMBERS (UINT32_MAX / CK_FAULT_KINDS - 1)

static const char *lasting(struct kf_rewriter *r, const char *text)
{
    return text ? kf_text(&r->twin->pool, text, strlen(text)) : NULL;
}

struct ck_twin_line kf_twin_line(struct kf_rewriter *r, uint32_t position, const char *function)
{
    struct kf_line line = kf_line_at(&r->edited->unit, r->edited->inputs, position);
    return (struct ck_twin_line){function, lasting(r, line.file),
                                 kf_text(&r->twin->pool, line.text, line.length), line.number};
}

void *kf_with_room_for_one_more(void *array, size_t count, size_t bytes)
{
    return count & (count - 1) ? array : ck_resize(array, (count ? 2 * count : 1) * bytes);
}

const char *kf_add_site(struct kf_rewriter *r, struct ck_twin_site site,
                        const struct kf_token *anchor)
{
    struct ck_twin_text *twin = r->twin;
    const struct kf_name *macro = kf_macro_at(&r->edited->unit, r->edited->inputs, anchor->spelled);
    site.routine = r->routine;
    site.type = lasting(r, site.type);
    site.line = kf_twin_line(r, anchor->used, r->routine->name);
    if (macro)
        site.macro = kf_twin_line(r, anchor->spelled, lasting(r, macro->text));
    twin->sites = kf_with_room_for_one_more(twin->sites, twin->site_count, sizeof site);
    twin->sites[twin->site_count] = site;
    return KF_TEXT(r, "_CK_SITE(%zu)", twin->site_count++);
}

/* For `T name[] = {...}`, where nothing but commas says how long it is. */
static size_t bytes_by_initialiser(const struct kf_symbol *variable)
{
    const struct kf_type *element = variable->type->target;
    const struct kf_token *at = variable->initialiser;
    if (variable->type->kind != KF_ARRAY || !at || kf_code(*at) != '{')
        return 0;
    size_t count = 0;
    for (; kf_code(*at) != '}' && at->name && kf_code(at[1]) != '}'; at = kf_separator(at + 1)) {
        bool is_aggregate = element->kind == KF_ARRAY || element->kind == KF_RECORD;
        if (kf_code(at[1]) == '[' || (is_aggregate && kf_code(at[1]) != '{'))
            return 0;
        count++;
    }
    return count * kf_bytes(element);
}

unsigned kf_add_object(struct kf_rewriter *r, const struct kf_symbol *variable, enum kf_space space,
                       int argument)
{
    struct ck_twin_text *twin = r->twin;
    struct ck_twin_object object = {lasting(r, variable->name ? variable->name->text : ""), space,
                                    argument};
    bool is_pointee = argument >= 0 && variable->type->kind == KF_POINTER;
    object.granule = kf_narrowest_part(is_pointee ? variable->type->target : variable->type);
    if (argument < 0) {
        size_t bytes = kf_bytes(variable->type);
        object.bytes = bytes ? bytes : bytes_by_initialiser(variable);
        object.declared = kf_twin_line(r, variable->declared->used,
                                       variable->scope ? r->routine->name : object.name);
    }
    if (twin->object_count == CK_FIRST_LISTED - CK_FIRST_OBJECT)
        kf_give_up(&r->pool);
    twin->objects = kf_with_room_for_one_more(twin->objects, twin->object_count, sizeof object);
    twin->objects[twin->object_count] = object;
    return CK_FIRST_OBJECT + (unsigned)twin->object_count++;
}

/* Overloads may call each other, and share a routine. Such a call leaves the path as it is. */
static uint64_t count_paths(struct kf_rewriter *r, struct kf_routine *routine)
{
    if (routine->is_being_counted || routine->path_count)
        return routine->path_count;
    kf_descend(&r->pool);
    routine->is_being_counted = true;
    uint64_t count = routine == r->kernel;
    for (struct kf_call *call = routine->calls; call; call = call->next) {
        call->path_count = count_paths(r, call->caller);
        call->first_path = call->path_count ? count : 0;
        count = count > MOST_NUMBERS ? count : count + call->path_count;
    }
    routine->is_being_counted = false;
    kf_ascend(&r->pool);
    return routine->path_count = count;
}

void kf_number_paths(struct kf_rewriter *r)
{
    r->numbers_paths = true;
    for (struct kf_routine *routine = r->kernel; routine; routine = routine->next)
        r->numbers_paths &= count_paths(r, routine) < MOST_NUMBERS / (r->twin->site_count + 1);
    for (struct kf_routine *routine = r->kernel; routine && !r->numbers_paths;
         routine = routine->next)
        routine->calls = NULL;
}

void ck_twin_fault(const struct ck_twin_text *twin, uint32_t number, struct ck_fault *fault)
{
    fault->kind = number % CK_FAULT_KINDS;
    if (number < CK_FAULT_KINDS || !twin->site_count)
        return;
    uint64_t path = (number / CK_FAULT_KINDS - 1) / twin->site_count;
    fault->site = &twin->sites[(number / CK_FAULT_KINDS - 1) % twin->site_count];
    const struct kf_call *call = fault->site->routine->calls;
    while (call && fault->caller_count < CK_MOST_CALLERS) {
        if (path - call->first_path >= call->path_count) {
            call = call->next;
            continue;
        }
        fault->callers[fault->caller_count++] = call->line;
        path -= call->first_path;
        call = call->caller->calls;
    }
}
