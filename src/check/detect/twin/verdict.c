/* From the slots of a twin's log to findings. */
#include "check/detect/twin/twins.h"

#include <inttypes.h>

/* One fault, as its first work-item made it. */
struct judged {
    const struct ck_checked_launch *launch;
    struct ck_fault fault;
    const struct ck_log_record *record;
    uint32_t items;

    /* The object, as far as it is known. */
    const struct ck_twin_object *object;
    const struct ck_given *given;
    const struct ck_listed *listed;
    uint64_t size; /* or 0 */
    int64_t offset;
    struct ck_phrase name, action;
};

static const char *const verbs[] = {"reads", "writes", "updates"};
static const char *const roles[] = {"kernel read", "kernel write", "kernel update"};
static const char *const spaces[] = {"private", "global", "constant", "local"};

static void identify(struct judged *j)
{
    const struct ck_twin_text *twin = j->launch->twin->text;
    struct ck_text name = CK_TEXT_IN(j->name.text);
    uint32_t number = j->record->object;
    j->offset = j->record->offset;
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

CK_LOCKED static void at_access(const struct judged *j)
{
    struct ck_kernel_frame frames[CK_MOST_CALLERS + 2];
    const struct ck_twin_site *site = j->fault.site;
    unsigned count = 0;
    if (site->macro.number)
        frames[count++] = frame_of(site->macro);
    frames[count++] = frame_of(site->line);
    for (unsigned i = 0; i < j->fault.caller_count; i++)
        frames[count++] = frame_of(j->fault.callers[i]);
    char more[32] = "";
    if (j->items > 1)
        ck_text_print(&(struct ck_text){more, sizeof more}, ", and %" PRIu32 " more", j->items - 1);
    const uint32_t *item = j->record->item;
    ck_at_place(roles[site->action], ck_stack_in_kernel(frames, count),
                "work-item (%" PRIu32 ", %" PRIu32 ", %" PRIu32 ")%s", item[0], item[1], item[2],
                more);
}

/* The access is @0, the launch @1, and where the object came from @2. */
CK_LOCKED static void add_sites(const struct judged *j)
{
    char room[384];
    struct ck_text launch = CK_TEXT_IN(room);
    ck_describe_sizes_and_scalars(j->launch, &launch);
    at_access(j);
    ck_at_place("enqueued", j->launch->origin.place.stack, "%s", room);
    ck_of_kernel(j->launch->origin.kernel);
    const struct ck_label *label = j->listed  ? &j->listed->label
                                   : j->given ? &j->given->label
                                              : NULL;
    if (label && label->noun && j->fault.site->pixel_dimensions) {
        ck_at_creation(label);
    } else if (label && label->noun) {
        ck_at_place("created", label->created.stack, "%s, %" PRIu64 " bytes", label->created.call,
                    j->size);
    } else if (j->given) {
        ck_at("argument set", j->given->argument.set);
    } else if (j->object) {
        struct ck_kernel_frame frame = frame_of(j->object->declared);
        ck_at_place("declared", ck_stack_in_kernel(&frame, 1), "%s memory",
                    spaces[j->object->space]);
    }
}

CK_LOCKED static void advise_on_bounds(const struct judged *j, uint64_t bytes)
{
    const struct ck_ndrange *range = &j->launch->range;
    if (j->offset < 0)
        ck_fix("the index is negative for this work-item: test it before the access, with if or a "
               "scalar ?:, since select() evaluates all its operands");
    else if (j->given && j->object->space == KF_IN_LOCAL)
        ck_fix("give the argument at least %" PRIu64
               " bytes at @2, or keep the index below its size",
               j->offset + bytes);
    else if (j->given && bytes && (uint64_t)j->offset == j->record->item[0] * bytes &&
             range->offset[0] + range->global[0] > j->size / bytes)
        ck_fix("the global size is larger than the data: return early where get_global_id(0) >= "
               "%" PRIu64,
               j->size / bytes);
    else
        ck_fix("keep the index at @0 within the object, or make the object larger at @2");
}

CK_LOCKED static void find_outside(const struct judged *j, uint64_t bytes)
{
    char size[48] = ", which is outside it";
    if (j->size)
        ck_text_print(&(struct ck_text){size, sizeof size}, ", which has %" PRIu64 " bytes",
                      j->size);
    ck_find(CK_KERNEL_OUT_OF_BOUNDS, CK_ERROR, "%s at offset %" PRId64 " of %s%s", j->action.text,
            j->offset, *j->name.text ? j->name.text : "an object", size);
    add_sites(j);
    advise_on_bounds(j, bytes);
}

CK_LOCKED static void find_null(const struct judged *j)
{
    ck_find(CK_KERNEL_NULL, CK_ERROR, "%s through %s%s", j->action.text,
            j->given ? j->name.text : "a null pointer", j->given ? ", which is null" : "");
    add_sites(j);
    ck_fix(j->given ? "pass a buffer at @2, or test the pointer before the access"
                    : "test the pointer before the access at @0");
}

CK_LOCKED static void find_misaligned(const struct judged *j)
{
    const struct ck_twin_site *site = j->fault.site;
    char need[96] = "its type's alignment";
    if (site->alignment)
        ck_text_print(&(struct ck_text){need, sizeof need}, "the %zu bytes that %.48s needs",
                      site->alignment, site->type ? site->type : "the function");
    if (j->fault.kind == CK_FAULT_LUCKY)
        ck_find(CK_KERNEL_MISALIGNED, CK_WARNING, "%s of %s, which only luck aligns to %s",
                j->action.text, j->name.text, need);
    else if (*j->name.text)
        ck_find(CK_KERNEL_MISALIGNED, CK_ERROR,
                "%s at offset %" PRId64 " of %s, an address that is not aligned to %s",
                j->action.text, j->offset, j->name.text, need);
    else
        ck_find(CK_KERNEL_MISALIGNED, CK_ERROR, "%s at an address that is not aligned to %s",
                j->action.text, need);
    add_sites(j);
    if (j->fault.kind == CK_FAULT_LUCKY && site->alignment)
        ck_fix("declare it at @2 with __attribute__((aligned(%zu))), or use vload and vstore at @0",
               site->alignment);
    else
        ck_fix(
            "use vload and vstore at @0, which need only an element's alignment, or pad the data");
}

CK_LOCKED static void find_forbidden(const struct judged *j)
{
    const struct ck_listed *listed = j->listed;
    if (listed->freed.stack) {
        ck_find(CK_SVM_USE_AFTER_FREE, CK_ERROR, "%s of %s, which has been freed", j->action.text,
                j->name.text);
        add_sites(j);
        ck_at("freed", listed->freed);
        ck_fix("free it only after its last use has ended");
        return;
    }
    ck_find(listed->is_usm ? CK_USM_INDIRECT_UNDECLARED : CK_SVM_INDIRECT_UNDECLARED, CK_ERROR,
            "%s of %s, which is neither an argument nor declared", j->action.text, j->name.text);
    add_sites(j);
    ck_fix("before @1, list every such allocation in one call of clSetKernelExecInfo with "
           "CL_KERNEL_EXEC_INFO_%s",
           listed->is_usm ? "USM_PTRS_INTEL" : "SVM_PTRS");
}

CK_LOCKED static void find_pixel(const struct judged *j)
{
    const struct ck_twin_site *site = j->fault.site;
    struct ck_phrase at;
    struct ck_phrase size;
    struct ck_text at_text = CK_TEXT_IN(at.text);
    struct ck_text size_text = CK_TEXT_IN(size.text);
    for (unsigned i = 0; i < site->pixel_dimensions; i++) {
        uint64_t highest = (uint64_t)j->offset << (64 - (i + 1) * CK_PIXEL_BITS);
        int64_t coordinate = (int64_t)highest >> (64 - CK_PIXEL_BITS);
        ck_text_print(&at_text, "%s%" PRId64, i ? ", " : "",
                      site->pixel_dimensions > 1 ? coordinate : j->offset);
        if (j->given && j->given->pixels[0])
            ck_text_print(&size_text, "%s%zu", i ? " x " : ", which is ", j->given->pixels[i]);
    }
    ck_find(CK_KERNEL_IMAGE_OUT_OF_BOUNDS, CK_ERROR, "kernel %s %s pixel (%s) outside %s%s",
            j->launch->origin.kernel, verbs[site->action], at.text,
            *j->name.text ? j->name.text : "an image", size.text);
    add_sites(j);
    ck_fix(site->action == CK_TWIN_READS
               ? "read at @0 with a sampler that clamps, or test the coordinates first"
               : "before @0, compare the coordinates with get_image_width and get_image_height");
}

CK_LOCKED static void judge(struct judged *j)
{
    const struct ck_twin_site *site = j->fault.site;
    uint64_t bytes = site->bytes ? site->bytes : j->record->bytes;
    struct ck_text action = CK_TEXT_IN(j->action.text);
    identify(j);
    ck_text_print(&action, "kernel %.128s %s ", j->launch->origin.kernel, verbs[site->action]);
    if (bytes)
        ck_text_print(&action, "%" PRIu64 " byte%s", bytes, bytes == 1 ? "" : "s");
    else
        ck_text_print(&action, "a value");
    if (site->pixel_dimensions)
        find_pixel(j);
    else if (j->listed && j->listed->is_forbidden && j->fault.kind == CK_FAULT_LUCKY)
        find_forbidden(j);
    else if (j->fault.kind != CK_FAULT_OUTSIDE)
        find_misaligned(j);
    else if (j->record->object == CK_NULL_OBJECT || (j->given && !j->size))
        find_null(j);
    else
        find_outside(j, bytes);
}

static bool ranks_before(const struct ck_log_record *a, const struct ck_log_record *b)
{
    size_t i = CK_DIMENSIONS - 1;
    while (i && a->item[i] == b->item[i])
        i--;
    return a->item[i] < b->item[i];
}

void ck_judge_log(const struct ck_checked_launch *launch, const struct ck_log *log)
{
    for (const struct ck_log_slot *slot = log->slot; slot < log->slot + CK_LOG_SLOTS && slot->fault;
         slot++) {
        struct judged *j = CK_NEW(struct judged);
        j->launch = launch;
        ck_twin_fault(launch->twin->text, slot->fault, &j->fault);
        j->items = slot->items;
        j->record = slot->record;
        for (size_t i = 1; i < fy_min(slot->records, CK_LOG_RECORDS); i++)
            j->record = ranks_before(&slot->record[i], j->record) ? &slot->record[i] : j->record;
        if (j->fault.site)
            judge(j);
        ck_free(j);
    }
}
