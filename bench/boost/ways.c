#include "workloads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTES (256 * FY_MIB)

enum { REPEATS = 5, SENDS = 20, IMAGE_SIDE = 8192 };

static const size_t origin[3] = {0}, region[3] = {IMAGE_SIDE, IMAGE_SIDE, 1};

static char *source, *result;
static cl_kernel buffer_kernel, image_kernel;
static cl_mem lasting, sink;
static void *svm;
static size_t piece_bytes;

static void launch(cl_kernel kernel, cl_mem memory)
{
    MUST(clSetKernelArg(kernel, 0, sizeof(cl_mem), &memory));
    MUST(clSetKernelArg(kernel, 1, sizeof(cl_mem), &sink));
    MUST(clEnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    MUST(clFinish(cl.queue));
}

static void read_buffer(cl_mem buffer)
{
    MUST(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, BYTES, result, 0, NULL, NULL));
}

/* Each way gives the object that it made, if any. */

static cl_mem create_buffer(void)
{
    cl_mem buffer = clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, BYTES, source, NULL);
    launch(buffer_kernel, buffer);
    return buffer;
}

static cl_mem create_image(void)
{
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, IMAGE_SIDE, IMAGE_SIDE};
    cl_mem image = clCreateImage(cl.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format,
                                 &desc, source, NULL);
    launch(image_kernel, image);
    return image;
}

static void read_image(cl_mem image)
{
    MUST(clEnqueueReadImage(cl.queue, image, CL_TRUE, origin, region, 0, 0, result, 0, NULL, NULL));
}

static void *map(cl_mem buffer)
{
    void *mapped =
        clEnqueueMapBuffer(cl.queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, NULL);
    require(mapped, "mapping");
    return mapped;
}

static cl_mem create_and_map(void)
{
    cl_mem buffer = new_buffer(BYTES);
    void *mapped = memcpy(map(buffer), source, BYTES);
    MUST(clEnqueueUnmapMemObject(cl.queue, buffer, mapped, 0, NULL, NULL));
    launch(buffer_kernel, buffer);
    return buffer;
}

static cl_mem copy_to_svm(void)
{
    MUST(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, svm, source, BYTES, 0, NULL, NULL));
    MUST(clFinish(cl.queue));
    return NULL;
}

static void read_svm(cl_mem none)
{
    (void)none;
    MUST(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, result, svm, BYTES, 0, NULL, NULL));
}

static cl_mem write_pieces(void)
{
    for (size_t at = 0; at < BYTES; at += piece_bytes)
        MUST(clEnqueueWriteBuffer(cl.queue, lasting, CL_FALSE, at, piece_bytes, source + at, 0,
                                  NULL, NULL));
    MUST(clFinish(cl.queue));
    return NULL;
}

static void read_lasting(cl_mem none)
{
    (void)none;
    read_buffer(lasting);
}

/* The release is timed, and the reading back before it is not. */
static void time_way(const char *name, cl_mem (*send)(void), void (*read_back)(cl_mem))
{
    static uint64_t seed;
    struct timing times[REPEATS];
    for (size_t i = 0; i < REPEATS; i++) {
        pattern_fill(source, BYTES, ++seed);
        struct timing start = stopwatch_start();
        cl_mem made = send();
        times[i] = stopwatch_stop(start);
        read_back(made);
        start = stopwatch_start();
        if (made)
            MUST(clReleaseMemObject(made));
        times[i].seconds += stopwatch_stop(start).seconds;
        require(pattern_matches(result, BYTES, seed), "comparing the data");
    }
    printf("%.9f %s\n", timing_median(times, REPEATS).seconds, name);
}

static void allocate(void)
{
    source = malloc(BYTES);
    result = malloc(BYTES);
    lasting = new_buffer(BYTES);
    require(source && result && lasting, "allocating");
}

static void release(void)
{
    MUST(clReleaseMemObject(lasting));
    free(source);
    free(result);
}

void ways(void)
{
    allocate();
    sink = new_buffer(sizeof(cl_uint));
    MUST(connection_build_kernel(&cl, "kernel void k(global uint *a, global uint *b) { *b = *a; }",
                                 &buffer_kernel));
    time_way("create a buffer from host data", create_buffer, read_buffer);
    if (connection_build_kernel(&cl,
                                "kernel void k(read_only image2d_t a, global uint *b)"
                                "{ *b = read_imageui(a, (int2)0).x; }",
                                &image_kernel) == CL_SUCCESS) {
        time_way("create an image from host data", create_image, read_image);
        MUST(clReleaseKernel(image_kernel));
    }
    time_way("create, map, memcpy, unmap", create_and_map, read_buffer);
    if ((svm = clSVMAlloc(cl.context, CL_MEM_READ_WRITE, BYTES, 0))) {
        time_way("SVM copy", copy_to_svm, read_svm);
        clSVMFree(cl.context, svm);
    }
    piece_bytes = FY_MIB;
    time_way("256 writes of 1 MiB", write_pieces, read_lasting);
    piece_bytes = 256 * FY_KIB;
    time_way("1024 writes of 256 KiB", write_pieces, read_lasting);
    MUST(clReleaseKernel(buffer_kernel));
    MUST(clReleaseMemObject(sink));
    release();
}

static struct timing send(void *host, uint64_t seed)
{
    pattern_fill(host, BYTES, seed);
    struct timing start = stopwatch_start();
    MUST(clEnqueueWriteBuffer(cl.queue, lasting, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    MUST(clFinish(cl.queue));
    struct timing time = stopwatch_stop(start);
    read_buffer(lasting);
    require(pattern_matches(result, BYTES, seed), "comparing the data");
    return time;
}

void arrays(void)
{
    enum { PINNED, SAME, FRESH, KINDS };
    static const char *const names[KINDS] = {"pinned memory", "one array", "a fresh array"};
    allocate();
    cl_mem block = clCreateBuffer(cl.context, CL_MEM_ALLOC_HOST_PTR, BYTES, NULL, NULL);
    void *pinned = map(block);
    struct timing times[KINDS][SENDS];
    for (size_t i = 0; i < SENDS; i++) {
        void *hosts[KINDS] = {pinned, source, malloc(BYTES)};
        require(hosts[FRESH], "allocating");
        for (size_t kind = 0; kind < KINDS; kind++)
            times[kind][i] = send(hosts[kind], i * KINDS + kind);
        free(hosts[FRESH]);
    }
    for (size_t kind = 0; kind < KINDS; kind++) {
        struct timing median = timing_median(times[kind], SENDS);
        printf("%.9f %s\n%.9f %s, CPU time\n", median.seconds, names[kind], median.cpu_seconds,
               names[kind]);
    }
    MUST(clEnqueueUnmapMemObject(cl.queue, block, pinned, 0, NULL, NULL));
    MUST(clReleaseMemObject(block));
    release();
}
