/* Which launches are checked: a kernel's first, each of a new shape, and then ever fewer. */
#include "check/detect/twin/twins.h"

#include "check/report/options.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>

enum { FIRST_LAUNCHES = 16, FIRST_SHAPES = 256, CHECKS_PER_DOUBLING = 4 };

static bool is_due(uint64_t count, uint64_t first)
{
    if (count <= first)
        return true;
    uint64_t power = UINT64_C(1) << (63 - __builtin_clzll(count));
    return (count & (power / CHECKS_PER_DOUBLING - 1)) == 0;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ hash >> 29 ^ value) * UINT64_C(0x9e3779b97f4a7c15);
}

CK_LOCKED static uint64_t shape_of(const struct ck_command *launch)
{
    const struct ck_kernel *kernel = launch->kernel;
    const struct ck_ndrange *range = &kernel->decided_for;
    uint64_t hash = mix((uintptr_t)launch->origin.place.stack, (uintptr_t)launch->origin.device);
    for (size_t i = 0; i < range->dimensions && i < CK_DIMENSIONS; i++)
        hash = mix(mix(mix(hash, range->global[i]), range->local[i]), range->offset[i]);
    for (unsigned i = 0; i < kernel->signature->count; i++) {
        if (kernel->arguments[i].kind == CK_ARGUMENT_NOTHING)
            hash = mix(hash + i, kernel->arguments[i].size);
    }
    for (const struct ck_use *use = launch->uses; use < launch->uses + launch->use_count; use++)
        hash = mix(hash, use->view.extent.end - use->view.extent.begin);
    return hash;
}

/* Without taking one. They are handed out from the lowest. */
static bool lacks_descriptors(void)
{
    enum { NEEDED = 4 };
    struct rlimit limit;
    int error = errno;
    bool lacks = getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < INT_MAX &&
                 (limit.rlim_cur <= NEEDED || fcntl((int)limit.rlim_cur - NEEDED, F_GETFD) >= 0);
    errno = error;
    return lacks;
}

/* The driver takes a kernel and its twin for two. So a launch that is not the program's widest so
 * far could still be the widest for one of them, and goes to the other. */
CK_LOCKED static bool avoid_widening(struct ck_sampling *sampling, const struct ck_command *launch,
                                     bool is_sampled)
{
    const struct ck_ndrange *range = &launch->kernel->decided_for;
    size_t width = 0;
    for (size_t i = 0; i < range->dimensions && i < CK_DIMENSIONS; i++)
        width = fy_max(width, range->global[i]);
    if (sampling->launches == 1)
        sampling->first_queue = launch->origin.queue;
    sampling->may_overlap |=
        sampling->first_queue != launch->origin.queue || !launch->queue->order.in_order;
    bool fits_twin = width <= sampling->widest_twin;
    bool fits_original = width <= sampling->widest_original ||
                         (!sampling->widest_original && width == sampling->widest_twin);
    if (sampling->may_overlap && fits_twin != fits_original)
        is_sampled = fits_twin;
    size_t *widest = is_sampled ? &sampling->widest_twin : &sampling->widest_original;
    *widest = fy_max(*widest, width);
    return is_sampled;
}

bool ck_is_sampled(struct ck_subject *subject, const struct ck_command *launch)
{
    struct ck_sampling *sampling = &subject->sampling;
    uint64_t hash = shape_of(launch);
    struct ck_shape *shape = &sampling->shapes[(hash >> 48) % CK_REMEMBERED_SHAPES];
    bool is_new = shape->hash != (uint32_t)(hash >> 16);
    if (is_new)
        *shape = (struct ck_shape){(uint32_t)(hash >> 16)};
    bool by_shape = is_new && is_due(++sampling->new_shapes, FIRST_SHAPES);
    bool is_sampled =
        is_due(++sampling->launches, FIRST_LAUNCHES) || by_shape || !ck_options.sampling;
    if (launch->queue->quirks.widening_launch_aborts)
        is_sampled = avoid_widening(sampling, launch, is_sampled);
    /* A driver may open files at a kernel's first launch, and the program made that one when it
     * still could. So the one that ran then goes on. */
    if (!shape->has_run_original && lacks_descriptors())
        is_sampled = subject->twins != NULL;
    if (!is_sampled && !subject->counted_in)
        ck_count_unchecked(subject, CK_UNCHECKED_BUSY);
    shape->has_run_original |= !is_sampled;
    return is_sampled;
}
