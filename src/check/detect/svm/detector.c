#include "check/detect/svm/svm.h"

CK_LOCKED static void scan_new_memory(struct ck_memory *memory, struct ck_memory_request *request)
{
    if (request && request->host && memory->root == memory && memory->view.type != CK_OPAQUE)
        ck_scan_for_pointers(memory, memory->view.extent, (uintptr_t)request->host);
}

/* The host writes fine-grain memory without a call, so it is searched at some of its launches. */
CK_LOCKED static void scan_fine_grain(const struct ck_command *launch)
{
    const struct ck_access *indirect = &launch->kernel->indirect;
    for (unsigned i = 0; (indirect->reads || indirect->writes) && i < launch->use_count; i++) {
        struct ck_memory *root = launch->uses[i].memory->root;
        bool is_due = root->commands < 32 || (root->commands & (root->commands - 1)) == 0;
        if (ck_is_fine_grain(root))
            ck_scan_for_pointers(root, root->view.extent, is_due ? root->host : 0);
    }
}

CK_LOCKED static void judge_description(struct ck_command *command)
{
    const struct ck_mapping *unmapped = command->mapping;
    if (command->kernel) {
        scan_fine_grain(command);
    } else if (unmapped && ck_map_writes(unmapped->flags) && ck_svm_allocations.count &&
               fy_region_is_linear(&unmapped->host)) {
        ck_scan_for_pointers(unmapped->root, ck_hull(&unmapped->use.bytes),
                             ck_mapping_is_open(unmapped) ? unmapped->host.offset : 0);
    }
}

CK_LOCKED static void judge_launch(struct ck_enqueue *enqueue)
{
    if (enqueue->command.kernel)
        ck_judge_svm_pointers(&enqueue->command);
}

CK_LOCKED static void judge_recorded(struct ck_enqueue *launch,
                                     __attribute__((unused)) struct ck_command_buffer *fixed_in)
{
    judge_launch(launch);
}

const struct ck_detector ck_svm_detector = {
    .memory_created = scan_new_memory,
    .svm_named = ck_judge_svm_range,
    .svm_freeing = ck_judge_svm_free,
    .command_described = judge_description,
    .before_enqueue_unlocking = judge_launch,
    .before_recording_unlocking = judge_recorded,
    .command_ordered = ck_judge_enqueued_free,
    .command_admitted = ck_move_stored_pointers,
};
