/* --keep-pinned: an array that is transferred again and again is pinned where it lies, and the
 * driver's own calls then reach it directly.
 *
 * A pin holds pages and not addresses, so it goes stale when they are replaced. Where the C library
 * does that, the pin is dropped first (frees.h). Otherwise the kernel reports it (pages.h), and the
 * pin is dropped before the program's next call reaches the driver.
 *
 * Locks: an engine's, `changing`, and `lock`, which is never held over malloc or the driver. */
#include "boost/boost.h"

#include "base/settings.h"
#include "boost/pins/frees.h"
#include "boost/pins/pages.h"
#include "layer/objects.h"

#include <dlfcn.h>

enum { MOST_ARRAYS = 64, FIRST_REPEATS = 2, USES_THAT_REPAY = 4, MOST_WASTED = 8 };

struct array {
    struct fy_span range; /* empty: the slot is free */
    unsigned repeats, uses;
    ferry_link *link; /* set from when it is being pinned */
    struct fy_pinned pinned;
    bool is_stale, is_refused;
};

atomic_bool bo_pins_may_be_stale;

static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct array arrays[MOST_ARRAYS];
static size_t next_slot;
static unsigned wasted_pins; /* each doubles the repeats that the next must show */
static pid_t process;        /* zero without --keep-pinned. A child has no threads and no pins. */

static bool is_active(void)
{
    return process && process == getpid();
}

bool bo_pins_are_wanted(void)
{
    return process;
}

/* Forcing a path lifts the limits that are about speed. */
static size_t least_bytes(void)
{
    return bo_forced_path == FERRY_PATH_AUTO ? BO_LARGE_BYTES : FY_PAGE_BYTES;
}

static unsigned least_repeats(void)
{
    return bo_forced_path == FERRY_PATH_AUTO ? (unsigned)FIRST_REPEATS << wasted_pins : 1;
}

static struct fy_span span_at(const void *begin, size_t size)
{
    return (struct fy_span){(uintptr_t)begin, (uintptr_t)begin + size};
}

static void begin_reports(void)
{
    pthread_mutex_lock(&lock);
    bo_pins_may_be_stale = true;
}

static void mark_stale(struct fy_span range)
{
    for (struct array *array = arrays; array < arrays + MOST_ARRAYS; array++) {
        if (fy_spans_meet(array->range, range) && array->link)
            array->is_stale = true;
        else if (fy_spans_meet(array->range, range))
            *array = (struct array){0};
    }
}

static void end_reports(void)
{
    pthread_mutex_unlock(&lock);
}

static const struct bo_page_listener listener = {begin_reports, mark_stale, end_reports};

/* A stale one is not unmapped, since a driver may then read the memory, which is gone. */
static void unpin(struct array *array)
{
    FY_ASSERT_LOCKED(&changing);
    pthread_mutex_lock(&lock);
    struct array was = *array;
    pthread_mutex_unlock(&lock);
    if (was.is_stale && was.pinned.buffer)
        bo_below.clReleaseMemObject(was.pinned.buffer);
    else
        fy_unpin(was.link, &was.pinned);
    pthread_mutex_lock(&lock);
    wasted_pins = was.uses < USES_THAT_REPAY ? fy_min(wasted_pins + 1, MOST_WASTED) : 0;
    *array = (struct array){0};
    pthread_mutex_unlock(&lock);
}

struct selection {
    struct fy_span range;
    const ferry_link *link;
};

/* Stale pins are always among them. */
static struct array *find_selected(const struct selection *selection)
{
    struct array *found = NULL;
    pthread_mutex_lock(&lock);
    for (struct array *array = arrays; !found && array < arrays + MOST_ARRAYS; array++) {
        if (array->link && (array->is_stale || array->link == selection->link ||
                            fy_spans_meet(array->range, selection->range)))
            found = array;
    }
    if (!found)
        bo_pins_may_be_stale = false;
    pthread_mutex_unlock(&lock);
    return found;
}

static void unpin_selected(void *selection)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&changing);
    for (struct array *array; (array = find_selected(selection));)
        unpin(array);
    pthread_mutex_unlock(&changing);
    pthread_setcancelstate(cancel_state, NULL);
}

static void unpin_deep(struct selection selection)
{
    if (is_active() && find_selected(&selection) && !bo_call_deep(unpin_selected, &selection))
        unpin_selected(&selection);
}

void bo_pins_drop_stale(void)
{
    unpin_deep((struct selection){0});
}

void bo_pins_drop_of(const ferry_link *link)
{
    unpin_deep((struct selection){.link = link});
}

