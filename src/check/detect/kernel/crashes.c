/* A CPU driver runs kernels inside the process, and a crash there has no useful frame. */
#include "check/detect/kernel/kernel.h"

#include "check/report/text.h"

#include <stdio.h>

enum { MOST_KEPT = 32, FRAMES_SEARCHED = 3, MOST_NAMED = 4 };

/* The latest launch of one kernel on one queue. */
struct launch {
    struct ck_origin origin; /* its moment is that of the last that the driver has accepted */
    unsigned calls;          /* whose command has no moment yet */
};

static CK_GUARDED struct launch launches[MOST_KEPT];
static CK_GUARDED bool lost_one;

CK_LOCKED static bool may_be_running(const struct launch *launch)
{
    return launch->origin.kernel && (launch->calls || !ck_seen(launch->origin.moment, CK_POLLED));
}

static bool is_of(const struct launch *launch, const struct ck_origin *origin)
{
    return launch->origin.kernel == origin->kernel && launch->origin.queue == origin->queue;
}

CK_LOCKED static struct launch *entry_for(const struct ck_origin *origin)
{
    static struct launch *latest = launches;
    if (is_of(latest, origin))
        return latest;
    for (size_t i = 0; i < MOST_KEPT; i++) {
        if (is_of(&launches[i], origin))
            return latest = &launches[i];
    }
    size_t first = (size_t)(latest - launches);
    for (size_t i = 1; i <= MOST_KEPT; i++) {
        latest = &launches[(first + i) % MOST_KEPT];
        if (!may_be_running(latest))
            break;
    }
    lost_one |= may_be_running(latest);
    *latest =
        (struct launch){{.place = origin->place, .kernel = origin->kernel, .queue = origin->queue}};
    return latest;
}

void ck_note_starting(const struct ck_command *launch)
{
    struct launch *entry = entry_for(&launch->origin);
    entry->origin.place = launch->origin.place;
    entry->calls++;
}

void ck_note_refused(const struct ck_command *launch)
{
    struct launch *entry = entry_for(&launch->origin);
    entry->calls -= entry->calls > 0;
}

void ck_note_placed(struct ck_command *command)
{
    if (!command->origin.kernel)
        return;
    struct launch *entry = entry_for(&command->origin);
    entry->origin = command->origin;
    entry->calls -= entry->calls > 0;
}

/* PoCL compiles a kernel to NAME/SIZES/NAME.so. Gives nothing for any other file. */
static struct ck_phrase kernel_compiled_to(const char *path)
{
    struct ck_phrase name = {""};
    const char *file = strrchr(path, '/');
    const char *sizes = file ? memrchr(path, '/', (size_t)(file - path)) : NULL;
    size_t length = file ? strcspn(file, ".") : 0;
    if (sizes && (size_t)(sizes - path) >= length && strcmp(file + length, ".so") == 0 &&
        strncmp(sizes - length, file, length) == 0)
        snprintf(name.text, sizeof name.text, "%.*s", (int)length - 1, file + 1);
    return name;
}

/* Other drivers run code that is in no file. A kernel may have called memcpy or a built-in. */
static bool is_in_kernel(const struct ck_stack *stack, struct ck_phrase *name)
{
    for (unsigned frame = 0; frame < FRAMES_SEARCHED; frame++) {
        const char *path = ck_stack_module(stack, frame);
        *name = path ? kernel_compiled_to(path) : (struct ck_phrase){""};
        if (!path || *name->text)
            return true;
    }
    return false;
}

/* Those that may be running; only those of this name, if there are any. */
CK_LOCKED static size_t find_suspects(const char *name, const struct ck_origin **suspects)
{
    size_t count = 0;
    for (size_t i = 0; i < MOST_KEPT; i++) {
        if (may_be_running(&launches[i]) && (!*name || !strcmp(launches[i].origin.kernel, name)))
            suspects[count++] = &launches[i].origin;
    }
    return count;
}

void ck_judge_driver_crash(const struct ck_crash *crash)
{
    /* LLVM's handler lets the instruction fault again, and other work-items fault too. */
    static bool is_reported;
    struct ck_phrase name;
    const struct ck_origin *suspects[MOST_KEPT];
    if (is_reported || !is_in_kernel(crash->stack, &name))
        return;
    size_t count = find_suspects(name.text, suspects);
    bool is_named = count > 0 && *name.text;
    count = count ? count : find_suspects("", suspects);
    if (count == 0)
        return;
    is_reported = true;
    char names[400];
    struct ck_text text = CK_TEXT_IN(names);
    for (size_t i = 0; i < (is_named ? 1 : fy_min(count, MOST_NAMED)); i++)
        ck_text_print(&text, "%s%s", i ? " or " : "", suspects[i]->kernel);
    if (!is_named && (count > MOST_NAMED || lost_one))
        ck_text_print(&text, ", or another that has not been waited for,");
    if (crash->has_address)
        ck_find(CK_KERNEL_CRASHED, CK_ERROR, "kernel %s crashed the process by %s address %#zx",
                names, crash->stores ? "writing" : "reading", (size_t)crash->address);
    else
        ck_find(CK_KERNEL_CRASHED, CK_ERROR,
                "kernel %s crashed the process with a misaligned or impossible address", names);
    for (size_t i = 0; i < fy_min(count, MOST_NAMED); i++)
        ck_at_command("enqueued", suspects[i]);
    ck_fix("compare its indices with the sizes of its arguments; --no-sampling checks inside every "
           "launch, where the source is known");
}
