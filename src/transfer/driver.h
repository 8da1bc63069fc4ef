/* Every OpenCL call of the library goes through this table, so that the engine can run inside a
 * layer and tests can inject faults. It needs nothing newer than OpenCL 1.2. */
#ifndef FY_DRIVER_H
#define FY_DRIVER_H

#include <clferry/base.h>

#define FY_DRIVER_CALLS(X)                                                                         \
    X(clCreateBuffer)                                                                              \
    X(clCreateCommandQueue)                                                                        \
    X(clCreateUserEvent)                                                                           \
    X(clEnqueueBarrierWithWaitList)                                                                \
    X(clEnqueueCopyBuffer)                                                                         \
    X(clEnqueueMapBuffer)                                                                          \
    X(clEnqueueMarkerWithWaitList)                                                                 \
    X(clEnqueueNDRangeKernel)                                                                      \
    X(clEnqueueReadBuffer)                                                                         \
    X(clEnqueueReadBufferRect)                                                                     \
    X(clEnqueueUnmapMemObject)                                                                     \
    X(clEnqueueWriteBuffer)                                                                        \
    X(clEnqueueWriteBufferRect)                                                                    \
    X(clFinish)                                                                                    \
    X(clFlush)                                                                                     \
    X(clGetCommandQueueInfo)                                                                       \
    X(clGetContextInfo)                                                                            \
    X(clGetDeviceInfo)                                                                             \
    X(clGetEventInfo)                                                                              \
    X(clGetKernelInfo)                                                                             \
    X(clGetMemObjectInfo)                                                                          \
    X(clGetPlatformInfo)                                                                           \
    X(clReleaseCommandQueue)                                                                       \
    X(clReleaseEvent)                                                                              \
    X(clReleaseMemObject)                                                                          \
    X(clRetainCommandQueue)                                                                        \
    X(clRetainEvent)                                                                               \
    X(clRetainMemObject)                                                                           \
    X(clSetKernelArg)                                                                              \
    X(clSetUserEventStatus)                                                                        \
    X(clWaitForEvents)

struct fy_driver {
#define FY_DRIVER_FIELD(name) __typeof__(name) *(name);
    FY_DRIVER_CALLS(FY_DRIVER_FIELD)
#undef FY_DRIVER_FIELD
    uint64_t (*now_ns)(void); /* the tuner's clock, which a simulated driver replaces */
};

/* The system's loader. */
extern const struct fy_driver fy_loader;

/* Makes a call that returns a status, and describes its failure. */
#define FY_CALL(cl, name, ...) fy_check((cl)->name(__VA_ARGS__), #name)

#endif
