/* Call sites that keep creating a buffer just like one that they had before. */
#include "check/detect/advice/advice.h"

enum { MANY = 1000, FEW = 20, LEAST_PER_SECOND = 100 };

#define REAL_TIME_NS (50 * FY_NS_PER_MS)

struct site {
    const struct ck_stack *stack;
    struct ck_where created, released;
    size_t spare_bytes;   /* of the buffer that was released last */
    unsigned long spares; /* released, of that size, and not yet made again */
    unsigned long avoidable;
    uint64_t ns, first_ns, latest_ns;
    UT_hash_handle hh;
};

static CK_GUARDED struct site *sites;

CK_LOCKED static struct site *find_site(const struct ck_stack *stack)
{
    struct site *site;
    HASH_FIND_PTR(sites, &stack, site);
    return site;
}

/* A buffer over the program's own memory cannot stand in for another. */
void ck_advice_count_creation(struct ck_memory *memory, struct ck_memory_request *request)
{
    if (memory->view.type != CK_BUFFER || memory->wrapper)
        return;
    struct ck_where place = ck_here();
    struct site *site = find_site(place.stack);
    if (!site) {
        site = CK_NEW(struct site);
        *site = (struct site){place.stack, place, .first_ns = fy_now_ns()};
        HASH_ADD_PTR(sites, stack, site);
    }
    if (site->spares && request->size == site->spare_bytes) {
        site->spares--;
        site->avoidable++;
        site->ns += request->driver_ns;
        site->latest_ns = fy_now_ns();
    }
}

void ck_advice_count_release(const struct ck_memory *memory, uint64_t ns)
{
    struct site *site = memory->host ? NULL : find_site(memory->object.label.created.stack);
    if (!site)
        return;
    site->spares = memory->view.extent.end == site->spare_bytes ? site->spares + 1 : 1;
    site->spare_bytes = memory->view.extent.end;
    site->released = ck_here();
    site->ns += site->avoidable ? ns : 0;
}

void ck_advise_on_churn(void)
{
    for (const struct site *site = sites; site; site = site->hh.next) {
        /* Most drivers find the memory at its first use, so a high count needs no time to show. */
        uint64_t span_ns = site->latest_ns - site->first_ns;
        bool is_hot =
            site->avoidable >= MANY && site->avoidable * FY_NS_PER_S / LEAST_PER_SECOND >= span_ns;
        if (!is_hot &&
            (site->avoidable < FEW || site->ns < REAL_TIME_NS || 100 * site->ns < span_ns))
            continue;
        ck_find(CK_BUFFER_CHURN, CK_NOTE,
                "%lu buffers were created just after one of the same size was released; the calls "
                "took %.1f ms, and many drivers add more at each buffer's first use",
                site->avoidable, ck_ms((double)site->ns));
        ck_at("created", site->created);
        ck_at("released", site->released);
        ck_fix("create the buffer at @0 once and reuse it");
    }
}
