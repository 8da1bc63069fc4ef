/* Barriers, fences, and the orders and scopes of atomic operations. */
#include "check/source/twin/rewriter.h"

#include <string.h>

enum { ACQUIRES = 1, RELEASES = 2 };

struct ordering {
    unsigned directions;
    bool reaches_device;
};

static const struct ordering strongest = {ACQUIRES | RELEASES, true};

/* Either may be NULL, and what is not a constant counts as the strongest. */
static struct ordering ordering_of(const struct kf_node *order, const struct kf_node *scope)
{
    struct ordering result = strongest;
    int64_t value = order && order->form == KF_E_NUMBER ? order->number.value : -1;
    if (value == KF_ORDER_RELAXED || value == KF_ORDER_RELEASE)
        result.directions &= ~(unsigned)ACQUIRES;
    if (value == KF_ORDER_RELAXED || value == KF_ORDER_ACQUIRE)
        result.directions &= ~(unsigned)RELEASES;
    if (scope && scope->form == KF_E_NUMBER)
        result.reaches_device =
            scope->number.value == KF_SCOPE_DEVICE || scope->number.value == KF_SCOPE_ALL_DEVICES;
    return result;
}

static struct ordering ordering_of_atomic(const struct kf_node *call)
{
    const char *name = call->name->text;
    if (kf_listed(name, "atom_* atomic_add atomic_sub atomic_xchg atomic_inc atomic_dec "
                        "atomic_cmpxchg atomic_min atomic_max atomic_and atomic_or atomic_xor "
                        "atomic_init"))
        return (struct ordering){0, true};
    if (!strstr(name, "_explicit"))
        return strongest;
    bool exchanges = kf_listed(name, "atomic_compare_exchange_*");
    const struct kf_node *order = call->a;
    int operands = exchanges ? 3 : 2 - kf_listed(name, "atomic_load* atomic_flag_*");
    while (operands-- && order)
        order = order->next;
    const struct kf_node *last_order = order && exchanges ? order->next : order;
    return ordering_of(order, last_order ? last_order->next : NULL);
}

unsigned kf_manner_of_atomic(const struct kf_node *call)
{
    if (strcmp(call->name->text, "atomic_init") == 0)
        return 0;
    return ordering_of_atomic(call).reaches_device ? CK_BY_ATOMIC : CK_BY_NARROW_ATOMIC;
}

static const char *acquisition(struct kf_rewriter *r, struct ordering ordering)
{
    if (!(ordering.directions & ACQUIRES))
        return "";
    r->acquires = true;
    return KF_TEXT(r, "_ck_acquire(_ck, %d);", ordering.reaches_device);
}

static const char *release(struct kf_rewriter *r, struct ordering ordering)
{
    return ordering.directions & RELEASES
               ? KF_TEXT(r, "_ck_release(_ck, %d);", ordering.reaches_device)
               : "";
}

void kf_order_by_atomic(struct kf_rewriter *r, const struct kf_node *call,
                        enum ck_twin_action action)
{
    struct ordering ordering = ordering_of_atomic(call);
    r->has_atomics = true;
    const char *before = action == CK_TWIN_READS ? "" : release(r, ordering);
    if (action == CK_TWIN_WRITES) {
        kf_wrap(r, call, KF_TEXT(r, "({ %s", before), "; })");
        return;
    }
    r->polls = true;
    kf_wrap(r, call, KF_TEXT(r, "({ %s __auto_type _ck_v =", before),
            KF_TEXT(r, "; _ck->has_polled = 1; %s _ck_v; })", acquisition(r, ordering)));
}

/* Those of OpenCL 1.x reach the work-group. */
static void order_by_fence(struct kf_rewriter *r, const struct kf_node *call)
{
    char letter = call->name->text[0];
    struct ordering ordering = {(letter != 'w' ? ACQUIRES : 0) | (letter != 'r' ? RELEASES : 0)};
    if (letter == 'a' && call->a->next)
        ordering = ordering_of(call->a->next, call->a->next->next);
    kf_wrap(r, call, KF_TEXT(r, "({ %s", release(r, ordering)),
            KF_TEXT(r, "; %s })", acquisition(r, ordering)));
}

/* Flags that are not spelt out may be any. */
static bool may_fence(const struct kf_node *flags, const char *flag)
{
    for (const struct kf_token *at = flags->first; at <= flags->last; at++) {
        if (strcmp(at->name->text, flag) == 0 || !kf_listed(at->name->text, "( ) | 0 CLK_*"))
            return true;
    }
    return false;
}

bool kf_is_local_barrier(const struct kf_node *call)
{
    return call->a && kf_listed(call->name->text, "barrier work_group_barrier") &&
           may_fence(call->a, "CLK_LOCAL_MEM_FENCE");
}

/* The arguments of _ck_pass. The shadow of local memory is global, so it needs that fence. */
static const char *widen_fences(struct kf_rewriter *r, const struct kf_node *flags)
{
    bool in_global = may_fence(flags, "CLK_GLOBAL_MEM_FENCE");
    r->fences_global |= in_global;
    kf_wrap(r, flags, "(", ") | CLK_GLOBAL_MEM_FENCE");
    return KF_TEXT(r, "_ck, %d, %d", may_fence(flags, "CLK_LOCAL_MEM_FENCE"), in_global);
}

const char *kf_is_alone(struct kf_rewriter *r, const struct kf_node *call, const char *split)
{
    const char *name = call->name->text;
    struct ck_twin_site site = {CK_TWIN_WAITS, .type = name};
    return KF_TEXT(r, "_CK_IS_ALONE(%s, %s)", split, kf_add_site(r, site, call->first));
}

static void rewrite_collective(struct kf_rewriter *r, const struct kf_node *call)
{
    const char *name = call->name->text;
    const char *is_alone = kf_is_alone(r, call, r->split);
    const char *after = "";
    r->routine->barriers++;
    if (kf_listed(name, "barrier work_group_barrier")) {
        after = KF_TEXT(r, "; _ck_pass(%s); })", widen_fences(r, call->a));
    } else if (strcmp(name, "wait_group_events") == 0) {
        r->fences_global = true;
        after = ", barrier(CLK_GLOBAL_MEM_FENCE); _ck_pass_wait(_ck); })";
    }
    if (*after)
        kf_wrap(r, call, KF_TEXT(r, "({ if (!%s)", is_alone), after);
    else
        kf_wrap(r, call, KF_TEXT(r, "(%s ? 0 :", is_alone), ")");
}

bool kf_synchronise(struct kf_rewriter *r, const struct kf_node *call)
{
    const char *name = call->name->text;
    if (kf_listed(name, "mem_fence read_mem_fence write_mem_fence atomic_work_item_fence")) {
        order_by_fence(r, call);
    } else if (strcmp(name, "sub_group_barrier") == 0) {
        r->has_sub_group_barriers = true;
        kf_wrap(r, call, "({",
                KF_TEXT(r, "; _ck_pass_in_sub_group(%s); })", widen_fences(r, call->a)));
    } else if (kf_is_collective(name) && !kf_listed(name, "async_*") && !strstr(name, "_pipe")) {
        rewrite_collective(r, call);
    } else {
        return false;
    }
    return true;
}
