#include "base/sized_struct.h"

#include "base/error.h"
#include "base/numbers.h"

#include <string.h>

/* Anything larger is an uninitialised field. */
enum { LARGEST_STRUCT_BYTES = 4096 };

static cl_int read_size(const void *theirs, size_t first_size, size_t *size)
{
    size_t stated = *(const size_t *)theirs;
    if (stated != 0 && (stated < first_size || stated > LARGEST_STRUCT_BYTES))
        return FY_FAIL(CL_INVALID_VALUE, "struct_size is %zu; set it to the sizeof of the struct",
                       stated);
    *size = stated ? stated : first_size;
    return CL_SUCCESS;
}

cl_int fy_struct_import(void *ours, size_t our_size, size_t first_size, const void *theirs)
{
    memset(ours, 0, our_size);
    if (!theirs)
        return CL_SUCCESS;
    size_t size;
    FY_TRY(read_size(theirs, first_size, &size));
    for (size_t at = our_size; at < size; at++) {
        if (((const char *)theirs)[at] != 0)
            return FY_FAIL(CL_INVALID_VALUE,
                           "the parameters set a field at byte %zu, which clferry %s does not know",
                           at, ferry_version());
    }
    memcpy(ours, theirs, fy_min(size, our_size));
    return CL_SUCCESS;
}

cl_int fy_struct_export(const void *ours, size_t our_size, size_t first_size, void *theirs)
{
    if (!theirs)
        return FY_FAIL(CL_INVALID_VALUE, "the struct to fill is NULL");
    size_t size;
    FY_TRY(read_size(theirs, first_size, &size));
    const size_t header = sizeof(size_t);
    memset((char *)theirs + header, 0, size - header);
    memcpy((char *)theirs + header, (const char *)ours + header, fy_min(size, our_size) - header);
    return CL_SUCCESS;
}
