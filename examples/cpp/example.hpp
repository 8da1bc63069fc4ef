/* The OpenCL set-up that the C++ examples need. Nothing here is particular to clferry. */
#ifndef EXAMPLE_HPP
#define EXAMPLE_HPP

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <clferry.hpp>

/* A queue in a context of its own, on the first GPU or else the first device. */
inline cl::CommandQueue open_queue()
{
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    for (cl_device_type type :
         {cl_device_type{CL_DEVICE_TYPE_GPU}, cl_device_type{CL_DEVICE_TYPE_ALL}}) {
        for (const cl::Platform &platform : platforms) {
            cl_device_id device = nullptr;
            if (clGetDeviceIDs(platform(), type, 1, &device, nullptr) == CL_SUCCESS)
                return {cl::Context(cl::Device(device)), cl::Device(device)};
        }
    }
    throw std::runtime_error(
        "no OpenCL device was found; `clferry probe` says how to get a driver");
}

inline cl::Kernel build_kernel(const cl::CommandQueue &queue, const char *source, const char *name)
{
    return {cl::Program(queue.getInfo<CL_QUEUE_CONTEXT>(), source, true), name};
}

#endif
