/* Command buffers and semaphores. Intel's unified shared memory is judged as SVM. */
#include "check/rules/rules.h"

void ck_judge_extension(const char *cause, struct ck_where place)
{
    ck_find(CK_EXTENSION_NOT_MODELLED, CK_NOTE,
            "the checker cannot follow %s; from here on findings about order are one step less "
            "severe, and the host's accesses are not watched",
            cause);
    ck_at("called", place);
    ck_fix("for a full check, run the program with that extension switched off");
}

void ck_judge_argument_extension(const char *cause, struct ck_where place)
{
    ck_find(CK_EXTENSION_NOT_MODELLED, CK_NOTE,
            "the checker cannot follow %s; from here on findings about kernels' arguments are less "
            "severe",
            cause);
    ck_at("called", place);
    ck_fix("for a full check, run the program with that extension switched off");
}

void ck_judge_simultaneous_use(const struct ck_label *buffer, const struct ck_origin *submission,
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

void ck_judge_recorded_argument(const struct ck_command *command, const struct ck_use *use,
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

void ck_judge_finalising_twice(const struct ck_label *buffer, struct ck_where place,
                               struct ck_where other)
{
    ck_find(CK_CMDBUF_THREAD_RACE, CK_ERROR, "two threads were finalising " CK_LABEL " at once",
            CK_LABEL_OF(*buffer));
    ck_at("called", place);
    ck_at("other thread", other);
    ck_at_creation(buffer);
    ck_fix("let one thread finalise it, once");
}

void ck_judge_semaphore(const struct ck_label *semaphore, bool signals,
                        const struct ck_origin *command, const struct ck_origin *earlier)
{
    ck_find(CK_SEMAPHORE_UNPAIRED, CK_WARNING, "binary " CK_LABEL " is %s twice in a row",
            CK_LABEL_OF(*semaphore), signals ? "signalled" : "waited for");
    ck_at_command("enqueued", command);
    ck_at_command("earlier", earlier);
    ck_at_creation(semaphore);
    ck_fix("enqueue a %s between @1 and @0, or use a second semaphore",
           signals ? "wait" : "signal");
}
