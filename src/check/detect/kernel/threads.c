/* Threads that are inside calls on one kernel at the same time. */
#include "check/detect/kernel/kernel.h"

#include "check/core/waits.h"

enum { INTRUDER_PATIENCE_MS = 1000 };

struct caller {
    unsigned thread; /* or 0 */
    struct ck_where place;
};

struct callers {
    struct ck_state state;
    struct caller setting, launching;
    unsigned latest; /* the thread that changed or cloned it last */
    bool has_paused_setting, has_paused_launch, has_raced;
};

static const struct ck_state_class callers_class = {sizeof(struct callers)};

CK_LOCKED static struct callers *callers_of(struct ck_kernel *kernel)
{
    struct callers *callers = ck_state_find(kernel->object.states, &callers_class);
    return callers ? callers : ck_state_of(&kernel->object.states, &callers_class);
}

static bool is_another(struct caller caller)
{
    return caller.thread && caller.thread != ck_thread.number;
}

CK_LOCKED static void report(const struct ck_kernel *kernel, const struct callers *callers,
                             bool launches)
{
    bool setting = is_another(callers->setting);
    ck_find(setting && !launches ? CK_KERNEL_ARG_THREAD_RACE : CK_KERNEL_SET_ENQUEUE_RACE, CK_ERROR,
            "%s was called on kernel %s while another thread was %s", ck_here().call,
            kernel->signature->name, setting ? "changing it" : "launching it");
    ck_at("called", ck_here());
    ck_at("other thread", setting ? callers->setting.place : callers->launching.place);
    ck_at_creation(&kernel->object.label);
    ck_fix("give each thread its own cl_kernel, or hold a lock from the first argument until "
           "after the enqueue");
}

void ck_note_setting_unlocking(struct ck_object *object)
{
    if (object->class->kind != CK_KIND_KERNEL)
        return;
    struct ck_kernel *kernel = (struct ck_kernel *)object;
    struct callers *callers = callers_of(kernel);
    if (is_another(callers->setting) || is_another(callers->launching)) {
        report(kernel, callers, false);
        /* The other thread may have been paused by us, and must not lose its arguments to that. */
        callers->has_raced = true;
        for (unsigned ms = 0; callers->launching.thread && ms < INTRUDER_PATIENCE_MS; ms++)
            ck_sleep_unlocking(FY_NS_PER_MS);
    }
    callers->setting = (struct caller){ck_thread.number, ck_here()};
    /* A creator that hands its kernel on is too common to spend a pause on. */
    bool takes_over = callers->latest && callers->latest != ck_thread.number &&
                      callers->latest != kernel->creator;
    callers->latest = ck_thread.number;
    if (takes_over && !callers->has_paused_setting && !callers->has_raced && !ck_thread.callback) {
        callers->has_paused_setting = true;
        ck_pause_for_rival_unlocking(&callers->has_raced);
    }
}

void ck_note_set(struct ck_object *object)
{
    struct callers *callers = ck_state_find(object->states, &callers_class);
    if (callers && !is_another(callers->setting))
        callers->setting.thread = 0;
}

void ck_note_launching(const struct ck_command *launch)
{
    struct callers *callers = callers_of(launch->kernel);
    if (is_another(callers->setting))
        report(launch->kernel, callers, true);
    if (!launch->is_template)
        callers->launching = (struct caller){ck_thread.number, ck_here()};
}

void ck_pause_for_race_unlocking(struct ck_kernel *kernel)
{
    if (kernel->creator == ck_thread.number || kernel->last_setter != ck_thread.number ||
        ck_thread.callback)
        return;
    struct callers *callers = callers_of(kernel);
    if (callers->has_paused_launch)
        return;
    callers->has_paused_launch = true;
    ck_pause_for_rival_unlocking(&callers->has_raced);
}

void ck_note_launched(struct ck_kernel *kernel)
{
    struct callers *callers = callers_of(kernel);
    if (!is_another(callers->launching))
        callers->launching.thread = 0;
}
