/* Host memory that ends too early or is too small, in many shapes. */
#include "shapes.h"
#include <sys/mman.h>

static void *give_back(void *memory)
{
    char *start = (char *)memory - shape->offset;
    if (shape->kind & MMAP)
        OK(munmap(start, shape->offset + shape->size)); // BUG
    else
        free(start); // BUG
    return NULL;
}

static void *grow(void *memory)
{
    static void *volatile grown;
    grown = realloc((char *)memory - shape->offset, 2 * shape->size + (1 << 20)); // BUG
    return grown;
}

static void write_then(void *(*end)(void *))
{
    char *host = shaped_memory();
    cl_mem mem = device_data(shape->size);
    WRITE(mem, host, .size = shape->size, .async = bug);
    perform(end, host);
    expect_contents(mem, 0, FROM_HOST);
}

SCENARIO(source_freed, "error write-source-in-flight", .shapes = HEAP | MMAP | STORES)
{
    write_then(give_back);
}

SCENARIO(source_reallocated, "error write-source-in-flight", .shapes = HEAP)
{
    write_then(grow);
}

SCENARIO(destination_freed, "error read-dest-in-flight", .shapes = HEAP | MMAP)
{
    char *host = shaped_memory();
    READ(device_data(shape->size), host, .size = shape->size, .async = bug);
    perform(give_back, host);
}

static void wrap_then(void *(*end)(void *))
{
    char *host = shaped_memory();
    cl_mem mem = BUFFER(CL_MEM_USE_HOST_PTR, shape->size, host), copy = device_data(shape->size);
    COPY(mem, copy, .size = shape->size);
    RELEASE(mem);
    if (!bug)
        FINISH(q);
    perform(end, host);
    expect_contents(copy, 0, FROM_HOST);
}

SCENARIO(storage_freed, "error hostptr-freed-early", .shapes = HEAP | MMAP)
{
    wrap_then(give_back);
}

SCENARIO(storage_reallocated, "error hostptr-freed-early", .shapes = HEAP)
{
    wrap_then(grow);
}

SCENARIO(read_one_byte_too_long, "error transfer-ptr-too-small", .shapes = HEAP)
{
    char *host = shaped_memory();
    READ(device_data(shape->size + 1), host, .size = shape->size + bug); // BUG
    load(host, FROM_DEVICE);
}

SCENARIO(storage_one_byte_too_short, "error hostptr-too-small", .shapes = HEAP)
{
    cl_mem mem = BUFFER(CL_MEM_USE_HOST_PTR, shape->size + bug, shaped_memory()); // BUG
    expect_contents(mem, 0, FROM_HOST);
}

SCENARIO(write_runs_into_unmapped_page, "error transfer-ptr-too-small", "write_ends_with_its_page")
{
    char *host = mmap(NULL, 2 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cl_mem mem = blank();
    OK(host == MAP_FAILED || munmap(host + PAGE, PAGE));
    WRITE(mem, host + (bug ? 4 : 0)); // BUG
    VERIFY_BUFFER(mem, N, 0);
}

SCENARIO(static_array_too_small, "error|warning transfer-ptr-too-small", "static_array_fits")
{
    static int array[64];
    cl_mem mem = blank();
    FILL(array, 64, i);
    WRITE(mem, array, .size = bug ? 2 * sizeof array : sizeof array); // BUG
    VERIFY_BUFFER(mem, 64, i);
}

SCENARIO(stack_array_too_small, "error|warning transfer-ptr-too-small")
{
    int array[64];
    FILL(array, 64, i);
    WRITE(blank(), array); // BUG
}

/* These return while OpenCL still needs one of their variables. */

__attribute__((noinline)) static void write_local_word(cl_mem mem)
{
    int word = 7;
    WRITE(mem, &word, .size = sizeof word, .async = bug); // BUG
}

__attribute__((noinline)) static void *write_local_pages(void *mem)
{
    int pages[8 * N];
    FILL(pages, 8 * N, 7);
    WRITE(mem, pages, .size = sizeof pages, .async = bug); // BUG
    return NULL;
}

__attribute__((noinline)) static void read_into_local(cl_mem mem)
{
    int result[N];
    READ(mem, result, .async = bug); // BUG
}

__attribute__((noinline)) static cl_mem wrap_local(void)
{
    _Alignas(128) int storage[N];
    FILL(storage, N, i);
    return BUFFER(bug ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR, BYTES, storage); // BUG
}

SCENARIO(source_word_out_of_scope, "error write-source-in-flight", "source_word_in_scope")
{
    cl_mem mem = counting();
    write_local_word(mem);
    VERIFY_BUFFER(mem, 1, 7);
}

SCENARIO(source_pages_out_of_scope, "error write-source-in-flight", "source_pages_in_scope")
{
    cl_mem mem = counting_buffer(8 * N);
    write_local_pages(mem);
    VERIFY_BUFFER(mem, 8 * N, 7);
}

SCENARIO(source_of_ended_thread, "error write-source-in-flight", "source_of_thread_that_waited")
{
    cl_mem mem = counting_buffer(8 * N);
    on_thread(write_local_pages, mem);
    VERIFY_BUFFER(mem, 8 * N, 7);
}

SCENARIO(destination_out_of_scope, "error read-dest-in-flight", "destination_in_scope")
{
    if (bug)
        alarm(5); /* the read may land on the frames of the next call */
    read_into_local(counting());
    FINISH(q);
}

SCENARIO(storage_out_of_scope, "error hostptr-freed-early", "storage_copied_in_scope")
{
    cl_mem mem = wrap_local();
    VERIFY_BUFFER(mem, N, i); // BUG
}
