#include "lib/buffer/pages.h"

#include <stdlib.h>
#include <sys/mman.h>

struct fy_pages *fy_pages_create(size_t bytes)
{
    struct fy_pages *pages = malloc(sizeof *pages);
    if (!pages)
        return NULL;
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        free(pages);
        return NULL;
    }
    /* Large pages make the first download several times faster. */
    madvise(start, bytes, MADV_HUGEPAGE);
    *pages = (struct fy_pages){start, bytes, 1};
    return pages;
}

void fy_pages_release(struct fy_pages *pages)
{
    if (--pages->references > 0)
        return;
    munmap(pages->start, pages->bytes);
    free(pages);
}

static void CL_CALLBACK on_deletion(cl_mem mem, void *pages)
{
    (void)mem;
    fy_pages_release(pages);
}

cl_int fy_pages_keep_for(struct fy_pages *pages, const struct fy_driver *cl, cl_mem mem)
{
    cl_int status = cl->clSetMemObjectDestructorCallback(mem, on_deletion, pages);
    if (status == CL_SUCCESS)
        pages->references++;
    return status;
}
