#include "check/watch/guards.h"

#include "check/watch/host.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Heap blocks, such as the stacks of coroutines and code made at run time. */
static struct ck_spans reprotected;

void ck_guard_rule_out(struct ck_span pages)
{
    if (ck_is_heap(pages.begin))
        ck_spans_add(&reprotected, pages, CK_ROUND_UP);
}

/* System calls are made directly here, since the shim would report them back to us. */
static char *read_memory_map(void)
{
    long file = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    size_t size = 0;
    char *text = NULL;
    for (long got = 1; got > 0; size += got > 0 ? (size_t)got : 0) {
        text = ck_resize(text, size + FY_PAGE_BYTES + 1);
        got = syscall(SYS_read, file, text + size, FY_PAGE_BYTES);
    }
    syscall(SYS_close, file);
    text[size] = '\0';
    return text;
}

static bool is_plain_mapping(struct ck_span pages)
{
    char *map = read_memory_map();
    uintptr_t guard_end = 0; /* of the last mapping that allows nothing */
    char *rest = map;
    for (char *line; pages.begin < pages.end && (line = strsep(&rest, "\n")) && *line;) {
        uintptr_t begin = strtoul(line, &line, 16);
        uintptr_t end = strtoul(line + 1, &line, 16);
        if (end <= pages.begin) {
            guard_end = strncmp(line, " ---p", 5) == 0 && !strchr(line, '/') ? end : 0;
            continue;
        }
        bool is_stack = begin == guard_end || strstr(line, "[stack");
        bool is_device =
            strstr(line, " /dev/") && !strstr(line, " /dev/zero") && !strstr(line, " /dev/shm/");
        if (begin > pages.begin || strncmp(line, " rw-", 4) != 0 || is_stack || is_device)
            break;
        pages.begin = end;
    }
    ck_free(map);
    return pages.begin >= pages.end;
}

bool ck_guard_is_possible(struct ck_span pages)
{
    if (ck_spans_meet(pages, ck_this_thread()->stack))
        return false;
    struct ck_block block;
    if (!ck_find_block(pages.begin, &block))
        return is_plain_mapping(pages);
    size_t end = block.begin + block.size;
    end = block.own_pages ? fy_round_up(end, FY_PAGE_BYTES) + FY_PAGE_BYTES : end;
    return pages.end <= end && ck_span_is_empty(ck_spans_find(&reprotected, pages));
}

static bool protect(struct ck_span pages, int rights)
{
    return syscall(SYS_mprotect, pages.begin, pages.end - pages.begin, rights) == 0;
}

bool ck_guard_raise(struct ck_span pages, bool against_loads)
{
    if (protect(pages, against_loads ? PROT_NONE : PROT_READ))
        return true;
    ck_guard_lift(pages); /* it may have failed part-way */
    return false;
}

void ck_guard_lift(struct ck_span pages)
{
    protect(pages, PROT_READ | PROT_WRITE);
}
