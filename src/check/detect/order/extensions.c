/* Command buffers and semaphores. */
#include "check/detect/order/order.h"

#include "check/core/model/extensions.h"
#include "check/core/waits.h"

/* Of a command buffer. */
struct finalising {
    struct ck_state state;
    struct ck_where place; /* of the thread that is at it, if any */
    bool has_raced;
};

static const struct ck_state_class finalising_class = {sizeof(struct finalising)};

CK_LOCKED static void report_simultaneous_use(const struct ck_label *buffer,
                                              const struct ck_origin *submission,
                                              const struct ck_origin *earlier)
{
    ck_find(CK_CMDBUF_SIMULTANEOUS_USE, ck_by_order(CK_ERROR),
            CK_LABEL
            " was submitted with no order after its last submission, which may not have ended",
            CK_LABEL_OF(*buffer));
    ck_at_command("enqueued", submission);
    ck_at_command("earlier", earlier);
    ck_at_creation(buffer);
    ck_fix("put the event of @1 in the wait list of @0, or create it for simultaneous use");
}

CK_LOCKED static void report_gone(const struct ck_command *command, const struct ck_use *use,
                                  struct ck_where place, bool submits)
{
    ck_find(use->view.type == CK_SVM ? CK_SVM_USE_AFTER_FREE : CK_CMDBUF_ARG_RELEASED,
            ck_by_arguments(ck_severity_if(submits)),
            CK_LABEL " is gone, although a command buffer that %s has %s recorded on it",
            CK_LABEL_OF(use->view.label), submits ? "is being submitted" : "was still alive",
            ck_actor(&command->origin, use).text);
    ck_at(submits ? "enqueued" : "buffer released", place);
    ck_at("released", use->memory->object.released);
    ck_at_command("recorded", &command->origin);
    ck_at_creation(&use->view.label);
    ck_fix("release the command buffer before @1");
}

CK_LOCKED static void report_finalising_twice(const struct ck_label *buffer, struct ck_where place,
                                              struct ck_where other)
{
    ck_find(CK_CMDBUF_THREAD_RACE, CK_ERROR, "two threads were finalising " CK_LABEL " at once",
            CK_LABEL_OF(*buffer));
    ck_at("called", place);
    ck_at("other thread", other);
    ck_at_creation(buffer);
    ck_fix("let one thread finalise it, once");
}

CK_LOCKED static void report_unpaired(const struct ck_label *semaphore, bool signals,
                                      const struct ck_origin *command,
                                      const struct ck_origin *earlier)
{
    ck_find(CK_SEMAPHORE_UNPAIRED, CK_WARNING, "binary " CK_LABEL " is %s twice in a row",
            CK_LABEL_OF(*semaphore), signals ? "signalled" : "waited for");
    ck_at_command("enqueued", command);
    ck_at_command("earlier", earlier);
    ck_at_creation(semaphore);
    ck_fix("enqueue a %s between @1 and @0, or use a second semaphore",
           signals ? "wait" : "signal");
}

CK_LOCKED static void judge_recorded_uses(const struct ck_command_buffer *buffer, bool submits)
{
    const struct ck_command *command;
    const struct ck_use *gone = ck_command_buffer_find_gone(buffer, submits, &command);
    if (gone)
        report_gone(command, gone, ck_here(), submits);
}

void ck_judge_extension_command(const struct ck_command *command)
{
    const struct ck_extension_operands *operands = command->extension;
    const struct ck_command_buffer *buffer = operands->submitted;
    if (buffer && !buffer->allows_simultaneous_use && !ck_clock_is_gated(&command->clock) &&
        !ck_precedes(buffer->submitted.moment, &command->clock))
        report_simultaneous_use(&buffer->object.label, &command->origin, &buffer->submitted);
    if (buffer)
        judge_recorded_uses(buffer, true);
    for (cl_uint i = 0; i < operands->semaphore_count; i++) {
        const struct ck_semaphore *semaphore =
            ck_object_live(operands->semaphores[i], CK_KIND_SEMAPHORE);
        if (semaphore && semaphore->is_private && semaphore->last.place.stack &&
            semaphore->signalled == operands->signals)
            report_unpaired(&semaphore->object.label, operands->signals, &command->origin,
                            &semaphore->last);
    }
}

void ck_judge_command_buffer_release(const struct ck_object *object)
{
    judge_recorded_uses((const struct ck_command_buffer *)object, false);
}

void ck_note_finalising_unlocking(struct ck_object *object)
{
    if (object->class->kind != CK_KIND_COMMAND_BUFFER)
        return;
    struct finalising *finalising = ck_state_of(&object->states, &finalising_class);
    if (finalising->place.stack) {
        report_finalising_twice(&object->label, ck_here(), finalising->place);
        finalising->has_raced = true;
    }
    finalising->place = ck_here();
    if (((struct ck_command_buffer *)object)->creator != ck_thread.number && !ck_thread.callback)
        ck_pause_for_rival_unlocking(&finalising->has_raced);
}

void ck_note_finalised(struct ck_object *object)
{
    struct finalising *finalising = ck_state_find(object->states, &finalising_class);
    if (finalising)
        finalising->place.stack = NULL;
}
