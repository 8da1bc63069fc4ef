/* Call stacks. Equal stacks are one object, which is never freed, so a pointer names a site. */
#ifndef CK_STACK_H
#define CK_STACK_H

#include <stdbool.h>
#include <stdint.h>

struct ck_stack;

/* The program's frames above the caller, less those of the checker and the loader. `frame` and
 * `return_address` are those of the function that the program called: with them, a site that was
 * seen before is recognised without unwinding. The caller must have no lock of ours, since a JVM
 * may make it wait. */
const struct ck_stack *ck_stack_above(const void *frame, const void *return_address);
#define CK_STACK_HERE() ck_stack_above(__builtin_frame_address(0), __builtin_return_address(0))

/* The same by a plain unwinding, for rare events such as a call through the shim. */
const struct ck_stack *ck_stack_unwound(void);

/* In a signal handler: the interrupted code. A watchpoint stops `after` the instruction. */
const struct ck_stack *ck_stack_interrupted(const void *context, bool after);

/* A line of a kernel's source. `source` is its text, and `file` may be NULL. */
struct ck_kernel_frame {
    const char *function, *file, *source;
    unsigned line;
};

/* Innermost first. The frames and their texts are copied. */
const struct ck_stack *ck_stack_in_kernel(const struct ck_kernel_frame *frames, unsigned count);

/* The file with the code of a frame, from 0 for the innermost. NULL for code in no file, such as a
 * JIT compiler's, and "" past the last frame. */
const char *ck_stack_module(const struct ck_stack *stack, unsigned frame);

/* Small numbers from 0 up, for tables with a row per site. */
uint32_t ck_stack_number(const struct ck_stack *stack);

/* The live frame of the calling thread that contains a local variable. */
struct ck_frame {
    const uintptr_t *return_slot; /* the variable ends at or below this address */
    uintptr_t return_address;     /* what the slot has for as long as the frame lives */
};

/* False if `address` is in none of the calling thread's frames. */
bool ck_frame_containing(uintptr_t address, struct ck_frame *frame);

/* Whether the calling thread's frames lead from `live` up to `base`, and never down to `floor`. */
bool ck_frames_lead_to(uintptr_t floor, uintptr_t live, uintptr_t base);

#endif
