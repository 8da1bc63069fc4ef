/* A watchpoint is a perf event. It is kept alive by a mapping, so that it needs no descriptor. */
#include "check/detect/host/watch/watchpoints.h"

#include "check/core/support/memory.h"
#include "check/core/support/peek.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    REGISTERS = 4,
    LONGEST_OVERREAD = 256, /* four vectors */
    MAX_IGNORED_HITS = 16,  /* each takes tens of microseconds */
    SIGNATURE = 0x636c6679,
    PERF_TRAP_CODE = 6, /* TRAP_PERF, which glibc does not name */
    PERF_TRAP_IS_LATE = 1,
};

struct slot {
    const volatile struct perf_event_mmap_page *event;
    void *owner; /* NULL if it is free */
    struct fy_span word, limits;
    unsigned type, rank, ignored;
    uint64_t age, value;
    bool is_twin; /* it only records the stores to another slot's word */
};

struct ck_watchpoints {
    struct slot slots[REGISTERS];
    pthread_t thread; /* or 0. They are reused and never freed, so a stale pointer is harmless. */
    struct ck_watchpoints *next, *next_heir;
    bool is_heir; /* it may have copies of another thread's watchpoints */
};

static CK_GUARDED struct ck_watchpoints *all, *heirs;
static _Thread_local struct ck_watchpoints *mine;
static pthread_key_t thread_end;

static size_t mapped_bytes(const struct slot *slot)
{
    return FY_PAGE_BYTES + (slot->is_twin ? FY_PAGE_BYTES : 0);
}

/* System calls are made directly here, since the shim would report them back to us. */
static const void *open_event(struct perf_event_attr attributes, size_t bytes)
{
    attributes.size = sizeof attributes;
    attributes.exclude_kernel = attributes.exclude_hv = attributes.remove_on_exec = 1;
    long file = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (file < 0)
        return NULL;
    long address = syscall(SYS_mmap, NULL, bytes, (long)PROT_READ, (long)MAP_SHARED, file, 0L);
    syscall(SYS_close, file);
    return address == -1 ? NULL : ck_pointer((uintptr_t)address);
}

static bool arm(struct slot *slot)
{
    slot->event = open_event((struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
                                                      .bp_type = slot->type,
                                                      .bp_addr = slot->word.begin,
                                                      .bp_len = slot->word.end - slot->word.begin,
                                                      .sample_period = 1,
                                                      .sigtrap = !slot->is_twin,
                                                      .sig_data = SIGNATURE},
                             mapped_bytes(slot));
    if (!slot->event)
        slot->owner = NULL;
    return slot->event;
}

static void disarm_slot(struct slot *slot)
{
    if (slot->event)
        syscall(SYS_munmap, slot->event, mapped_bytes(slot));
    *slot = (struct slot){0};
}

static void disarm(struct ck_watchpoints *points, const void *owner, uintptr_t address)
{
    for (struct slot *slot = points->slots; slot < points->slots + REGISTERS; slot++) {
        if (slot->owner == owner && (!address || slot->word.begin == address))
            disarm_slot(slot);
    }
}

static void give_back(void *value)
{
    struct ck_watchpoints *points = value;
    ck_lock();
    for (unsigned i = 0; i < REGISTERS; i++)
        disarm_slot(&points->slots[i]);
    points->thread = 0;
    mine = NULL;
    ck_unlock();
}

CK_LOCKED static struct ck_watchpoints *this_threads(void)
{
    if (mine)
        return mine;
    for (mine = all; mine && mine->thread;)
        mine = mine->next;
    if (!mine) {
        mine = CK_NEW(struct ck_watchpoints);
        mine->next = all;
        all = mine;
    }
    mine->thread = pthread_self();
    pthread_setspecific(thread_end, mine);
    return mine;
}

bool ck_watchpoints_open(void)
{
    static const uint64_t unused;
    struct slot trial = {.word = {(uintptr_t)&unused, (uintptr_t)(&unused + 1)},
                         .type = HW_BREAKPOINT_W};
    bool allowed = arm(&trial);
    /* While the system has no event at all, opening one takes 10 ms. */
    if (allowed)
        open_event((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                            .config = PERF_COUNT_SW_DUMMY,
                                            .disabled = 1},
                   FY_PAGE_BYTES);
    disarm_slot(&trial);
    return allowed && pthread_key_create(&thread_end, give_back) == 0;
}

/* Code that goes round the C library may have blocked it in earnest, and would find it pending. */
static bool takes_traps(void)
{
    uint64_t blocked = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked);
    return !(blocked >> (SIGTRAP - 1) & 1);
}

static struct slot *take_slot(struct ck_watchpoints *points, unsigned rank, const void *owner)
{
    struct slot *victim = NULL;
    for (struct slot *slot = points->slots; slot < points->slots + REGISTERS; slot++) {
        if (!slot->owner)
            return slot;
        if (slot->owner != owner && slot->rank >= rank &&
            (!victim || slot->rank > victim->rank ||
             (slot->rank == victim->rank && slot->age < victim->age)))
            victim = slot;
    }
    if (victim)
        disarm(points, victim->owner, victim->word.begin);
    return victim;
}

static bool fill(struct ck_watchpoints *points, struct slot wanted)
{
    static uint64_t ages;
    struct slot *slot = take_slot(points, wanted.rank, wanted.owner);
    if (!slot)
        return false;
    wanted.age = ++ages;
    *slot = wanted;
    return arm(slot);
}

