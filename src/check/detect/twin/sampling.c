/* Which launches are checked: a kernel's first, each of a new shape, and then ever fewer. */
#include "check/detect/twin/twins.h"

#include "check/report/options.h"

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

bool ck_is_sampled(struct ck_sampling *sampling, const struct ck_command *launch)
{
    uint64_t shape = shape_of(launch);
    uint32_t *remembered = &sampling->shapes[(shape >> 48) % CK_REMEMBERED_SHAPES];
    bool is_new = *remembered != (uint32_t)(shape >> 16);
    *remembered = (uint32_t)(shape >> 16);
    bool by_shape = is_new && is_due(++sampling->new_shapes, FIRST_SHAPES);
    return is_due(++sampling->launches, FIRST_LAUNCHES) || by_shape || !ck_options.sampling;
}