/* This is also called from the driver's own free, which must not be made to wait for `changing`. No
 * pin but a stale one can overlap the driver's memory. */
void bo_pins_drop(const void *begin, size_t size)
{
    if (!is_active())
        return;
    struct fy_span range = span_at(begin, size);
    bool is_pinned = false;
    pthread_mutex_lock(&lock);
    for (struct array *array = arrays; array < arrays + MOST_ARRAYS; array++) {
        if (fy_spans_meet(array->range, range) && array->link)
            is_pinned |= !array->is_stale;
        else if (fy_spans_meet(array->range, range))
            *array = (struct array){0};
    }
    /* A callback must not wait for an unmap. */
    if (is_pinned && bo_is_in_callback()) {
        bo_pins_may_be_stale = true;
        mark_stale(range);
        is_pinned = false;
    }
    pthread_mutex_unlock(&lock);
    if (is_pinned)
        unpin_deep((struct selection){range});
}

bool bo_pins_hold(const void *begin, size_t size)
{
    if (!process)
        return false;
    struct fy_span range = span_at(begin, size);
    bool holds = false;
    bool straddles = false;
    pthread_mutex_lock(&lock);
    for (struct array *array = arrays; array < arrays + MOST_ARRAYS; array++) {
        if (!array->pinned.buffer || !fy_spans_meet(array->range, range))
            continue;
        bool is_inside = fy_span_holds(array->range, range);
        array->uses += is_inside;
        holds |= is_inside;
        straddles |= !is_inside;
    }
    pthread_mutex_unlock(&lock);
    if (straddles)
        bo_pins_drop(begin, size);
    return holds;
}

/* The array, if it is now due to be pinned. */
static struct array *count_repeat(ferry_link *link, struct fy_span range)
{
    FY_ASSERT_LOCKED(&lock);
    struct array *found = NULL;
    size_t pinned_bytes = 0;
    for (struct array *array = arrays; array < arrays + MOST_ARRAYS; array++) {
        if (array->link && fy_spans_meet(array->range, range))
            return NULL;
        if (array->range.begin == range.begin && array->range.end == range.end)
            found = array;
        pinned_bytes += array->pinned.size;
    }
    for (size_t tries = 0; !found && tries < MOST_ARRAYS; tries++) {
        struct array *slot = &arrays[next_slot++ % MOST_ARRAYS];
        if (!slot->link)
            *(found = slot) = (struct array){range};
    }
    if (!found || found->is_refused || ++found->repeats < least_repeats() ||
        !fy_fits(pinned_bytes, range.end - range.begin, link->config.pinned_budget_bytes))
        return NULL;
    found->link = link;
    return found;
}

void bo_pins_note(const struct fy_request *request)
{
    ferry_link *link = request->link;
    char *begin = request->host + request->host_region.offset;
    size_t size = fy_request_bytes(request);
    if (!is_active() || size < least_bytes() || !fy_region_is_linear(&request->host_region) ||
        (!link->quirks.reaches_wrapped_memory && bo_forced_path == FERRY_PATH_AUTO) ||
        pthread_mutex_trylock(&changing) != 0)
        return;
    pthread_mutex_lock(&lock);
    struct array *array = count_repeat(link, span_at(begin, size));
    pthread_mutex_unlock(&lock);
    if (array) {
        uint64_t began_ns = fy_now_ns();
        struct fy_pinned pinned = {0};
        bool is_pinned = bo_pages_watch(&listener, span_at(begin, size)) &&
                         fy_pin(link, begin, size, &pinned) == CL_SUCCESS;
        pthread_mutex_lock(&lock);
        array->pinned = pinned;
        if (!is_pinned)
            *array = (struct array){array->range, .is_refused = true};
        pthread_mutex_unlock(&lock);
        bo_tally->pins += is_pinned;
        bo_tally->refused_pins += !is_pinned;
        bo_tally->set_up_ns += (int64_t)(fy_now_ns() - began_ns);
    }
    pthread_mutex_unlock(&changing);
}

cl_int bo_pins_start(void)
{
    bool is_wanted;
    FY_TRY(fy_setting_switch(FY_BOOST_KEEP_PINNED, &is_wanted));
    if (!is_wanted)
        return CL_SUCCESS;
    void *listen = dlsym(RTLD_DEFAULT, "clferry_listen_to_frees");
    if (!listen)
        return FY_FAIL(CL_INVALID_VALUE, "libclferry-frees.so is not preloaded");
    process = getpid();
    FY_AS_FUNCTION(__typeof__(clferry_listen_to_frees) *, listen)(bo_pins_drop, least_bytes());
    return CL_SUCCESS;
}
