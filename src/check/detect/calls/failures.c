/* Calls that failed, with what the code usually means. */
#include "check/detect/calls/calls.h"

#include "base/error.h"

#define MEANS(code, text) [-(code)] = (text)

static const char *const meanings[] = {
    MEANS(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device has no room for a memory object"),
    MEANS(CL_OUT_OF_RESOURCES, "the device ran out of something, or an earlier kernel faulted"),
    MEANS(CL_OUT_OF_HOST_MEMORY, "the driver could not allocate host memory"),
    MEANS(CL_PROFILING_INFO_NOT_AVAILABLE,
          "the queue lacks CL_QUEUE_PROFILING_ENABLE, or the command has not ended"),
    MEANS(CL_MEM_COPY_OVERLAP, "the source and the destination of the copy overlap"),
    MEANS(CL_IMAGE_FORMAT_MISMATCH, "the two images have different formats"),
    MEANS(CL_IMAGE_FORMAT_NOT_SUPPORTED, "clGetSupportedImageFormats does not list this format"),
    MEANS(CL_BUILD_PROGRAM_FAILURE, "the compiler rejected it; CL_PROGRAM_BUILD_LOG says why"),
    MEANS(CL_MAP_FAILURE, "the driver could not map the region"),
    MEANS(CL_MISALIGNED_SUB_BUFFER_OFFSET,
          "the offset is no multiple of CL_DEVICE_MEM_BASE_ADDR_ALIGN, which counts bits"),
    MEANS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "a command that it waited for failed"),
    MEANS(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the program was built without -cl-kernel-arg-info"),
    MEANS(CL_INVALID_VALUE, "an argument is out of range, NULL, or not known to this driver"),
    MEANS(CL_INVALID_CONTEXT, "the context is invalid, or the objects belong to different ones"),
    MEANS(CL_INVALID_QUEUE_PROPERTIES, "the device does not support these queue properties"),
    MEANS(CL_INVALID_HOST_PTR,
          "host_ptr needs CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and they need it"),
    MEANS(CL_INVALID_MEM_OBJECT, "a memory object is NULL, released, or of the wrong type"),
    MEANS(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for this device"),
    MEANS(CL_INVALID_KERNEL_NAME, "the program has no kernel of this name"),
    MEANS(CL_INVALID_ARG_INDEX, "the kernel has fewer arguments"),
    MEANS(CL_INVALID_ARG_VALUE, "the value does not suit the kind of the parameter"),
    MEANS(CL_INVALID_ARG_SIZE, "the size is not that of the parameter's type on the device"),
    MEANS(CL_INVALID_KERNEL_ARGS, "an argument of the kernel has not been set"),
    MEANS(CL_INVALID_WORK_GROUP_SIZE,
          "the local size is too large for this kernel, or does not divide the global size"),
    MEANS(CL_INVALID_WORK_ITEM_SIZE, "a local size exceeds CL_DEVICE_MAX_WORK_ITEM_SIZES"),
    MEANS(CL_INVALID_EVENT_WAIT_LIST, "the wait list and its count disagree, or an event is bad"),
    MEANS(CL_INVALID_OPERATION, "the object's flags or state, or the device, do not allow this"),
    MEANS(CL_INVALID_BUFFER_SIZE, "the size is 0 or exceeds CL_DEVICE_MAX_MEM_ALLOC_SIZE"),
};

CK_LOCKED static void report_no_svm(struct ck_where place)
{
    ck_find(CK_CALL_FAILED, CK_NOTE,
            "%s returned NULL: the device lacks this kind of SVM, or the size is 0 or too large",
            place.call);
    ck_at("called", place);
    ck_fix("check CL_DEVICE_SVM_CAPABILITIES before @0");
}

void ck_judge_failure(cl_int status, const char *reason, const struct ck_parameters *given)
{
    struct ck_where place = ck_here();
    /* It gives no status of its own. */
    if (strcmp(place.call, "clSVMAlloc") == 0) {
        report_no_svm(place);
        return;
    }
    /* It is how a program learns that a platform lacks a type of device. */
    if (status == CL_DEVICE_NOT_FOUND)
        return;
    struct ck_phrase parameters = ck_blamed_parameters(status, reason ? NULL : given);
    if (!reason && status < 0 && status > -(cl_int)FY_COUNT(meanings))
        reason = meanings[-status];
    ck_find(CK_CALL_FAILED, CK_NOTE, "%s failed with %s (%d)%s%s%s", place.call,
            fy_status_name(status), status, parameters.text, reason ? ": " : "",
            reason ? reason : "");
    ck_at("called", place);
    ck_fix("correct the call at @0, or make sure that its failure is handled");
}
