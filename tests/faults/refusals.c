#include "refusals.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <sys/mman.h>

atomic_long refuse_other_call;
atomic_long refuse_allocation;
atomic_long begin_shortage;
atomic_bool starving;

static bool strikes(atomic_long *countdown)
{
    return atomic_fetch_sub(countdown, 1) == 1;
}

#define REFUSABLE(name, parameters, arguments)                                                     \
    static cl_int refusable_##name parameters                                                      \
    {                                                                                              \
        return strikes(&refuse_other_call) ? CL_OUT_OF_HOST_MEMORY : name arguments;               \
    }

#define QUERY(name, type)                                                                          \
    REFUSABLE(name, (type object, cl_uint what, size_t size, void *value, size_t *size_out),       \
              (object, what, size, value, size_out))

#define DEVICE_QUERY(name, type)                                                                   \
    REFUSABLE(name,                                                                                \
              (type object, cl_device_id device, cl_uint what, size_t size, void *value,           \
               size_t *size_out),                                                                  \
              (object, device, what, size, value, size_out))

QUERY(clGetCommandQueueInfo, cl_command_queue)
QUERY(clGetContextInfo, cl_context)
QUERY(clGetDeviceInfo, cl_device_id)
QUERY(clGetEventInfo, cl_event)
QUERY(clGetKernelInfo, cl_kernel)
QUERY(clGetMemObjectInfo, cl_mem)
QUERY(clGetPlatformInfo, cl_platform_id)
DEVICE_QUERY(clGetKernelWorkGroupInfo, cl_kernel)
DEVICE_QUERY(clGetProgramBuildInfo, cl_program)
REFUSABLE(clBuildProgram,
          (cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
           void(CL_CALLBACK *notify)(cl_program, void *), void *data),
          (program, count, devices, options, notify, data))
REFUSABLE(clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t size, const void *value),
          (kernel, index, size, value))
REFUSABLE(clSetKernelArgSVMPointer, (cl_kernel kernel, cl_uint index, const void *value),
          (kernel, index, value))
REFUSABLE(clSetKernelExecInfo, (cl_kernel kernel, cl_uint what, size_t size, const void *value),
          (kernel, what, size, value))

/* These do their work and then report a failure, as they do when a command has failed. */
static cl_int spoiled(cl_int status)
{
    return strikes(&refuse_other_call) ? CL_OUT_OF_RESOURCES : status;
}

static cl_int flush(cl_command_queue queue)
{
    return spoiled(clFlush(queue));
}

static cl_int finish(cl_command_queue queue)
{
    return spoiled(clFinish(queue));
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    return spoiled(clWaitForEvents(count, events));
}

static bool creation_is_refused(cl_int *status)
{
    bool refused = strikes(&refuse_other_call);
    if (refused && status)
        *status = CL_OUT_OF_HOST_MEMORY;
    return refused;
}

static cl_program create_program(cl_context context, cl_uint count, const char **texts,
                                 const size_t *lengths, cl_int *status)
{
    if (creation_is_refused(status))
        return NULL;
    cl_program program = clCreateProgramWithSource(context, count, texts, lengths, status);
    faults.references += program != NULL;
    return program;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    cl_kernel kernel = creation_is_refused(status) ? NULL : clCreateKernel(program, name, status);
    faults.references += kernel != NULL;
    return kernel;
}

static cl_int release_program(cl_program program)
{
    faults.references--;
    return clReleaseProgram(program);
}

static cl_int release_kernel(cl_kernel kernel)
{
    faults.references--;
    return clReleaseKernel(kernel);
}

const struct fy_driver *refusing_driver(void)
{
    static struct fy_driver driver;
    driver = *faulty_driver();
    driver.clGetCommandQueueInfo = refusable_clGetCommandQueueInfo;
    driver.clGetContextInfo = refusable_clGetContextInfo;
    driver.clGetDeviceInfo = refusable_clGetDeviceInfo;
    driver.clGetEventInfo = refusable_clGetEventInfo;
    driver.clGetKernelInfo = refusable_clGetKernelInfo;
    driver.clGetMemObjectInfo = refusable_clGetMemObjectInfo;
    driver.clGetPlatformInfo = refusable_clGetPlatformInfo;
    driver.clGetKernelWorkGroupInfo = refusable_clGetKernelWorkGroupInfo;
    driver.clGetProgramBuildInfo = refusable_clGetProgramBuildInfo;
    driver.clBuildProgram = refusable_clBuildProgram;
    driver.clSetKernelArg = refusable_clSetKernelArg;
    driver.clSetKernelArgSVMPointer = refusable_clSetKernelArgSVMPointer;
    driver.clSetKernelExecInfo = refusable_clSetKernelExecInfo;
    driver.clFlush = flush;
    driver.clFinish = finish;
    driver.clWaitForEvents = wait_for_events;
    driver.clCreateProgramWithSource = create_program;
    driver.clCreateKernel = create_kernel;
    driver.clReleaseProgram = release_program;
    driver.clReleaseKernel = release_kernel;
    return &driver;
}

static bool allocation_fails(void)
{
    if (strikes(&begin_shortage))
        starving = true;
    return strikes(&refuse_allocation) || starving;
}

/* The walks link a copy of the library in which each of these calls is renamed to scarce_NAME. */
#define SCARCE(type, name, failure, parameters, arguments)                                         \
    type scarce_##name parameters;                                                                 \
    type scarce_##name parameters                                                                  \
    {                                                                                              \
        if (!allocation_fails())                                                                   \
            return name arguments;                                                                 \
        errno = ENOMEM;                                                                            \
        return failure;                                                                            \
    }

SCARCE(void *, malloc, NULL, (size_t size), (size))
SCARCE(void *, calloc, NULL, (size_t count, size_t size), (count, size))
SCARCE(void *, realloc, NULL, (void *old, size_t size), (old, size))
SCARCE(void *, reallocarray, NULL, (void *old, size_t count, size_t size), (old, count, size))
SCARCE(void *, aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
SCARCE(char *, strdup, NULL, (const char *text), (text))
SCARCE(void *, mmap, MAP_FAILED,
       (void *at, size_t size, int protection, int flags, int file, off_t offset),
       (at, size, protection, flags, file, offset))
SCARCE(int, mprotect, -1, (void *at, size_t size, int protection), (at, size, protection))
SCARCE(void *, tsearch, NULL,
       (const void *key, void **root, int (*compare)(const void *, const void *)),
       (key, root, compare))
SCARCE(int, pthread_create, EAGAIN,
       (pthread_t * thread, const pthread_attr_t *attributes, void *(*body)(void *), void *data),
       (thread, attributes, body, data))

int scarce_asprintf(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));
int scarce_asprintf(char **text, const char *format, ...)
{
    if (allocation_fails())
        return -1;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}
