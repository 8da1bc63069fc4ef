/* The inside of a stack, and the unwinding that finds it. */
#ifndef CK_BACKTRACE_H
#define CK_BACKTRACE_H

#include "check/report/modules.h"
#include "check/report/stack.h"

enum { CK_MAX_DEPTH = 64 };

struct ck_stack {
    uint32_t number, depth;
    uint32_t
        before_python; /* the calls that stay in front of the Python frames, or 0 without any */
    struct ck_call {
        const struct ck_module *module; /* or NULL */
        uintptr_t address;              /* in the module's file, and within the instruction */
    } calls[];
};

/* Frames as the unwinder found them, innermost first. */
struct ck_backtrace {
    unsigned depth;
    bool has_slots; /* no signal frame intervenes, and each return address was found in memory */
    uintptr_t addresses[CK_MAX_DEPTH];
    const uintptr_t *slots[CK_MAX_DEPTH]; /* where the frame's callee keeps its return address */
};

/* Begins with the caller of the function that `frame` belongs to. */
void ck_backtrace_above(const void *frame, struct ck_backtrace *backtrace);
const struct ck_stack *ck_backtrace_intern(const struct ck_backtrace *backtrace);

/* Puts the thread's Python frames in place of the interpreter's, which are the same for any line.
 */
const struct ck_stack *ck_stack_in_python(const struct ck_stack *native);

/* Puts its Java frames, if any, in place of the generated code with which the stack ends. */
const struct ck_stack *ck_stack_in_java(const struct ck_stack *native);

static inline const struct ck_stack *ck_stack_completed(const struct ck_stack *native)
{
    return native->before_python ? ck_stack_in_python(native) : native;
}

/* ck_frame_containing, for stacks that a backtrace does not cover. */
bool ck_frame_search(uintptr_t address, struct ck_frame *frame);

#endif
