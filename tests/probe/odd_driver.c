/* A loader layer that makes the driver behind it behave as the variable ODDITY says. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const cl_icd_dispatch *next;
static cl_context last_context;

static bool is(const char *oddity)
{
    const char *chosen = getenv("ODDITY");
    return chosen && strcmp(chosen, oddity) == 0;
}

/* Not for ever, so that a failing test leaves nothing behind. */
static void hang(void)
{
    printf("hanging %d\n", getpid());
    fflush(stdout);
    sleep(120);
    _exit(EXIT_FAILURE);
}

static cl_context CL_API_CALL create_context(const cl_context_properties *properties, cl_uint count,
                                             const cl_device_id *devices,
                                             void(CL_CALLBACK *notify)(const char *, const void *,
                                                                       size_t, void *),
                                             void *data, cl_int *status)
{
    if (is("crash-at-open"))
        abort();
    last_context = next->clCreateContext(properties, count, devices, notify, data, status);
    return last_context;
}

static cl_int CL_API_CALL release_context(cl_context context)
{
    if (is("crash-at-close"))
        abort();
    return next->clReleaseContext(context);
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t size,
                                        void *host, cl_int *status)
{
    if (is("copy-unaligned") && flags & CL_MEM_USE_HOST_PTR && (uintptr_t)host % 64 != 0)
        flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
    return next->clCreateBuffer(context, flags, size, host, status);
}

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    cl_map_flags flags, size_t offset, size_t size, cl_uint count,
                                    const cl_event *waits, cl_event *event, cl_int *status)
{
    if (is("crash"))
        abort();
    if (is("exit"))
        _exit(3);
    if (is("hang-with-helper"))
        (void)fork();
    if (is("hang") || is("hang-with-helper"))
        hang();
    if (is("refuse")) {
        *status = CL_MAP_FAILURE;
        return NULL;
    }
    return next->clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, count, waits,
                                    event, status);
}

static cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                      size_t offset, size_t size, void *to, cl_uint count,
                                      const cl_event *waits, cl_event *event)
{
    return next->clEnqueueReadBuffer(queue, buffer, blocking || is("block-reads"), offset, size, to,
                                     count, waits, event);
}

static cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                 const size_t *offset, const size_t *items, const size_t *group,
                                 cl_uint count, const cl_event *waits, cl_event *event)
{
    if (is("drop-kernels"))
        return next->clEnqueueMarkerWithWaitList(queue, count, waits, event);
    return next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, items, group, count,
                                        waits, event);
}

static cl_int CL_API_CALL set_svm_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
    if (is("separate-svm")) {
        void *own = next->clSVMAlloc(last_context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4096, 0);
        pointer = memset(own, 0, 4096);
    }
    return next->clSetKernelArgSVMPointer(kernel, index, pointer);
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret)
{
    cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
        return CL_INVALID_VALUE;
    if (param_value)
        memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret)
        *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    static const cl_icd_dispatch table = {
        .clCreateContext = create_context,
        .clReleaseContext = release_context,
        .clCreateBuffer = create_buffer,
        .clEnqueueMapBuffer = map_buffer,
        .clEnqueueReadBuffer = read_buffer,
        .clEnqueueNDRangeKernel = launch,
        .clSetKernelArgSVMPointer = set_svm_argument,
    };
    cl_uint own = sizeof table / sizeof(void *);
    fputs("odd driver loaded\n", stderr);
    next = target_dispatch;
    *layer_dispatch_ret = &table;
    *num_entries_ret = num_entries < own ? num_entries : own;
    return CL_SUCCESS;
}
