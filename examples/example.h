/* The OpenCL set-up that every example needs. Nothing here is particular to clferry. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <clferry.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* For OpenCL's calls, and for the library's, which explain themselves. */
#define CL(call) require_success((call), #call, false)
#define FERRY(call) require_success((call), #call, true)

struct gpu {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    char name[256];
};

static inline void require_success(cl_int status, const char *call, bool explained)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "error %d from %s\n", status, call);
    if (explained)
        fprintf(stderr, "%s\n", ferry_last_error());
    exit(EXIT_FAILURE);
}

static inline void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory) {
        fprintf(stderr, "cannot allocate %zu bytes\n", bytes);
        exit(EXIT_FAILURE);
    }
    return memory;
}

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Opens a context of its own on device number `which`, counting GPUs first and wrapping round. */
static inline struct gpu open_gpu(unsigned which)
{
    enum { MOST = 16 };
    const cl_device_type types[] = {CL_DEVICE_TYPE_GPU,
                                    CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR};
    cl_platform_id platforms[MOST];
    cl_device_id devices[2 * MOST];
    cl_uint platform_count = 0;
    unsigned count = 0;
    clGetPlatformIDs(MOST, platforms, &platform_count);
    for (size_t t = 0; t < 2; t++) {
        for (cl_uint p = 0; p < platform_count && p < MOST && count < MOST; p++) {
            cl_uint found = 0;
            if (clGetDeviceIDs(platforms[p], types[t], MOST, &devices[count], &found) == CL_SUCCESS)
                count += found < MOST ? found : MOST;
        }
    }
    if (count == 0) {
        fputs("no OpenCL device was found; `clferry probe` says how to get a driver\n", stderr);
        exit(EXIT_FAILURE);
    }

    cl_int status;
    struct gpu gpu = {.device = devices[which % count]};
    CL(clGetDeviceInfo(gpu.device, CL_DEVICE_NAME, sizeof gpu.name, gpu.name, NULL));
    gpu.context = clCreateContext(NULL, 1, &gpu.device, NULL, NULL, &status);
    CL(status);
    gpu.queue = clCreateCommandQueue(gpu.context, gpu.device, 0, &status);
    CL(status);
    return gpu;
}

static inline void close_gpu(struct gpu *gpu)
{
    CL(clFinish(gpu->queue));
    CL(clReleaseCommandQueue(gpu->queue));
    CL(clReleaseContext(gpu->context));
}

static inline cl_kernel build_kernel(const struct gpu *gpu, const char *source, const char *name)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(gpu->context, 1, &source, NULL, &status);
    CL(status);
    CL(clBuildProgram(program, 1, &gpu->device, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CL(status);
    CL(clReleaseProgram(program));
    return kernel;
}

#endif
