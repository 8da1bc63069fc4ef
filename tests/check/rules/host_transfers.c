/* The memory of transfers and of CL_MEM_USE_HOST_PTR buffers, in many shapes. */
#include "shapes.h"
#include <sys/mman.h>

static void finish_unless_bug(void)
{
    OK(bug ? clFlush(q) : clFinish(q));
}

SCENARIO(destination_loaded, "error read-dest-in-flight", .shapes = PROGRAM)
{
    char *host = shaped_memory();
    READ(device_data(shape->size), host, .size = shape->size, .async = true); // BUG
    finish_unless_bug();
    load(host, FROM_DEVICE); // BUG
}

SCENARIO(destination_stored, "error read-dest-in-flight", .shapes = PROGRAM | STORES)
{
    char *host = shaped_memory();
    READ(device_data(shape->size), host, .size = shape->size, .async = true); // BUG
    finish_unless_bug();
    store(host); // BUG
    FINISH(q);
    load(host, STORED);
}

SCENARIO(source_stored, "error write-source-in-flight", .shapes = PROGRAM | STORES)
{
    char *host = shaped_memory();
    cl_mem mem = device_data(shape->size);
    WRITE(mem, host, .size = shape->size, .async = true); // BUG
    if (!bug)
        load(host, FROM_HOST);
    finish_unless_bug();
    store(host); // BUG
    expect_contents(mem, 0, FROM_HOST);
}

SCENARIO(stale_storage_loaded, "error hostptr-stale-read", .shapes = PROGRAM)
{
    char *host = shaped_memory();
    cl_mem mem = BUFFER(CL_MEM_USE_HOST_PTR, shape->size, host);
    fill_from_device(mem, shape->size); // BUG
    void *view = bug ? NULL : MAP(CL_MAP_READ, mem, .size = shape->size);
    load(host, FROM_DEVICE); // BUG
    if (view)
        UNMAP(mem, view);
    FINISH(q);
    RELEASE(mem);
}

SCENARIO(store_to_storage_lost, "error hostptr-lost-write", .shapes = PROGRAM | STORES)
{
    char *host = shaped_memory();
    cl_mem mem = BUFFER(CL_MEM_USE_HOST_PTR, shape->size, host);
    store(host); // BUG
    if (!bug)
        WRITE(mem, host, .size = shape->size);
    expect_contents(mem, 0, STORED); // BUG
    RELEASE(mem);
}

/* The last page lies beyond what 32 bits can count. */
SCENARIO(huge_destination_loaded, "error read-dest-in-flight", "huge_destination_waited_for")
{
    size_t size = ((size_t)4 << 30) + PAGE;
    cl_ulong most = 0;
    OK(clGetDeviceInfo(dev, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof most, &most, NULL));
    need(most >= size, "buffers of more than 4 GiB");
    volatile char *host =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    need(host != MAP_FAILED, "4 GiB of host memory");
    READ(device_data(size), (char *)host, .size = size, .async = true);
    finish_unless_bug();
    EXPECT(host[size - 100] == FROM_DEVICE); // BUG
}
