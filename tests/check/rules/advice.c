/* Notes about speed. */
#include "scenario.h"

#include <time.h>

enum { FRAME = 16 << 20, TABLE = 256 << 10, TABLE_INTS = TABLE / sizeof(int) };

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static cl_mem sized(cl_mem_flags flags, size_t size)
{
    cl_int status;
    cl_mem mem = clCreateBuffer(ctx, flags, size, NULL, &status);
    OK(status);
    return mem;
}

/* It goes on until even its fastest call, so many times over, is five times what the note needs. */
SCENARIO(frames_read_into_malloc_memory, "note slow-transfer-path", "frames_read_into_a_mapping")
{
    cl_mem frames = sized(0, FRAME);
    SEVENS(frames, .size = FRAME);
    int *host =
        bug ? malloc(FRAME) : MAP(CL_MAP_WRITE, sized(CL_MEM_ALLOC_HOST_PTR, FRAME), .size = FRAME);
    double fastest = 1;
    for (int calls = 0; calls < 8 || calls * fastest < 0.25; calls++) {
        double began = seconds();
        READ(frames, host, .size = FRAME); // NOTE
        double took = seconds() - began;
        fastest = took < fastest ? took : fastest;
    }
    VERIFY(host, N, 7);
}

SCENARIO(one_large_read, "legal slow-transfer-path")
{
    cl_mem frames = sized(0, FRAME);
    SEVENS(frames, .size = FRAME);
    READ(frames, malloc(FRAME), .size = FRAME);
}

SCENARIO(scratch_made_for_every_step, "note buffer-churn", "many_buffers_alive_at_once")
{
    static cl_mem all[2000];
    for (size_t i = 0; i < 2000; i++) {
        all[i] = sized(0, BYTES); // NOTE
        if (bug)
            RELEASE(all[i]);
    }
    for (size_t i = 0; !bug && i < 2000; i++)
        RELEASE(all[i]);
}

SCENARIO(buffer_that_keeps_growing, "legal buffer-churn")
{
    for (size_t i = 1; i <= 2000; i++)
        RELEASE(sized(0, i * sizeof(int)));
}

SCENARIO(table_written_for_every_launch, "note repeated-upload",
         "table_with_one_new_entry_each_time")
{
    cl_mem table = sized(0, TABLE);
    cl_mem out = blank();
    int *host = numbers(TABLE_INTS);
    for (int i = 0; i < 40; i++) {
        if (!bug)
            host[1001] = -i;
        WRITE(table, host, .size = TABLE); // NOTE
        LAUNCH(TWICE_NO_CONST, table, out);
    }
    FINISH(q);
}

SCENARIO(table_restored_after_each_launch, "legal repeated-upload")
{
    cl_mem table = sized(0, TABLE);
    int *host = numbers(TABLE_INTS);
    for (int i = 0; i < 20; i++) {
        WRITE(table, host, .size = TABLE);
        LAUNCH(STORE_SEVEN, table);
    }
    FINISH(q);
}

SCENARIO(table_restored_after_each_mapping, "legal repeated-upload")
{
    cl_mem table = sized(0, TABLE);
    int *host = numbers(TABLE_INTS);
    for (int i = 0; i < 20; i++) {
        WRITE(table, host, .size = TABLE);
        int *mapped = MAP(CL_MAP_WRITE, table);
        mapped[0] = -1;
        UNMAP(table, mapped);
    }
    FINISH(q);
}