struct ck_watchpoints *ck_watchpoint_set(void *owner, uintptr_t address, struct fy_span limits,
                                         enum ck_trap_on trap_on, unsigned rank)
{
    struct slot wanted = {.owner = owner, .limits = limits, .rank = rank};
    for (size_t size = sizeof(uint64_t);; size /= 2) {
        wanted.word = (struct fy_span){address - address % size, address - address % size + size};
        if (fy_span_holds(limits, wanted.word) || size == 1)
            break;
    }
    if (!takes_traps())
        return NULL;
    struct ck_watchpoints *points = this_threads();
    for (unsigned i = 0; i < REGISTERS; i++) {
        if (points->slots[i].owner && fy_spans_meet(points->slots[i].word, wanted.word))
            return NULL;
    }
    if (trap_on == CK_TRAP_ON_ACCESS &&
        !ck_peek(&wanted.value, wanted.word.begin, wanted.word.end - wanted.word.begin))
        return NULL;
    wanted.type = trap_on == CK_TRAP_ON_STORE ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW;
    if (!fill(points, wanted))
        return NULL;
    wanted.type = HW_BREAKPOINT_W;
    wanted.is_twin = true;
    if (trap_on == CK_TRAP_ON_EITHER_KIND && !fill(points, wanted))
        disarm(points, owner, wanted.word.begin);
    return points;
}

static bool is_idle(const struct ck_watchpoints *points)
{
    for (unsigned i = 0; i < REGISTERS; i++) {
        if (points->slots[i].owner)
            return false;
    }
    return true;
}

void ck_watchpoints_clear(struct ck_watchpoints *points, const void *owner)
{
    if (!points)
        return;
    disarm(points, owner, 0);
    for (struct ck_watchpoints **heir = &heirs; *heir;) {
        disarm(*heir, owner, 0);
        (*heir)->is_heir = !is_idle(*heir);
        if ((*heir)->is_heir)
            heir = &(*heir)->next_heir;
        else
            *heir = (*heir)->next_heir;
    }
}

void ck_watchpoints_inherit(pthread_t creator)
{
    const struct ck_watchpoints *from = all;
    while (from && from->thread != creator)
        from = from->next;
    if (!from || is_idle(from) || !takes_traps())
        return;
    struct ck_watchpoints *points = this_threads();
    bool whole = true;
    for (unsigned i = 0; i < REGISTERS; i++) {
        points->slots[i] = from->slots[i];
        whole &= !points->slots[i].owner || arm(&points->slots[i]);
    }
    /* Without its twin, a watchpoint would take a store for a load. */
    for (unsigned i = 0; !whole && i < REGISTERS; i++)
        disarm_slot(&points->slots[i]);
    if (!points->is_heir) {
        points->is_heir = true;
        points->next_heir = heirs;
        heirs = points;
    }
}

/* The fields that follow si_addr, which glibc does not name. */
struct trap_details {
    unsigned long data;
    uint32_t type, flags;
};

static struct trap_details details_of(const siginfo_t *info)
{
    struct trap_details details;
    memcpy(&details, (const char *)&info->si_addr + sizeof info->si_addr, sizeof details);
    return details;
}

bool ck_is_watchpoint_signal(const siginfo_t *info)
{
    return info->si_code == PERF_TRAP_CODE && details_of(info).data == SIGNATURE;
}

static bool was_stored_to(const struct slot *slot, const struct slot *twin)
{
    uint64_t now = 0;
    if (slot->type == HW_BREAKPOINT_W)
        return true;
    if (twin)
        return twin->event->data_head > 0;
    return ck_peek(&now, slot->word.begin, slot->word.end - slot->word.begin) && now != slot->value;
}

static bool may_be_overread(const struct slot *slot, const struct ck_registers *overreader)
{
    uintptr_t begin = slot->limits.begin;
    bool is_argument = overreader->arguments[0] == begin || overreader->arguments[1] == begin;
    bool is_deep = slot->word.begin - begin >= LONGEST_OVERREAD &&
                   slot->limits.end - slot->word.end >= LONGEST_OVERREAD;
    return !is_deep && !(is_argument && slot->word.begin == begin);
}

bool ck_watchpoint_take_hit(const siginfo_t *info, const struct ck_registers *overreader,
                            struct ck_hit *hit)
{
    struct slot *found[2] = {NULL, NULL};
    for (unsigned i = 0; mine && i < REGISTERS; i++) {
        struct slot *slot = &mine->slots[i];
        if (slot->owner && slot->word.begin == (uintptr_t)info->si_addr)
            found[slot->is_twin] = slot;
    }
    if (!found[0])
        return false;
    *hit = (struct ck_hit){found[0]->owner, found[0]->word, was_stored_to(found[0], found[1])};
    hit->is_inferred = hit->stores && !found[1] && found[0]->type != HW_BREAKPOINT_W;
    bool surely_stores = hit->stores && !hit->is_inferred;
    bool ignored = overreader && !surely_stores && may_be_overread(found[0], overreader);
    if (!ignored || ++found[0]->ignored >= MAX_IGNORED_HITS)
        disarm(mine, hit->owner, hit->word.begin);
    /* One that was blocked says nothing of the present instruction, nor of the present state. */
    return !ignored && !(details_of(info).flags & PERF_TRAP_IS_LATE);
}

void ck_watchpoints_after_fork(void)
{
    for (struct ck_watchpoints *points = all; points; points = points->next)
        memset(points->slots, 0, sizeof points->slots);
}
