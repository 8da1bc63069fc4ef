/* Handles that are released, of the wrong type, or never released. */
#include "check/detect/calls/calls.h"

#include "check/core/model/svm.h"

static const char *const expected[CK_KIND_COUNT] = {
    [CK_KIND_CONTEXT] = "cl_context",
    [CK_KIND_QUEUE] = "cl_command_queue",
    [CK_KIND_MEMORY] = "cl_mem",
    [CK_KIND_SAMPLER] = "cl_sampler",
    [CK_KIND_PROGRAM] = "cl_program",
    [CK_KIND_KERNEL] = "cl_kernel",
    [CK_KIND_EVENT] = "cl_event",
    [CK_KIND_COMMAND_BUFFER] = "cl_command_buffer_khr",
    [CK_KIND_SEMAPHORE] = "cl_semaphore_khr",
};

CK_LOCKED static void report_unowned(const struct ck_object *object, bool releases,
                                     struct ck_where place)
{
    bool alive = ck_object_is_alive(object);
    if (releases)
        ck_find(CK_OVER_RELEASE, CK_ERROR,
                CK_LABEL " was released although the program holds no reference to it",
                CK_LABEL_OF(object->label));
    else
        ck_find(CK_STALE_HANDLE, ck_severity_if(!alive),
                "%s was given " CK_LABEL " after its last reference was released%s", place.call,
                CK_LABEL_OF(object->label),
                alive ? "; only other objects still keep it alive" : "");
    ck_at(releases ? "released again" : "used", place);
    ck_at("released", object->released);
    ck_at_creation(&object->label);
    ck_fix(releases ? "remove one of the releases, or retain it for the second owner"
                    : "move the release at @1 after the last use, or retain it");
}

void ck_judge_handle(const struct ck_object *object, enum ck_kind kind)
{
    const struct ck_callback *callback = ck_this_thread()->callback;
    struct ck_where place = ck_here();
    bool releases = strncmp(place.call, "clRelease", strlen("clRelease")) == 0;
    bool alive = ck_object_is_alive(object);
    if (callback && callback->dying == object->handle && !alive) {
        ck_find(CK_DESTRUCTOR_USES_OBJECT, CK_ERROR,
                "the destructor callback of " CK_LABEL " passed it to %s",
                CK_LABEL_OF(object->label), place.call);
        ck_at("used", place);
        ck_at_creation(&object->label);
        ck_fix("query what the callback needs beforehand, and pass it as user data");
    } else if (object->class->kind != kind) {
        ck_find(CK_WRONG_HANDLE_TYPE, CK_ERROR, "%s was given " CK_LABEL " where it takes a %s",
                place.call, CK_LABEL_OF(object->label), expected[kind]);
        ck_at("used", place);
        ck_at_creation(&object->label);
        ck_fix("pass a %s at @0", expected[kind]);
    } else if (releases || !alive || !object->lent) {
        report_unowned(object, releases, place);
    }
}

struct leak {
    const struct ck_label *first;
    unsigned long count;
};

/* Grouped by site here, since a program may leak millions of events. */
static void count_leak(const struct ck_object *object, struct leak **leaks, uint32_t *count)
{
    if (!object->references || object->foreign)
        return;
    uint32_t site = ck_stack_number(object->label.created.stack);
    if (site >= *count) {
        *leaks = ck_resize(*leaks, (2 * site + 1) * sizeof **leaks);
        memset(*leaks + *count, 0, (2 * site + 1 - *count) * sizeof **leaks);
        *count = 2 * site + 1;
    }
    if ((*leaks)[site].count++ == 0)
        (*leaks)[site].first = &object->label;
}

void ck_judge_leaks(void)
{
    struct leak *leaks = NULL;
    uint32_t count = 0;
    for (struct ck_object *object = ck_objects(); object; object = object->hh.next)
        count_leak(object, &leaks, &count);
    CK_EACH (ck_svm, svm, &ck_svm_allocations, 0, UINTPTR_MAX)
        count_leak(&svm->memory->object, &leaks, &count);
    for (const struct leak *leak = leaks; leak && leak < leaks + count; leak++) {
        if (leak->count == 0)
            continue;
        if (leak->count == 1)
            ck_find(CK_OBJECT_LEAKED, CK_NOTE, CK_LABEL " was never released",
                    CK_LABEL_OF(*leak->first));
        else
            ck_find(CK_OBJECT_LEAKED, CK_NOTE,
                    CK_LABEL " and %lu more from the same place were never released",
                    CK_LABEL_OF(*leak->first), leak->count - 1);
        ck_at_creation(leak->first);
        ck_of_leak(leak->first->noun, leak->count);
        ck_fix("release what is created at @0 once it is no longer needed");
    }
    ck_free(leaks);
}
