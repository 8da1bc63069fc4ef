#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[FY_ERROR_BYTES];

const char *ferry_last_error(void)
{
    return last_error;
}

void fy_error_set(const char *format, ...)
{
    /* An argument may be the previous message. */
    char message[FY_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

void fy_failure_keep(struct fy_failure *failure, cl_int status)
{
    if (status == CL_SUCCESS || failure->status != CL_SUCCESS)
        return;
    failure->status = status;
    memcpy(failure->message, last_error, sizeof last_error);
}

cl_int fy_failure_report(const struct fy_failure *failure)
{
    if (failure->status != CL_SUCCESS)
        fy_error_set("%s", failure->message);
    return failure->status;
}
