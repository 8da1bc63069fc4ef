/* What CL_MEM_USE_HOST_PTR does with the memory that it is given. */
#include "base/numbers.h"
#include "probe/behaviour/experiments.h"
#include "probe/pattern.h"

#include <semaphore.h>

enum { DELETION_SECONDS = 1 };

struct wrapped {
    cl_mem buffer;
    unsigned char *host;
    uint64_t seed; /* of its first contents */
};

/* At an address that is a multiple of `alignment` and, below a page, of no larger power of two. */
static struct wrapped wrap(struct lab *lab, size_t alignment)
{
    struct wrapped wrapped = {.seed = new_seed()};
    unsigned char *pages = lab_host(lab, SAMPLE_BYTES + FY_PAGE_BYTES, new_seed());
    wrapped.host = pages + alignment % FY_PAGE_BYTES;
    pattern_fill(wrapped.host, SAMPLE_BYTES, wrapped.seed);
    wrapped.buffer = lab_buffer(lab, CL_MEM_USE_HOST_PTR, SAMPLE_BYTES, wrapped.host);
    return wrapped;
}

static void record_alignment(size_t alignment, const char *word)
{
    char name[32];
    snprintf(name, sizeof name, "aligned-%zu", alignment);
    result_case(name, word);
}

/* NULL if all went as promised. */
static const char *fault_of_map(struct lab *lab, size_t alignment)
{
    struct wrapped wrapped = wrap(lab, alignment);
    uint64_t from_kernel = new_seed();
    uint64_t from_host = new_seed();
    lab_kernel_stores(lab, wrapped.buffer, from_kernel);
    void *view = lab_map(lab, wrapped.buffer, CL_MAP_READ | CL_MAP_WRITE, SAMPLE_BYTES);
    bool arrived = pattern_matches(view, SAMPLE_BYTES, from_kernel);
    pattern_fill(view, SAMPLE_BYTES, from_host);
    lab_unmap(lab, wrapped.buffer, view);
    if (view != wrapped.host)
        return "the map returned another address";
    if (!arrived)
        return "the map lacked the kernel's stores";
    if (lab_kernel_sees(lab, wrapped.buffer, from_host, from_kernel) != SIGHT_NEW)
        return "a kernel missed the stores made through the map";
    return NULL;
}

void try_host_ptr_map(struct lab *lab)
{
    bool correct = true;
    for (size_t alignment = FY_PAGE_BYTES; alignment > 0; alignment /= 2) {
        const char *fault = fault_of_map(lab, alignment);
        record_alignment(alignment, fault ? "wrong" : "correct");
        if (fault && correct)
            result_answer("wrong", "At an alignment of %zu bytes, %s.", alignment, fault);
        correct &= !fault;
    }
    if (correct)
        result_answer("correct", "Data went both ways at every alignment from 1 to %zu bytes.",
                      FY_PAGE_BYTES);
}

/* Both ways and after a first use, since a driver may copy late, or copy back after each kernel. */
static bool is_zero_copy(struct lab *lab, size_t alignment)
{
    struct wrapped wrapped = wrap(lab, alignment);
    uint64_t from_host = new_seed();
    uint64_t from_kernel = new_seed();
    lab_confirm(lab, wrapped.buffer, wrapped.seed);
    pattern_fill(wrapped.host, SAMPLE_BYTES, from_host);
    bool kernel_saw = lab_kernel_sees(lab, wrapped.buffer, from_host, wrapped.seed) == SIGHT_NEW;
    lab_kernel_stores(lab, wrapped.buffer, from_kernel);
    bool host_saw = pattern_matches(wrapped.host, SAMPLE_BYTES, from_kernel);
    lab_confirm(lab, wrapped.buffer, from_kernel);
    return kernel_saw && host_saw;
}

static void describe_first_use(struct lab *lab, size_t alignment)
{
    struct wrapped wrapped = wrap(lab, alignment);
    uint64_t late = new_seed();
    pattern_fill(wrapped.host, SAMPLE_BYTES, late);
    enum sight sight = lab_kernel_sees(lab, wrapped.buffer, late, wrapped.seed);
    result_case("store-before-first-use", sight_name(sight));
    if (sight != SIGHT_MIXED)
        result_detail(" The copy is taken at %s.", sight == SIGHT_NEW ? "first use" : "creation");
}

void try_host_ptr_zero_copy(struct lab *lab)
{
    size_t largest_cached = 0;
    bool any_zero_copy = false;
    for (size_t alignment = 1; alignment <= FY_PAGE_BYTES; alignment *= 2) {
        bool zero_copy = is_zero_copy(lab, alignment);
        record_alignment(alignment, zero_copy ? "zero-copy" : "cached");
        any_zero_copy |= zero_copy;
        largest_cached = zero_copy ? largest_cached : alignment;
    }
    if (largest_cached < FY_PAGE_BYTES)
        result_figure("alignment_bytes", (double)fy_max(largest_cached * 2, 1));
    if (!largest_cached)
        result_answer("zero-copy",
                      "Each side saw the other's stores without a map, at every alignment from 1 "
                      "to %zu bytes.",
                      FY_PAGE_BYTES);
    else if (largest_cached < FY_PAGE_BYTES)
        result_answer("zero-copy-if-aligned",
                      "Zero-copy from an alignment of %zu bytes, and cached below that.",
                      largest_cached * 2);
    else if (any_zero_copy)
        result_answer("varies", "Cached when aligned to a page, yet zero-copy at other addresses.");
    else
        result_answer("cached", "The device worked on a copy at every alignment up to %zu bytes.",
                      FY_PAGE_BYTES);
    if (largest_cached)
        describe_first_use(lab, largest_cached);
}

