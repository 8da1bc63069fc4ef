/* Findings about accesses outside their objects, misaligned or through null. */
#include "check/detect/twin/verdict.h"

#include <inttypes.h>

static const char *const verbs[] = {"reads", "writes", "updates"};

/* The access is @0, the launch @1, and where the object came from @2. */
CK_LOCKED static void add_sites(const struct ck_judged *j)
{
    ck_at_first_item(j);
    ck_at_launch_and_object(j);
}

CK_LOCKED static void advise_on_bounds(const struct ck_judged *j, uint64_t bytes)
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

CK_LOCKED static void find_outside(const struct ck_judged *j, uint64_t bytes)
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

CK_LOCKED static void find_null(const struct ck_judged *j)
{
    ck_find(CK_KERNEL_NULL, CK_ERROR, "%s through %s%s", j->action.text,
            j->given ? j->name.text : "a null pointer", j->given ? ", which is null" : "");
    add_sites(j);
    ck_fix(j->given ? "pass a buffer at @2, or test the pointer before the access"
                    : "test the pointer before the access at @0");
}

CK_LOCKED static void find_misaligned(const struct ck_judged *j)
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

CK_LOCKED static void find_forbidden(const struct ck_judged *j)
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

CK_LOCKED static void find_pixel(const struct ck_judged *j)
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

void ck_judge_access(struct ck_judged *j)
{
    const struct ck_twin_site *site = j->fault.site;
    uint64_t bytes = site->bytes ? site->bytes : j->record->bytes;
    struct ck_text action = CK_TEXT_IN(j->action.text);
    ck_identify(j, j->record->object, j->record->offset);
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
