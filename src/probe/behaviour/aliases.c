/* Whether a kernel's stores show in a second view of the same memory. */
#include "base/numbers.h"
#include "probe/behaviour/experiments.h"

void try_two_contexts(struct lab *lab)
{
    struct lab *other = lab->other;
    uint64_t first = new_seed();
    uint64_t stored = new_seed();
    void *host = lab_host(lab, SAMPLE_BYTES, first);
    cl_mem ours = lab_buffer(lab, CL_MEM_USE_HOST_PTR, SAMPLE_BYTES, host);
    cl_mem theirs = lab_buffer(other, CL_MEM_USE_HOST_PTR, SAMPLE_BYTES, host);
    /* A driver that copies at first use has now done so. */
    lab_confirm(lab, ours, first);
    lab_confirm(other, theirs, first);

    lab_kernel_stores(lab, ours, stored);
    enum sight after_finish = lab_kernel_sees(other, theirs, stored, first);
    lab_confirm(lab, ours, stored);
    lab_unmap(lab, ours, lab_map(lab, ours, CL_MAP_READ, SAMPLE_BYTES));
    enum sight after_map = lab_kernel_sees(other, theirs, stored, first);
    lab_unmap(other, theirs, lab_map(other, theirs, CL_MAP_READ | CL_MAP_WRITE, SAMPLE_BYTES));
    enum sight after_both = lab_kernel_sees(other, theirs, stored, first);
    enum sight on_host = sight_of(host, SAMPLE_BYTES, stored, first);

    result_case("after-finish", sight_name(after_finish));
    result_case("after-map", sight_name(after_map));
    result_case("after-both-maps", sight_name(after_both));
    result_case("host-at-end", sight_name(on_host));
    if (after_finish == SIGHT_NEW)
        result_answer("after-finish", "Its kernel read the new data after clFinish alone.");
    else if (after_map == SIGHT_NEW)
        result_answer("after-map", "Its kernel read the new data only after this one's buffer "
                                   "was mapped.");
    else if (after_both == SIGHT_NEW)
        result_answer("after-both-maps", "Its kernel read the new data only after both buffers "
                                         "were mapped in turn.");
    else
        result_answer("never", "Its kernel read %s data even after both buffers were mapped.",
                      sight_name(after_both));
    if (on_host != SIGHT_NEW)
        result_detail(" The host's memory ended up with %s data.", sight_name(on_host));
}

static enum sight through_live_map(struct lab *lab, cl_mem_flags flags)
{
    uint64_t first = new_seed();
    uint64_t stored = new_seed();
    cl_mem buffer = lab_filled_buffer(lab, flags, SAMPLE_BYTES, first);
    lab_confirm(lab, buffer, first);
    void *view = lab_map(lab, buffer, CL_MAP_READ, SAMPLE_BYTES);
    lab_kernel_stores(lab, buffer, stored);
    enum sight sight = sight_of(view, SAMPLE_BYTES, stored, first);
    lab_confirm(lab, buffer, stored);
    lab_unmap(lab, buffer, view);
    return sight;
}

void try_live_map(struct lab *lab)
{
    static const struct {
        const char *name, *words;
        cl_mem_flags flags;
    } kinds[] = {
        {"plain", "a plain buffer", CL_MEM_READ_WRITE},
        {"alloc-host-ptr", "CL_MEM_ALLOC_HOST_PTR", CL_MEM_ALLOC_HOST_PTR},
        {"use-host-ptr", "CL_MEM_USE_HOST_PTR", CL_MEM_USE_HOST_PTR},
    };
    size_t shown = 0;
    for (size_t i = 0; i < FY_COUNT(kinds); i++) {
        enum sight sight = through_live_map(lab, kinds[i].flags);
        result_case(kinds[i].name, sight_name(sight));
        result_detail("%s %s data with %s", i ? "," : "After clFinish the map held",
                      sight_name(sight), kinds[i].words);
        shown += sight == SIGHT_NEW;
    }
    if (shown == FY_COUNT(kinds))
        result_answer("seen", ".");
    else
        result_answer(shown ? "varies" : "not-seen", ".");
}
