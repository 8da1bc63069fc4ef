#include "check/detect/host/listener.h"

#include "check/core/support/context.h"
#include "check/core/support/lines.h"
#include "check/core/support/own_stack.h"
#include "check/core/support/peek.h"
#include "check/detect/host/watch/guards.h"
#include "check/detect/host/watch/placement.h"
#include "check/report/options.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <unwind.h>

static atomic_bool watching;
static bool takes_signals;
/* Of the C library: all of it, and where its memmove starts. */
static struct fy_span libc;
static uintptr_t libc_memmove;

bool ck_is_watching(void)
{
    return atomic_load_explicit(&watching, memory_order_relaxed);
}

bool ck_sees_frees(void)
{
    return ck_is_watching() && ck_shim->sees_heap();
}

static bool runs_program(void)
{
    return *ck_shim->runner() == CK_PROGRAM;
}

void ck_watch_scopes(uintptr_t live_frame, struct ck_where place)
{
    for (struct ck_scope scope; ck_is_watching() && ck_scope_take_ended(live_frame, &scope);) {
        ck_lock();
        ck_tripwires_discard(scope.span);
        ck_judge_loss(scope.span, "went out of scope", scope.number, place);
        ck_unlock();
    }
}

/* Unwinds only for memory that matters, and not under the lock. */
CK_TAKES_LOCK static bool lock_with_place(struct fy_span span, const char *call,
                                          struct ck_where *place)
{
    ck_lock();
    if (!runs_program() || !ck_is_claimed(span))
        return false;
    ck_unlock();
    *place = (struct ck_where){call, ck_stack_unwound()};
    ck_lock();
    ck_this_thread()->place = *place;
    return true;
}

static void losing(uintptr_t begin, size_t size, enum ck_loss how)
{
    static const char *const words[] = {
        [CK_FREED] = "freed", [CK_REALLOCATED] = "reallocated", [CK_UNMAPPED] = "unmapped"};
    if (!ck_is_watching() || ck_is_locked_here())
        return;
    struct fy_span span = {begin, begin + size};
    struct ck_where place;
    bool judged = lock_with_place(span, NULL, &place);
    if (judged)
        ck_tripwires_clear_span(span);
    /* With the spare page of a block that has its own. */
    struct ck_block block;
    bool has_spare = how != CK_REPROTECTED && ck_find_block(begin, &block) && block.own_pages;
    ck_tripwires_discard(has_spare ? (struct fy_span){begin, ck_pages_around(span).end + 1} : span);
    if (how != CK_REPROTECTED) {
        ck_lose_mappings(span);
        ck_lose_readback(span);
        if (judged)
            ck_judge_loss(span, words[how], 0, place);
    }
    ck_unlock();
}

static void system_access(uintptr_t begin, size_t size, bool stores, const char *function)
{
    if (!ck_is_watching() || ck_is_locked_here())
        return;
    struct fy_span span = {begin, begin + size};
    struct ck_touch touch = {.bytes = ck_region_of(span), .stores = stores};
    bool judged = lock_with_place(span, function, &touch.place);
    /* Locals are often reused as buffers for I/O. */
    if (judged) {
        ck_unlock();
        ck_watch_scopes((uintptr_t)__builtin_frame_address(0), touch.place);
        ck_lock();
    }
    ck_tripwires_system_access(span, stores, judged ? &touch : NULL);
    ck_unlock();
}

static bool take_fault(const siginfo_t *info, void *context)
{
    static _Thread_local uint64_t lifted_at_last_retry;
    uintptr_t address = (uintptr_t)info->si_addr;
    struct ck_touch touch = {.bytes = fy_region_linear(address, 1),
                             .stores = ck_registers_of(context).fault_was_store};
    ck_lock();
    bool judged = runs_program() && ck_tripwires_guard(address);
    if (judged) {
        ck_unlock();
        touch.place.stack = ck_stack_interrupted(context, false);
        ck_lock();
    }
    bool ours = ck_tripwires_fault(address, judged ? &touch : NULL);
    /* Another thread may have lifted the guard since the fault. */
    if (!ours && lifted_at_last_retry != ck_guards_lifted()) {
        lifted_at_last_retry = ck_guards_lifted();
        ours = true;
    }
    ck_unlock();
    return ours;
}

/* The C library's string functions load whole vectors, beyond the bytes that they were given. Its
 * memmove does not, and its variants lie within a few lines of each other. */
static bool may_overread(uintptr_t instruction)
{
    if (instruction < libc.begin || instruction >= libc.end)
        return false;
    uintptr_t function = (uintptr_t)_Unwind_FindEnclosingFunction(ck_pointer(instruction));
    return function - libc_memmove > 256;
}

static void take_trap(const siginfo_t *info, void *context)
{
    bool judged = runs_program();
    struct ck_touch touch = {.place.stack = judged ? ck_stack_interrupted(context, true) : NULL};
    struct ck_registers registers = ck_registers_of(context);
    bool overreads = may_overread(registers.instruction);
    touch.by_c_library = libc.begin <= registers.instruction && registers.instruction < libc.end;
    if (judged)
        ck_watch_scopes(registers.stack, touch.place);
    ck_lock();
    struct ck_hit hit;
    if (ck_watchpoint_take_hit(info, overreads ? &registers : NULL, &hit)) {
        touch.bytes = ck_region_of(hit.word);
        touch.is_within = true;
        touch.stores = hit.stores;
        ck_tripwires_trap(&hit, judged ? &touch : NULL);
    }
    ck_unlock();
}

