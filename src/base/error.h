/* The sentence behind ferry_last_error. A fault is described once, where it is found. */
#ifndef FY_ERROR_H
#define FY_ERROR_H

#include <clferry/base.h>
#include <stdbool.h>

enum { FY_ERROR_BYTES = 512 };

void fy_error_set(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Describes a fault and evaluates to its code. A macro, so that analysers see the code. */
#define FY_FAIL(status, ...) (fy_error_set(__VA_ARGS__), (status))

#define FY_OUT_OF_MEMORY() FY_FAIL(CL_OUT_OF_HOST_MEMORY, "the host is out of memory")

/* Returns from the calling function if `call`, which describes its own faults, fails. */
#define FY_TRY(call)                                                                               \
    do {                                                                                           \
        cl_int fy_try_status = (call);                                                             \
        if (fy_try_status != CL_SUCCESS)                                                           \
            return fy_try_status;                                                                  \
    } while (0)

/* The name of an OpenCL code, such as "CL_INVALID_VALUE". */
const char *fy_status_name(cl_int status);

/* Whether the call ran short of memory or resources, which says nothing about what it asked. */
static inline bool fy_is_shortage(cl_int status)
{
    return status == CL_OUT_OF_HOST_MEMORY || status == CL_OUT_OF_RESOURCES;
}

/* Passes on the status of a driver call, describing it if it is a failure. */
static inline cl_int fy_check(cl_int status, const char *call)
{
    if (status != CL_SUCCESS)
        fy_error_set("%s failed with %s (%d)", call, fy_status_name(status), status);
    return status;
}

/* A failure kept for another thread to report. Only the first is kept. */
struct fy_failure {
    cl_int status;
    char message[FY_ERROR_BYTES];
};

void fy_failure_keep(struct fy_failure *failure, cl_int status);
cl_int fy_failure_report(const struct fy_failure *failure);

#endif
