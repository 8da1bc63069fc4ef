/* The kernels of each program, their twins, and the count of those that were not checked. */
#include "check/detect/twin/twins.h"

#include "check/report/options.h"

#define BUILD_PATIENCE_NS (20 * FY_NS_PER_S)
#define BUILD_PATIENCE_ON_REQUEST_NS (300 * FY_NS_PER_S)
#define PAUSE_NS (200 * FY_NS_PER_US)

struct subjects {
    struct ck_state state;
    struct ck_subject *first;
};

static void drop_twins(void *state)
{
    ck_assert_locked();
    for (struct ck_subject *at = ((struct subjects *)state)->first; at; at = at->next) {
        while (at->twins) {
            struct ck_twin *twin = at->twins;
            at->twins = twin->next;
            ck_twin_drop(twin);
        }
    }
}

static void free_subjects(void *state)
{
    drop_twins(state);
    for (struct ck_subject *at = ((struct subjects *)state)->first, *next; at; at = next) {
        next = at->next;
        ck_free(at);
    }
}

static const struct ck_state_class of_program = {sizeof(struct subjects), free_subjects,
                                                 drop_twins};
/* A short cut to the one that its program has. */
static const struct ck_state_class of_kernel = {sizeof(struct subjects)};

struct ck_subject *ck_subject_of(struct ck_kernel *kernel)
{
    struct subjects *known = ck_state_find(kernel->object.states, &of_kernel);
    if (known)
        return known->first;
    struct subjects *all = ck_state_of(&kernel->object.parent->states, &of_program);
    struct ck_subject *subject = all->first;
    while (subject && subject->signature != kernel->signature)
        subject = subject->next;
    if (!subject) {
        subject = CK_NEW(struct ck_subject);
        subject->signature = kernel->signature;
        subject->is_wanted = ck_wants_kernel(kernel->signature->name);
        subject->next = all->first;
        all->first = subject;
    }
    known = ck_state_of(&kernel->object.states, &of_kernel);
    return known->first = subject;
}

static void count_in(struct ck_subject *subject, _Atomic uint64_t *count)
{
    if (subject->counted_in == count || ck_is_checked(subject))
        return;
    if (subject->counted_in && *subject->counted_in)
        --*subject->counted_in;
    subject->counted_in = count;
    ++*count;
}

void ck_count_unchecked(struct ck_subject *subject, enum ck_unchecked reason)
{
    count_in(subject, &ck_tally->kernels_unchecked[reason]);
}

void ck_count_checked(struct ck_subject *subject)
{
    count_in(subject, &ck_tally->kernels_checked);
    ck_tally->launches_checked++;
}

/* A twin needs more registers than its kernel, and a work-group must find them all on one unit. */
static unsigned register_limit_for(const struct ck_command *launch)
{
    enum { REGISTERS = 65536, MOST_EACH = 255 };
    const size_t *local = launch->kernel->decided_for.local;
    size_t items = local[0] * local[1] * local[2];
    if (!launch->queue->quirks.overstates_group_size || items * MOST_EACH <= REGISTERS)
        return 0;
    return items <= REGISTERS / 128 ? 128 : 64;
}

static void end_build(struct ck_twin *twin)
{
    ck_driver.clReleaseContext(twin->context);
    ck_lock();
    ck_recipe_clear(&twin->recipe);
    twin->is_built = true;
    ck_twin_drop(twin);
    ck_unlock();
    ck_twins_being_built--;
}

static void *run_builder(void *twin)
{
    ck_twin_build(twin);
    end_build(twin);
    return NULL;
}

/* On a thread of its own, so that a slow build can be left behind, and has the stack that it needs.
 */
CK_LOCKED static struct ck_twin *start_twin_unlocking(struct ck_subject *subject,
                                                      const struct ck_command *launch)
{
    const struct ck_program *program = (struct ck_program *)launch->kernel->object.parent;
    const struct ck_object *context = program->object.context;
    struct ck_twin *twin = CK_NEW(struct ck_twin);
    *twin = (struct ck_twin){subject->signature->name,
                             context ? (cl_context)context->handle : NULL,
                             (cl_device_id)launch->origin.device,
                             register_limit_for(launch),
                             launch->queue->quirks,
                             ck_svm_allocations.count > 0,
                             .reason = CK_UNCHECKED_NO_SOURCE,
                             .users = 2,
                             .next = subject->twins};
    /* Only the first is made to measure, so that a kernel needs few. That can fold branches around
     * barriers into shapes which the original does not have. */
    bool is_measured = !subject->twins && !twin->quirks.miscompiles_tails;
    const size_t *local = launch->kernel->decided_for.local;
    for (size_t i = 0; is_measured && local[0] && i < CK_DIMENSIONS; i++) {
        for (twin->largest_group[i] = 1; twin->largest_group[i] < fy_min(local[i], INT32_MAX);)
            twin->largest_group[i] *= 2;
    }
    subject->twins = twin;
    twin->is_built = !ck_program_has_source(program) || !twin->context || !twin->device;
    if (twin->is_built)
        return twin;
    twin->recipe = ck_recipe_copy(&program->recipe);
    twin->awaited_until_ns =
        fy_now_ns() + (ck_options.sampling ? BUILD_PATIENCE_NS : BUILD_PATIENCE_ON_REQUEST_NS);
    twin->users++;
    ck_twins_being_built++;
    ck_unlock();
    ck_driver.clRetainContext(twin->context);
    if (!ck_start_thread(run_builder, twin, CK_TWIN_STACK_BYTES)) {
        twin->reason = CK_UNCHECKED_BUSY;
        end_build(twin);
    }
    ck_lock();
    return twin;
}

CK_LOCKED static bool fits(const struct ck_twin *twin, const struct ck_command *launch)
{
    const size_t *local = launch->kernel->decided_for.local;
    bool is_for_any = !twin->largest_group[0] ||
                      (twin->is_built && !(twin->program && twin->text->masks_local_ids));
    for (size_t i = 0; !is_for_any && i < CK_DIMENSIONS; i++) {
        if (!local[i] || local[i] > twin->largest_group[i])
            return false;
    }
    if (!twin->knows_svm && ck_svm_allocations.count &&
        (!twin->is_built || (twin->program && twin->text->looks_up)))
        return false;
    return twin->device == launch->origin.device &&
           twin->register_limit == register_limit_for(launch);
}

struct ck_twin *ck_twin_for_unlocking(struct ck_subject *subject, const struct ck_command *launch)
{
    struct ck_twin *twin = subject->twins;
    while (twin && !fits(twin, launch))
        twin = twin->next;
    /* A callback may have stalled the driver. */
    bool may_wait = !ck_this_thread()->callback;
    if (twin)
        twin->users++;
    else
        twin = start_twin_unlocking(subject, launch);
    while (!twin->is_built && may_wait && fy_now_ns() < twin->awaited_until_ns)
        ck_sleep_unlocking(PAUSE_NS);
    if (twin->is_built && twin->program)
        return twin;
    if (!twin->is_built)
        ck_await_builders_at_exit();
    ck_count_unchecked(subject, twin->is_built ? twin->reason : CK_UNCHECKED_SLOW_BUILD);
    ck_twin_drop(twin);
    return NULL;
}