/* The program is about to crash, unless it has a handler: then the page may be one of its own. */
static void explain_fault(const siginfo_t *info, void *context)
{
    if (!ck_is_watching() || ck_shim->program_handles_faults())
        return;
    uintptr_t address = (uintptr_t)info->si_addr;
    if (!runs_program()) {
        struct ck_crash crash = {ck_stack_interrupted(context, false), info->si_code != SI_KERNEL,
                                 ck_registers_of(context).fault_was_store, address};
        ck_lock();
        CK_TELL(driver_crashed, (&crash));
        ck_unlock();
        return;
    }
    struct fy_span around = {address - fy_min(address, FY_PAGE_BYTES), address + FY_PAGE_BYTES};
    ck_lock();
    bool is_near = ck_ranges_first(&ck_live_mappings, around.begin, around.end);
    ck_unlock();
    if (!is_near)
        return;
    struct ck_touch touch = {fy_region_linear(address, 1), ck_registers_of(context).fault_was_store,
                             .place.stack = ck_stack_interrupted(context, false)};
    ck_lock();
    ck_judge_crash(&touch, around);
    ck_unlock();
}

struct signal {
    int number;
    siginfo_t *info;
    void *context;
    bool ours;
};

static bool may_be_guard(const struct signal *signal)
{
    return signal->info->si_code == SEGV_ACCERR && takes_signals;
}

static void work_out(void *data)
{
    struct signal *signal = data;
    if (signal->number == SIGTRAP) {
        take_trap(signal->info, signal->context);
        return;
    }
    signal->ours = may_be_guard(signal) && take_fault(signal->info, signal->context);
    if (!signal->ours && !ck_is_peeking())
        explain_fault(signal->info, signal->context);
}

static bool open_own_guard(const siginfo_t *info)
{
    ck_assert_locked();
    return ck_tripwires_open_guard((uintptr_t)info->si_addr);
}

/* Nothing here calls malloc, and the only locks that it takes are the checker's own, which the
 * interrupted code is known not to hold. */
static bool take_signal(int number, siginfo_t *info, void *context)
{
    static _Thread_local bool is_nested;
    struct signal signal = {number, info, context, number == SIGTRAP};
    if (number == SIGTRAP ? !ck_is_watchpoint_signal(info) : info->si_code <= 0)
        return false;
    if (ck_is_locked_here()) {
        signal.ours |= may_be_guard(&signal) && open_own_guard(info);
    } else if (!is_nested) {
        is_nested = true;
        ck_on_own_stack(work_out, &signal);
        is_nested = false;
    }
    return signal.ours || ck_peek_abandon(context);
}

static void thread_started(pthread_t creator)
{
    if (!ck_means.watchpoints || ck_tripwires_none())
        return;
    ck_lock();
    ck_watchpoints_inherit(creator);
    ck_unlock();
}

static void stop_in_child(void)
{
    watching = false;
    ck_lock();
    ck_watchpoints_after_fork();
    ck_tripwires_discard((struct fy_span){0, UINTPTR_MAX});
    ck_unlock();
}

static void stop_at_exit(void)
{
    if (ck_is_locked_here())
        return;
    ck_lock();
    watching = false;
    ck_tripwires_discard((struct fy_span){0, UINTPTR_MAX});
    ck_unlock();
}

static int find_libc(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size, (void)data;
    for (unsigned i = 0; strstr(module->dlpi_name, "/libc.so") && i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t begin = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            libc = (struct fy_span){begin, begin + segment->p_memsz};
    }
    return 0;
}

static bool find_tracer(char *line, void *traced)
{
    static const char name[] = "TracerPid:";
    if (strncmp(line, name, strlen(name)) != 0)
        return true;
    *(bool *)traced = strtol(line + strlen(name), NULL, 10) != 0;
    return false;
}

/* A debugger would stop at each of our signals. */
static bool is_traced(void)
{
    bool traced = false;
    ck_read_lines("/proc/self/status", find_tracer, &traced);
    return traced;
}

static enum ck_limit start_watching(void)
{
    static const struct ck_shim_listener listener = {losing, system_access, take_signal,
                                                     thread_started};
    if (!ck_options.watch)
        return CK_WATCHING_DISABLED;
    if (!ck_shim)
        return CK_NO_SHIM;
    dl_iterate_phdr(find_libc, NULL);
    void *c_library = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    libc_memmove = (uintptr_t)dlsym(c_library, "memmove");
    bool traced = is_traced();
    takes_signals = CK_READS_REGISTERS && !traced;
    ck_means.watchpoints = takes_signals && ck_options.watchpoints && ck_watchpoints_open();
    ck_shim->listen(&listener);
    ck_shim->claim_signals();
    watching = true;
    /* Drivers clean up in their destructors, which would be taken for the program. */
    atexit(stop_at_exit);
    pthread_atfork(NULL, NULL, stop_in_child);
    return (ck_shim->sees_heap() ? 0 : CK_HEAP_UNSEEN) |
           (traced                 ? CK_UNDER_DEBUGGER
            : ck_means.watchpoints ? 0
                                   : CK_WATCHPOINTS_REFUSED);
}

void ck_note_driver(const struct fy_quirks *quirks)
{
    static bool met_unsafe;
    if (!quirks->guards_are_safe && takes_signals) {
        met_unsafe = true;
        ck_tally->limits |= CK_GUARDS_UNSAFE;
    }
    if (met_unsafe && ck_means.guards)
        ck_tripwires_clear_span((struct fy_span){0, UINTPTR_MAX});
    ck_means.guards = takes_signals && !met_unsafe;
}

void ck_listen(void)
{
    ck_tally->limits |= start_watching();
}
