/* Recognises a stack without unwinding it.
 *
 * Each thread keeps a trie of the stacks that it has unwound, innermost frame first. A step is a
 * return address in a slot of the stack. That address tells the size of the frame above, and so
 * where the next slot is. A walk therefore reads only slots of live frames, and a wrapper with
 * many callers costs one more look-up, not one for each caller. */
#include "check/core/support/memory.h"
#include "check/report/backtrace.h"

#include <errno.h>
#include <pthread.h>

enum { FEWEST_STEPS = 1 << 9, MOST_STEPS = 1 << 14 };

struct step {
    const uintptr_t *next_slot; /* NULL where the backtrace ended */
    struct step *likely_next;
    const void *slot; /* for a first step, the frame; NULL if the step is free */
    uintptr_t return_address;
    const struct step *previous;
    const struct ck_stack *stack; /* of a last step, once it was asked for */
};

/* A hash table with linear probing, which starts afresh when it is half full. */
struct memo {
    size_t capacity, used;
    struct step steps[];
};

static _Thread_local struct memo *own_memo;
static pthread_key_t memo_key;
static bool has_key;

static void forget_memo(void *memo)
{
    own_memo = NULL;
    ck_free(memo);
}

__attribute__((constructor)) static void create_key(void)
{
    has_key = pthread_key_create(&memo_key, forget_memo) == 0;
}

/* The step, or the free one where it belongs. */
static struct step *locate(struct memo *memo, const struct step *previous, const void *slot,
                           uintptr_t return_address)
{
    const uint64_t golden = 0x9E3779B97F4A7C15;
    uint64_t mixed = (((uintptr_t)previous + (uintptr_t)slot) * golden + return_address) * golden;
    for (size_t i = mixed >> 40;; i++) {
        struct step *step = &memo->steps[i & (memo->capacity - 1)];
        if (!step->slot || (step->slot == slot && step->return_address == return_address &&
                            step->previous == previous))
            return step;
    }
}

/* Follows the live stack to its last step, or to the first whose slot lies above `limit`. */
__attribute__((no_sanitize("address", "thread"))) static struct step *
recall(const void *frame, const void *return_address, uintptr_t limit)
{
    struct memo *memo = own_memo;
    if (!memo)
        return NULL;
    struct step *step = locate(memo, NULL, frame, (uintptr_t)return_address);
    while (step->next_slot && (uintptr_t)step->slot <= limit) {
        uintptr_t found = *step->next_slot;
        if (step->likely_next->return_address != found) {
            struct step *next = locate(memo, step, step->next_slot, found);
            if (!next->slot)
                return NULL;
            step->likely_next = next;
        }
        step = step->likely_next;
    }
    return step->slot ? step : NULL;
}

static struct memo *memo_with_room(void)
{
    struct memo *old = own_memo;
    if (!has_key || (old && old->used + CK_MAX_DEPTH <= old->capacity / 2))
        return old;
    int program_errno = errno;
    size_t capacity = old ? old->capacity : FEWEST_STEPS / 2;
    capacity *= capacity < MOST_STEPS ? 2 : 1;
    struct memo *memo = ck_alloc(sizeof *memo + capacity * sizeof *memo->steps);
    memo->capacity = capacity;
    bool kept = pthread_setspecific(memo_key, memo) == 0;
    own_memo = kept ? memo : old;
    ck_free(kept ? old : memo);
    errno = program_errno;
    return kept ? memo : NULL;
}

/* Returns the last step, or NULL if the backtrace cannot be recognised again. */
static struct step *remember(const void *frame, const struct ck_backtrace *backtrace)
{
    struct memo *memo = backtrace->has_slots ? memo_with_room() : NULL;
    struct step *previous = NULL;
    for (unsigned i = 0; memo && i < backtrace->depth; i++) {
        const void *slot = i == 0 ? frame : backtrace->slots[i];
        uintptr_t return_address = backtrace->addresses[i] + 1;
        struct step *step = locate(memo, previous, slot, return_address);
        memo->used += !step->slot;
        *step = (struct step){.slot = slot, .return_address = return_address, .previous = previous};
        if (previous) {
            previous->likely_next = step;
            previous->next_slot = slot;
        }
        previous = step;
    }
    return previous;
}

__attribute__((noinline)) static const struct ck_stack *learn(const void *frame)
{
    struct ck_backtrace backtrace;
    ck_backtrace_above(frame, &backtrace);
    const struct ck_stack *stack = ck_backtrace_intern(&backtrace);
    struct step *last = remember(frame, &backtrace);
    if (last)
        last->stack = stack;
    return stack;
}

const struct ck_stack *ck_stack_above(const void *frame, const void *return_address)
{
    const struct step *last = recall(frame, return_address, UINTPTR_MAX);
    const struct ck_stack *native = last && last->stack ? last->stack : learn(frame);
    if (native->depth && !native->calls[native->depth - 1].module && !native->before_python)
        return ck_stack_in_java(native);
    return ck_stack_completed(native);
}

static unsigned steps_to(const struct step *step)
{
    unsigned count = 0;
    for (; step; step = step->previous)
        count++;
    return count;
}

__attribute__((noinline)) bool ck_frame_containing(uintptr_t address, struct ck_frame *frame)
{
    const void *own = __builtin_frame_address(0);
    const struct step *step = recall(own, __builtin_return_address(0), address);
    if (!step) {
        struct ck_backtrace backtrace;
        ck_backtrace_above(own, &backtrace);
        remember(own, &backtrace);
        return ck_frame_search(address, frame);
    }
    if (address < (uintptr_t)own)
        return false;
    if ((uintptr_t)step->slot <= address)
        return steps_to(step) == CK_MAX_DEPTH && ck_frame_search(address, frame);
    *frame = (struct ck_frame){step->slot, step->return_address};
    return true;
}
