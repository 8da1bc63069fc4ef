#include "check/report/backtrace.h"

#include "base/numbers.h"
#include "check/report/java.h"
#include "check/report/python.h"
#include "check/report/table.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <unwind.h>

/* Recursion can make stacks without end. Once memory runs short, new ones keep only this much. */
enum { SHORT_DEPTH = 4 };
enum { MOST_BEFORE_PYTHON = 32, MOST_IN_PYTHON = 16, MOST_IN_JAVA = 16 };
/* More than a record keeps, so that it marks the cut. */
enum { LONGEST_LINE = 4200 };

struct walk {
    struct ck_backtrace *backtrace;
    uintptr_t above; /* the backtrace begins above this address, or if it is 0, at a signal */
};

struct frame_search {
    uintptr_t address, bottom;
    struct ck_frame *frame;
    bool found;
};

static struct ck_table by_backtrace, by_calls, kernel_lines;
static atomic_uint next_number = 1;
static struct ck_stack empty;

/* A call on x86-64 pushes the return address. Where calls do not, the comparison fails. */
__attribute__((no_sanitize("address", "thread"))) static const uintptr_t *
return_slot(struct _Unwind_Context *context)
{
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as integers */
    const uintptr_t *slot = (const uintptr_t *)_Unwind_GetCFA(context) - 1;
    return !interrupted && address && *slot == address ? slot : NULL;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    const struct walk *walk = data;
    struct ck_backtrace *backtrace = walk->backtrace;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    bool begun =
        backtrace->depth > 0 || (walk->above ? _Unwind_GetCFA(context) > walk->above : interrupted);
    if (!address || !begun)
        return _URC_NO_REASON;
    backtrace->addresses[backtrace->depth] = interrupted ? address : address - 1;
    backtrace->slots[backtrace->depth] = return_slot(context);
    backtrace->has_slots &= backtrace->slots[backtrace->depth] != NULL;
    return ++backtrace->depth < CK_MAX_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void ck_backtrace_above(const void *frame, struct ck_backtrace *backtrace)
{
    backtrace->depth = 0;
    backtrace->has_slots = true;
    _Unwind_Backtrace(add_frame, &(struct walk){backtrace, (uintptr_t)frame});
}

/* A stack that begins in the interpreter keeps a few calls, which may be an embedding program's. */
static unsigned count_before_python(const struct ck_call *calls, unsigned depth)
{
    const struct ck_module *interpreter = ck_python_interpreter();
    for (unsigned i = 0; interpreter && i < depth; i++) {
        if (calls[i].module == interpreter)
            return (unsigned)(i > 0 ? fy_min(i, MOST_BEFORE_PYTHON) : fy_min(depth, SHORT_DEPTH));
    }
    return 0;
}

static struct ck_stack *intern_calls(const struct ck_call *calls, unsigned depth)
{
    size_t bytes = depth * sizeof *calls;
    uint64_t hash = ck_hash(0, calls, bytes);
    struct ck_stack *stack = ck_table_find(&by_calls, hash);
    if (stack)
        return stack;
    if (depth > SHORT_DEPTH && ck_pool_is_half_spent())
        return NULL;
    stack = ck_keep(sizeof *stack + bytes);
    if (!stack)
        return NULL;
    stack->number = next_number++;
    stack->depth = depth;
    stack->before_python = count_before_python(calls, depth);
    memcpy(stack->calls, calls, bytes);
    return ck_table_add(&by_calls, hash, stack);
}

static struct ck_stack *intern_new(const struct ck_backtrace *backtrace)
{
    struct ck_call calls[CK_MAX_DEPTH] = {0};
    unsigned depth = 0;
    int program_errno = errno;
    for (unsigned i = 0; i < backtrace->depth; i++) {
        const struct ck_module *module = ck_module_at(backtrace->addresses[i]);
        if (!module || !module->hidden)
            calls[depth++] =
                (struct ck_call){module, backtrace->addresses[i] - (module ? module->bias : 0)};
    }
    errno = program_errno;
    struct ck_stack *stack = intern_calls(calls, depth);
    if (!stack && depth > SHORT_DEPTH)
        stack = intern_calls(calls, SHORT_DEPTH);
    return stack ? stack : &empty;
}

const struct ck_stack *ck_backtrace_intern(const struct ck_backtrace *backtrace)
{
    uint64_t hash =
        ck_hash(0, backtrace->addresses, backtrace->depth * sizeof *backtrace->addresses);
    struct ck_stack *stack = ck_table_find(&by_backtrace, hash);
    if (stack)
        return stack;
    stack = intern_new(backtrace);
    return ck_pool_is_half_spent() ? stack : ck_table_add(&by_backtrace, hash, stack);
}

const struct ck_stack *ck_stack_in_python(const struct ck_stack *native)
{
    struct ck_call calls[MOST_BEFORE_PYTHON + MOST_IN_PYTHON];
    unsigned kept = native->before_python;
    memcpy(calls, native->calls, kept * sizeof *calls);
    unsigned added = ck_python_calls(calls + kept, MOST_IN_PYTHON);
    const struct ck_stack *stack = added > 0 ? intern_calls(calls, kept + added) : NULL;
    return stack ? stack : native;
}

const struct ck_stack *ck_stack_in_java(const struct ck_stack *native)
{
    struct ck_call calls[CK_MAX_DEPTH];
    unsigned kept = native->depth - 1;
    memcpy(calls, native->calls, kept * sizeof *calls);
    int program_errno = errno;
    unsigned added =
        ck_java_calls(calls + kept, (unsigned)fy_min(MOST_IN_JAVA, CK_MAX_DEPTH - kept));
    errno = program_errno;
    const struct ck_stack *stack = added > 0 ? intern_calls(calls, kept + added) : NULL;
    return stack ? stack : native;
}

static const struct ck_module *kernel_line(const struct ck_kernel_frame *frame)
{
    const char *function = frame->function ? frame->function : "";
    const char *file = frame->file ? frame->file : "";
    const char *source = frame->source ? frame->source : "";
    size_t length = fy_min(strcspn(source, "\r\n"), LONGEST_LINE);
    uint64_t hash = ck_hash(ck_hash_text(ck_hash_text(0, function), file), source, length);
    struct ck_module *module = ck_table_find(&kernel_lines, hash);
    if (module)
        return module;
    module = ck_keep(sizeof *module + strlen(file) + strlen(function) + length + 3);
    if (!module)
        return NULL;
    char *name = stpcpy(module->path, file) + 1;
    char *text = stpcpy(name, function) + 1;
    for (size_t i = 0; i < length; i++)
        text[i] = (char)(source[i] == '\t' ? ' ' : source[i]);
    module->function = name;
    module->source = text;
    return ck_table_add(&kernel_lines, hash, module);
}

const struct ck_stack *ck_stack_in_kernel(const struct ck_kernel_frame *frames, unsigned count)
{
    struct ck_call calls[CK_MAX_DEPTH];
    unsigned depth = (unsigned)fy_min(count, CK_MAX_DEPTH);
    for (unsigned i = 0; i < depth; i++)
        calls[i] = (struct ck_call){kernel_line(&frames[i]), frames[i].line};
    const struct ck_stack *stack = depth > 0 ? intern_calls(calls, depth) : NULL;
    if (!stack && depth > SHORT_DEPTH)
        stack = intern_calls(calls, SHORT_DEPTH);
    return stack ? stack : &empty;
}

__attribute__((noinline)) const struct ck_stack *ck_stack_unwound(void)
{
    struct ck_backtrace backtrace;
    ck_backtrace_above(__builtin_frame_address(0), &backtrace);
    return ck_stack_completed(ck_backtrace_intern(&backtrace));
}

/* The unwinder reads the same context from the innermost signal frame. */
const struct ck_stack *ck_stack_interrupted(const void *context, bool after)
{
    (void)context;
    struct ck_backtrace backtrace;
    ck_backtrace_above(NULL, &backtrace);
    if (after && backtrace.depth > 0)
        backtrace.addresses[0]--;
    return ck_stack_completed(ck_backtrace_intern(&backtrace));
}

const char *ck_stack_module(const struct ck_stack *stack, unsigned frame)
{
    if (frame >= stack->depth)
        return "";
    return stack->calls[frame].module ? stack->calls[frame].module->path : NULL;
}

uint32_t ck_stack_number(const struct ck_stack *stack)
{
    return stack->number;
}

static _Unwind_Reason_Code test_frame(struct _Unwind_Context *context, void *data)
{
    struct frame_search *search = data;
    const uintptr_t *slot = return_slot(context);
    if (slot && search->bottom <= search->address && search->address < (uintptr_t)slot) {
        *search->frame = (struct ck_frame){slot, _Unwind_GetIP(context)};
        search->found = true;
        return _URC_END_OF_STACK;
    }
    search->bottom = _Unwind_GetCFA(context);
    return _URC_NO_REASON;
}

bool ck_frame_search(uintptr_t address, struct ck_frame *frame)
{
    struct frame_search search = {address, UINTPTR_MAX, frame};
    _Unwind_Backtrace(test_frame, &search);
    return search.found;
}

struct ascent {
    uintptr_t floor, live, base;
    bool begun, arrived;
};

static _Unwind_Reason_Code ascend(struct _Unwind_Context *context, void *data)
{
    struct ascent *ascent = data;
    uintptr_t top = _Unwind_GetCFA(context);
    ascent->arrived = ascent->begun && top >= ascent->base;
    if (ascent->arrived || (ascent->begun && top <= ascent->floor))
        return _URC_END_OF_STACK;
    ascent->begun |= ascent->live <= top && top < ascent->base;
    return _URC_NO_REASON;
}

bool ck_frames_lead_to(uintptr_t floor, uintptr_t live, uintptr_t base)
{
    struct ascent ascent = {floor, live, base};
    _Unwind_Backtrace(ascend, &ascent);
    return ascent.arrived;
}
