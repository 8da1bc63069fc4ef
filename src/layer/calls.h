/* The types that calls.def needs. Include this before any OpenCL header. */
#ifndef FY_LAYER_CALLS_H
#define FY_LAYER_CALLS_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_layer.h>

typedef void(CL_CALLBACK *fy_context_notify)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *fy_context_callback)(cl_context, void *);
typedef void(CL_CALLBACK *fy_mem_callback)(cl_mem, void *);
typedef void(CL_CALLBACK *fy_program_callback)(cl_program, void *);
typedef void(CL_CALLBACK *fy_event_callback)(cl_event, cl_int, void *);
typedef void(CL_CALLBACK *fy_native_function)(void *);
typedef void(CL_CALLBACK *fy_svm_free_callback)(cl_command_queue, cl_uint, void *[], void *);

#endif
