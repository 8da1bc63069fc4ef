/* Comparing the buffers of a kernel without source around its first launches, to see which of
 * them it writes. */
#include "check/detect/kernel/kernel.h"

#include "check/core/captures.h"
#include "check/report/options.h"

enum { OBSERVED_LAUNCHES = 2, OBSERVED_BYTES = 256 << 10 };

/* Of a program: the signature of each launch that was observed. */
struct observed {
    struct ck_state state;
    const struct ck_signature **at;
    size_t count;
};

/* Of a kernel, once its signature has had its share. */
static const struct ck_state_class done_class = {sizeof(struct ck_state)};
static const struct ck_state_class captures_class = {sizeof(struct ck_captures),
                                                     ck_captures_finalise};

static void finalise_observed(void *observed)
{
    ck_free(((struct observed *)observed)->at);
}

static const struct ck_state_class observed_class = {sizeof(struct observed), finalise_observed};

static bool can_observe(const struct ck_memory *memory)
{
    const struct ck_mapping *mapping = ck_mappings_live(memory->root);
    /* The host may change fine-grain memory meanwhile. */
    return memory->view.type != CK_IMAGE && !ck_is_fine_grain(memory) &&
           !(mapping && ck_map_writes(mapping->flags));
}

/* Counts the launch if it is to be observed. */
CK_LOCKED static bool is_chosen(const struct ck_enqueue *launch)
{
    struct ck_kernel *kernel = launch->command.kernel;
    if (!ck_options.watch || ck_state_find(kernel->object.states, &done_class) ||
        !kernel->object.parent || !ck_may_capture(launch))
        return false;
    for (unsigned i = 0; i < launch->command.use_count; i++) {
        if (ck_is_fine_grain(launch->command.uses[i].memory))
            return false;
    }
    struct observed *observed = ck_state_of(&kernel->object.parent->states, &observed_class);
    unsigned launches = 0;
    for (size_t i = 0; i < observed->count; i++)
        launches += observed->at[i] == kernel->signature;
    if (launches == OBSERVED_LAUNCHES) {
        ck_state_of(&kernel->object.states, &done_class);
        return false;
    }
    observed->at = ck_resize(observed->at, (observed->count + 1) * sizeof(void *));
    observed->at[observed->count++] = kernel->signature;
    return true;
}

void ck_observe_before_unlocking(struct ck_enqueue *launch)
{
    if (!is_chosen(launch))
        return;
    const struct ck_kernel *kernel = launch->command.kernel;
    struct ck_captures *captures = ck_state_of(&launch->command.states, &captures_class);
    for (unsigned i = 0; i < kernel->signature->count; i++) {
        struct ck_capture capture;
        if (!ck_capture_describe(kernel, i, &capture) || !capture.memory ||
            capture.param.writes != CK_UNKNOWN || !can_observe(capture.memory))
            continue;
        capture.size = fy_min(capture.size, OBSERVED_BYTES);
        ck_captures_add(captures, launch, capture);
    }
    ck_capture_before_unlocking(captures, launch);
}

CK_LOCKED static void note_write(struct ck_command *command, const struct ck_capture *capture)
{
    struct ck_use *written = NULL;
    for (unsigned i = 0; i < command->use_count; i++) {
        struct ck_use *use = &command->uses[i];
        if (use->argument == (int)capture->index)
            written = use;
        else if (use->memory->root == capture->memory->root)
            return; /* it is not known through which */
    }
    if (!written || capture->commands != capture->memory->root->commands)
        return;
    written->writes = CK_SURELY;
    command->kernel->signature->params[capture->index].writes = CK_SOMETIMES;
    ck_judge_access_flags(
        &(struct ck_command){
            .origin = command->origin, .uses = written, .use_count = 1, .kernel = command->kernel},
        CK_SURELY);
}

void ck_observe_after_unlocking(struct ck_enqueue *launch)
{
    struct ck_captures *captures = ck_state_find(launch->command.states, &captures_class);
    if (!captures || !ck_capture_after_unlocking(captures, launch))
        return;
    for (const struct ck_capture *at = captures->at; at < captures->at + captures->count; at++) {
        if (at->data[CK_BEFORE] && at->data[CK_AFTER] &&
            memcmp(at->data[CK_BEFORE], at->data[CK_AFTER], at->size) != 0)
            note_write(&launch->command, at);
    }
}