enum occasion { AT_FINISH, AT_OTHER_READ, AT_MAP, AT_OWN_READ, AT_RELEASE, OCCASION_COUNT };

static const struct {
    const char *name, *words;
} occasions[OCCASION_COUNT] = {
    [AT_FINISH] = {"at-finish", "clFinish"},
    [AT_OTHER_READ] = {"at-any-read", "a read into other memory"},
    [AT_MAP] = {"at-map", "a map"},
    [AT_OWN_READ] = {"at-own-read", "a read into that memory"},
    [AT_RELEASE] = {"at-release", "the release"},
};

static void CL_CALLBACK on_deletion(cl_mem buffer, void *deleted)
{
    (void)buffer;
    sem_post(deleted);
}

static void release_and_wait(struct lab *lab, cl_mem buffer)
{
    /* The callback may come after the wait has given up. */
    static sem_t deleted;
    static bool ready;
    if (!ready)
        ready = sem_init(&deleted, 0, 0) == 0;
    MUST(clSetMemObjectDestructorCallback, buffer, on_deletion, &deleted);
    lab_release_early(lab, buffer);
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += DELETION_SECONDS;
    sem_timedwait(&deleted, &limit);
}

/* Each occasion has a buffer to itself, so that none profits from the one before. */
static enum sight host_memory_after(struct lab *lab, size_t alignment, enum occasion occasion)
{
    struct wrapped wrapped = wrap(lab, alignment);
    uint64_t stored = new_seed();
    void *view = NULL;
    lab_kernel_stores(lab, wrapped.buffer, stored);
    if (occasion != AT_FINISH)
        lab_confirm(lab, wrapped.buffer, stored);
    if (occasion == AT_OTHER_READ)
        lab_read(lab, wrapped.buffer, SAMPLE_BYTES, lab_host(lab, SAMPLE_BYTES, new_seed()));
    else if (occasion == AT_MAP)
        view = lab_map(lab, wrapped.buffer, CL_MAP_READ, SAMPLE_BYTES);
    else if (occasion == AT_OWN_READ)
        lab_read(lab, wrapped.buffer, SAMPLE_BYTES, wrapped.host);
    else if (occasion == AT_RELEASE)
        release_and_wait(lab, wrapped.buffer);
    enum sight sight = sight_of(wrapped.host, SAMPLE_BYTES, stored, wrapped.seed);
    if (view)
        lab_unmap(lab, wrapped.buffer, view);
    return sight;
}

/* A bit for each occasion after which the memory was up to date. */
static unsigned write_backs(struct lab *lab, size_t alignment, const char *prefix)
{
    unsigned found = 0;
    for (enum occasion occasion = 0; occasion < OCCASION_COUNT; occasion++) {
        enum sight sight = host_memory_after(lab, alignment, occasion);
        char name[64];
        snprintf(name, sizeof name, "%s%s", prefix, occasions[occasion].name);
        result_case(name, sight_name(sight));
        found |= (unsigned)(sight == SIGHT_NEW) << occasion;
    }
    return found;
}

static void list_occasions(const char *opening, unsigned chosen)
{
    for (enum occasion occasion = 0; occasion < OCCASION_COUNT; occasion++) {
        if (chosen & 1U << occasion) {
            result_detail("%s%s", opening, occasions[occasion].words);
            opening = chosen >> (occasion + 1) & ((chosen >> (occasion + 1)) - 1) ? ", " : " or ";
        }
    }
}

static void describe_write_backs(unsigned found)
{
    if (found & 1U << AT_FINISH) {
        result_detail("The stores were there as soon as clFinish returned.");
        return;
    }
    list_occasions("Written back by ", found);
    list_occasions(found ? "; not by " : "Not written back by ",
                   ~found & ((1U << OCCASION_COUNT) - 1));
    result_detail(".");
}

void try_host_ptr_write_back(struct lab *lab)
{
    unsigned aligned = write_backs(lab, FY_PAGE_BYTES, "");
    unsigned unaligned = write_backs(lab, 1, "unaligned-");
    enum occasion first = 0;
    while (first < OCCASION_COUNT && !(aligned & 1U << first))
        first++;
    result_answer(first < OCCASION_COUNT ? occasions[first].name : "never", "%s",
                  aligned == unaligned ? "" : "Aligned to a page: ");
    describe_write_backs(aligned);
    if (aligned != unaligned) {
        result_detail(" At an odd address: ");
        describe_write_backs(unaligned);
    }
}
