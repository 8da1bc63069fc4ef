#include "check/detect/host/watch/guards.h"

#include "check/core/support/lines.h"
#include "check/detect/host/storage.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct search {
    struct fy_span left; /* the pages that are not yet known to be plain */
    bool is_heap;
    uintptr_t barrier_end; /* of the last mapping, if it allows nothing, as the one below a stack */
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Drivers map a device's memory from /dev, or from an inode with no path, as i915 does. */
static bool names_ordinary_memory(const char *name)
{
    if (starts_with(name, "/dev/"))
        return starts_with(name, "/dev/zero") || starts_with(name, "/dev/shm/");
    if (starts_with(name, "/"))
        return !starts_with(name, "/dmabuf") && !starts_with(name, "/sys/");
    return !*name || starts_with(name, "[heap]") || starts_with(name, "[anon:");
}

static bool take_mapping(char *line, void *data)
{
    enum { FIELDS_BEFORE_NAME = 4 };
    struct search *search = data;
    uintptr_t begin = strtoul(line, &line, 16);
    uintptr_t end = strtoul(line + 1, &line, 16);
    const char *name = ++line;
    for (unsigned i = 0; i < FIELDS_BEFORE_NAME; i++) {
        name += strcspn(name, " ");
        name += strspn(name, " ");
    }
    if (end <= search->left.begin) {
        search->barrier_end = starts_with(line, "---p") && !*name ? end : 0;
        return true;
    }
    bool is_stack = begin == search->barrier_end && !search->is_heap;
    if (begin > search->left.begin || !starts_with(line, "rw-") || is_stack ||
        !names_ordinary_memory(name))
        return false;
    search->left.begin = end;
    return !fy_span_is_empty(search->left);
}

bool ck_pages_are_plain(struct fy_span pages)
{
    if (fy_spans_meet(pages, ck_this_stack()))
        return false;
    struct ck_block block;
    struct search search = {pages, ck_find_block(pages.begin, &block)};
    /* Those are the driver's, so the program cannot have protected them. */
    if (search.is_heap && block.own_pages)
        return pages.end <= fy_round_up(block.begin + block.size, FY_PAGE_BYTES) + FY_PAGE_BYTES;
    if (search.is_heap && pages.end > block.begin + block.size)
        return false;
    ck_read_lines("/proc/self/maps", take_mapping, &search);
    return fy_span_is_empty(search.left);
}

static bool protect(struct fy_span pages, int rights)
{
    return syscall(SYS_mprotect, pages.begin, pages.end - pages.begin, rights) == 0;
}

bool ck_guard_raise(struct fy_span pages, bool against_loads)
{
    if (protect(pages, against_loads ? PROT_NONE : PROT_READ))
        return true;
    ck_guard_lift(pages); /* it may have failed part-way */
    return false;
}

void ck_guard_lift(struct fy_span pages)
{
    protect(pages, PROT_READ | PROT_WRITE);
}
