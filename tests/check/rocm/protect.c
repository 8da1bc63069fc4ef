/* usage: protect MEMORY WAY
 * Lets the driver see some memory, and takes access from its page for an instant. */
#include "../cases/case.h"

#include <sys/mman.h>
#include <sys/syscall.h>

static void *new_page(void *where)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (where ? MAP_FIXED_NOREPLACE : 0);
    void *page = mmap(where, PAGE, PROT_READ | PROT_WRITE, flags, -1, 0);
    OK(page == MAP_FAILED);
    return page;
}

static void *memory_named(const char *name)
{
    char *page = new_page(NULL);
    cl_mem plain = counting_buffer(N);
    if (!strcmp(name, "staging")) {
        int *view = MAP(q, plain, CL_MAP_WRITE, 0, BYTES);
        view[1] = 7;
        int stored;
        OK(clEnqueueReadBuffer(q, plain, CL_TRUE, sizeof(int), sizeof stored, &stored, 0, 0, 0));
        OK(stored != 1 || view[2] != 2); /* it is a copy */
        return view;
    }
    if (!strcmp(name, "allocated"))
        return MAP(q, BUFFER(CL_MEM_ALLOC_HOST_PTR, BYTES, NULL), CL_MAP_READ, 0, BYTES);
    if (!strcmp(name, "svm"))
        return SVM(0, BYTES);
    if (!strcmp(name, "storage"))
        BUFFER(CL_MEM_USE_HOST_PTR, BYTES, page);
    if (!strcmp(name, "protected-first"))
        OK(mprotect(page, PAGE, PROT_READ));
    if (!strcmp(name, "transferred") || !strcmp(name, "remapped") ||
        !strcmp(name, "protected-first"))
        OK(clEnqueueReadBuffer(q, plain, CL_TRUE, 0, 4, page + 100, 0, NULL, NULL));
    if (!strcmp(name, "remapped")) {
        OK(munmap(page, PAGE));
        new_page(page);
    }
    return page;
}

int main(int argc, char **argv)
{
    OK(argc != 3);
    open_device();
    char *memory = memory_named(argv[1]);
    char *page = memory - (uintptr_t)memory % PAGE;
    if (!strcmp(argv[2], "libc"))
        OK(mprotect(page, PAGE, PROT_READ));
    if (!strcmp(argv[2], "raw"))
        OK((cl_int)syscall(SYS_mprotect, page, PAGE, PROT_NONE));
    OK(mprotect(page, PAGE, PROT_READ | PROT_WRITE));
    return 0;
}
