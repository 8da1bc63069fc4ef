/* Every OpenCL call of the library goes through this table, so that it can run inside a
 * layer and tests can inject faults. Calls newer than OpenCL 1.2 are made only for a device that
 * reports SVM. */
#ifndef FY_DRIVER_H
#define FY_DRIVER_H

#include <clferry/base.h>

#define FY_DRIVER_CALLS(X)                                                                         \
    X(clBuildProgram)                                                                              \
    X(clCreateBuffer)                                                                              \
    X(clCreateCommandQueue)                                                                        \
    X(clCreateKernel)                                                                              \
    X(clCreateProgramWithSource)                                                                   \
    X(clCreateUserEvent)                                                                           \
    X(clEnqueueBarrierWithWaitList)                                                                \
    X(clEnqueueCopyBuffer)                                                                         \
    X(clEnqueueCopyBufferRect)                                                                     \
    X(clEnqueueFillBuffer)                                                                         \
    X(clEnqueueMapBuffer)                                                                          \
    X(clEnqueueMarkerWithWaitList)                                                                 \
    X(clEnqueueMigrateMemObjects)                                                                  \
    X(clEnqueueNDRangeKernel)                                                                      \
    X(clEnqueueReadBuffer)                                                                         \
    X(clEnqueueReadBufferRect)                                                                     \
    X(clEnqueueReadImage)                                                                          \
    X(clEnqueueSVMMap)                                                                             \
    X(clEnqueueSVMMemcpy)                                                                          \
    X(clEnqueueSVMUnmap)                                                                           \
    X(clEnqueueUnmapMemObject)                                                                     \
    X(clEnqueueWriteBuffer)                                                                        \
    X(clEnqueueWriteBufferRect)                                                                    \
    X(clEnqueueWriteImage)                                                                         \
    X(clFinish)                                                                                    \
    X(clFlush)                                                                                     \
    X(clGetCommandQueueInfo)                                                                       \
    X(clGetContextInfo)                                                                            \
    X(clGetDeviceInfo)                                                                             \
    X(clGetEventInfo)                                                                              \
    X(clGetExtensionFunctionAddressForPlatform)                                                    \
    X(clGetImageInfo)                                                                              \
    X(clGetKernelInfo)                                                                             \
    X(clGetKernelWorkGroupInfo)                                                                    \
    X(clGetMemObjectInfo)                                                                          \
    X(clGetPlatformInfo)                                                                           \
    X(clGetProgramBuildInfo)                                                                       \
    X(clReleaseCommandQueue)                                                                       \
    X(clReleaseEvent)                                                                              \
    X(clReleaseKernel)                                                                             \
    X(clReleaseMemObject)                                                                          \
    X(clReleaseProgram)                                                                            \
    X(clRetainCommandQueue)                                                                        \
    X(clRetainEvent)                                                                               \
    X(clRetainMemObject)                                                                           \
    X(clSVMAlloc)                                                                                  \
    X(clSVMFree)                                                                                   \
    X(clSetKernelArg)                                                                              \
    X(clSetKernelArgSVMPointer)                                                                    \
    X(clSetKernelExecInfo)                                                                         \
    X(clSetMemObjectDestructorCallback)                                                            \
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
