/* Makes every command an access to its queue. */
#include "boost/boost.h"

#include <string.h>

static cl_int CL_API_CALL finish(cl_command_queue handle)
{
    bo_overlap_ends();
    struct bo_access access = bo_access_begin(handle, false);
    cl_int status = bo_below.clFinish(handle);
    bo_access_end(&access, status == CL_SUCCESS);
    return status;
}

static cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event *events)
{
    bo_overlap_ends();
    return bo_below.clWaitForEvents(count, events);
}

/* The first argument if it is a queue. One function has none, which makes its first one empty. */
#define SECOND(a, b, ...) b
#define EXPAND_SECOND(...) SECOND(__VA_ARGS__)
#define IF_EMPTY_ 0, 0
#define AS_QUEUE(x) _Generic((x), cl_command_queue : (x), default : NULL)
#define FIRST_AS_QUEUE(a, ...) AS_QUEUE(EXPAND_SECOND(IF_EMPTY_##a, a, 0))
#define QUEUE_OF(...) FIRST_AS_QUEUE(__VA_ARGS__, 0)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists */
#define STATUS(type, name, parameters, arguments)                                                  \
    static type CL_API_CALL accessing_##name parameters                                            \
    {                                                                                              \
        struct bo_access access =                                                                  \
            bo_access_begin(QUEUE_OF arguments, strstr(#name, "Kernel") || strstr(#name, "Task")); \
        type result = bo_below.name arguments;                                                     \
        bo_access_end(&access, false);                                                             \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define MAKES STATUS
#define OTHER(type, name, parameters, arguments)
#define VOID OTHER
#include "layer/calls.def"
#undef STATUS

void bo_hook_commands(cl_icd_dispatch *hooks)
{
#define STATUS(type, name, parameters, arguments)                                                  \
    hooks->name = strstr(#name, "clEnqueue") ? accessing_##name : hooks->name;
#include "layer/calls.def"
    hooks->clFinish = finish;
    hooks->clWaitForEvents = wait_for_events;
}
