/* Counts the byte values of a file of any size on the device, and checks the counts on the CPU.
 *
 * The file passes through ordinary malloc memory in chunks. ferry_write takes the place of
 * clEnqueueWriteBuffer, and nothing else differs from a plain OpenCL program. */
#include "example.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { VALUES = 256, CHUNK_BYTES = 128 << 20, GROUPS = 1024, BAR_WIDTH = 40, ROWS_SHOWN = 8 };

/* Each work-group counts its own share of the chunk in local memory. */
static const char source[] =
    "kernel void count(global const uchar *bytes, uint size, global uint *counts) {"
    "    local uint own[256];"
    "    uint id = get_local_id(0), step = get_local_size(0);"
    "    for (uint v = id; v < 256; v += step) own[v] = 0;"
    "    barrier(CLK_LOCAL_MEM_FENCE);"
    "    uint share = (size + get_num_groups(0) - 1) / get_num_groups(0);"
    "    uint begin = get_group_id(0) * share, end = min(begin + share, size);"
    "    for (uint i = begin + id; i < end; i += step) atomic_inc(&own[bytes[i]]);"
    "    barrier(CLK_LOCAL_MEM_FENCE);"
    "    for (uint v = id; v < 256; v += step) atomic_add(&counts[v], own[v]);"
    "}";

struct counter {
    struct gpu gpu;
    ferry_link *link;
    cl_kernel kernel;
    size_t group_size;
    cl_mem chunk, counts;

    uint64_t bytes;
    uint64_t bytes_by_path[FERRY_PATH_SLOTS];
    double write_seconds;
    uint64_t on_device[VALUES], on_cpu[VALUES];
};

static void open_counter(struct counter *counter)
{
    counter->gpu = open_gpu(0);
    counter->kernel = build_kernel(&counter->gpu, source, "count");
    CL(clGetKernelWorkGroupInfo(counter->kernel, counter->gpu.device, CL_KERNEL_WORK_GROUP_SIZE,
                                sizeof(size_t), &counter->group_size, NULL));
    if (counter->group_size > VALUES)
        counter->group_size = VALUES;
    FERRY(ferry_link_create(counter->gpu.queue, NULL, &counter->link));
    FERRY(ferry_mem_alloc(counter->link, CHUNK_BYTES, &counter->chunk));
    FERRY(ferry_mem_alloc(counter->link, VALUES * sizeof(cl_uint), &counter->counts));
    CL(clSetKernelArg(counter->kernel, 0, sizeof(cl_mem), &counter->chunk));
    CL(clSetKernelArg(counter->kernel, 2, sizeof(cl_mem), &counter->counts));
}

static void count_chunk(struct counter *counter, const unsigned char *bytes, cl_uint size)
{
    ferry_link *link = counter->link;
    cl_uint counts[VALUES] = {0};
    FERRY(ferry_write(link, counter->counts, CL_TRUE, 0, sizeof counts, counts, 0, NULL, NULL));

    double began = seconds_now();
    FERRY(ferry_write(link, counter->chunk, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
    counter->write_seconds += seconds_now() - began;
    counter->bytes_by_path[ferry_link_last_path(link)] += size;
    counter->bytes += size;

    size_t work_items = GROUPS * counter->group_size;
    CL(clSetKernelArg(counter->kernel, 1, sizeof size, &size));
    CL(clEnqueueNDRangeKernel(counter->gpu.queue, counter->kernel, 1, NULL, &work_items,
                              &counter->group_size, 0, NULL, NULL));
    CL(clFlush(counter->gpu.queue));
    for (cl_uint i = 0; i < size; i++)
        counter->on_cpu[bytes[i]]++;
    FERRY(ferry_read(link, counter->counts, CL_TRUE, 0, sizeof counts, counts, 0, NULL, NULL));
    for (size_t value = 0; value < VALUES; value++)
        counter->on_device[value] += counts[value];
}

static void print_commonest(const struct counter *counter)
{
    uint64_t left[VALUES];
    uint64_t most = 0;
    memcpy(left, counter->on_device, sizeof left);
    for (size_t row = 0; row < ROWS_SHOWN; row++) {
        size_t top = 0;
        for (size_t value = 1; value < VALUES; value++)
            top = left[value] > left[top] ? value : top;
        if (left[top] == 0)
            return;
        most = row == 0 ? left[top] : most;
        printf("  0x%02zx %12" PRIu64 " ", top, left[top]);
        for (uint64_t i = 0; i * most < left[top] * BAR_WIDTH; i++)
            putchar('#');
        putchar('\n');
        left[top] = 0;
    }
}

static void print_transfers(const struct counter *counter)
{
    ferry_link_stats stats = {.struct_size = sizeof stats};
    FERRY(ferry_link_get_stats(counter->link, &stats));
    printf("%" PRIu64 " bytes counted on %s\n", counter->bytes, counter->gpu.name);
    for (int path = 0; path < FERRY_PATH_SLOTS; path++) {
        if (counter->bytes_by_path[path] > 0)
            printf("  %" PRIu64 " took the %s path\n", counter->bytes_by_path[path],
                   ferry_path_name((ferry_path)path));
    }
    double tuning_seconds = (double)stats.tuning_ns / 1e9;
    if (counter->bytes > 0)
        printf("  they travelled at %.1f GB/s, after %.0f ms of tuning\n",
               (double)counter->bytes / (counter->write_seconds - tuning_seconds) / 1e9,
               tuning_seconds * 1e3);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: file_histogram FILE\n", stderr);
        return 2;
    }
    FILE *file = fopen(argv[1], "rb");
    if (!file) {
        fprintf(stderr, "cannot open %s: %s\n", argv[1], strerror(errno));
        return EXIT_FAILURE;
    }
    static struct counter counter;
    open_counter(&counter);
    unsigned char *bytes = allocate(CHUNK_BYTES);
    for (size_t size; (size = fread(bytes, 1, CHUNK_BYTES, file)) > 0 && !ferror(file);)
        count_chunk(&counter, bytes, (cl_uint)size);

    bool right = false;
    if (ferror(file)) {
        fprintf(stderr, "cannot read %s: %s\n", argv[1], strerror(errno));
    } else {
        print_transfers(&counter);
        print_commonest(&counter);
        right = memcmp(counter.on_device, counter.on_cpu, sizeof counter.on_cpu) == 0;
        puts(right ? "The CPU's counts agree." : "The CPU's counts DIFFER.");
    }
    free(bytes);
    fclose(file);
    CL(clReleaseKernel(counter.kernel));
    ferry_link_destroy(counter.link);
    close_gpu(&counter.gpu);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
