// Idle CL_MEM_USE_HOST_PTR memory is refilled behind the C library's back, and then uploaded.
// kind: none
#include "case.h"
#include "raw-io.h"
#include <elf.h>
#include <fcntl.h>

enum { REFILL = 2 * PAGE, LARGE = 17 << 20 };

// With a kernel, the memory is first its scratch space, whose results the host does not want.
static void refill(const struct raw_reader *reader, int file, size_t size, cl_kernel k)
{
    char *storage = memset(NOT_NULL(aligned_alloc(PAGE, size)), 0, size);
    cl_mem mem = BUFFER(CL_MEM_USE_HOST_PTR, size, storage);
    if (k) {
        ARG(k, 0, mem);
        RUN(q, k, size / sizeof(int));
        OK(clFinish(q));
    }
    long got = reader->read(file, storage, REFILL);
    if (got != REFILL)
        fprintf(stderr, "%s into %zu bytes: %s\n", reader->name, size,
                got == RAW_FORBIDDEN ? "not tried, as the system forbids it" : strerror((int)-got));
    OK(clEnqueueWriteBuffer(q, mem, CL_TRUE, 0, size, storage, 0, NULL, NULL));
    OK(clFinish(q));
    EXPECT(got == RAW_FORBIDDEN || (got == REFILL && memcmp(storage, ELFMAG, SELFMAG) == 0));
    OK(clReleaseMemObject(mem));
}

int main(int argc, char **argv)
{
    start_legal(argc, argv);
    int file = open("/proc/self/exe", O_RDONLY);
    cl_kernel k = build(ADD_ONE);
    for (int i = 0; i < RAW_READERS; i++) {
        refill(&raw_readers[i], file, LARGE, NULL);
        refill(&raw_readers[i], file, REFILL, k);
    }
    OK(clReleaseKernel(k));
    return done();
}
