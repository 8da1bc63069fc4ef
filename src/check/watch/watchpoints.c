#include "check/watch/watchpoints.h"

#include "check/rules/finding.h"
#include "check/support/peek.h"

#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    REGISTERS = 4,
    LONGEST_OVERREAD = 256, /* four vectors */
    MAX_IGNORED_HITS = 16,  /* each takes tens of microseconds */
    SIGNATURE = 0x636c6679,
    PERF_TRAP_CODE = 6, /* TRAP_PERF, which glibc does not name */
    /* Out of the way, so that the program's descriptors get the numbers that they always did. */
    FIRST_DESCRIPTOR = 768,
};

struct slot {
    int descriptor; /* 0 until it is needed */
    uint64_t id;
    void *owner;
    struct ck_span word, limits;
    unsigned type, rank, ignored;
    uint64_t age, value;
    bool is_twin; /* it only counts the stores to another slot's word */
};

struct ck_watchpoints {
    struct slot slots[REGISTERS];
    bool taken; /* by a thread. They are reused and never freed, so a stale pointer is harmless. */
    struct ck_watchpoints *next;
};

static struct ck_watchpoints *all;
static _Thread_local struct ck_watchpoints *mine;
static pthread_key_t thread_end;

static struct perf_event_attr attributes_of(const struct slot *slot)
{
    return (struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
                                    .size = sizeof(struct perf_event_attr),
                                    .bp_type = slot->type,
                                    .bp_addr = slot->word.begin,
                                    .bp_len = slot->word.end - slot->word.begin,
                                    .sample_period = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .remove_on_exec = 1,
                                    .sigtrap = 1,
                                    .sig_data = SIGNATURE};
}

/* The program may have closed it, and been given the same number for a file. */
static bool is_still_ours(const struct slot *slot)
{
    uint64_t id;
    return slot->descriptor && ioctl(slot->descriptor, PERF_EVENT_IOC_ID, &id) == 0 &&
           id == slot->id;
}

static void close_slot(struct slot *slot)
{
    if (is_still_ours(slot))
        syscall(SYS_close, slot->descriptor);
    *slot = (struct slot){0};
}

static bool arm(struct slot *slot)
{
    struct perf_event_attr attributes = attributes_of(slot);
    if (slot->descriptor &&
        ioctl(slot->descriptor, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attributes) == 0)
        return !slot->is_twin || ioctl(slot->descriptor, PERF_EVENT_IOC_RESET, 0) == 0;
    if (is_still_ours(slot))
        syscall(SYS_close, slot->descriptor);
    slot->descriptor = 0;
    int low = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (low < 0)
        return false;
    int high = fcntl(low, F_DUPFD_CLOEXEC, FIRST_DESCRIPTOR);
    syscall(SYS_close, low);
    slot->descriptor = high > 0 ? high : 0;
    return slot->descriptor && ioctl(high, PERF_EVENT_IOC_ID, &slot->id) == 0;
}

static void disarm(struct ck_watchpoints *points, const void *owner, uintptr_t address)
{
    for (struct slot *slot = points->slots; slot < points->slots + REGISTERS; slot++) {
        if (slot->owner == owner && (!address || slot->word.begin == address)) {
            ioctl(slot->descriptor, PERF_EVENT_IOC_DISABLE, 0);
            slot->owner = NULL;
        }
    }
}

static void give_back(void *value)
{
    struct ck_watchpoints *points = value;
    ck_lock();
    for (unsigned i = 0; i < REGISTERS; i++)
        close_slot(&points->slots[i]);
    points->taken = false;
    mine = NULL;
    ck_unlock();
}

static struct ck_watchpoints *this_threads(void)
{
    if (mine)
        return mine;
    for (mine = all; mine && mine->taken;)
        mine = mine->next;
    if (!mine) {
        mine = CK_NEW(struct ck_watchpoints);
        mine->next = all;
        all = mine;
    }
    mine->taken = true;
    pthread_setspecific(thread_end, mine);
    return mine;
}

bool ck_watchpoints_open(void)
{
    static const uint64_t unused;
    struct slot trial = {.word = {(uintptr_t)&unused, (uintptr_t)(&unused + 1)},
                         .type = HW_BREAKPOINT_W};
    bool allowed = arm(&trial);
    close_slot(&trial);
    return allowed && pthread_key_create(&thread_end, give_back) == 0;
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
    wanted.descriptor = slot->descriptor;
    wanted.id = slot->id;
    wanted.age = ++ages;
    *slot = wanted;
    if (!arm(slot))
        slot->owner = NULL;
    return slot->owner;
}

struct ck_watchpoints *ck_watchpoint_set(void *owner, uintptr_t address, struct ck_span limits,
                                         enum ck_trap_on trap_on, unsigned rank)
{
    struct slot wanted = {.owner = owner, .limits = limits, .rank = rank};
    for (size_t size = sizeof(uint64_t);; size /= 2) {
        wanted.word = (struct ck_span){address - address % size, address - address % size + size};
        if (ck_span_holds(limits, wanted.word) || size == 1)
            break;
    }
    struct ck_watchpoints *points = this_threads();
    for (unsigned i = 0; i < REGISTERS; i++) {
        if (points->slots[i].owner && ck_spans_meet(points->slots[i].word, wanted.word))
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

void ck_watchpoints_clear(struct ck_watchpoints *points, const void *owner)
{
    if (points)
        disarm(points, owner, 0);
}

bool ck_is_watchpoint_signal(const siginfo_t *info)
{
    unsigned long data; /* si_perf_data, which follows si_addr */
    memcpy(&data, (const char *)&info->si_addr + sizeof info->si_addr, sizeof data);
    return info->si_code == PERF_TRAP_CODE && data == SIGNATURE;
}

static bool was_stored_to(const struct slot *slot, const struct slot *twin)
{
    uint64_t now = 0;
    if (slot->type == HW_BREAKPOINT_W)
        return true;
    if (twin)
        return !is_still_ours(twin) || syscall(SYS_read, twin->descriptor, &now, sizeof now) < 0 ||
               now > 0;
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
    ioctl(found[0]->descriptor, PERF_EVENT_IOC_DISABLE, 0);
    *hit = (struct ck_hit){found[0]->owner, found[0]->word, was_stored_to(found[0], found[1])};
    bool ignored = overreader && !hit->stores && may_be_overread(found[0], overreader);
    if (ignored && ++found[0]->ignored < MAX_IGNORED_HITS)
        ioctl(found[0]->descriptor, PERF_EVENT_IOC_ENABLE, 0);
    else
        disarm(mine, hit->owner, hit->word.begin);
    return !ignored;
}

void ck_watchpoints_after_fork(void)
{
    for (struct ck_watchpoints *points = all; points; points = points->next) {
        for (unsigned i = 0; i < REGISTERS; i++)
            close_slot(&points->slots[i]);
    }
}
