/* A launch, an object and a kernel's line, as findings show them. */
#include "check/detect/twin/verdict.h"

#include <inttypes.h>

static const char *const spaces[] = {"private", "global", "constant", "local"};

static void add_sizes(struct ck_text *text, const char *title, const size_t *sizes, size_t count)
{
    ck_text_print(text, "%s %zu", title, sizes[0]);
    for (size_t i = 1; i < count && i < CK_DIMENSIONS; i++)
        ck_text_print(text, " x %zu", sizes[i]);
}

static void add_scalar(struct ck_text *text, const struct ck_given *given)
{
    union {
        uint64_t bits;
        float single;
        double real;
    } value = {0};
    size_t size = given->argument.size;
    if (given->argument.kind != CK_ARGUMENT_VALUE || !given->name || !given->type ||
        size > sizeof value || !size)
        return;
    memcpy(&value, given->argument.value, size);
    size_t unused = 8 * (sizeof value - size);
    if (kf_listed(given->type, "char short int long enum*"))
        ck_text_print(text, ", %s = %" PRId64, given->name,
                      (int64_t)(value.bits << unused) >> unused);
    else if (kf_listed(given->type, "uchar ushort uint ulong"))
        ck_text_print(text, ", %s = %" PRIu64, given->name, value.bits);
    else if (kf_listed(given->type, "float double"))
        ck_text_print(text, ", %s = %g", given->name,
                      size == sizeof(float) ? value.single : value.real);
}

/* "global size 1024, local size 64, n = 1000" */
static void describe_launch(const struct ck_checked_launch *launch, struct ck_text *text)
{
    const struct ck_ndrange *range = &launch->range;
    add_sizes(text, "global size", range->global, range->dimensions);
    if (range->offset[0] || range->offset[1] || range->offset[2])
        add_sizes(text, ", offset", range->offset, range->dimensions);
    if (range->local[0])
        add_sizes(text, ", local size", range->local, range->dimensions);
    for (size_t i = 0; i < launch->twin->text->parameter_count; i++)
        add_scalar(text, &launch->given[i]);
}

struct ck_judged *ck_judged_new(const struct ck_checked_launch *launch, uint32_t fault)
{
    struct ck_judged *j = CK_NEW(struct ck_judged);
    j->launch = launch;
    ck_twin_fault(launch->twin->text, fault, &j->fault);
    return j;
}

void ck_identify(struct ck_judged *j, uint32_t number, int64_t offset)
{
    const struct ck_twin_text *twin = j->launch->twin->text;
    struct ck_text name = CK_TEXT_IN(j->name.text);
    j->offset = offset;
    if (number >= CK_FIRST_LISTED && number - CK_FIRST_LISTED < j->launch->listed_count) {
        j->listed = &j->launch->listed[number - CK_FIRST_LISTED];
        j->size = fy_span_bytes(j->listed->span);
        ck_text_print(&name, CK_LABEL, CK_LABEL_OF(j->listed->label));
        return;
    }
    if (number < CK_FIRST_OBJECT || number - CK_FIRST_OBJECT >= twin->object_count)
        return;
    const struct ck_twin_object *object = j->object = &twin->objects[number - CK_FIRST_OBJECT];
    j->given = object->argument < 0 ? NULL : &j->launch->given[object->argument];
    j->size = j->given ? j->given->extent.bytes - j->given->foreign_bytes : object->bytes;
    j->offset -= j->given ? (int64_t)j->given->foreign_bytes : 0;
    if (!j->given)
        ck_text_print(&name, "the %s variable %s", spaces[object->space], object->name);
    else if (j->given->label.noun)
        ck_text_print(&name, CK_LABEL " (argument %d, %s)", CK_LABEL_OF(j->given->label),
                      object->argument, object->name);
    else
        ck_text_print(&name, "%sargument %d (%s)", object->space == KF_IN_LOCAL ? "local " : "",
                      object->argument, object->name);
}

static struct ck_kernel_frame frame_of(struct ck_twin_line line)
{
    return (struct ck_kernel_frame){line.function, line.file, line.source, line.number};
}

CK_LOCKED static void at_lines(const struct ck_twin_site *site, const struct ck_twin_line *callers,
                               unsigned caller_count, const char *detail)
{
    static const char *const roles[] = {
        [CK_TWIN_READS] = "kernel read",      [CK_TWIN_WRITES] = "kernel write",
        [CK_TWIN_UPDATES] = "kernel update",  [CK_TWIN_WAITS] = "kernel wait",
        [CK_TWIN_BRANCHES] = "kernel branch", [CK_TWIN_ADDRESSES] = "kernel use",
        [CK_TWIN_STORES] = "kernel write",    [CK_TWIN_PRINTS] = "kernel use"};
    struct ck_kernel_frame frames[CK_MOST_CALLERS + 2];
    unsigned count = 0;
    if (site->macro.number)
        frames[count++] = frame_of(site->macro);
    frames[count++] = frame_of(site->line);
    for (unsigned i = 0; i < caller_count; i++)
        frames[count++] = frame_of(callers[i]);
    ck_at_place(roles[site->action], ck_stack_in_kernel(frames, count), "%s", detail);
}

void ck_at_fault(const struct ck_fault *fault, const char *detail)
{
    at_lines(fault->site, fault->callers, fault->caller_count, detail);
}

void ck_at_site(const struct ck_twin_site *site, const char *detail)
{
    at_lines(site, NULL, 0, detail);
}

void ck_at_first_item(const struct ck_judged *j)
{
    struct ck_phrase detail;
    struct ck_text text = CK_TEXT_IN(detail.text);
    const uint32_t *item = j->record->item;
    ck_text_print(&text, "work-item (%" PRIu32 ", %" PRIu32 ", %" PRIu32 ")", item[0], item[1],
                  item[2]);
    if (j->items > 1)
        ck_text_print(&text, ", and %" PRIu32 " more", j->items - 1);
    ck_at_fault(&j->fault, detail.text);
}

void ck_at_launch_and_object(const struct ck_judged *j)
{
    char room[384];
    struct ck_text launch = CK_TEXT_IN(room);
    describe_launch(j->launch, &launch);
    ck_at_place("enqueued", j->launch->origin.place.stack, "%s", room);
    ck_of_kernel(j->launch->origin.kernel);
    const struct ck_label *label = j->listed  ? &j->listed->label
                                   : j->given ? &j->given->label
                                              : NULL;
    if (label && label->noun && j->fault.site->pixel_dimensions) {
        ck_at_creation(label);
    } else if (label && label->noun) {
        ck_at_place("created", label->created.stack, "%s%s", label->created.call,
                    ck_size_and_flags(label).text);
    } else if (j->given) {
        ck_at("argument set", j->given->argument.set);
    } else if (j->object) {
        struct ck_kernel_frame frame = frame_of(j->object->declared);
        ck_at_place("declared", ck_stack_in_kernel(&frame, 1), "%s memory",
                    spaces[j->object->space]);
    }
}
