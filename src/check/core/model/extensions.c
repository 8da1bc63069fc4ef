#include "check/core/model/extensions.h"

/* The driver retains what a command names itself, but not a kernel's arguments. */
static bool is_retained(const struct ck_command *command, const struct ck_use *use)
{
    return !command->kernel && use->view.type != CK_SVM;
}

CK_LOCKED static void forget_commands(struct ck_object *object)
{
    struct ck_command_buffer *buffer = (struct ck_command_buffer *)object;
    while (buffer->count) {
        struct ck_recorded *recorded = &buffer->commands[--buffer->count];
        for (unsigned i = 0; i < recorded->command.use_count; i++) {
            if (is_retained(&recorded->command, &recorded->command.uses[i]))
                ck_object_remove_dependent(&recorded->command.uses[i].memory->object);
        }
        ck_command_clear(&recorded->command);
        ck_free(recorded->after);
    }
    ck_free(buffer->commands);
    buffer->commands = NULL;
}

const struct ck_class ck_command_buffer_class = {CK_KIND_COMMAND_BUFFER, "command buffer",
                                                 sizeof(struct ck_command_buffer), forget_commands,
                                                 forget_commands};

void ck_command_buffer_add(struct ck_command_buffer *buffer, const struct ck_recorded *recorded)
{
    if ((buffer->count & (buffer->count - 1)) == 0)
        buffer->commands =
            ck_resize(buffer->commands, fy_max(1, 2 * (size_t)buffer->count) * sizeof *recorded);
    buffer->commands[buffer->count++] = *recorded;
    for (unsigned i = 0; i < recorded->command.use_count; i++) {
        if (is_retained(&recorded->command, &recorded->command.uses[i]))
            ck_object_add_dependent(&recorded->command.uses[i].memory->object);
    }
}

const struct ck_use *ck_command_buffer_find_gone(const struct ck_command_buffer *buffer,
                                                 bool or_svm, const struct ck_command **command)
{
    for (unsigned i = 0; i < buffer->count; i++) {
        *command = &buffer->commands[i].command;
        for (unsigned j = 0; j < (*command)->use_count; j++) {
            const struct ck_use *use = &(*command)->uses[j];
            if (!ck_object_is_alive(&use->memory->object) && (or_svm || use->view.type != CK_SVM))
                return use;
        }
    }
    return NULL;
}

CK_LOCKED static void forget_signal(struct ck_object *object)
{
    ck_clock_free(&((struct ck_semaphore *)object)->clock);
}

const struct ck_class ck_semaphore_class = {CK_KIND_SEMAPHORE, "semaphore",
                                            sizeof(struct ck_semaphore), NULL, forget_signal};

void ck_extensions_note(const struct ck_command *command)
{
    const struct ck_extension_operands *operands = command->extension;
    if (operands->submitted)
        operands->submitted->submitted = command->origin;
    for (cl_uint i = 0; i < operands->semaphore_count; i++) {
        struct ck_semaphore *semaphore = ck_object_live(operands->semaphores[i], CK_KIND_SEMAPHORE);
        if (!semaphore)
            continue;
        semaphore->signalled = operands->signals;
        semaphore->last = command->origin;
        if (operands->signals)
            ck_clock_join(&semaphore->clock, &command->clock);
    }
}
